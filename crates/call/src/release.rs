//! OpenShift releases, to the minor version.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Release {
    pub major: u16,
    pub minor: u16,
}

impl Release {
    /// The releases whose source the model was read from.
    pub const OLDEST: Release = Release::four(10);
    pub const NEWEST: Release = Release::four(22);
    pub const DEFAULT: Release = Release::four(20);

    pub const fn four(minor: u16) -> Release {
        Release { major: 4, minor }
    }
}

impl FromStr for Release {
    type Err = String;

    /// Reads `4.18`, `v4.18.3` or `4.18.0-rc.1`.
    fn from_str(text: &str) -> Result<Release, String> {
        let mut numbers = text.trim_start_matches('v').split(['.', '-']).map(str::parse);
        match (numbers.next(), numbers.next()) {
            (Some(Ok(major)), Some(Ok(minor))) => Ok(Release { major, minor }),
            _ => Err("expected a release such as 4.18".into()),
        }
    }
}

impl TryFrom<String> for Release {
    type Error = String;

    fn try_from(text: String) -> Result<Release, String> {
        text.parse()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
