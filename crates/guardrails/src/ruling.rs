//! Why Azure or GCP does not, or may not, allow a call.

use std::fmt;

use tightship_call::Verdict;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// Something that the answer turns on could not be read. The text says what, and the cloud's reason.
    Unread(String),
    /// No role at this scope of Azure allows it.
    NoRole {
        scope: String,
    },
    ConditionalRole(String),
    DenyAssignment {
        name: String,
        is_certain: bool,
    },
    Lock(String),
    AzurePolicy(String),
    NoPermission {
        project: String,
    },
    Constraint(String),
    /// A binding's condition on GCP limits which roles may be granted.
    LimitedGrants,
}

impl Ruling {
    pub(crate) fn unread(why: impl Into<String>) -> Ruling {
        Ruling::Unread(why.into())
    }

    pub fn verdict(&self) -> Verdict {
        match self {
            Ruling::NoRole { .. } | Ruling::Lock(_) | Ruling::NoPermission { .. } | Ruling::Constraint(_) => {
                Verdict::Denied
            }
            Ruling::DenyAssignment { is_certain: true, .. } => Verdict::Denied,
            Ruling::Unread(_) | Ruling::ConditionalRole(_) | Ruling::AzurePolicy(_) | Ruling::LimitedGrants => {
                Verdict::Unknown
            }
            Ruling::DenyAssignment { is_certain: false, .. } => Verdict::Unknown,
        }
    }

    /// The deciding role, assignment, lock or constraint.
    pub fn policy(&self) -> Option<&str> {
        match self {
            Ruling::ConditionalRole(name)
            | Ruling::Lock(name)
            | Ruling::AzurePolicy(name)
            | Ruling::Constraint(name) => Some(name),
            Ruling::DenyAssignment { name, .. } => Some(name),
            Ruling::Unread(_) | Ruling::NoRole { .. } | Ruling::NoPermission { .. } | Ruling::LimitedGrants => None,
        }
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ruling::Unread(why) => f.write_str(why),
            Ruling::NoRole { scope } => write!(f, "none of its roles at `{scope}` allows that"),
            Ruling::ConditionalRole(name) => write!(f, "the role `{name}` gives that under a condition"),
            Ruling::DenyAssignment { name, is_certain: true } => write!(f, "the deny assignment `{name}` forbids that"),
            Ruling::DenyAssignment { name, .. } => {
                write!(f, "the deny assignment `{name}` depends on a condition or a group")
            }
            Ruling::Lock(name) => write!(f, "the lock `{name}` forbids that"),
            Ruling::AzurePolicy(name) => {
                write!(f, "the Azure Policy `{name}` applies, and its rules are not evaluated")
            }
            Ruling::NoPermission { project } => write!(f, "it does not hold that on `{project}`"),
            Ruling::Constraint(name) => write!(f, "the organisation's constraint `{name}` forbids that"),
            Ruling::LimitedGrants => f.write_str("a binding's condition limits which roles may be granted"),
        }
    }
}
