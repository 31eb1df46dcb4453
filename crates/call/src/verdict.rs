//! The three answers.

/// Ordered from worst to best, so that a call's verdict is the least of its parts'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Denied,
    Unknown,
    Allowed,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Denied => "denied",
            Verdict::Unknown => "unknown",
            Verdict::Allowed => "allowed",
        }
    }
}
