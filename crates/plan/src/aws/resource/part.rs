//! The things in EC2 that have no name of their own. Each is born with a tag that says which part of the stack it is.

use serde_json::Value as Json;
use tightship_call::{CLUSTER, Call, Fact, Param, Reply, Seen, StepId, Tags, params};
use tightship_iam::text::ID;
use tightship_source::{Rule, Span, listed};

use super::{Handle, filter, network};
use crate::Planner;
use crate::owner::Site;

const PART: &str = "tightship:part";

/// How one kind of thing is listed and known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kind {
    pub noun: &'static str,
    /// As in its ARN.
    pub resource_type: &'static str,
    pub id_prefix: &'static str,
    pub describe: &'static str,
    pub list: &'static str,
    /// Where its id is in a listed item, and in the reply to its create.
    pub id: (&'static str, &'static str),
}

/// A thing that exists or will.
#[derive(Clone, Debug)]
pub(crate) struct Part<'a> {
    pub handle: Handle,
    /// What was seen of it; null if it is new, or offline.
    pub actual: &'a Json,
    /// Whether it may be changed, which one made from an export may not.
    pub is_ours: bool,
}

pub(crate) fn name_of(thing: &Json) -> String {
    network::tags(thing).get(PART).unwrap_or_default().to_owned()
}

/// A thing's state, in lower case.
pub(crate) fn state_of(thing: &Json) -> String {
    [thing.text("State"), thing.text("InstanceState/Name")].concat().to_lowercase()
}

/// Whether it has been told to go, and has not gone yet.
pub(crate) fn is_going(thing: &Json) -> bool {
    ["deleting", "shutting-down"].contains(&state_of(thing).as_str())
}

/// The items of a reply. EC2 groups machines by the call that launched them.
pub(crate) fn items<'a>(seen: Seen<'a>, list: &str) -> Vec<&'a Json> {
    let each =
        |item: &'a Json| if list == "Reservations" { item.list("Instances") } else { std::slice::from_ref(item) };
    let is_there = |thing: &&Json| !["deleted", "terminated"].contains(&state_of(thing).as_str());
    seen.list(list).iter().flat_map(each).filter(is_there).collect()
}

impl Kind {
    pub(crate) fn shape(self) -> String {
        format!("{}{ID}", self.id_prefix)
    }

    /// The cluster's things of this kind, whatever their domain, in the order of their ids.
    pub(crate) fn all<'a>(self, cx: &mut Planner<'_, 'a>, site: &Site) -> Vec<&'a Json> {
        let filters = [filter(&format!("tag:{CLUSTER}"), [&site.owner.cluster])];
        let mut all = items(cx.read(site.target.call(self.describe, params! {"Filters": filters})), self.list);
        all.retain(|thing| {
            network::tags(thing).get(CLUSTER) == Some(&site.owner.cluster) && !name_of(thing).is_empty()
        });
        all.sort_by_key(|thing| thing.text(self.id.0));
        all
    }

    pub(crate) fn site(site: &Site, name: &str) -> Site {
        site.with_tags(&Tags::default().with("Name", format!("{}-{name}", site.owner.cluster)).with(PART, name))
    }

    fn begin(self, cx: &mut Planner<'_, '_>, site: &Site, name: &str, origin: Span) {
        cx.on(format!("{} {}-{name}", self.noun, site.owner.cluster), origin);
    }

    /// The part `name`, which becomes the planner's subject. Of twins, it is one that `is_used`.
    pub(crate) fn find<'a>(
        self,
        cx: &mut Planner<'_, 'a>,
        site: &Site,
        (name, origin): (&str, Span),
        is_used: impl Fn(&Json) -> bool,
    ) -> Option<Part<'a>> {
        self.begin(cx, site, name, origin);
        let mut all = self.all(cx, site);
        all.retain(|thing| name_of(thing) == name && !is_going(thing) && state_of(thing) != "failed");
        if all.len() > 1 {
            let ids = listed(all.iter().map(|thing| thing.text(self.id.0)));
            let finding = cx.finding(Rule::LeftBehind, format!("there is more than one {}: {ids}", cx.subject()));
            cx.report(finding.help("remove the one that is not used; `destroy` removes both"));
        }
        let actual = *all.iter().find(|thing| is_used(thing)).or(all.first())?;
        let (id, tags) = (actual.text(self.id.0), network::tags(actual));
        let (fact, is_ours) = (Fact::of(self.resource_type).tagged(&tags), site.owner.owns(cx, &tags));
        if is_ours {
            Kind::site(site, name).mend_tags(cx, fact.clone(), &tags, "ec2:CreateTags", params! {"Resources": [id]});
        }
        Some(Part { handle: Handle { id: id.into(), fact, ready: Vec::new() }, actual, is_ours })
    }

    /// Makes the part `name` with `call`, to which its tags are added.
    pub(crate) fn create(
        self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        name: &str,
        call: Call,
        after: &[StepId],
    ) -> Part<'static> {
        let tags = Kind::site(site, name).tags;
        let types = if self.resource_type == "instance" {
            &["instance", "volume", "network-interface"][..]
        } else {
            &[self.resource_type]
        };
        let specifications = Param::list(types.iter().map(|each| params! {"ResourceType": *each, "Tags": &tags}));
        let can_repeat = call.params.at("ClientToken") == &Param::Null;
        let step = cx.create(call.with("TagSpecifications", specifications), after);
        cx.amend(step, |step| step.can_duplicate = can_repeat);
        let (id, fact) = (cx.result(step, self.id.1, "id", self.shape()), Fact::of(self.resource_type).tagged(&tags));
        Part { handle: Handle { id, fact, ready: vec![step] }, actual: &Json::Null, is_ours: true }
    }

    /// Calls `remove` for each part that is ours and `is_meant`; offline, for each of the `assumed` names.
    pub(crate) fn remove_each<'a>(
        self,
        cx: &mut Planner<'_, 'a>,
        site: &Site,
        (assumed, origin): (&[String], Span),
        is_meant: impl Fn(&str) -> bool,
        mut remove: impl FnMut(&mut Planner<'_, 'a>, &Part<'a>) -> Vec<StepId>,
    ) -> Vec<StepId> {
        let found = self.all(cx, site).into_iter().map(|thing| (name_of(thing), Seen::Found(thing)));
        let assumed = assumed.iter().filter(|_| !cx.is_live()).map(|name| (name.clone(), Seen::Unknown));
        let mut steps = Vec::new();
        for (name, seen) in found.chain(assumed).filter(|(name, _)| is_meant(name)).collect::<Vec<_>>() {
            self.begin(cx, site, &name, origin);
            let tags = Kind::site(site, &name).tags_of(seen);
            if site.owner.owns(cx, &tags) {
                let (id, fact) =
                    (cx.known(seen, self.id.0, "id", self.shape()), Fact::of(self.resource_type).tagged(&tags));
                let handle = Handle { id, fact, ready: Vec::new() };
                steps.extend(remove(cx, &Part { handle, actual: seen.found().unwrap_or(&Json::Null), is_ours: true }));
            }
        }
        steps
    }
}
