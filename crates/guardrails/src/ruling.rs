//! Why Azure or GCP does not, or may not, allow a call.

use std::fmt;

use tightship_call::Verdict;
use tightship_source::Span;

/// One definition under one assignment, by their names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AzurePolicy {
    pub assignment: String,
    pub assignment_id: String,
    pub definition: String,
    /// What its initiative calls it, if it is in one.
    pub reference: String,
    pub span: Span,
}

/// A field of a request that a policy looked at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tested {
    pub field: String,
    /// The values that it was compared with.
    pub named: Vec<String>,
    /// With its holes.
    pub sent: Option<String>,
}

/// A `doubt` says what the refusal turns on. Without one it is certain.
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
    AzurePolicy {
        policy: AzurePolicy,
        doubt: Option<String>,
    },
    NoPermission {
        project: String,
    },
    Constraint {
        name: String,
        span: Span,
        doubt: Option<String>,
    },
    DenyPolicy {
        name: String,
        span: Span,
        doubt: Option<String>,
    },
    /// A binding's condition on GCP limits which roles may be granted.
    LimitedGrants,
}

/// A ruling on one call, with the fields of that call which its policy tested.
#[derive(Clone, Debug)]
pub struct Objection {
    pub ruling: Ruling,
    pub tested: Vec<Tested>,
}

impl From<Ruling> for Objection {
    fn from(ruling: Ruling) -> Objection {
        Objection { ruling, tested: Vec::new() }
    }
}

impl Ruling {
    pub(crate) fn unread(why: impl Into<String>) -> Ruling {
        Ruling::Unread(why.into())
    }

    pub fn verdict(&self) -> Verdict {
        let is_certain = match self {
            Ruling::NoRole { .. } | Ruling::Lock(_) | Ruling::NoPermission { .. } => true,
            Ruling::DenyAssignment { is_certain, .. } => *is_certain,
            Ruling::AzurePolicy { doubt, .. } | Ruling::Constraint { doubt, .. } | Ruling::DenyPolicy { doubt, .. } => {
                doubt.is_none()
            }
            Ruling::Unread(_) | Ruling::ConditionalRole(_) | Ruling::LimitedGrants => false,
        };
        if is_certain { Verdict::Denied } else { Verdict::Unknown }
    }

    /// The deciding role, assignment, lock, constraint or deny policy.
    pub fn policy(&self) -> Option<&str> {
        match self {
            Ruling::ConditionalRole(name) | Ruling::Lock(name) => Some(name),
            Ruling::DenyAssignment { name, .. } | Ruling::Constraint { name, .. } | Ruling::DenyPolicy { name, .. } => {
                Some(name)
            }
            Ruling::AzurePolicy { policy, .. } => Some(&policy.assignment),
            Ruling::Unread(_) | Ruling::NoRole { .. } | Ruling::NoPermission { .. } | Ruling::LimitedGrants => None,
        }
    }

    /// The policy that rules, as the subject of a sentence, and where it is if it is in a file.
    pub fn source(&self) -> Option<(String, Span)> {
        match self {
            Ruling::AzurePolicy { policy: AzurePolicy { assignment, definition, span, reference, .. }, .. } => {
                let part = if reference.is_empty() { String::new() } else { format!(", in its part `{definition}`,") };
                Some((format!("the Azure Policy `{assignment}`{part}"), *span))
            }
            Ruling::Constraint { name, span, .. } => Some((format!("the organisation's constraint `{name}`"), *span)),
            Ruling::DenyPolicy { name, span, .. } => Some((format!("the deny policy `{name}`"), *span)),
            _ => None,
        }
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ruling::Unread(why) => f.write_str(why),
            Ruling::NoRole { scope } => {
                write!(f, "none of its roles at `{}` allows that", tightship_iam::text::shown(scope))
            }
            Ruling::ConditionalRole(name) => write!(f, "the role `{name}` gives that under a condition"),
            Ruling::DenyAssignment { name, is_certain: true } => write!(f, "the deny assignment `{name}` forbids that"),
            Ruling::DenyAssignment { name, .. } => {
                write!(f, "the deny assignment `{name}` depends on a condition or a group")
            }
            Ruling::Lock(name) => write!(f, "the lock `{name}` forbids that"),
            Ruling::NoPermission { project } => write!(f, "it does not hold that on `{project}`"),
            Ruling::LimitedGrants => f.write_str("a binding's condition limits which roles may be granted"),
            Ruling::AzurePolicy { doubt, .. } | Ruling::Constraint { doubt, .. } | Ruling::DenyPolicy { doubt, .. } => {
                let (source, _) = self.source().unwrap_or((String::new(), Span::NOWHERE));
                match doubt {
                    None => write!(f, "{source} forbids that"),
                    Some(doubt) => write!(f, "what {source} makes of it turns on {doubt}"),
                }
            }
        }
    }
}
