//! A private hosted zone, made or brought, and our records in it.
//!
//! A zone cannot be born tagged, so ours is known by its caller reference. A record cannot be tagged at all, so each of
//! ours has a TXT record beside it, written in the same batch.

use serde_json::Value as Json;
use tightship_iam::text::{ANY, ID};
use tightship_source::{Rule, Span};

use super::Site;
use super::network_balancer::short_hash;
use crate::aws::Tags;
use crate::{Param, Planner, Reply, Seen, StepId};

#[derive(Clone, Debug)]
pub struct PrivateZone {
    pub name: String,
    pub origin: Span,
}

/// A zone that exists or will, with its records.
#[derive(Clone, Debug)]
pub struct Zone<'a> {
    name: String,
    id: Param,
    ours: bool,
    records: &'a [Json],
    /// The last change, which the next must follow: Route 53 takes one at a time for a zone.
    last: Vec<StepId>,
    removed: usize,
}

/// A name as we write it. Route 53 adds a final dot and spells `*` in octal.
fn plain(name: &str) -> String {
    name.trim_end_matches('.').replace("\\052", "*")
}

impl PrivateZone {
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

    /// The private zones of this name; offline, one that is unknown.
    fn candidates<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Vec<Seen<'a>> {
        cx.on(format!("zone {}", self.name), self.origin);
        let seen = cx.read(site.target.call("route53:ListHostedZonesByName", params! {"DNSName": &self.name}));
        let named = seen
            .list("HostedZones")
            .iter()
            .filter(|zone| plain(zone.text("Name")) == self.name && zone.text("Config/PrivateZone") == "true");
        named.map(Seen::Found).chain((!cx.is_live()).then_some(Seen::Unknown)).collect()
    }

    fn open<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, seen: Seen<'_>) -> Zone<'a> {
        let id = cx.known(seen, "Id", "id", ID);
        let records = cx
            .read(site.target.call("route53:ListResourceRecordSets", params! {"HostedZoneId": &id}))
            .list("ResourceRecordSets");
        let ours = seen.found().is_none_or(|zone| zone.text("CallerReference").starts_with(&PrivateZone::mark(site)));
        Zone { name: self.name.clone(), id, ours, records, last: Vec::new(), removed: 0 }
    }

    /// Every zone of this name, for a destroy to look through.
    pub fn find<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Vec<Zone<'a>> {
        self.candidates(cx, site).into_iter().map(|seen| self.open(cx, site, seen)).collect()
    }

    /// The zone of this name that serves `vpc`, which is made if there is none.
    pub fn ensure<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site, vpc: &Param) -> Zone<'a> {
        let mut found = Seen::Unknown;
        for seen in self.candidates(cx, site) {
            let details =
                cx.read(site.target.call("route53:GetHostedZone", params! {"Id": cx.known(seen, "Id", "id", ID)}));
            if details.list("VPCs").iter().any(|each| *vpc == each.text("VPCId").into()) {
                found = seen;
            }
        }
        let mut zone = self.open(cx, site, found);
        let of_zone = |id: &Param| params! {"ResourceType": "hostedzone", "ResourceId": id};
        let tags = if zone.ours {
            cx.read(site.target.call("route53:ListTagsForResource", of_zone(&zone.id)))
        } else {
            Seen::Unknown
        };
        if found.found().is_none() {
            let params = params! {
                "Name": &self.name,
                "VPC": params! {"VPCRegion": &site.target.region, "VPCId": vpc},
                "CallerReference": PrivateZone::mark(site) + &cx.token(),
                "HostedZoneConfig": params! {"Comment": format!("The local zone of {}", site.owner.domain), "PrivateZone": true},
            };
            let step = cx.create(site.target.call("route53:CreateHostedZone", params), &[]);
            zone.id = cx.result(step, "HostedZone/Id", "id", ID);
        }
        if let Some(missing) =
            site.tags.missing_from(&Tags::from_reply(tags.list("ResourceTagSet/Tags"))).filter(|_| zone.ours)
        {
            // A call takes ten tags.
            for some in Param::from(&missing).items().chunks(10) {
                let params = of_zone(&zone.id).with("AddTags", Param::list(some));
                zone.last = vec![cx.update(site.target.call("route53:ChangeTagsForResource", params), &zone.last)];
            }
        }
        zone
    }
}

impl Zone<'_> {
    pub fn id(&self) -> &Param {
        &self.id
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

    /// Points `label` at `target`, on behalf of `object`.
    pub fn point(
        &mut self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        label: &str,
        object: &str,
        target: &Param,
        origin: Span,
    ) {
        let (name, mark, text, ours) = self.marked(site, label, object);
        cx.on(format!("record {name}"), origin);
        match self.record(&name, "") {
            Some(record) if *target == plain(record.text("ResourceRecords/0/Value")).into() => {}
            Some(_) if !ours => {
                let finding =
                    cx.finding(Rule::NotOurs, format!("{} exists, and tightship did not make it", cx.subject()));
                cx.report(finding.help("remove it if it is no longer used"));
            }
            _ => {
                // Creating fails if the name was taken since we looked, where an upsert would overwrite it.
                let action = if ours { "UPSERT" } else { "CREATE" };
                self.change(
                    cx,
                    site,
                    vec![
                        change(action, &name, "CNAME", 300, target.clone()),
                        change("UPSERT", &mark, "TXT", 300, text.into()),
                    ],
                );
            }
        }
    }

    pub fn remove_record(
        &mut self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        label: &str,
        object: &str,
        origin: Span,
    ) -> Vec<StepId> {
        let (name, mark, _, ours) = self.marked(site, label, object);
        cx.on(format!("record {name}"), origin);
        let deletion = |(name, kind): (&str, &str)| match self.record(name, kind) {
            Some(record) => ours.then(|| {
                change(
                    "DELETE",
                    name,
                    kind,
                    record.text("TTL").parse().unwrap_or(300),
                    record.text("ResourceRecords/0/Value").into(),
                )
            }),
            None => (!cx.is_live()).then(|| change("DELETE", name, kind, 300, Param::unknown("its value", ANY))),
        };
        let changes: Vec<_> =
            [(name.as_str(), "CNAME"), (mark.as_str(), "TXT")].into_iter().filter_map(deletion).collect();
        self.removed += changes.len();
        if changes.is_empty() { Vec::new() } else { self.change(cx, site, changes) }
    }

    /// Removes the zone if it is ours and nothing is left in it but its own SOA and NS records.
    pub fn remove_if_empty(&self, cx: &mut Planner<'_, '_>, site: &Site, origin: Span) {
        cx.on(format!("zone {}", self.name), origin);
        if self.ours && self.records.len() <= self.removed + 2 {
            cx.delete(site.target.call("route53:DeleteHostedZone", params! {"Id": &self.id}), &self.last);
        } else if self.ours {
            cx.report(cx.finding(Rule::LeftBehind, format!("{} stays, because it holds other records", cx.subject())));
        }
    }
}

fn change(action: &str, name: &str, kind: &str, seconds: i64, value: Param) -> Param {
    let record = params! {"Name": name, "Type": kind, "TTL": seconds, "ResourceRecords": [params! {"Value": value}]};
    params! {"Action": action, "ResourceRecordSet": record}
}
