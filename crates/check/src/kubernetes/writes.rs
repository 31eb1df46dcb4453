//! Whether a batch of objects can be written, for `check`.

use std::collections::BTreeMap;

use tightship_inputs::Manifests;
use tightship_rbac::{User, check_others};
use tightship_source::{Coverage, Finding, Rule, Span, count};

use super::Held;

#[derive(Debug, Default)]
pub(crate) struct Writes {
    pub(crate) findings: Vec<Finding>,
    pub(crate) assumptions: Vec<String>,
    /// How many of the objects have a writer who is known.
    pub(crate) judged: usize,
}

pub(crate) fn writes(Manifests { objects, others, .. }: &Manifests, held: &Held, user: Option<&User>) -> Writes {
    if let Some(reason) = &held.unread {
        let message = format!("cannot read what is held in the cluster: {reason}");
        return Writes { findings: vec![Finding::new(Rule::CallFailed, message, Span::NOWHERE)], ..Writes::default() };
    }
    let user = user.or(held.holder.as_ref());
    let judged = objects.iter().filter(|object| user.is_some() || object.creator.is_some()).count();
    let only = |whose| format!("only {whose} default roles exist; give the rest with `--held` or `--live`");
    let mut assumptions = Vec::from_iter(held.only_defaults_of.as_ref().map(only));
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
    if !others.is_empty() {
        let mut after = held.cluster.clone();
        objects.iter().for_each(|object| after.insert(object.clone()));
        findings.extend(check_others(&after, others, user));
        let others = "objects other than roles, bindings and ConfigMaps are created, and admission lets them in";
        assumptions.push(others.into());
    }
    Writes { findings, assumptions, judged: judged + others.len() }
}
