//! Answers a planner's reads until it has no more.

use futures::future::join_all;
use tightship_call::{Answer, Observed, Reader};

use crate::{Client, Failure, FailureKind, Transport};

/// The longest chain of reads that depend on each other is the walk up an organisation, of about ten.
const MOST_PASSES: usize = 40;

/// Runs `decide` over what the cloud holds. It is run once for each round of reads, so it must be pure.
pub async fn observe<T>(client: &Client<impl Transport>, decide: impl Fn(&mut Reader<'_>) -> T) -> Result<T, Failure> {
    let mut observed = Observed::default();
    for _ in 0..MOST_PASSES {
        let mut reader = Reader::live(&observed);
        let decision = decide(&mut reader);
        let wanted = reader.wanted();
        if wanted.is_empty() {
            return Ok(decision);
        }
        let results = join_all(wanted.iter().map(|call| client.read(call))).await;
        for (call, result) in wanted.iter().zip(results) {
            let answer = result.map_or_else(
                |failure| match failure.kind {
                    FailureKind::Absent => Answer::Missing,
                    FailureKind::Denied => Answer::Refused(failure.message),
                    _ => Answer::Failed(failure.message),
                },
                Answer::Found,
            );
            observed.insert(call, answer);
        }
    }
    Err(Failure::new(
        FailureKind::Rejected,
        format!("the account still raised new questions after {MOST_PASSES} rounds of reads"),
    ))
}
