//! Carries out a proved plan, and plans again when the cloud turns out to differ from it.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::FusedFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::Value as Json;
use tightship_call::{Call, Late, Reply, StepId, Verdict};
use tightship_check::{Proof, ProvenPlan};
use tightship_plan::{Effect, Step};

use crate::client::Backoff;
use crate::{Client, Failure, FailureKind, Transport};

/// Plans in one run. Each lost reply may cost one, so there is room for a bad connection.
const MOST_ROUNDS: usize = 50;
/// A new resource's tags take a moment to reach authorisation, which may refuse a call on it until then.
const TAGS_SETTLE: Duration = Duration::from_secs(2);

/// How long a thing whose create got no reply is given to show itself.
const LOST_CREATE: Duration = Duration::from_secs(15);

/// What became of a step.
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
    fn was_lost(&self) -> bool {
        matches!(&self.state, State::Unsure(failure) if failure.kind == FailureKind::Lost)
    }

    fn is_in(&self, steps: &[Step]) -> bool {
        steps.iter().any(|step| step.subject == self.step.subject && step.call.api() == self.step.call.api())
    }
}

/// Told of each step as it ends.
pub trait Progress {
    fn round(&self, steps: usize);
    fn ended(&self, step: &Step, state: &State);
}

#[derive(Debug)]
pub enum Ending {
    Finished,
    /// A step failed, or the cloud never settled. The attempts say which.
    Stopped,
    Interrupted,
    /// A later plan did not pass its proof.
    Refused(Box<Proof>),
    /// The cloud could not be observed again.
    Blind(Failure),
}

/// A whole run: every step that was done, in any round, and then what remains.
#[derive(Debug)]
pub struct Run {
    pub attempts: Vec<Attempt>,
    pub ending: Ending,
    /// The last plan that was carried out, if that is not the first. It may have come upon something new.
    pub replanned: Option<Proof>,
}

/// Executes `first`. After a conflict or a lost reply it executes what `replan` gives, a bounded number of times.
/// At an `interruption` it stops at once, which is as safe as a kill and can still say what was done.
pub async fn converge(
    client: &Client<impl Transport>,
    first: &Proof,
    replan: impl AsyncFn() -> Result<Proof, Failure>,
    progress: &impl Progress,
    interruption: impl Future<Output = ()>,
) -> Run {
    let mut interruption = std::pin::pin!(interruption.fuse());
    let (mut done, mut remaining) = (Vec::new(), Vec::new());
    let mut later: Option<Proof> = None;
    let mut stalled = Backoff::new();
    let mut rounds = 0;
    let ending = loop {
        let proof = later.as_ref().unwrap_or(first);
        let Some(plan) = proof.proven() else {
            break later.take().map_or(Ending::Stopped, |proof| Ending::Refused(Box::new(proof)));
        };
        let mut states = vec![State::NotRun; plan.steps().len()];
        tokio::select! {
            () = execute(client, plan, progress, &mut states) => {}
            () = &mut interruption => {}
        }
        let attempts =
            proof.steps().zip(states).map(|((step, verdict), state)| Attempt { step: step.clone(), verdict, state });
        let (now_done, rest): (Vec<_>, Vec<_>) = attempts.partition(|attempt| matches!(attempt.state, State::Done));
        // A write whose reply was lost, and which the new plan no longer has, did happen.

        let before = done.len();
        let confirmed = std::mem::replace(&mut remaining, rest)
            .into_iter()
            .filter(|old| old.was_lost() && !old.is_in(plan.steps()));
        done.extend(confirmed.map(|old| Attempt { state: State::Done, ..old }).chain(now_done));
        if done.len() > before {
            stalled = Backoff::new();
        }
        rounds += 1;
        if remaining.is_empty() {
            break Ending::Finished;
        }
        if interruption.is_terminated() {
            break Ending::Interrupted;
        }
        let failed = remaining.iter().any(|attempt| matches!(attempt.state, State::Failed(_)));
        if failed || rounds == MOST_ROUNDS || !stalled.wait(client.patience.brief()).await {
            break Ending::Stopped;
        }
        let replanned = tokio::select! {
            replanned = replan_patiently(client, &remaining, &replan) => replanned,
            () = &mut interruption => break Ending::Interrupted,
        };
        match replanned {
            Ok(proof) => later = Some(proof),
            Err(failure) => break Ending::Blind(failure),
        }
    };
    done.append(&mut remaining);
    Run { attempts: done, ending, replanned: later }
}

