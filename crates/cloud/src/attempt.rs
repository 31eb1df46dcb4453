//! What became of each step of a run.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tightship_call::{Late, Param, Reply, StepId, Verdict};
use tightship_plan::Step;

use crate::{Failure, FailureKind};

#[derive(Clone, Debug)]
pub enum State {
    Done,
    /// It must be looked at before it is tried again.
    Unsure(Failure),
    Failed(Failure),
    NotRun,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub step: Step,
    pub verdict: Verdict,
    pub state: State,
}

impl Attempt {
    pub(crate) fn was_lost(&self) -> bool {
        matches!(&self.state, State::Unsure(failure) if failure.kind == FailureKind::Lost)
    }

    pub(crate) fn is_in(&self, steps: &[Step]) -> bool {
        let own = &self.step;
        steps
            .iter()
            .any(|step| (step.cluster, &step.subject, step.call.api()) == (own.cluster, &own.subject, own.call.api()))
    }

    /// Whether sending it again would make a second thing, since that has neither a unique name nor a token.
    pub(crate) fn can_duplicate(&self) -> bool {
        self.step.creation.as_ref().is_some_and(|creation| creation.token.is_none())
    }
}

/// The replies to the steps of one plan that are done.
#[derive(Debug, Default)]
pub struct Replies(pub(crate) BTreeMap<StepId, Json>);

impl Replies {
    /// `param` with the values that it takes from them.
    pub fn fill(&self, param: &Param) -> Param {
        param.resolve(&|late: &Late| {
            let (source, path) = late.from?;
            Some(self.0.get(&source)?.text(path)).filter(|text| !text.is_empty()).map(Into::into)
        })
    }
}

/// Told of each step as it ends.
pub trait Progress {
    fn round(&self, steps: usize);
    fn ended(&self, step: &Step, state: &State);
}
