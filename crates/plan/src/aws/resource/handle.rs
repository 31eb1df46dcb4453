//! A resource that exists or is planned, and the upkeep of its tags.

use tightship_call::{Fact, Param, Seen, StepId, Tags, params};

use crate::Planner;
use crate::owner::Site;

impl Site {
    /// Puts back those of our tags that a thing has lost. `call` is the tagging call, without its tags.
    ///
    /// The fact that it returns describes the thing before the repair, as the steps beside it may find it.
    pub(super) fn mend_tags(
        &self,
        cx: &mut Planner<'_, '_>,
        fact: Fact,
        actual: &Tags,
        api: &str,
        params: Param,
    ) -> Fact {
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
    pub(super) fn common_fact(&self, kind: &str, things: &[Handle]) -> Fact {
        let mut tags = self.tags.clone();
        tags.0.retain(|key, value| things.iter().all(|thing| thing.fact.tags.get(key) == Some(value)));
        Fact { tags, ..Fact::of(kind) }
    }

    /// The tags that were `seen`; offline, the ones that we would have given.
    pub(super) fn tags_of(&self, seen: Seen<'_>) -> Tags {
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
