//! What resources add their reads, calls and findings to.

use std::collections::BTreeMap;

use tightship_call::{Call, Param, Reader, Reply, Seen, StepId};
use tightship_source::{Finding, Rule, Span};

use crate::{Effect, Goal, Output, Plan, Read, Step};

/// Builds a [`Plan`]. Calls are attributed to the subject last named with [`Planner::on`].
#[derive(Debug)]
pub struct Planner<'r, 'a> {
    pub goal: Goal,
    /// The keys of tags that we are known to have given, and so may take off again.
    pub former_tags: &'r [String],
    reader: &'r mut Reader<'a>,
    plan: Plan,
    subject: String,
    origin: Span,
    /// The place and the name of the cluster in hand.
    cluster: Option<(usize, String)>,
    reasons: Vec<String>,
    nonce: &'r str,
    shared: BTreeMap<String, Vec<StepId>>,
    /// The steps that every new one follows.
    floor: Vec<StepId>,
}

impl<'r, 'a> Planner<'r, 'a> {
    /// `nonce` differs from run to run, and is the same for every plan of one run.
    pub fn new(goal: Goal, reader: &'r mut Reader<'a>, nonce: &'r str) -> Planner<'r, 'a> {
        let plan = Plan { live: reader.is_live(), ..Plan::default() };
        Planner {
            goal,
            reader,
            plan,
            subject: String::new(),
            origin: Span::NOWHERE,
            cluster: None,
            reasons: Vec::new(),
            nonce,
            shared: BTreeMap::new(),
            floor: Vec::new(),
            former_tags: &[],
        }
    }

    pub fn finish(self) -> Plan {
        self.plan
    }

    pub fn is_live(&self) -> bool {
        self.plan.live
    }

    /// Attributes all that follows to this cluster, or to none.
    pub fn enter(&mut self, cluster: Option<(usize, &str)>) {
        self.cluster = cluster.map(|(number, name)| (number, name.to_owned()));
    }

    fn cluster(&self) -> Option<usize> {
        self.cluster.as_ref().map(|(number, _)| *number)
    }

    pub fn on(&mut self, subject: impl Into<String>, origin: Span) {
        (self.subject, self.origin) = (subject.into(), origin);
    }

    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// Gives the next step its reasons.
    pub fn because(&mut self, reasons: Vec<String>) {
        self.reasons = reasons;
    }

    /// A token by which the cloud knows a repeated create of the subject, within this run, for the same one.
    pub fn token(&self) -> String {
        use sha2::Digest;
        hex::encode(sha2::Sha256::digest([self.nonce, &self.subject, &format!("{:?}", self.origin)].join(" ")))
            .chars()
            .take(32)
            .collect()
    }

    /// The steps of something that several jobs need, if one of them has planned it already.
    pub fn shared(&self, name: &str) -> Option<Vec<StepId>> {
        self.shared.get(name).cloned()
    }

    pub fn share(&mut self, name: &str, steps: &[StepId]) {
        self.shared.insert(name.to_owned(), steps.to_vec());
    }

