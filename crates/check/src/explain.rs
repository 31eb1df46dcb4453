//! The statements that may be behind a refusal which someone pasted.

use std::collections::BTreeSet;

use tightship_call::{Call, Demand};
use tightship_guardrails::{Account, Refusal, Refusals};
use tightship_iam::Arn;
use tightship_source::{Finding, Span};

use crate::replay;

/// Adds to the finding for a refused `call` what the guardrails of the principal's account have against it.
pub fn suspects(mut finding: Finding, principal: &Arn, call: Call, accounts: &[Account]) -> Finding {
    let mut notes = BTreeSet::new();
    let Some(principal) = replay::principal(principal, accounts, &mut notes) else { return finding };
    finding.notes.extend(notes);
    // The request's keys are not in the message, so a statement that may apply is a suspect too. Denials come first.
    let suspects: Vec<_> =
        Refusals::of(&principal, Demand::Permission, [(call, Span::NOWHERE)]).iter().map(Refusal::finding).collect();
    let Some(first) = suspects.first() else {
        return finding.note("the policies given allow it, so the cause is in another");
    };
    for suspect in &suspects {
        finding.notes.push(suspect.message.clone());
        finding.related.extend(suspect.related.clone());
    }
    let fields = ["policy", "policies", "sid", "layer"].into_iter();
    finding.fields.extend(fields.filter_map(|name| Some((name.to_owned(), first.fields.get(name)?.clone()))));
    finding
}
