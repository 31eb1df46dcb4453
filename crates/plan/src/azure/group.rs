//! A resource group, brought or made.

use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Seen, StepId, Tags, params};
use tightship_guardrails::azure::Access;
use tightship_iam::text::ANY;
use tightship_source::{Rule, Severity, Span, listed};

use crate::owner::{Claim, Site};
use crate::ownership::Ownership;
use crate::plan::Contents;
use crate::{Effect, Planner, Until};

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

    /// As `observe`, where a refusal need not stop the run.
    fn look<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("resource group {}", self.name), self.origin);
        cx.try_read(self.call(site, "arm:GetGroup"))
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
    pub(crate) fn check_for_installer(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        cluster_name: &str,
        will_be_made: bool,
    ) {
        let seen = self.observe(cx, site);
        let listing = cx.try_read(self.call(site, "arm:ListResources"));
        if matches!(seen, Seen::Missing) && !will_be_made {
            let finding = cx.finding(Rule::BroughtMissing, format!("{} does not exist", cx.subject()));
            return cx.report(finding.help("make it; the installer does not make a group that the config names"));
        }
        let Some(group) = seen.found() else { return };
        let tags = tags_of(site, group);
        if let Some(infra_id) = tags.0.keys().find_map(|key| key.strip_prefix("kubernetes.io_cluster.")) {
            // The installer shortens the cluster's name to 21 characters, and adds five random ones.
            let stem: String = cluster_name.replace('.', "-").chars().take(21).collect();
            let is_of_name = infra_id
                .strip_prefix(stem.trim_end_matches('-'))
                .is_some_and(|rest| rest.len() == 6 && rest.starts_with('-'));
            if infra_id != site.owner.cluster && !(is_of_name && site.owner.cluster == cluster_name) {
                let finding = cx
                    .finding(Rule::BroughtUnverified, format!("{} belongs to the cluster `{infra_id}`", cx.subject()));
                cx.report(finding.severity(Severity::Error).help("give this cluster an empty group of its own"));
            }
            return;
        }
        let held = listing.list("value");
        let fault = match () {
            () if !group.text("location").replace(' ', "").eq_ignore_ascii_case(&site.target.region) => {
                format!("is in `{}`", group.text("location"))
            }
            () if !held.is_empty() => format!("holds {}", listed(held.iter().take(5).map(|each| each.text("name")))),
            () if matches!(listing, Seen::Refused(_)) => "could not be listed, unless it is empty".into(),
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
        let seen = self.look(cx, site);
        if let Seen::Refused(reason) = seen {
            let finding =
                cx.finding(Rule::LeftBehind, format!("{} could not be read, so it stays if it is there", cx.subject()));
            return cx.report(finding.note(reason));
        }
        let is_ours = seen.found().map_or(!seen.is_answered() && !cx.is_live(), |group| {
            site.owner.claim(&tags_of(site, group)) == Claim::Ours
        });
        if !is_ours {
            return;
        }
        let mut deleted = Vec::new();
        if !seen.found().is_some_and(is_going) {
            let contents =
                Contents { call: self.call(site, "arm:ListResources"), list: "value", expected: leaving.to_vec() };
            let others = cx.read(contents.call.clone()).found().map(|held| contents.others(held)).unwrap_or_default();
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
            let step = cx.delete(self.call(site, "arm:DeleteGroup"), after);
            let ownership = Ownership::new(self.call(site, "arm:GetGroup"), "tags", &site.tags);
            cx.amend(step, |step| (step.contents, step.ownership) = (Some(contents), Some(ownership)));
            deleted.push(step);
        }
        cx.step(Effect::Wait(Until { path: "name", values: &[""] }), self.call(site, "arm:GetGroup"), &deleted);
    }
}
