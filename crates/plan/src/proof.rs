//! From a plan to verdicts. Only a plan that passes here can be executed.

use tightship_source::{Finding, Span};

use crate::{Call, Plan, Step};

/// Ordered from worst to best, so that a call's verdict is the least of its parts'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Denied,
    Unknown,
    Allowed,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Denied => "denied",
            Verdict::Unknown => "unknown",
            Verdict::Allowed => "allowed",
        }
    }
}

/// Knows one cloud's way of authorising calls.
pub trait Judge {
    /// The verdict on the next call of a plan, or nothing if the call goes to another cloud.
    fn judge(&mut self, call: &Call, origin: Span) -> Option<Verdict>;

    /// The reasons for every verdict so far that was not `allowed`.
    fn findings(&mut self) -> Vec<Finding>;
}

/// A plan, whose findings now include the proof's, with a verdict for each step.
#[derive(Debug)]
pub struct Proof {
    plan: Plan,
    verdicts: Vec<Verdict>,
}

/// A live plan with no error and no denied call.
#[derive(Clone, Copy, Debug)]
pub struct ProvenPlan<'a>(&'a [Step]);

impl<'a> ProvenPlan<'a> {
    pub fn steps(self) -> &'a [Step] {
        self.0
    }
}

/// Judges every read and every step. A call that no judge knows is unknown.
pub fn prove(mut plan: Plan, judges: &mut [Box<dyn Judge + '_>]) -> Proof {
    let mut judge =
        |call: &Call, origin| judges.iter_mut().find_map(|judge| judge.judge(call, origin)).unwrap_or(Verdict::Unknown);
    let verdicts = plan.steps.iter().map(|step| judge(&step.call, step.origin)).collect();
    for read in &plan.reads {
        judge(&read.call, read.origin);
    }
    plan.findings.extend(judges.iter_mut().flat_map(|judge| judge.findings()));
    Proof { plan, verdicts }
}

impl Proof {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn steps(&self) -> impl Iterator<Item = (&Step, Verdict)> {
        self.plan.steps.iter().zip(self.verdicts.iter().copied())
    }

    /// The plan, ready to be executed, unless something forbids that.
    pub fn proven(&self) -> Option<ProvenPlan<'_>> {
        (self.plan.live && !self.plan.has_errors() && !self.verdicts.contains(&Verdict::Denied))
            .then_some(ProvenPlan(&self.plan.steps))
    }
}
