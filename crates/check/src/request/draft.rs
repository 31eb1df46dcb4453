//! Drafts a request: the engineer's own steps first, and then the changes for what those leave.

use std::collections::BTreeSet;
use std::sync::Arc;

use tightship_call::{Cloud, Demand, ExpectedCall};
use tightship_guardrails::{Hit, Refusal};
use tightship_iam::Policy;
use tightship_inputs::Cluster;
use tightship_plan::Work;

use super::change::{self, Change, Need, Obstacle, is_same};
use super::waiver::{self, Waiver};
use crate::remedy::{Trials, effect, naming_the_group};
use crate::{Anonymity, Remedy, expected, judge, silence};

/// The most steps for one cluster. Each is tried on the whole forecast.
const MOST_STEPS: usize = 40;

/// A step that the engineer takes alone, and the refusal that calls for it.
#[derive(Clone, Debug)]
pub struct Way {
    pub cluster: String,
    pub remedy: Remedy,
    pub refusal: Refusal,
    /// Whether it only gives the actor a name that an exemption can have.
    pub is_for_a_name: bool,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub steps: Vec<Way>,
    pub changes: Vec<Change>,
    pub waivers: Vec<Waiver>,
    pub unmet: Vec<(Need, Obstacle)>,
    /// The clusters as they are after the steps and the changes.
    pub outcome: Work,
}

/// The same clusters under the changed policies, and each copy of a policy that was changed.
pub fn amend<'c>(work: &Work, changes: &[&'c Change]) -> (Work, Vec<(Arc<Policy>, &'c Change)>) {
    let (mut work, mut copies) = (work.clone(), Vec::<(Arc<Policy>, &Change)>::new());
    for policy in work.fleet.clusters.iter_mut().flat_map(|cluster| cluster.accounts.policies_mut()) {
        let own: Vec<_> = changes.iter().copied().filter(|change| is_same(&change.policy, policy)).collect();
        if own.is_empty() {
            continue;
        }
        if !copies.iter().any(|(other, _)| (other.span, &other.name) == (policy.span, &policy.name)) {
            copies.extend(own.iter().map(|change| (Arc::clone(policy), *change)));
        }
        *policy = policy.amended(own.iter().map(|change| &change.amendment)).into();
    }
    (work, copies)
}

struct Drafter<'a> {
    calls: &'a dyn Fn(&Cluster) -> Vec<ExpectedCall>,
    /// Whether calls count that are made only in some case, or that their program can do without.
    is_strict: bool,
}

impl Drafter<'_> {
    /// The authorisations of a refusal that must be let through. There are none if Settings silence it.
    fn needed(&self, refusal: &Refusal, cluster: &Cluster) -> Vec<Hit> {
        let all = || refusal.hits.iter().chain(&refusal.lesser).filter(|hit| hit.is_sure_if_made());
        let mut actions = if refusal.is_certain { refusal.actions() } else { BTreeSet::new() };
        let counts = |hit: &&Hit| self.is_strict && hit.expected.demand != Demand::Listed;
        actions.extend(all().filter(counts).map(|hit| hit.action.as_str()));
        let is_silenced = silence::reason(&refusal.finding(), [&*cluster.settings]).is_some();
        all().filter(|hit| !is_silenced && actions.contains(hit.action.as_str())).cloned().collect()
    }

    /// The next step that costs the cluster nothing, or else the one that gives its nodes' role a name.
    fn next_step(&self, cluster: &Cluster) -> Option<Way> {
        let calls = (self.calls)(cluster);
        let judgement = judge(&calls, &cluster.accounts);
        let trials = Trials::new(cluster, self.calls).after(&calls, &judgement);
        let mut refusals = judgement.refusals.iter().filter(|refusal| !self.needed(refusal, cluster).is_empty());
        let way = |refusal: &Refusal, remedy, is_for_a_name| {
            Some(Way { cluster: cluster.name().to_owned(), remedy, refusal: refusal.clone(), is_for_a_name })
        };
        let free = |refusal| way(refusal, trials.remedies(refusal).into_iter().find(Remedy::costs_nothing)?, false);
        let named = || {
            way(
                refusals.clone().find(|it| waiver::needs_a_named_group(it))?,
                naming_the_group(cluster, &judgement.refusals),
                true,
            )
        };
        refusals.clone().find_map(free).or_else(named).or_else(|| {
            let lacks_a_name =
                |it: &&Refusal| it.holder().is_none() && matches!(Anonymity::of(it), Anonymity::NodeRole(_));
            way(refusals.find(lacks_a_name)?, trials.naming()?.0, true)
        })
    }

    /// What the policies of `cluster` refuse of the calls that are made once the cluster is `as_changed`.
    fn needs(&self, cluster: &Cluster, as_changed: &Cluster) -> Vec<Need> {
        let (calls, trials) = ((self.calls)(as_changed), Trials::new(cluster, self.calls));
        let need = |refusal: Refusal| {
            let hits = Some(self.needed(&refusal, cluster)).filter(|hits| !hits.is_empty())?;
            Some(Need { cluster: cluster.name().to_owned(), remedies: trials.remedies(&refusal), refusal, hits })
        };
        judge(&calls, &cluster.accounts).refusals.into_iter().filter_map(need).collect()
    }
}

impl Request {
    pub fn draft(work: &Work, is_strict: bool) -> Request {
        let drafter = Drafter { calls: &|cluster| expected::all(cluster, &work.options), is_strict };
        let (mut stepped, mut steps, mut waivers) = (work.clone(), Vec::new(), Vec::new());
        for cluster in &mut stepped.fleet.clusters {
            for _ in 0..MOST_STEPS {
                let next = drafter.next_step(cluster).and_then(|way| Some((effect(&way.remedy, cluster)?, way)));
                let Some((effect, way)) = next else { break };
                *cluster = effect.cluster;
                steps.push(way);
            }
            if cluster.target.cloud != Cloud::Aws {
                let as_it_is = cluster.clone();
                waivers.extend(waiver::draft(cluster, &(drafter.calls)(&as_it_is), |it| {
                    !drafter.needed(it, &as_it_is).is_empty()
                }));
            }
        }
        let meet = |changed: &Work| {
            let pairs = stepped.clusters().iter().zip(changed.clusters());
            let (changes, unmet) =
                change::meeting(pairs.flat_map(|(each, changed)| drafter.needs(each, changed)).collect());
            Request {
                outcome: amend(&stepped, &Vec::from_iter(&changes)).0,
                steps: steps.clone(),
                waivers: waivers.clone(),
                changes,
                unmet,
            }
        };
        // The installer chooses the operators' credentials by what it may do, so a change can lead to other calls.
        let first = meet(&stepped);
        if first.changes.is_empty() { first } else { meet(&first.outcome) }
    }
}
