//! The Settings that some guardrails call for.
//!
//! Whatever a statement names is only a candidate, since it may name it to forbid it. A candidate is kept if sample
//! calls meet fewer objections with it.

use std::collections::{BTreeMap, BTreeSet};

use tightship_iam::Statement;
use tightship_source::Span;

use crate::aws::{Actor, Occasion, Tally};
use crate::owner::Tags;
use crate::{Call, Param, Target};

/// Stands where a guardrail wants a tag and leaves its value open.
pub const OPEN_VALUE: &str = "CHANGE-ME";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suggestion {
    pub path: Option<String>,
    /// The start of roles' names.
    pub prefix: Option<String>,
    /// It may be a pattern, and its account a hole.
    pub boundary: Option<String>,
    pub tags: BTreeMap<String, String>,
}

impl Suggestion {
    fn samples(&self, target: &Target) -> Vec<Call> {
        let tags = &Tags(self.tags.clone());
        let born = |kinds: &[&str]| Param::list(kinds.iter().map(|kind| params! {"ResourceType": *kind, "Tags": tags}));
        let (path, name) =
            (self.path.as_deref().unwrap_or("/"), format!("{}sample", self.prefix.as_deref().unwrap_or_default()));
        let ec2 = [
            ("ec2:CreateSecurityGroup", &["security-group"][..]),
            ("ec2:RunInstances", &["instance", "volume", "network-interface"]),
            ("ec2:CreateVolume", &["volume"]),
            ("ec2:CreateVpc", &["vpc"]),
            ("ec2:CreateSubnet", &["subnet"]),
            ("ec2:CreateVpcEndpoint", &["vpc-endpoint"]),
        ];
        let others = [
            (
                "iam:CreateRole",
                params! {"RoleName": name, "Path": path, "PermissionsBoundary": self.boundary.as_ref(), "Tags": tags},
            ),
            ("elbv2:CreateLoadBalancer", params! {"Name": "sample", "Type": "network", "Tags": tags}),
            ("s3:CreateBucket", params! {"Bucket": "sample", "CreateBucketConfiguration": params! {"Tags": tags}}),
        ];
        let ec2 = ec2.map(|(api, kinds)| (api, params! {"TagSpecifications": born(kinds)}));
        ec2.into_iter().chain(others).map(|(api, params)| target.call(api, params)).collect()
    }

    fn objections(&self, actor: &Actor, target: &Target) -> usize {
        // A statement counts once for a call, however many authorisations the call's tags add.
        let against = |call: &Call| {
            let mut tally = Tally::default();
            tally.judge(actor, call, &Occasion::at(Span::NOWHERE));
            tally.take().len()
        };
        self.samples(target).iter().map(against).sum()
    }

    /// The first of this and the `others` that meets the fewest objections.
    fn or_better(self, others: impl Iterator<Item = Suggestion>, actor: &Actor, target: &Target) -> Suggestion {
        std::iter::once(self).chain(others).min_by_key(|each| each.objections(actor, target)).unwrap_or_default()
    }
}

/// Candidates of one kind. A policy that names more is no rule for one team.
const MOST: usize = 20;

pub fn suggest(actor: &Actor, target: &Target) -> Suggestion {
    let policies = &actor.policies;
    let layers = policies.scps.iter().chain(&policies.boundary).chain([&policies.identity]);
    let statements: Vec<&Statement> =
        layers.flat_map(|layer| &layer.policies).flat_map(|policy| &policy.statements).collect();
    let values = |key: &str| -> BTreeSet<String> {
        statements.iter().flat_map(|each| each.values_for(key).map(str::to_owned).collect::<Vec<_>>()).collect()
    };
    // A region that is refused outright would hide what else is wanted.
    let regions =
        values("aws:RequestedRegion").into_iter().take(MOST).map(|region| Target { region, ..target.clone() });
    let least_refused =
        std::iter::once(target.clone()).chain(regions).min_by_key(|each| Suggestion::default().objections(actor, each));
    let target = least_refused.as_ref().unwrap_or(target);
    let keys = statements.iter().flat_map(|each| each.keys()).filter_map(|key| key.split_once('/'));
    let keys: BTreeSet<_> = keys
        .filter(|(family, _)| family.eq_ignore_ascii_case("aws:RequestTag"))
        .map(|(_, key)| key)
        .take(1000)
        .collect();

    // One statement may want several things at once, so everything is given first and what is not needed taken away.
    let choices =
        |key: &str| [OPEN_VALUE.to_owned()].into_iter().chain(values(&format!("aws:RequestTag/{key}"))).take(MOST);
    let mut best = Suggestion {
        tags: keys.iter().take(50).map(|key| ((*key).to_owned(), OPEN_VALUE.to_owned())).collect(),
        ..Suggestion::default()
    };
    let patterns = statements
        .iter()
        .flat_map(|each| each.resource_patterns())
        .filter_map(|arn| arn.split_once(":role")?.1.split('*').next());
    let places: BTreeSet<_> = patterns.filter_map(|start| start.rsplit_once('/')).chain([("", "")]).collect();
    let boundaries = values("iam:PermissionsBoundary")
        .into_iter()
        .map(|arn| arn.replace("${aws:PrincipalAccount}", "*").replace("::*:", &format!("::{}:", target.account)));
    let boundaries: Vec<_> =
        [None].into_iter().chain(boundaries.filter(|arn| arn.contains(":policy/")).map(Some)).take(MOST).collect();
    let with = |suggestion: &Suggestion, key: &str, value: Option<String>| {
        let mut changed = suggestion.clone();
        changed.tags.remove(key);
        changed.tags.extend(value.map(|value| (key.to_owned(), value)));
        changed
    };
    for _ in 0..2 {
        let start = best.clone();
        let roles = places.iter().take(MOST).flat_map(|(path, prefix)| {
            let (path, prefix) = (
                Some(format!("{path}/")).filter(|path| path != "/"),
                Some((*prefix).to_owned()).filter(|prefix| !prefix.is_empty()),
            );
            let start = &start;
            boundaries.iter().map(move |boundary| Suggestion {
                path: path.clone(),
                prefix: prefix.clone(),
                boundary: boundary.clone(),
                ..start.clone()
            })
        });
        best = best.or_better(roles, actor, target);
        for key in keys.iter().take(50) {
            let start = best.clone();
            best = best.or_better(choices(key).map(|value| with(&start, key, Some(value))), actor, target);
        }
    }
    keys.iter().take(50).fold(best, |best, key| with(&best, key, None).or_better([best].into_iter(), actor, target))
}
