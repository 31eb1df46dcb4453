//! Judges each cluster before and after a change, on all cores.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rayon::prelude::*;
use tightship_call::{Phase, Release};
use tightship_guardrails::Refusal;
use tightship_inputs::{Cluster, Extent, Fleet};
use tightship_plan::{Options, Work};
use tightship_source::{Coverage, Finding, Span};

use super::carry::carry_over;
use super::difference::Side;
use super::upgrade::{self, RoleChange};
use crate::expected::Expected;
use crate::judge::judge_twice;
use crate::{Judgement, Outcome, coverage, expected, judge, replay, silence};

/// One finding about one cluster.
#[derive(Debug)]
pub struct Consequence {
    pub finding: Finding,
    /// What refuses, in words, and where that is. Nothing for a rule's finding.
    pub source: Option<(String, Span)>,
    /// What the cluster cannot do, in words that follow "cannot", each with the actions behind it.
    pub effects: BTreeMap<String, BTreeSet<String>>,
    /// Why it is not certain.
    pub doubts: BTreeSet<String>,
}

#[derive(Debug)]
pub struct Affected<'a> {
    pub cluster: &'a Cluster,
    pub new: Vec<Consequence>,
    pub cleared: Vec<Consequence>,
    pub silenced: Vec<(Finding, String)>,
    pub roles: Vec<RoleChange>,
    pub assumptions: BTreeSet<String>,
    pub coverage: Vec<Coverage>,
    /// Whether something that was given goes unjudged both before and after.
    pub has_gaps: bool,
    consulted: BTreeSet<Span>,
}

#[derive(Debug)]
pub struct Impact<'a> {
    /// Every cluster, whether or not anything changes for it.
    pub clusters: Vec<Affected<'a>>,
    /// What is not judged of the change itself.
    pub findings: Vec<Finding>,
    /// What was given before the change, and is not judged.
    pub gaps: Vec<Coverage>,
}

impl Consequence {
    fn of_rule(finding: Finding) -> Consequence {
        Consequence { finding, source: None, effects: BTreeMap::new(), doubts: BTreeSet::new() }
    }

    fn of(refusal: &Refusal, cluster: &Cluster) -> Consequence {
        let mut effects = BTreeMap::<_, BTreeSet<_>>::new();
        for hit in &refusal.hits {
            let purpose = hit.expected.provenance.map_or("get its operators' roles", |it| it.purpose);
            let when = if hit.expected.phase == Some(Phase::Destroy) { " when it is destroyed" } else { "" };
            effects.entry(format!("{purpose}{when}")).or_default().insert(hit.action.clone());
        }
        let objects = BTreeSet::from_iter(refusal.calls().map(|each| each.origin));
        let objects = BTreeSet::from_iter(objects.into_iter().filter_map(|origin| cluster.object_at(origin)));
        let mut finding = replay::finding(refusal)
            .field("effects", Vec::from_iter(effects.keys().map(|purpose| format!("cannot {purpose}"))))
            .field("objects", Vec::from_iter(objects));
        let own_way = "see whether `check`, with the change among its inputs, finds a setting that mends it";
        finding.help = finding.help.take().map(|exemption| format!("{own_way}\nor {exemption}"));
        if !refusal.is_certain && !refusal.open_keys().is_empty() {
            finding.help = Some("a snapshot of the account, `--caller` or `facts` in Settings may settle it".into());
        }
        let source = refusal.source();
        Consequence { finding, source, effects, doubts: refusal.doubts() }
    }
}

fn expect(cluster: &Cluster, options: &Options) -> Expected {
    let mut all = Expected::of(cluster);
    if cluster.is_selected() {
        // A role's own refusals of these calls are compared as any others are.
        let plan = expected::checked_plan(cluster, options, &all.calls, &[]);
        all.calls.extend(expected::for_roles(cluster, options, &plan.steps));
        all.findings.extend(plan.findings);
    } else {
        let of_services = cluster.services().into_iter().flat_map(|service| &service.findings);
        all.findings.extend(of_services.filter(|finding| finding.unjudged.is_some()).cloned());
    }
    all
}

