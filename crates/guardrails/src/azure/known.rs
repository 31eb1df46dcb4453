//! Answers that may not be known, each with the reason.

use tightship_iam::Truth;

/// A value, or in words what it turns on that is not known.
pub(super) type Known<T> = Result<T, String>;

pub(super) fn decided(truth: Truth, why: impl Into<String>) -> Known<bool> {
    if truth == Truth::Unknown { Err(why.into()) } else { Ok(truth == Truth::Yes) }
}

/// One part that is `decisive` settles the whole, whatever is not known of the others. No later part is looked at.
fn settled(parts: impl IntoIterator<Item = Known<bool>>, decisive: bool) -> Known<bool> {
    let mut outcome = Ok(!decisive);
    for part in parts {
        if part == Ok(decisive) {
            return part;
        }
        outcome = outcome.and(part);
    }
    outcome
}

pub(super) fn all(parts: impl IntoIterator<Item = Known<bool>>) -> Known<bool> {
    settled(parts, false)
}

pub(super) fn any(parts: impl IntoIterator<Item = Known<bool>>) -> Known<bool> {
    settled(parts, true)
}