    /// A read that planning needs. If the cloud refuses it, the plan has an error.
    pub fn read(&mut self, call: Call) -> Seen<'a> {
        let seen = self.reader.read(&call);
        if let (Seen::Refused(reason), true) = (seen, self.reader.has_failed(&call)) {
            self.report(self.finding(Rule::CallFailed, format!("the read `{}` failed", call.action())).note(reason));
        } else if let Seen::Refused(reason) = seen {
            let finding = self.finding(Rule::CallDenied, format!("the cloud refused the read `{}`", call.action()));
            let finding = finding.note(reason).help("`tightship policy` prints what the caller needs");
            let fields = finding.field("actor", "caller").field("actions", [call.action()].as_slice());
            self.report(fields.field("policy", ()).field("sid", ()));
        }
        self.plan.reads.push(Read { call, origin: self.origin, cluster: self.cluster() });
        seen
    }

    /// A read that is proved like any other, but whose refusal by the cloud the asker deals with.
    pub fn try_read(&mut self, call: Call) -> Seen<'a> {
        let seen = self.reader.read(&call);
        self.plan.reads.push(Read { call, origin: self.origin, cluster: self.cluster() });
        seen
    }

    /// A look that is no part of the plan, and so of no least policy. Its refusal must do no harm.
    pub fn peek(&mut self, call: &Call) -> Seen<'a> {
        self.reader.read(call)
    }

    /// Whether a thing was found or, offline, might have been.
    pub fn may_exist(&self, seen: Seen<'_>) -> bool {
        seen.found().is_some() || !self.is_live()
    }

    /// Adds a step. It runs `after` those steps, and after any whose results it uses.
    pub fn step(&mut self, effect: Effect, call: Call, after: &[StepId]) -> StepId {
        let after = after.iter().chain(&self.floor).copied().chain(call.params.sources()).collect();
        let reasons = std::mem::take(&mut self.reasons);
        self.plan.steps.push(Step {
            call,
            effect,
            after,
            subject: self.subject.clone(),
            reasons,
            origin: self.origin,
            cluster: self.cluster(),
            holders: Vec::new(),
            can_duplicate: false,
            is_refused_at_first: false,
            contents: None,
        });
        StepId(self.plan.steps.len() - 1)
    }

    pub fn create(&mut self, call: Call, after: &[StepId]) -> StepId {
        self.step(Effect::Create, call, after)
    }

    pub fn update(&mut self, call: Call, after: &[StepId]) -> StepId {
        self.step(Effect::Update, call, after)
    }

    pub fn delete(&mut self, call: Call, after: &[StepId]) -> StepId {
        self.step(Effect::Delete, call, after)
    }

    /// The subject's `what`, such as its id, as found at `path` in the reply to `step`.
    pub fn result(&self, step: StepId, path: &'static str, what: &str, shape: impl Into<String>) -> Param {
        Param::result(step, path, format!("{what} of {}", self.subject), shape)
    }

    /// The subject's `what`: the text at `path` in what was `seen`, or else an unknown value.
    pub fn known(&self, seen: Seen<'_>, path: &str, what: &str, shape: impl Into<String>) -> Param {
        let unknown = || Param::unknown(format!("{what} of {}", self.subject), shape);
        seen.found().map_or_else(unknown, |reply| reply.text(path).into())
    }

    /// A finding at the subject's input line.
    pub fn finding(&self, rule: Rule, message: impl Into<String>) -> Finding {
        Finding::new(rule, message, self.origin)
    }

    pub fn report(&mut self, finding: Finding) {
        if !self.plan.findings.iter().any(|other| other.span == finding.span && other.message == finding.message) {
            self.plan.findings.push(match &self.cluster {
                Some((_, name)) => finding.field("cluster", name.as_str()),
                None => finding,
            });
        }
    }

    /// Says more about a step that was added.
    pub fn amend(&mut self, step: StepId, change: impl FnOnce(&mut Step)) {
        if let Some(step) = self.plan.steps.get_mut(step.0) {
            change(step);
        }
    }

    /// Makes all that is planned from here on follow these steps.
    pub fn go_on_after(&mut self, steps: Vec<StepId>) {
        self.floor = steps;
    }

    fn deleting(&self) -> impl Iterator<Item = (StepId, &Call)> {
        let numbered = self.plan.steps.iter().enumerate();
        numbered.filter(|(_, step)| step.effect == Effect::Delete).map(|(index, step)| (StepId(index), &step.call))
    }

    pub fn steps_so_far(&self) -> Vec<StepId> {
        (0..self.plan.steps.len()).map(StepId).collect()
    }

    /// The steps so far that delete something.
    pub fn deletions(&self) -> Vec<StepId> {
        self.deleting().map(|(id, _)| id).collect()
    }

    /// Whether the plan so far deletes or ends the thing with this id or name.
    pub fn deletes(&self, id: &str) -> bool {
        let wholly = self
            .deleting()
            .filter(|(_, call)| ["Delete", "Terminate"].iter().any(|verb| call.operation.starts_with(verb)));
        wholly.flat_map(|(_, call)| call.params.leaves()).any(|leaf| *leaf == id.into())
    }

    /// The known values of `parameter` in the calls to `api` so far.
    pub fn deleted_by(&self, api: &str, parameter: &str) -> Vec<String> {
        let values = self.deleting().filter(|(_, call)| call.api() == api).map(|(_, call)| call.params.at(parameter));
        values.filter(|value| value.is_known()).filter_map(Param::text).collect()
    }

    /// Whether the plan so far has a call to `api` for the cluster in hand.
    pub fn makes(&self, api: &str) -> bool {
        self.plan.steps.iter().any(|step| step.cluster == self.cluster() && step.call.api() == api)
    }

    pub fn has_errors(&self) -> bool {
        self.plan.has_errors()
    }

    pub fn origin(&self) -> Span {
        self.origin
    }

    pub fn publish(&mut self, name: &'static str, value: &Param) {
        self.plan.values.extend(value.text().filter(|_| value.is_known()).map(|text| (name, text)));
    }

    pub fn assume(&mut self, sentence: impl Into<String>) {
        self.plan.assumptions.insert(sentence.into());
    }

    pub fn output(&mut self, output: Output) {
        self.plan.outputs.push(output);
    }
}