fn compare<'a>(before: Option<&Cluster>, after: &'a Cluster, options: &Options, extent: Extent) -> Affected<'a> {
    let new = expect(after, options);
    let anew;
    let (now, old_calls, old_findings, had) = match before {
        // Under other policies a running cluster makes the same calls, and more Denies allow none that was refused.
        Some(before) if extent == Extent::Denies && after.is_followed => {
            let now = judge(&new.calls, &after.accounts);
            let hits = now.refusals.iter().flat_map(|it| it.hits.iter().chain(&it.lesser));
            let refused = BTreeSet::from_iter(hits.map(|it| it.number));
            let calls = Vec::from_iter(refused.into_iter().filter_map(|number| new.calls.get(number).cloned()));
            (now, &new.calls[..], &new.findings[..], judge(&calls, &before.accounts).refusals)
        }
        Some(before) if extent == Extent::Policies && after.is_followed => {
            let [then, now] = judge_twice(&new.calls, [&before.accounts, &after.accounts]);
            (now, &new.calls[..], &new.findings[..], then.refusals)
        }
        Some(before) => {
            anew = expect(before, options);
            let had = judge(&anew.calls, &before.accounts).refusals;
            (judge(&new.calls, &after.accounts), &anew.calls[..], &anew.findings[..], had)
        }
        None => (judge(&new.calls, &after.accounts), &[][..], &[][..], Vec::new()),
    };
    let (Judgement { outcomes, refusals, assumptions, consulted }, before) = (now, before.unwrap_or(after));
    let (earlier, later) = (Side::new(before, &had), Side::new(after, &refusals));
    let is_upgraded = after.is_followed && (after.gets_new_requests || before.release() != after.release());
    let roles = if is_upgraded { upgrade::roles(old_calls, (after, &new.calls), &refusals) } else { Vec::new() };

    let not_in = |all: &[Finding], others: &[Finding]| {
        let is_apart = |each: &&Finding| !others.iter().any(|other| other.message == each.message);
        Vec::from_iter(all.iter().filter(is_apart).cloned())
    };
    let of_rules =
        [not_in(&new.findings, old_findings), upgrade::unverified(after, &roles), upgrade::unserved(before, after)];
    let refused = later.newer_than(&earlier).into_iter().map(|refusal| Consequence::of(&refusal, after));
    let gone = earlier.gone_in(&later).into_iter().map(|refusal| Consequence::of(&refusal, before));
    let placed = |mut each: Consequence| {
        each.finding = each.finding.of_cluster(after.name(), false).field("region", after.target.region.as_str());
        each
    };
    let gaps = Vec::from_iter(new.findings.iter().filter_map(|finding| finding.unjudged.clone()));
    let mut affected = Affected {
        cluster: after,
        new: Vec::new(),
        cleared: gone
            .chain(not_in(old_findings, &new.findings).into_iter().map(Consequence::of_rule))
            .map(placed)
            .collect(),
        silenced: Vec::new(),
        roles,
        assumptions: new.assumptions.into_iter().chain(assumptions).collect(),
        has_gaps: !gaps.is_empty() || outcomes.contains(&Outcome::NotJudged),
        coverage: [gaps, coverage::forecast(after, &new.calls)].concat(),
        consulted,
    };
    for each in refused.chain(of_rules.into_iter().flatten().map(Consequence::of_rule)).map(placed) {
        match silence::reason(&each.finding, [&*after.settings]) {
            Some(reason) => affected.silenced.push((each.finding, reason.to_owned())),
            None => affected.new.push(each),
        }
    }
    affected
}

/// The cluster that each of `after` was before the change, if it was there.
fn forerunners<'b>(before: &'b Fleet, after: &Fleet) -> Vec<Option<&'b Cluster>> {
    let mut old = BTreeMap::<_, VecDeque<_>>::new();
    before.clusters.iter().for_each(|cluster| old.entry(cluster.spec.domain()).or_default().push_back(cluster));
    after.clusters.iter().map(|cluster| old.get_mut(&cluster.spec.domain())?.pop_front()).collect()
}

/// `after` is bound from the changed inputs.
pub fn impact<'a>(before: &Fleet, after: &'a mut Work, release: Option<Release>, extent: Extent) -> Impact<'a> {
    let old = forerunners(before, &after.fleet);
    let pairs = after.fleet.clusters.iter_mut().zip(&old);
    let mut findings =
        Vec::from_iter(pairs.flat_map(|(new, old)| old.map(|old| carry_over(old, new, release))).flatten());
    let mut said = BTreeSet::new();
    findings.retain(|finding| said.insert(finding.message.clone()));
    let (Work { fleet, options }, extent) = (&*after, if release.is_none() { extent } else { Extent::Anything });
    let clusters: Vec<_> =
        fleet.clusters.par_iter().zip(old).map(|(new, old)| compare(old, new, options, extent)).collect();
    let was_there = BTreeSet::from_iter(before.unjudged.iter().map(|it| (&it.message, it.span)));
    let (gaps, new): (Vec<_>, Vec<_>) =
        fleet.unjudged.iter().partition(|it| was_there.contains(&(&it.message, it.span)));
    let met = clusters.iter().flat_map(|each| each.consulted.iter().copied());
    let met = met.chain(before.policies.iter().map(|(_, policy)| policy.span)).collect();
    findings.extend(new.into_iter().cloned().chain(coverage::policies(fleet, &met)));
    Impact { clusters, findings, gaps: gaps.into_iter().filter_map(|finding| finding.unjudged.clone()).collect() }
}
