//! From refusals to the amendments of their policies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tightship_call::Phase;
use tightship_guardrails::{Hit, PolicyGround, Refusal};
use tightship_iam::{Amendment, Exemption, Holder, LayerKind, Limit, Measure, Policy, Statement, Why};
use tightship_source::Span;

use super::limits;
use crate::Remedy;

/// One actor's need to get past one statement, or past one layer that lacks an Allow.
#[derive(Clone, Debug)]
pub struct Need {
    pub cluster: String,
    pub refusal: Refusal,
    /// The authorisations that must pass.
    pub hits: Vec<Hit>,
    /// What `check` would advise.
    pub remedies: Vec<Remedy>,
}

impl Need {
    /// When a call is made. A part of the cluster goes on making those that it began to make during the install.
    pub fn phases(&self, hit: &Hit) -> BTreeSet<Phase> {
        let first = hit.expected.phase.unwrap_or(Phase::Install);
        let runs_once = hit.expected.provenance.is_none_or(|entry| entry.is_once);
        [first].into_iter().chain((first == Phase::Install && !runs_once).then_some(Phase::Running)).collect()
    }
}

impl Change {
    /// The statement that is split. There is none where Allows are added.
    pub fn old(&self) -> Option<&Statement> {
        self.policy.statements.get(self.amendment.index).filter(|_| !self.amendment.parts.is_empty())
    }

    pub fn needs_of<'c>(&'c self, exemption: &'c Exemption) -> impl Iterator<Item = &'c Need> {
        self.needs.iter().filter(|need| need.refusal.holder().as_ref() == Some(&exemption.holder))
    }

    /// When an exemption is needed, for one of its actions or for any.
    pub fn phases(&self, exemption: &Exemption, action: Option<&str>) -> BTreeSet<Phase> {
        let counts = |hit: &&Hit| action.is_none_or(|action| hit.action == action);
        self.needs_of(exemption)
            .flat_map(|need| need.hits.iter().filter(counts).flat_map(|hit| need.phases(hit)))
            .collect()
    }
}

