//! Whether a batch of objects can be written, for `check`.

use std::collections::BTreeMap;
use std::sync::Arc;

use tightship_rbac::{Object, User};
use tightship_source::{Coverage, Finding, Rule, Span, count};

use super::Held;

#[derive(Debug, Default)]
pub(crate) struct Writes {
    pub(crate) findings: Vec<Finding>,
    pub(crate) assumptions: Vec<String>,
    /// How many of the objects have a writer who is known.
    pub(crate) judged: usize,
}

pub(crate) fn writes(objects: &[Arc<Object>], held: &Held, user: Option<&User>) -> Writes {
    if let Some(reason) = &held.unread {
        let message = format!("cannot read what is held in the cluster: {reason}");
        return Writes { findings: vec![Finding::new(Rule::CallFailed, message, Span::NOWHERE)], ..Writes::default() };
    }
    let user = user.or(held.holder.as_ref());
    let judged = objects.iter().filter(|object| user.is_some() || object.creator.is_some()).count();
    let assumptions = Vec::from_iter(
        held.is_only_defaults
            .then(|| "only Kubernetes' default roles exist; give the rest with `--held` or `--live`".into()),
    );
    let mut findings = tightship_rbac::check(&held.cluster, objects, user);
    if let Some(first) = objects.iter().find(|object| user.is_none() && object.creator.is_none()) {
        let coverage = Coverage::of(
            "Kubernetes objects",
            format!("the writing of {}", count(objects.len() - judged, "Kubernetes object")),
        )
        .omitted("nothing says who writes them", "say who with `--as`, or under `rbac.createdBy` in Settings");
        findings.push(Finding::not_judged(coverage, first.span));
    }
    if let Some(ahead) = &held.ahead {
        // A fix edits files, so it is worked out against them and not against what is deployed.
        let remaining = tightship_rbac::check(ahead, objects, user);
        let remaining: BTreeMap<_, _> = remaining.iter().rev().map(|other| ((other.rule, other.span), other)).collect();
        for finding in findings.iter_mut().filter(|finding| finding.rule == Rule::RbacEscalation) {
            match remaining.get(&(finding.rule, finding.span)) {
                Some(other) => (finding.fix, finding.notes) = (other.fix.clone(), other.notes.clone()),
                None => {
                    finding.fix.clear();
                    finding.notes = vec!["the `--held` files grant this, but are not deployed yet".into()];
                }
            }
        }
    }
    Writes { findings, assumptions, judged }
}
