//! Which resources an assignment looks at: its scope, its selectors and its exemptions.

use serde_json::Value as Json;
use tightship_iam::Truth;
use tightship_source::Span;

use super::known::{Known, all, decided};
use super::resource::Resource;
use super::scope::{is_above_subscriptions, is_within, may_be_within};
use crate::Governing;
use crate::governing::{list, text, texts};

const WHICH_SUBSCRIPTION: &str = "which subscription the cluster is in; `--account` says it";
const UNMODELLED: &str = "a selector that is not modelled";

/// Whether each of the `selectors` takes the resource, under the definition with this `reference` in its initiative.
pub(super) fn selects(selectors: &[Json], resource: &Resource, reference: &str) -> Truth {
    let location = text(&resource.body, "location");
    Truth::all(selectors.iter().map(|selector| {
        let own = match text(selector, "kind").to_lowercase().as_str() {
            "resourcelocation" => location,
            "resourcetype" => &resource.kind,
            "policydefinitionreferenceid" => reference,
            "resourcewithoutlocation" => return (location.is_empty() && resource.is_group()).into(),
            _ => return Truth::Unknown,
        };
        let has = |key| texts(selector, key).iter().any(|each| each.replace(' ', "").eq_ignore_ascii_case(own));
        (!has("notIn") && (has("in") || texts(selector, "in").is_empty())).into()
    }))
}

fn chooses(holder: &Json, resource: &Resource) -> Known<bool> {
    match list(holder, "resourceSelectors") {
        [] => Ok(true),
        all => decided(Truth::any(all.iter().map(|each| selects(list(each, "selectors"), resource, ""))), UNMODELLED),
    }
}

/// Whether a resource lies in a scope that is taken out of an assignment. A management group may be any other's.
fn is_spared_by(scope: &str, resource: &Resource) -> Known<bool> {
    if is_above_subscriptions(scope) {
        let name = scope.rsplit('/').next().unwrap_or_default();
        return Err(format!("whether the management group `{name}` holds the subscription"));
    }
    decided(may_be_within(&resource.id, scope), WHICH_SUBSCRIPTION)
}

fn exempts(exemption: &Governing, assignment: &Governing, reference: &str, resource: &Resource) -> Known<bool> {
    let (parts, scope) = (texts(&exemption.body, "policyDefinitionReferenceIds"), exemption.scope());
    // Azure lists only those above the subscription, and the assignment's own scope is taken to be.
    let is_above = is_above_subscriptions(&scope) && (exemption.span == Span::NOWHERE || scope == assignment.scope());
    all([
        Ok(parts.is_empty() || parts.iter().any(|part| part.eq_ignore_ascii_case(reference))),
        if is_above { Ok(true) } else { is_spared_by(&scope, resource) },
        chooses(&exemption.body, resource),
    ])
}

/// Whether the definition with this `reference` looks at a resource. The `exemptions` are the assignment's own.
pub(super) fn reaches<'e>(
    (assignment, reference): (&Governing, &str),
    exemptions: impl Iterator<Item = &'e Governing>,
    resource: &Resource,
) -> Known<bool> {
    let spared = texts(&assignment.body, "notScopes").into_iter().map(|scope| is_spared_by(scope, resource));
    let spared = spared.chain(exemptions.map(|each| exempts(each, assignment, reference, resource)));
    let is_optional = text(&assignment.body, "enforcementMode").eq_ignore_ascii_case("Enroll");
    let own = [
        Ok(is_within(&resource.id, &assignment.scope())),
        chooses(&assignment.body, resource),
        if is_optional { Err("whether the subscription is enrolled".into()) } else { Ok(true) },
    ];
    all(own.into_iter().chain(spared.map(|is| is.map(|is| !is))))
}
