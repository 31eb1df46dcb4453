//! A hosted zone, made or brought, and our records in it.
//!
//! A zone cannot be born tagged, so ours is known by its caller reference. A record cannot be tagged at all, so each of
//! ours has a TXT record beside it, written in the same batch.

use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Seen, StepId, Tags, params};
use tightship_iam::text::{ANY, ID};
use tightship_source::{Rule, Span};

use crate::creation::{Creation, Listing, Token};
use crate::digest::short_hash;
use crate::owner::Site;
use crate::{Goal, Planner};

#[derive(Clone, Debug)]
pub(crate) struct NamedZone {
    pub name: String,
    pub origin: Span,
}

/// A zone that exists or will, with its records.
#[derive(Clone, Debug)]
pub(crate) struct Zone<'a> {
    name: String,
    id: Param,
    ours: bool,
    records: &'a [Json],
    /// The last change, which the next must follow: Route 53 takes one at a time for a zone.
    last: Vec<StepId>,
    /// The name and type of each record that the plan deletes.
    removed: Vec<(String, String)>,
    pub is_private: bool,
}

/// A name as we write it. Route 53 adds a final dot and spells `*` in octal.
fn plain(name: &str) -> String {
    name.trim_end_matches('.').replace("\\052", "*")
}

impl NamedZone {
    fn mark(site: &Site) -> String {
        let owner = &site.owner;
        format!(
            "tightship-{}-",
            short_hash::<sha2::Sha256>(&[
                &owner.cluster,
                " ",
                &owner.domain,
                if owner.exporting { " exported" } else { "" }
            ])
        )
    }

    fn listing(&self, site: &Site) -> Call {
        site.target.call("route53:ListHostedZonesByName", params! {"DNSName": &self.name})
    }

    /// The zones of this name; offline, one that is unknown.
    fn candidates<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, is_private: bool) -> Vec<Seen<'a>> {
        cx.on(format!("zone {}", self.name), self.origin);
        let mut named = Vec::from_iter(cx.read(self.listing(site)).list("HostedZones").iter().filter(|zone| {
            plain(zone.text("Name")) == self.name && (zone.text("Config/PrivateZone") == "true") == is_private
        }));
        named.sort_by_key(|zone| zone.text("Id"));
        named.into_iter().map(Seen::Found).chain((!cx.is_live()).then_some(Seen::Unknown)).collect()
    }

    /// The private zone `id`, as someone else's.
    fn with_id<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, id: Param) -> Zone<'a> {
        let records = cx
            .read(site.target.call("route53:ListResourceRecordSets", params! {"HostedZoneId": &id}))
            .list("ResourceRecordSets");
        Zone {
            name: self.name.clone(),
            id,
            ours: false,
            records,
            last: Vec::new(),
            removed: Vec::new(),
            is_private: true,
        }
    }

    fn open<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, seen: Seen<'_>) -> Zone<'a> {
        let id = cx.known(seen, "Id", "id", ID);
        let ours = seen.found().is_none_or(|zone| zone.text("CallerReference").starts_with(&NamedZone::mark(site)));
        Zone { ours, ..self.with_id(cx, site, id) }
    }

    /// The public zone of this name, for records under `domain`. It is never made.
    pub(crate) fn public<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, domain: &str) -> Option<Zone<'a>> {
        let all = self.candidates(cx, site, false);
        let [seen] = all.as_slice() else {
            let message = format!(
                "the account has {} public zones named `{}`, and the API's name needs one",
                all.len(),
                self.name
            );
            let finding =
                cx.finding(Rule::BroughtMissing, message).help("have that mended, or set `publish: Internal`");
            (cx.goal == Goal::Apply || !all.is_empty()).then(|| cx.report(finding));
            return None;
        };
        Some(Zone { name: domain.to_owned(), ours: false, is_private: false, ..self.open(cx, site, *seen) })
    }

    /// The private zone `id`, for records under this name. It must serve `vpc`, if one is given.
    pub(crate) fn brought<'a>(
        &self,
        cx: &mut Planner<'_, 'a>,
        site: &Site,
        id: &str,
        vpc: Option<&Param>,
    ) -> Option<Zone<'a>> {
        cx.on(format!("zone {id}"), self.origin);
        let seen = cx.read(site.target.call("route53:GetHostedZone", params! {"Id": id}));
        let serves = |reply: &Json| {
            vpc.is_none_or(|vpc| reply.list("VPCs").iter().any(|each| *vpc == each.text("VPCId").into()))
        };
        let holds =
            |reply: &Json| format!(".{}", self.name).ends_with(&format!(".{}", plain(reply.text("HostedZone/Name"))));
        let fault = match seen {
            Seen::Missing => "does not exist",
            Seen::Found(reply) if !holds(reply) => "is not for the cluster's domain",
            Seen::Found(reply) if !serves(reply) => "is not a private zone of the cluster's VPC",
            _ => return Some(self.with_id(cx, site, id.into())),
        };
        vpc.is_some().then(|| cx.report(cx.finding(Rule::BroughtMissing, format!("the zone `{id}` {fault}"))));
        None
    }

    /// Every private zone of this name, for a destroy to look through.
    pub(crate) fn find<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Vec<Zone<'a>> {
        self.candidates(cx, site, true).into_iter().map(|seen| self.open(cx, site, seen)).collect()
    }

    /// Our private zones of this name, but for the one that is `kept`.
    pub(crate) fn twins<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, kept: &Param) -> Vec<Zone<'a>> {
        let is_twin = |zone: &Json| {
            *kept != zone.text("Id").into() && zone.text("CallerReference").starts_with(&NamedZone::mark(site))
        };
        let all = self.candidates(cx, site, true).into_iter().filter(|seen| seen.found().is_some_and(is_twin));
        all.map(|seen| self.open(cx, site, seen)).collect()
    }

    /// The zone of this name that serves `vpc`, which is made if there is none.
    pub(crate) fn ensure<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, vpc: &Param) -> Zone<'a> {
        let mut found = Seen::Unknown;
        for seen in self.candidates(cx, site, true).into_iter().rev() {
            let details =
                cx.read(site.target.call("route53:GetHostedZone", params! {"Id": cx.known(seen, "Id", "id", ID)}));
            if details.list("VPCs").iter().any(|each| *vpc == each.text("VPCId").into()) {
                found = seen;
            }
        }
        let mut zone = self.open(cx, site, found);
        let missing = zone.ours.then(|| site.tags.missing_from(&zone.tags(cx, site))).flatten();
        if found.found().is_none() {
            let params = params! {
                "Name": &self.name,
                "VPC": params! {"VPCRegion": &site.target.region, "VPCId": vpc},
                "CallerReference": "",
                "HostedZoneConfig": params! {"Comment": format!("The private zone of {}", site.owner.domain), "PrivateZone": true},
            };
            let token = Token { parameter: "CallerReference", prefix: NamedZone::mark(site), ..site.token(cx, vpc) };
            let (call, id) = (self.listing(site), ("Id", "HostedZone/Id"));
            let listing = Listing {
                call,
                list: "HostedZones",
                id,
                tags: None,
                known: Vec::new(),
                keeps_the_gone: false,
                probe: None,
            };
            let call = site.target.call("route53:CreateHostedZone", params);
            let step = cx.create_once(call, Creation { token: Some(token), listing }, &[]);
            zone.id = cx.result(step, "HostedZone/Id", "id", ID);
        }
        if let Some(missing) = missing {
            // A call takes ten tags.
            for some in Param::from(&missing).items().chunks(10) {
                let params = zone.as_tagged().with("AddTags", Param::list(some));
                zone.last = vec![cx.update(site.target.call("route53:ChangeTagsForResource", params), &zone.last)];
            }
        }
        zone
    }
}

