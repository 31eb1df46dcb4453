//! One file for each kind of AWS resource: its shape, how it is observed, and the calls that make or remove it.
//!
//! A resource has an `ensure` and a `remove`. Each reads through the planner, compares, and adds the steps
//! that close the gap. What others need of it, such as an id that is still to be chosen, is its return value.

pub mod balancer;
pub mod brought_network;
pub mod brought_role;
pub mod bucket;
pub mod classic_balancer;
pub mod endpoint;
pub mod endpoint_service;
pub mod group_rule;
pub mod ignition_bucket;
pub mod instance_profile;
pub mod issuer_bucket;
pub mod machine;
pub mod network;
pub mod network_balancer;
pub mod oidc_provider;
pub mod own_network;
pub mod part;
pub mod role;
pub mod security_group;
pub mod service_balancer;
pub mod target_group;
pub mod zone;

use crate::aws::Fact;
use crate::owner::{Site, Tags};
use crate::{Param, Planner, Seen, StepId};

impl Site {
    /// Puts back those of our tags that a thing has lost. `call` is the tagging call, without its tags.
    ///
    /// The fact that it returns describes the thing before the repair, as the steps beside it may find it.
    fn mend_tags(&self, cx: &mut Planner<'_, '_>, fact: Fact, actual: &Tags, api: &str, params: Param) -> Fact {
        let fact = fact.tagged(actual);
        let dropped: Vec<_> =
            cx.former_tags.iter().filter(|key| actual.get(key).is_some() && self.tags.get(key).is_none()).collect();
        if !dropped.is_empty() {
            let (name, keys) = match api {
                "elbv2:AddTags" => ("TagKeys", Param::list(dropped)),
                _ => ("Tags", Param::list(dropped.into_iter().map(|key| params! {"Key": key}))),
            };
            let api = match api {
                "ec2:CreateTags" => "ec2:DeleteTags".to_owned(),
                _ => api.replace("Add", "Remove"),
            };
            cx.update(self.target.call(&api, params.clone().with(name, keys)).about(&fact), &[]);
        }
        if let Some(missing) = self.tags.missing_from(actual) {
            cx.update(self.target.call(api, params.with("Tags", &missing)).about(&fact), &[]);
        }
        fact
    }

    /// One fact for several things of a kind: those of the site's tags that all of them have.
    fn common_fact(&self, kind: &str, things: &[Handle]) -> Fact {
        let mut tags = self.tags.clone();
        tags.0.retain(|key, value| things.iter().all(|thing| thing.fact.tags.get(key) == Some(value)));
        Fact { tags, ..Fact::of(kind) }
    }

    /// The tags that were `seen`; offline, the ones that we would have given.
    fn tags_of(&self, seen: Seen<'_>) -> Tags {
        if seen.found().is_some() { Tags::from_reply(seen.list("Tags")) } else { self.tags.clone() }
    }
}

/// A resource that exists, or will once some steps have run.
#[derive(Clone, Debug)]
pub struct Handle {
    pub id: Param,
    pub fact: Fact,
    pub ready: Vec<StepId>,
}

/// An EC2 filter.
pub(crate) fn filter<T: Into<Param>>(name: &str, values: impl IntoIterator<Item = T>) -> Param {
    params! {"Name": name, "Values": Param::list(values)}
}

/// The items of `wanted` that `actual` lacks, and the other way round.
pub(crate) fn differences(wanted: &[Param], actual: &[String]) -> (Vec<Param>, Vec<Param>) {
    let actual: Vec<Param> = actual.iter().map(Param::from).collect();
    let only_in =
        |these: &[Param], those: &[Param]| these.iter().filter(|item| !those.contains(item)).cloned().collect();
    (only_in(wanted, &actual), only_in(&actual, wanted))
}

/// Whether a reply has every value that `wanted` has. XML makes them all text.
pub(crate) fn agrees(wanted: &Param, reply: &serde_json::Value) -> bool {
    use crate::Reply;
    match wanted {
        Param::Map(entries) => entries.iter().all(|(name, value)| agrees(value, reply.at(name))),
        Param::List(items) => items.iter().all(|item| reply.list("").iter().any(|actual| agrees(item, actual))),
        leaf => leaf.text().as_deref() == Some(reply.text("")),
    }
}