/// Why no change can be asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// No pattern fits the actor alone.
    Unnamed,
    /// What refuses has no statements, or none that the company could change.
    NoPolicy,
    /// An exemption on Azure is put in a subscription, and nothing names it.
    NoSubscription,
    /// The statement's wildcards or conditions leave no way to say it.
    Inexpressible,
    TooLong {
        policy: String,
        length: usize,
        limit: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Change {
    pub policy: Arc<Policy>,
    pub kind: LayerKind,
    /// Where in the organisation the policy is attached, if that is known.
    pub level: String,
    pub amendment: Amendment,
    pub exemptions: Vec<Exemption>,
    pub needs: Vec<Need>,
    /// Whether limits had to be left out for the policy to stay within its size.
    pub is_shortened: bool,
    /// The policy's length after all of its changes, and the most that AWS takes.
    pub length: (usize, usize),
}

/// In characters, without white space. An identity policy is taken to be a managed one.
fn most_length(kind: LayerKind) -> usize {
    match kind {
        LayerKind::Scp => 10_240,
        LayerKind::Rcp => 5_120,
        LayerKind::Key => 32_768,
        LayerKind::Endpoint => 20_480,
        LayerKind::Trust => 2_048,
        _ => 6_144,
    }
}

/// Whether two are one policy, as when it is attached in two places.
pub(super) fn is_same(a: &Policy, b: &Policy) -> bool {
    let texts = |policy: &Policy| Vec::from_iter(policy.statements.iter().map(Statement::to_json));
    a.name == b.name && (a.span == b.span || texts(a) == texts(b))
}

fn exemptions(needs: &[Need], statement: Option<&Statement>, is_limited: bool) -> Vec<Exemption> {
    let mut hits = BTreeMap::<_, Vec<_>>::new();
    for need in needs {
        need.refusal.holder().into_iter().for_each(|holder| hits.entry(holder).or_default().extend(&need.hits));
    }
    let exemption = |(holder, hits): (Holder, Vec<&Hit>)| {
        let actions = BTreeSet::from_iter(hits.iter().map(|hit| hit.action.clone()));
        let mut limits = if is_limited { limits::of(&hits, statement) } else { Vec::new() };
        // An ARN names its account, and a token's keys do not.
        if holder.key != Holder::ARN {
            let patterns = needs.iter().map(|need| need.refusal.account.clone()).collect();
            limits =
                vec![Limit { actions: actions.clone(), measure: Measure::Key("aws:ResourceAccount".into()), patterns }];
        }
        Exemption { holder, actions, limits }
    };
    hits.into_iter().map(exemption).collect()
}

/// The needs that one policy stands in the way of, by the Deny of each; by nothing where an Allow is lacking.
struct Target {
    ground: PolicyGround,
    policy: Arc<Policy>,
    needs: BTreeMap<Option<usize>, Vec<Need>>,
}

impl Target {
    fn changes(&self, is_limited: bool) -> Result<Vec<Change>, Obstacle> {
        let (policy, limit) = (&self.policy, most_length(self.ground.kind));
        let change = |(index, needs): (&Option<usize>, &Vec<Need>)| {
            let exemptions = exemptions(needs, index.and_then(|index| policy.statements.get(index)), is_limited);
            let amendment = match index {
                Some(index) => Amendment::splitting(policy, *index, &exemptions),
                None => Amendment::allowing(policy, self.ground.kind, &exemptions),
            };
            Some(Change {
                policy: Arc::clone(policy),
                kind: self.ground.kind,
                level: self.ground.level.clone(),
                amendment: amendment?,
                exemptions,
                needs: needs.clone(),
                is_shortened: !is_limited,
                length: (0, limit),
            })
        };
        let mut all: Vec<_> = self.needs.iter().map(change).collect::<Option<_>>().ok_or(Obstacle::Inexpressible)?;
        let length = policy.amended(all.iter().map(|change| &change.amendment)).length;
        all.iter_mut().for_each(|change| change.length.0 = length);
        if length > limit { Err(Obstacle::TooLong { policy: policy.name.clone(), length, limit }) } else { Ok(all) }
    }
}

/// The changes that meet the needs, and the needs that none can meet.
pub(super) fn meeting(needs: Vec<Need>) -> (Vec<Change>, Vec<(Need, Obstacle)>) {
    let (mut targets, mut unmet) = (Vec::<Target>::new(), Vec::new());
    for need in needs {
        let is_amendable = |ground: &&PolicyGround| {
            !matches!(ground.kind, LayerKind::Tag | LayerKind::Ec2)
                && matches!(ground.why, Why::Denies | Why::LacksAllow)
        };
        let ground = need.refusal.policy().filter(is_amendable).cloned();
        let policy = ground.as_ref().and_then(|ground| ground.policy.clone()).filter(|it| it.span != Span::NOWHERE);
        let (Some(ground), Some(policy)) = (ground, policy) else {
            let lacks_one = need.refusal.policy().is_none()
                && need.refusal.source().is_some()
                && need.refusal.is_in_an_unnamed_account();
            unmet.push((need, if lacks_one { Obstacle::NoSubscription } else { Obstacle::NoPolicy }));
            continue;
        };
        if need.refusal.holder().is_none() {
            unmet.push((need, Obstacle::Unnamed));
            continue;
        }
        let index = ground.statement.as_ref().map(|(index, _)| *index);
        match targets.iter_mut().find(|target| is_same(&target.policy, &policy)) {
            Some(target) => target.needs.entry(index).or_default().push(need),
            None => targets.push(Target { ground, policy, needs: [(index, vec![need])].into() }),
        }
    }
    let mut changes = Vec::new();
    for target in targets {
        match target.changes(true).or_else(|_| target.changes(false)) {
            Ok(all) => changes.extend(all),
            Err(obstacle) => unmet.extend(target.needs.into_values().flatten().map(|need| (need, obstacle.clone()))),
        }
    }
    (changes, unmet)
}
