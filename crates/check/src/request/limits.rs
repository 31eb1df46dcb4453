//! How far an exemption can be limited, by what is known of the calls that need it.

use std::collections::{BTreeMap, BTreeSet};

use tightship_guardrails::Hit;
use tightship_iam::text::{ACCOUNT, ANY, ID};
use tightship_iam::{Limit, Measure, Statement};

/// The pattern for a text with holes. Nothing if it would limit nothing, or has a character that a policy gives a meaning.
fn pattern(text: &str) -> Option<String> {
    let is_told =
        text.starts_with(|c: char| c.is_alphanumeric() || c == '/' || c == '\\') && !text.contains(['*', '?', '$']);
    let starred = text.replace([ANY, ID, ACCOUNT], "*");
    is_told.then(|| starred.split('*').collect::<Vec<_>>().join("*").replace("**", "*"))
}

/// The patterns for what `value` gives of each hit, if it gives something of all.
fn patterns<'h>(hits: &[&'h Hit], value: impl Fn(&'h Hit) -> Option<&'h str>) -> Option<BTreeSet<String>> {
    hits.iter().map(|hit| pattern(value(hit)?)).collect()
}

/// Whether an ARN's pattern tells more of the resource than its type. Only IAM's and S3's have names that are chosen.
fn is_named(arn: &str) -> bool {
    let resource = arn.splitn(6, ':').last().unwrap_or_default();
    let name = resource.split_once('/').filter(|_| !arn.contains(":s3:::")).map_or(resource, |(_, name)| name);
    !name.contains('*') || ((arn.contains(":iam:") || arn.contains(":s3:::")) && !name.starts_with('*'))
}

/// What sets the cluster's own resources apart, the surest first: its tag, their names, their `Name` tags, their region.
fn ownership(hits: &[&Hit], statement: Option<&Statement>) -> Option<(Measure, BTreeSet<String>)> {
    let resources = patterns(hits, |hit| Some(&hit.resource))
        .filter(|_| hits.iter().all(|hit| statement.is_none_or(|it| it.takes_resource_limit(&hit.resource))));
    let by_name = || Some((Measure::Resource, resources.filter(|all| all.iter().all(|arn| is_named(arn)))?));
    let by_tag = |is_name: bool| {
        let mut keys = hits
            .first()?
            .marks
            .iter()
            .map(|(key, _)| key)
            .filter(|key| key.starts_with("aws:") && key.ends_with("/Name") == is_name);
        keys.find_map(|key| {
            let values = patterns(hits, |hit| hit.marks.iter().find(|(own, _)| own == key).map(|(_, value)| &**value))?;
            Some((Measure::Key(key.clone()), values))
        })
    };
    let by_record = || {
        let names = hits.iter().flat_map(|hit| &hit.records).map(|name| pattern(name)).collect::<Option<_>>();
        Some((Measure::EachOf(Hit::RECORDS.into()), names.filter(|_| hits.iter().all(|hit| !hit.records.is_empty()))?))
    };
    let by_region = || {
        let is_regional =
            |hit: &&Hit| ["ec2:", "elasticloadbalancing:", "kms:"].iter().any(|it| hit.action.starts_with(it));
        let regions =
            patterns(hits, |hit| Some(hit).filter(is_regional).map(|hit| hit.expected.call.target.region.as_str()));
        Some((Measure::Key("aws:RequestedRegion".into()), regions?))
    };
    let by_service = || {
        let (key, of) = ("kms:ViaService", |hit: &&'_ Hit| {
            hit.marks.iter().find(|(own, _)| own == "kms:ViaService").map(|it| it.1.clone())
        });
        let services = hits.iter().map(|hit| pattern(&of(hit)?)).collect::<Option<_>>()?;
        Some((Measure::Key(key.into()), services))
    };
    by_service()
        .or_else(|| by_tag(false))
        .or_else(by_record)
        .or_else(by_name)
        .or_else(|| by_tag(true))
        .or_else(by_region)
}

/// The keys that the statement tests, each with the values that these calls give it.
fn tested(hits: &[&Hit]) -> Vec<(Measure, BTreeSet<String>)> {
    let keys = BTreeSet::from_iter(hits.iter().flat_map(|hit| &hit.values).map(|(key, _)| key));
    let of = |key: &String| {
        let values = patterns(hits, |hit| hit.values.iter().find(|(own, _)| own == key)?.1.as_deref())?;
        let is_a_truth = values.iter().all(|value| value == "true" || value == "false");
        (!is_a_truth).then(|| (Measure::Key(key.clone()), values))
    };
    keys.into_iter().filter_map(of).collect()
}

/// One limit for each measure that holds for every hit of some action.
pub(super) fn of(hits: &[&Hit], statement: Option<&Statement>) -> Vec<Limit> {
    let (mut by_action, mut limits) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    hits.iter().for_each(|hit| by_action.entry(&hit.action).or_default().push(*hit));
    for (action, hits) in by_action {
        for (measure, patterns) in ownership(&hits, statement).into_iter().chain(tested(&hits)) {
            let empty = Limit { actions: BTreeSet::new(), measure: measure.clone(), patterns: BTreeSet::new() };
            let limit = limits.entry(measure).or_insert(empty);
            limit.actions.insert(action.clone());
            limit.patterns.extend(patterns);
        }
    }
    limits.into_values().collect()
}
