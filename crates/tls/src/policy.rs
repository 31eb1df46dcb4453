//! A TLS minimum and a list of suites.

use schemars::JsonSchema;
use tightship_source::{Field, Finding, Span, nearest};

use crate::Suite;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    Ssl3,
    Tls10,
    Tls11,
    Tls12,
    Tls13,
}

impl Version {
    pub const ALL: [Version; 5] = [Version::Ssl3, Version::Tls10, Version::Tls11, Version::Tls12, Version::Tls13];

    pub(crate) fn wire(self) -> u16 {
        0x0300 + self as u16
    }

    pub fn name(self) -> String {
        if self == Version::Ssl3 { "SSLv3".into() } else { format!("TLSv1.{}", self as u16 - 1) }
    }

    /// As Kubernetes and OpenShift spell it.
    pub(crate) fn go_name(self) -> String {
        format!("VersionTLS1{}", (self as u16).saturating_sub(1))
    }

    pub(crate) fn from_go(name: &str) -> Option<Version> {
        Version::ALL.into_iter().skip(1).find(|version| version.go_name() == name)
    }
}

#[derive(Clone, Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Policy {
    /// The oldest version that is accepted.
    #[schemars(rename = "minVersion", with = "Option<String>", extend("enum" = Vec::from_iter(Version::ALL.into_iter().skip(1).map(Version::go_name))))]
    pub min: Version,
    /// The suites for versions below 1.3, whose own cannot be chosen, by IANA's or OpenSSL's names. With none, any will do.
    #[schemars(rename = "cipherSuites", with = "Option<Vec<String>>")]
    pub suites: Vec<Suite>,
    /// One of OpenShift's profiles, in place of the other two.
    #[schemars(extend("enum" = PROFILES))]
    pub profile: Option<&'static str>,
    #[schemars(skip)]
    pub span: Span,
}

const PROFILES: [&str; 3] = ["Old", "Intermediate", "Modern"];
const INTERMEDIATE: [u16; 6] = [0xc02b, 0xc02f, 0xc02c, 0xc030, 0xcca9, 0xcca8];
const OLD: [u16; 12] = [0xc023, 0xc027, 0xc009, 0xc013, 0xc00a, 0xc014, 0x009c, 0x009d, 0x003c, 0x002f, 0x0035, 0x000a];

impl Policy {
    /// One of OpenShift's profiles, as far as Go can serve it.
    pub(crate) fn named(profile: &'static str, span: Span) -> Policy {
        let (min, ids) = match profile {
            "Modern" => (Version::Tls13, Vec::new()),
            "Old" => (Version::Tls10, [INTERMEDIATE.as_slice(), &OLD].concat()),
            _ => (Version::Tls12, INTERMEDIATE.to_vec()),
        };
        Policy { min, suites: ids.into_iter().map(Suite).collect(), profile: Some(profile), span }
    }

    /// Reads the `tls` of Settings. A suite may have either of its names.
    pub fn read(field: Field<'_>) -> Option<Policy> {
        field.only(&["profile", "minVersion", "cipherSuites"]).node()?;
        let (min, listed) = (field.at("minVersion"), field.at("cipherSuites"));
        if let Some(profile) = field.at("profile").one_of(&PROFILES) {
            if min.or(listed).exists() {
                min.or(listed).reject("give either `profile`, or `minVersion` and `cipherSuites`");
            }
            return Some(Policy::named(profile, field.at("profile").span()));
        }
        let suite = |item: Field<'_>| {
            let name = item.required_text();
            let found = Suite::from_iana(name).or_else(|| Suite::from_openssl(name));
            let mut unknown = Finding::input(format!("`{name}` is not a cipher suite"), item.span());
            unknown.help = nearest(name, Suite::names()).map(|right| format!("did you mean `{right}`?"));
            found.ok_or_else(|| item.problems().push(unknown)).ok()
        };
        let all: Vec<_> = listed.items().filter_map(suite).collect();
        let chosen =
            min.one_of(&["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"]).and_then(Version::from_go);
        let policy = Policy::of(chosen, all.iter().copied(), listed.or(min).span());
        if policy.suites.is_empty() && !all.is_empty() && policy.min != Version::Tls13 {
            listed.reject(
                "these are all suites of TLS 1.3; set `minVersion: VersionTLS13`, or add some for the older versions",
            );
        }
        Some(policy)
    }

    pub(crate) fn of(min: Option<Version>, suites: impl IntoIterator<Item = Suite>, span: Span) -> Policy {
        let mut policy = Policy { min: min.unwrap_or(Version::Tls12), suites: Vec::new(), profile: None, span };
        for suite in suites.into_iter().filter(|suite| !suite.is_tls13() && min != Some(Version::Tls13)) {
            if !policy.suites.contains(&suite) {
                policy.suites.push(suite);
            }
        }
        policy
    }

    pub fn allows(&self, suite: Suite) -> bool {
        self.suites.is_empty() || suite.is_tls13() || self.suites.contains(&suite)
    }
}