impl Zone<'_> {
    fn as_tagged(&self) -> Param {
        params! {"ResourceType": "hostedzone", "ResourceId": &self.id}
    }

    fn tags(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Tags {
        Tags::from_reply(
            cx.read(site.target.call("route53:ListTagsForResource", self.as_tagged())).list("ResourceTagSet/Tags"),
        )
    }

    /// Whether someone else made it, and without these tags.
    pub(crate) fn is_foreign_without(&self, cx: &mut Planner<'_, '_>, site: &Site, wanted: &Tags) -> bool {
        !self.ours && wanted.missing_from(&self.tags(cx, site)).is_some()
    }

    pub(crate) fn id(&self) -> &Param {
        &self.id
    }

    /// Whether a record leads to this name.
    pub(crate) fn leads_to(&self, name: &str) -> bool {
        self.records.iter().any(|record| Address::Name(name.into()).is_in(record))
    }

    fn record(&self, name: &str, kind: &str) -> Option<&Json> {
        self.records
            .iter()
            .find(|record| plain(record.text("Name")) == name && (record.text("Type") == kind || kind.is_empty()))
    }

    /// The names of the record for `label` and of its mark, the mark's text, and whether the mark is there.
    fn marked(&self, site: &Site, label: &str, object: &str) -> (String, String, String, bool) {
        let mark = format!("_tightship-{}.{}", label.replace("*.", "any-"), self.name);
        let exported = if site.owner.exporting { " exported" } else { "" };
        let text = format!("\"{} {} {object}{exported}\"", site.owner.cluster, site.owner.domain);
        let is_there = self.record(&mark, "TXT").is_some_and(|record| record.text("ResourceRecords/0/Value") == text);
        (format!("{label}.{}", self.name), mark, text, is_there)
    }

    fn change(&mut self, cx: &mut Planner<'_, '_>, site: &Site, changes: Vec<Param>) -> Vec<StepId> {
        let params = params! {"HostedZoneId": &self.id, "ChangeBatch": params! {"Changes": Param::List(changes)}};
        self.last = vec![cx.update(site.target.call("route53:ChangeResourceRecordSets", params), &self.last)];
        self.last.clone()
    }

    /// Points `label` at `address`, on behalf of `object`.
    pub(crate) fn point(
        &mut self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        label: &str,
        object: &str,
        address: &Address,
        origin: Span,
    ) {
        let (name, mark, text, ours) = self.marked(site, label, object);
        cx.on(format!("record {name}"), origin);
        match self.record(&name, address.kind()).or(self.record(&name, "")) {
            Some(record) if address.is_in(record) => {}
            Some(_) if !ours => {
                let finding =
                    cx.finding(Rule::NotOurs, format!("{} exists, and tightship did not make it", cx.subject()));
                cx.report(finding.help("remove it if it is no longer used"));
            }
            _ => {
                // Creating fails if the name was taken since we looked, where an upsert would overwrite it.
                let own = change(if ours { "UPSERT" } else { "CREATE" }, address.record(&name));
                self.change(cx, site, vec![own, change("UPSERT", plain_record(&mark, "TXT", TTL, text.into()))]);
            }
        }
    }

    pub(crate) fn remove_record(
        &mut self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        (label, kind): (&str, &str),
        object: &str,
        origin: Span,
    ) -> Vec<StepId> {
        let (name, mark, _, ours) = self.marked(site, label, object);
        cx.on(format!("record {name}"), origin);
        let deletion = |(name, kind): (&str, &str)| match self.record(name, kind) {
            Some(record) => ours.then(|| as_seen(name, record)),
            None => (!cx.is_live()).then(|| plain_record(name, kind, TTL, Param::unknown("its value", ANY))),
        };
        let records: Vec<_> =
            [(name.as_str(), kind), (mark.as_str(), "TXT")].into_iter().filter_map(deletion).collect();
        self.removed.extend(records.iter().filter_map(|record| record.at("Name").text().zip(record.at("Type").text())));
        if records.is_empty() {
            Vec::new()
        } else {
            self.change(cx, site, records.into_iter().map(|record| change("DELETE", record)).collect())
        }
    }

    /// Removes the zone if it is ours and holds only its own SOA and NS records. Returns the names that keep it.
    pub(crate) fn remove_if_empty(&self, cx: &mut Planner<'_, '_>, site: &Site, origin: Span) -> Vec<String> {
        cx.on(format!("zone {}", self.name), origin);
        let all = self
            .records
            .iter()
            .filter(|_| self.ours)
            .map(|record| (plain(record.text("Name")), record.text("Type").to_owned()));
        let is_own = |(name, kind): &(String, String)| *name == self.name && ["SOA", "NS"].contains(&kind.as_str());
        let others: Vec<_> =
            all.filter(|each| !is_own(each) && !self.removed.contains(each)).map(|(name, _)| name).collect();
        if self.ours && others.is_empty() {
            cx.delete(site.target.call("route53:DeleteHostedZone", params! {"Id": &self.id}), &self.last);
        }
        others
    }
}

