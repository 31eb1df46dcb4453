//! The refusals of one cluster that differ between two judgements.

use std::collections::BTreeMap;

use tightship_guardrails::{Hit, Refusal};
use tightship_inputs::Cluster;

/// How surely an authorisation is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sureness {
    Unknown,
    /// It may never be asked for, or the program goes on without it.
    IfMade,
    Certain,
}

/// What is the same about an authorisation before and after a change: who asks, what for, for which object, and on what.
type Identity<'a> = (&'a str, Option<&'static str>, Option<String>, &'a str, &'a str);

/// A cluster's refusals on one side of a change.
#[derive(Debug)]
pub(super) struct Side<'a> {
    cluster: &'a Cluster,
    refusals: &'a [Refusal],
    worst: BTreeMap<Identity<'a>, Sureness>,
}

fn identity<'a>(hit: &'a Hit, cluster: &Cluster) -> Identity<'a> {
    let (expected, purpose) = (&hit.expected, hit.expected.provenance.map(|it| it.purpose));
    (&expected.actor.name, purpose, cluster.object_at(expected.origin), &hit.action, &hit.resource)
}

fn graded(refusal: &Refusal) -> impl Iterator<Item = (&Hit, Sureness)> {
    let doubtful = |hit: &Hit| if hit.is_sure_if_made() { Sureness::IfMade } else { Sureness::Unknown };
    let own =
        refusal.hits.iter().map(move |hit| (hit, if refusal.is_certain { Sureness::Certain } else { doubtful(hit) }));
    own.chain(refusal.lesser.iter().map(move |hit| (hit, doubtful(hit))))
}

impl<'a> Side<'a> {
    pub(super) fn new(cluster: &'a Cluster, refusals: &'a [Refusal]) -> Side<'a> {
        let mut worst = BTreeMap::new();
        for (hit, sureness) in refusals.iter().flat_map(graded) {
            let known = worst.entry(identity(hit, cluster)).or_insert(sureness);
            *known = sureness.max(*known);
        }
        Side { cluster, refusals, worst }
    }

    /// Its refusals, cut down to the authorisations that are refused here as surely as anywhere, and that `keep` takes.
    fn those(&self, keep: impl Fn(&Identity<'a>, Sureness) -> bool) -> Vec<Refusal> {
        let cut = |refusal: &'a Refusal| {
            let is_kept = |(hit, sureness): &(&'a Hit, Sureness)| {
                let identity = identity(hit, self.cluster);
                self.worst.get(&identity) == Some(sureness) && keep(&identity, *sureness)
            };
            let kept = Vec::from_iter(graded(refusal).filter(is_kept));
            let is_certain = kept.iter().any(|(_, sureness)| *sureness == Sureness::Certain);
            let (hits, lesser): (Vec<_>, Vec<_>) =
                kept.into_iter().partition(|(_, sureness)| !is_certain || *sureness == Sureness::Certain);
            let [hits, lesser] = [hits, lesser].map(|all| Vec::from_iter(all.into_iter().map(|(hit, _)| hit.clone())));
            let (actor, account, ground) = (refusal.actor.clone(), refusal.account.clone(), refusal.ground.clone());
            let is_tolerated = hits.iter().all(|hit| hit.expected.tolerated.is_some());
            (!hits.is_empty()).then_some(Refusal { actor, account, is_certain, is_tolerated, ground, hits, lesser })
        };
        self.refusals.iter().filter_map(cut).collect()
    }

    /// What is refused here, and was not or not as surely `before`; and what is less sure now than it was.
    pub(super) fn newer_than(&self, before: &Side<'a>) -> Vec<Refusal> {
        self.those(|identity, sureness| before.worst.get(identity) != Some(&sureness))
    }

    /// What is refused here, and not at all `after`.
    pub(super) fn gone_in(&self, after: &Side<'a>) -> Vec<Refusal> {
        self.those(|identity, _| !after.worst.contains_key(identity))
    }
}