/// Plans again. While the plan would repeat a create that may have happened, and would make a twin, it looks longer.
async fn replan_patiently(
    client: &Client<impl Transport>,
    remaining: &[Attempt],
    replan: &impl AsyncFn() -> Result<Proof, Failure>,
) -> Result<Proof, Failure> {
    let mut backoff = Backoff::new();
    loop {
        let proof = replan().await?;
        let is_repeated = |old: &Attempt| old.was_lost() && old.step.can_duplicate && old.is_in(&proof.plan().steps);
        if !remaining.iter().any(is_repeated) || !backoff.wait(client.patience.brief().min(LOST_CREATE)).await {
            return Ok(proof);
        }
    }
}

/// Runs each step as soon as those before it are done. After a failure nothing new is started.
async fn execute(
    client: &Client<impl Transport>,
    plan: ProvenPlan<'_>,
    progress: &impl Progress,
    states: &mut [State],
) {
    let steps = plan.steps();
    progress.round(steps.len());
    let mut replies: BTreeMap<StepId, Json> = BTreeMap::new();
    let mut waiting: Vec<_> = steps.iter().enumerate().map(|(index, step)| (StepId(index), step)).collect();
    let mut running = FuturesUnordered::new();
    loop {
        for (id, step) in
            waiting.extract_if(.., |(_, step)| step.after.iter().all(|earlier| replies.contains_key(earlier)))
        {
            let lookup = |late: &Late| {
                let (source, path) = late.from?;
                Some(replies.get(&source)?.text(path)).filter(|text| !text.is_empty()).map(Into::into)
            };
            let call = Call { params: step.call.params.resolve(&lookup), ..step.call.clone() };
            running.push(async move { (id, step, perform(client, step, call).await) });
        }
        let Some((id, step, result)) = running.next().await else { return };
        let state = result.map_or_else(
            |state| state,
            |reply| {
                replies.insert(id, reply);
                State::Done
            },
        );
        if matches!(state, State::Failed(_)) {
            waiting.clear();
        }
        progress.ended(step, &state);
        if let Some(slot) = states.get_mut(id.0) {
            *slot = state;
        }
    }
}

/// One step, with the waiting that its kind of failure calls for. The error is the state that it is left in.
async fn perform(client: &Client<impl Transport>, step: &Step, call: Call) -> Result<Json, State> {
    if !call.params.is_known() {
        return Err(State::Unsure(Failure::new(
            FailureKind::Conflict,
            "an earlier reply lacked a value that this call needs",
        )));
    }
    let mut backoff = Backoff::new();
    let follows_another = !step.after.is_empty();
    loop {
        if let Some(contents) = &step.contents {
            let listing = client.read(&contents.call).await.map_err(State::Unsure)?;
            if !contents.others(&listing).is_empty() {
                return Err(State::Unsure(Failure::new(FailureKind::Conflict, "something was put in it meanwhile")));
            }
        }
        let failure = match &step.effect {
            Effect::Wait(until) => match client.read(&call).await {
                Ok(reply) if until.is_met(&reply) => return Ok(reply),
                Err(failure) if failure.kind != FailureKind::Absent => failure,
                Err(_) if until.is_met(&Json::Null) => return Ok(Json::Null),
                _ => Failure::new(FailureKind::Busy, format!("{} did not settle in time", step.subject)),
            },
            _ => match client.write(&call).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            },
        };
        let limit = match failure.kind {
            FailureKind::Lost | FailureKind::Conflict => return Err(State::Unsure(failure)),
            // Either what was to go is gone already, or what was seen a moment ago is. A fresh look tells.
            FailureKind::Absent if step.effect == Effect::Delete || !follows_another => {
                return Err(State::Unsure(failure));
            }
            FailureKind::Absent => client.patience.brief(),
            FailureKind::Busy => client.patience.timeout,
            FailureKind::Denied if follows_another && step.is_refused_at_first => client.patience.brief(),
            FailureKind::Denied if follows_another => TAGS_SETTLE,
            _ => return Err(State::Failed(failure)),
        };
        if !backoff.wait(limit).await {
            return Err(State::Failed(with_holders(client, step, failure).await));
        }
    }
}

/// Adds to the failure the names of whatever can be seen to hold the step's subject.
async fn with_holders(client: &Client<impl Transport>, step: &Step, mut failure: Failure) -> Failure {
    let mut names = Vec::new();
    for holders in step.holders.iter().filter(|_| failure.kind == FailureKind::Busy).collect::<Vec<_>>() {
        names.extend(client.read(&holders.call).await.iter().flat_map(|reply| holders.named_in(reply)));
    }
    if !names.is_empty() {
        names.sort();
        failure.message = format!("it is still held by {} ({})", names.join(", "), failure.message);
    }
    failure
}