const TTL: i64 = 300;

/// What a name leads to.
#[derive(Clone, Debug)]
pub(crate) enum Address {
    Name(Param),
    /// A load balancer, by its own zone and name.
    Alias {
        zone: Param,
        name: Param,
    },
}

impl Address {
    fn kind(&self) -> &'static str {
        if matches!(self, Address::Name(_)) { "CNAME" } else { "A" }
    }

    fn is_in(&self, record: &Json) -> bool {
        let (wanted, path) = match self {
            Address::Name(name) => (name, "ResourceRecords/0/Value"),
            Address::Alias { name, .. } => (name, "AliasTarget/DNSName"),
        };
        wanted.text().is_some_and(|wanted| wanted.eq_ignore_ascii_case(&plain(record.text(path))))
    }

    fn record(&self, own: &str) -> Param {
        match self {
            Address::Name(name) => plain_record(own, self.kind(), TTL, name.clone()),
            Address::Alias { zone, name } => {
                params! {"Name": own, "Type": self.kind(), "AliasTarget": params! {"HostedZoneId": zone, "DNSName": name, "EvaluateTargetHealth": false}}
            }
        }
    }
}

fn plain_record(name: &str, kind: &str, seconds: i64, value: Param) -> Param {
    params! {"Name": name, "Type": kind, "TTL": seconds, "ResourceRecords": [params! {"Value": value}]}
}

/// A record is deleted by repeating it.
fn as_seen(name: &str, record: &Json) -> Param {
    match record.at("AliasTarget") {
        Json::Null => plain_record(
            name,
            record.text("Type"),
            record.text("TTL").parse().unwrap_or(TTL),
            record.text("ResourceRecords/0/Value").into(),
        ),
        alias => {
            Address::Alias { zone: alias.text("HostedZoneId").into(), name: alias.text("DNSName").into() }.record(name)
        }
    }
}

fn change(action: &str, record: Param) -> Param {
    params! {"Action": action, "ResourceRecordSet": record}
}
