//! Progress on stderr: a line for each step, under a bar if someone is watching.

use std::io::Write;

use indicatif::{ProgressBar, ProgressFinish};
use tightship_cloud::{Progress, State};
use tightship_plan::Step;

use super::steps::describe;
use super::text::inert;

#[derive(Debug)]
pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new() -> Bar {
        Bar(ProgressBar::new(0).with_finish(ProgressFinish::AndClear))
    }

    pub(crate) fn say(&self, line: &str) {
        // Nobody reading the progress is no reason to stop half-way.
        let _ = self.0.suspend(|| writeln!(std::io::stderr(), "{line}"));
    }
}

impl Progress for Bar {
    fn round(&self, steps: usize) {
        self.0.set_length(self.0.position() + steps as u64);
    }

    fn ended(&self, step: &Step, state: &State) {
        let line = match state {
            State::Done => format!("done    {}", describe(step)),
            State::Unsure(failure) => format!("unsure  {}: {}; looking again", describe(step), inert(&failure.message)),
            State::Failed(_) => format!("failed  {}", describe(step)),
            State::NotRun => return,
        };
        self.say(&line);
        self.0.inc(1);
    }
}
