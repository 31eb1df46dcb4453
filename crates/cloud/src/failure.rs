//! The ways a call can fail, in terms that hold for every cloud.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The cloud asks for fewer calls. Nothing was done.
    Throttled,
    /// No connection could be made. Nothing was done.
    Unreachable,
    /// The call may or may not have taken effect.
    Lost,
    /// Something that the call names does not exist, or cannot be seen yet.
    Absent,
    /// The cloud is not as the plan assumed.
    Conflict,
    /// The client token has been used for a create that differs from this one.
    Spent,
    /// What the client token made has gone.
    Outlived,
    /// The run is ending, so the call was not sent.
    Halted,
    /// Something that the call would remove is still held.
    Busy,
    /// A quota has been reached.
    Full,
    Denied,
    /// Trying again would not help.
    Rejected,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// How long the cloud asks to be left alone.
    pub(crate) pause: Option<std::time::Duration>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Failure {
        Failure { kind, message: message.into(), pause: None }
    }

    /// A failure that the cloud has told of.
    pub(crate) fn answered(kind: FailureKind, status: u16, code: &str, message: &str) -> Failure {
        let text = match (code, message) {
            ("", "") => format!("HTTP status {status}"),
            ("", _) => message.to_owned(),
            _ => format!("{code}: {message}"),
        };
        Failure::new(kind, text)
    }

    /// A failure that tells an error and all of its causes.
    pub(crate) fn caused(kind: FailureKind, what: &str, error: &dyn std::error::Error) -> Failure {
        let causes = std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string);
        Failure::new(kind, std::iter::once(what.to_owned()).chain(causes).collect::<Vec<_>>().join(": "))
    }
}
