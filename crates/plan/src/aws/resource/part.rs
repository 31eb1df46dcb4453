//! The things in EC2 that have no name of their own. Each is born with a tag that says which part of the stack it is.

use serde_json::Value as Json;
use tightship_call::{CLUSTER, Call, Fact, Param, Reply, Seen, StepId, Tags, params};
use tightship_iam::text::ID;
use tightship_source::Span;

use super::{Handle, filter, network};
use crate::Planner;
use crate::creation::{self, Creation, Listing, Token, is_over, state_of};
use crate::owner::{Claim, Site};
use crate::planner::Twin;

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

/// How well one of the things of a name fits the plan. Every run keeps the best, and of equals the first by id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    /// It belongs to this other VPC.
    Elsewhere(String),
    /// This many things use it.
    Used(usize),
}

impl Fit {
    /// For a thing that is in the VPC `own`, or in none, and has this many `users`.
    pub(crate) fn within(vpc: &Param, own: &str, users: usize) -> Fit {
        if own.is_empty() || *vpc == own.into() { Fit::Used(users) } else { Fit::Elsewhere(own.to_owned()) }
    }
}

/// Whether it has been told to go, and has not gone yet.
pub(crate) fn is_going(thing: &Json) -> bool {
    ["deleting", "shutting-down"].contains(&state_of(thing).as_str())
}

/// The items of a reply, but for those that have gone.
pub(crate) fn items<'a>(seen: Seen<'a>, list: &str) -> Vec<&'a Json> {
    let is_there = |thing: &&Json| !["deleted", "terminated"].contains(&state_of(thing).as_str());
    seen.found().into_iter().flat_map(|reply| creation::items(reply, list)).filter(is_there).collect()
}

/// How the thing with these `tags` is made once. `listed` is the answer to the listing `call`, or to a wider one.
pub(super) fn creation(kind: Kind, (call, listed): (Call, Seen<'_>), tags: Tags, token: Option<Token>) -> Creation {
    let all = listed.found().into_iter().flat_map(|reply| creation::items(reply, kind.list));
    let alike: Vec<_> = all.filter(|thing| tags.missing_from(&network::tags(thing)).is_none()).collect();
    // What was in an earlier parent had other tokens, and is listed for only an hour.
    let is_counted = |token: &Token| token.parent == Param::Null;
    let gone = alike.iter().filter(|thing| is_over(thing)).count();
    let listing = Listing {
        call,
        list: kind.list,
        id: kind.id,
        tags: Some(tags),
        known: alike.iter().map(|thing| thing.text(kind.id.0).to_owned()).collect(),
        keeps_the_gone: ["instance", "natgateway"].contains(&kind.resource_type),
        probe: None,
    };
    Creation {
        token: token.map(|token| Token { generation: if is_counted(&token) { gone } else { 0 }, ..token }),
        listing,
    }
}

impl Kind {
    pub(crate) fn shape(self) -> String {
        format!("{}{ID}", self.id_prefix)
    }

    /// The listing of the cluster's things of this kind, or of one part.
    fn listing(self, site: &Site, name: Option<&str>) -> Call {
        let tags = [(CLUSTER, Some(site.owner.cluster.as_str())), (PART, name)];
        let filters = tags.into_iter().filter_map(|(key, value)| Some(filter(&format!("tag:{key}"), [value?])));
        site.target.call(self.describe, params! {"Filters": Param::list(filters)})
    }

    /// The cluster's things of this kind, whatever their domain, in the order of their ids.
    pub(crate) fn all<'a>(self, cx: &mut Planner<'_, 'a>, site: &Site) -> Vec<&'a Json> {
        let mut all = items(cx.read(self.listing(site, None)), self.list);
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

    /// The part `name`, which becomes the planner's subject. Its twins are noted, for the stack to tidy up.
    pub(crate) fn find<'a>(
        self,
        cx: &mut Planner<'_, 'a>,
        site: &Site,
        (name, origin): (&str, Span),
        fit: impl Fn(&Json) -> Fit,
    ) -> Option<Part<'a>> {
        self.begin(cx, site, name, origin);
        let mut all = self.all(cx, site);
        all.retain(|thing| name_of(thing) == name && !is_over(thing));
        let best =
            all.iter().copied().rev().max_by_key(|thing| fit(thing)).filter(|best| matches!(fit(best), Fit::Used(_)));
        let is_twin = |thing: &&Json| Some(*thing) != best && site.owner.claim(&network::tags(thing)) == Claim::Ours;
        for twin in all.into_iter().filter(is_twin) {
            let id = twin.text(self.id.0).to_owned();
            let (elsewhere, is_used) = match fit(twin) {
                Fit::Elsewhere(vpc) => (Some(vpc), false),
                Fit::Used(_) if self.resource_type == "vpc" => (Some(id.clone()), false),
                Fit::Used(users) => (None, users > 0),
            };
            cx.twins.push(Twin { id, subject: cx.subject().to_owned(), elsewhere, is_used });
        }
        let actual = best?;
        let (id, tags) = (actual.text(self.id.0), network::tags(actual));
        let (fact, is_ours) = (Fact::of(self.resource_type).tagged(&tags), site.owner.owns(cx, &tags));
        if is_ours {
            Kind::site(site, name).mend_tags(cx, fact.clone(), &tags, "ec2:CreateTags", params! {"Resources": [id]});
        }
        Some(Part { handle: Handle { id: id.into(), fact, ready: Vec::new() }, actual, is_ours })
    }

    /// Makes the part `name` with `call`, to which its tags are added, and a token if AWS takes one.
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
        let call = call.with("TagSpecifications", specifications);
        let parent = match self.resource_type {
            "instance" => Some(&Param::Null),
            "natgateway" => Some(call.params.at("SubnetId")),
            "route-table" | "vpc-endpoint" => Some(call.params.at("VpcId")),
            _ => None,
        };
        let (token, listed) = (parent.map(|parent| site.token(cx, parent)), cx.peek(&self.listing(site, None)));
        let once = creation(self, (self.listing(site, Some(name)), listed), site.owner.tags().with(PART, name), token);
        // A subnet's range is as good as a name, since EC2 refuses a second one with it.
        let step =
            if self.resource_type == "subnet" { cx.create(call, after) } else { cx.create_once(call, once, after) };
        let (id, fact) = (cx.result(step, self.id.1, "id", self.shape()), Fact::of(self.resource_type).tagged(&tags));
        Part { handle: Handle { id, fact, ready: vec![step] }, actual: &Json::Null, is_ours: true }
    }

    /// Calls `remove` for each part that is ours and `is_meant`, by its name and its id; offline, for each of the `assumed` names.
    pub(crate) fn remove_each<'a>(
        self,
        cx: &mut Planner<'_, 'a>,
        site: &Site,
        (assumed, origin): (&[String], Span),
        is_meant: impl Fn(&str, &str) -> bool,
        mut remove: impl FnMut(&mut Planner<'_, 'a>, &Part<'a>) -> Vec<StepId>,
    ) -> Vec<StepId> {
        let found = self.all(cx, site).into_iter().map(|thing| (name_of(thing), Seen::Found(thing)));
        let assumed = assumed.iter().filter(|_| !cx.is_live()).map(|name| (name.clone(), Seen::Unknown));
        let mut steps = Vec::new();
        for (name, seen) in found
            .chain(assumed)
            .filter(|(name, seen)| is_meant(name, seen.found().map_or("", |thing| thing.text(self.id.0))))
            .collect::<Vec<_>>()
        {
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
