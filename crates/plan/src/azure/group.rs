//! A resource group, brought or made.

use serde_json::Value as Json;
use tightship_iam::text::ANY;
use tightship_source::{Rule, Span, listed};

use super::Access;
use crate::aws::resource::Site;
use crate::aws::{Claim, Tags};
use crate::{Call, Effect, Param, Planner, Reply, Seen, StepId, Until};

/// A group takes all that is in it along, and a listing shows only what the caller may read.
pub(super) const SEES_ALL: &str = "*/read";

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) origin: Span,
}

/// Azure keeps the case of a tag's key, but does not tell two keys apart by it.
pub(super) fn tags_of(site: &Site, thing: &Json) -> Tags {
    let spelt = |key: &String| site.tags.0.keys().find(|own| own.eq_ignore_ascii_case(key)).unwrap_or(key).clone();
    Tags(
        thing
            .at("tags")
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (spelt(key), value.text("").to_owned()))
            .collect(),
    )
}

/// The body that gives a thing the site's tags; nothing if it has them. A PUT replaces all tags, so others' are repeated.
pub(super) fn body_for(site: &Site, actual: Option<&Json>) -> Option<Param> {
    let held = actual.map(|thing| tags_of(site, thing)).unwrap_or_default();
    site.tags.missing_from(&held)?;
    let tags = Param::Map(held.and(&site.tags).0.into_iter().map(|(key, value)| (key, value.into())).collect());
    Some(params! {"location": actual.map_or(site.target.region.as_str(), |thing| thing.text("location")), "tags": tags})
}

fn is_going(group: &Json) -> bool {
    group.text("properties/provisioningState") == "Deleting"
}

impl Group {
    pub(crate) fn scope(&self, site: &Site) -> String {
        format!("/subscriptions/{}/resourceGroups/{}", site.target.account, self.name)
    }

    pub(crate) fn call(&self, site: &Site, api: &str) -> Call {
        site.target.call(api, params! {"subscription": &site.target.account, "group": &self.name})
    }

    fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("resource group {}", self.name), self.origin);
        cx.read(self.call(site, "arm:GetGroup"))
    }

    pub(crate) fn tags(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Tags {
        cx.peek(&self.call(site, "arm:GetGroup")).found().map(|actual| tags_of(site, actual)).unwrap_or_default()
    }

    /// Uses the group that exists, or makes one. One that `is_named` by the user may be anybody's.
    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, is_named: bool) -> Vec<StepId> {
        let seen = self.observe(cx, site);
        let actual = seen.found().filter(|group| !is_going(group));
        if is_named && !seen.is_answered() {
            cx.assume(format!("the resource group `{}` exists", self.name));
            return Vec::new();
        }
        let is_ours = |cx: &mut Planner<'_, '_>, tags: Tags| {
            if is_named { site.owner.claim(&tags) == Claim::Ours } else { site.owner.owns(cx, &tags) }
        };
        let body = body_for(site, actual).filter(|_| actual.is_none_or(|group| is_ours(cx, tags_of(site, group))));
        let effect = if actual.is_some() { Effect::Update } else { Effect::Create };
        Vec::from_iter(body.map(|body| cx.step(effect, self.call(site, "arm:PutGroup").with("body", body), &[])))
    }

    /// The installer takes only an empty group in its own region, until it has marked that as the cluster's.
    pub(crate) fn check_for_installer(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        let Some(group) = self.observe(cx, site).found() else { return };
        let is_installed = tags_of(site, group).0.keys().any(|key| key.starts_with("kubernetes.io_cluster"));
        let held = cx.peek(&self.call(site, "arm:ListResources")).list("value");
        let fault = match () {
            () if is_installed => return,
            () if !group.text("location").replace(' ', "").eq_ignore_ascii_case(&site.target.region) => {
                format!("is in `{}`", group.text("location"))
            }
            () if !held.is_empty() => format!("holds {}", listed(held.iter().take(5).map(|each| each.text("name")))),
            () => return,
        };
        let finding =
            cx.finding(Rule::BroughtUnverified, format!("the installer will refuse {}, which {fault}", cx.subject()));
        cx.report(finding.help("give it an empty group in the cluster's region"));
    }

    /// Removes the group if it is ours, and if it is sure to hold nothing but what is `leaving`.
    pub(crate) fn remove(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        caller: Option<&str>,
        leaving: &[String],
        after: &[StepId],
    ) {
        let seen = self.observe(cx, site);
        let is_ours = seen.found().map_or(!seen.is_answered() && !cx.is_live(), |group| {
            site.owner.claim(&tags_of(site, group)) == Claim::Ours
        });
        if !is_ours {
            return;
        }
        let mut deleted = Vec::new();
        if !seen.found().is_some_and(is_going) {
            let held = cx.read(self.call(site, "arm:ListResources"));
            let others: Vec<_> = held
                .list("value")
                .iter()
                .filter(|each| !leaving.iter().any(|id| id.eq_ignore_ascii_case(each.text("id"))))
                .collect();
            let access = Access::survey(&mut |call| cx.peek(&call), &site.target, caller, [self.scope(site)]);
            let sees_all = access.rule(&SEES_ALL.replace('*', &ANY.to_string()), &self.scope(site)).is_empty();
            let obstacle = match () {
                () if !others.is_empty() => {
                    Some(format!("it holds {}", listed(others.iter().take(5).map(|each| each.text("name")))))
                }
                () => (seen.found().is_some() && !sees_all)
                    .then(|| format!("without `{SEES_ALL}` there, it cannot be known to be empty")),
            };
            if let Some(obstacle) = obstacle {
                return cx.report(cx.finding(Rule::LeftBehind, format!("{} stays, because {obstacle}", cx.subject())));
            }
            deleted.push(cx.delete(self.call(site, "arm:DeleteGroup"), after));
        }
        cx.step(Effect::Wait(Until { path: "name", values: &[""] }), self.call(site, "arm:GetGroup"), &deleted);
    }
}
