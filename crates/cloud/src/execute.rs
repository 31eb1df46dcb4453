//! Carries out a proved plan, and plans again when the cloud turns out to differ from it.

use std::time::Duration;

use futures::future::FusedFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tightship_call::{Call, Param, StepId};
use tightship_check::{Proof, ProvenPlan};

use crate::attempt::{Attempt, Progress, Replies, State};
use crate::client::Backoff;
use crate::perform::{LISTING_LAG, perform};
use crate::{Client, Failure, FailureKind, Transport};

/// Plans in one run. Each lost reply may cost one, so there is room for a bad connection.
const MOST_ROUNDS: usize = 50;
/// A run that has met another gives it this long to use what it made, so that both then keep the same one.
const GIVE_WAY: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub enum Ending {
    /// Every step is done, but for optional ones that were refused.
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
    /// Those of the last plan.
    pub replies: Replies,
}

/// One plan's execution.
#[derive(Default)]
struct Round {
    states: Vec<State>,
    replies: Replies,
    has_twins: bool,
}

/// Executes `first`, at most `at_once` steps at a time. After a conflict or a lost reply it executes what `replan` gives,
/// a bounded number of times. At an `interruption` it sends nothing more, and waits for the calls that are under way.
pub async fn converge(
    client: &Client<impl Transport>,
    (first, at_once): (&Proof, usize),
    replan: impl AsyncFn() -> Result<Proof, Failure>,
    progress: &impl Progress,
    interruption: impl Future<Output = ()>,
) -> Run {
    let mut halted = std::pin::pin!(interruption.then(|()| client.traffic.halt()).fuse());
    let (mut done, mut remaining) = (Vec::new(), Vec::new());
    let (mut later, mut replies): (Option<Proof>, _) = (None, Replies::default());
    let (mut stalled, mut rounds) = (Backoff::new(), 0);
    let ending = loop {
        let proof = later.as_ref().unwrap_or(first);
        let Some(plan) = proof.proven() else {
            break later.take().map_or(Ending::Stopped, |proof| Ending::Refused(Box::new(proof)));
        };
        let mut round = Round { states: vec![State::NotRun; plan.steps().len()], ..Round::default() };
        tokio::select! {
            biased;
            () = execute(client, (plan, at_once), progress, &mut round) => {}
            () = &mut halted => {}
        }
        replies = round.replies;
        let attempts = proof.steps().zip(round.states).map(|((step, verdict), state)| Attempt {
            step: step.clone(),
            verdict,
            state,
        });
        let (now_done, rest): (Vec<_>, Vec<_>) = attempts.partition(|attempt| matches!(attempt.state, State::Done));
        let before = done.len();
        // A write whose reply was lost, and which the new plan no longer has, did happen.
        let confirmed = std::mem::replace(&mut remaining, rest)
            .into_iter()
            .filter(|old| old.was_lost() && !old.is_in(plan.steps()));
        done.extend(confirmed.map(|old| Attempt { state: State::Done, ..old }).chain(now_done));
        if done.len() > before {
            stalled = Backoff::new();
        }
        rounds += 1;
        let is_given_up = |each: &Attempt| each.step.is_optional && !matches!(each.state, State::Unsure(_));
        if remaining.iter().all(is_given_up) && !round.has_twins {
            break Ending::Finished;
        }
        if halted.is_terminated() || client.traffic.is_halted() {
            break Ending::Interrupted;
        }
        let failed = remaining.iter().any(|each| matches!(each.state, State::Failed(_)) && !each.step.is_optional);
        if failed || rounds == MOST_ROUNDS || !stalled.wait(client.patience.brief().max(LISTING_LAG)).await {
            break Ending::Stopped;
        }
        let replanned = async {
            tokio::time::sleep(if round.has_twins { GIVE_WAY } else { Duration::ZERO }).await;
            replan_patiently(client, (&done, &remaining), &replan).await
        };
        let replanned = tokio::select! {
            replanned = replanned => replanned,
            () = &mut halted => break Ending::Interrupted,
        };
        match replanned {
            _ if client.traffic.is_halted() => break Ending::Interrupted,
            Ok(proof) => later = Some(proof),
            Err(failure) => break Ending::Blind(failure),
        }
    };
    done.append(&mut remaining);
    Run { attempts: done, ending, replanned: later, replies }
}

/// Plans again. While the plan would repeat a create that has happened, or may have, it waits for the listing.
async fn replan_patiently(
    client: &Client<impl Transport>,
    (done, remaining): (&[Attempt], &[Attempt]),
    replan: &impl AsyncFn() -> Result<Proof, Failure>,
) -> Result<Proof, Failure> {
    let mut backoff = Backoff::new();
    loop {
        let proof = replan().await?;
        let is_repeated = |old: &&Attempt| old.can_duplicate() && old.is_in(&proof.plan().steps);
        match done.iter().find(is_repeated) {
            Some(_) if backoff.wait(client.patience.brief().max(LISTING_LAG)).await => {}
            Some(made) => {
                let message = format!("{} was made, and is still not listed", made.step.subject);
                return Err(Failure::new(FailureKind::Absent, message));
            }
            None if remaining.iter().filter(is_repeated).any(Attempt::was_lost) && backoff.wait(LISTING_LAG).await => {}
            None => return Ok(proof),
        }
    }
}

/// Runs each step as soon as those before it are done. After a failure nothing new is started.
async fn execute(
    client: &Client<impl Transport>,
    (plan, at_once): (ProvenPlan<'_>, usize),
    progress: &impl Progress,
    round: &mut Round,
) {
    let steps = plan.steps();
    progress.round(steps.len());
    let mut waiting: Vec<_> = steps.iter().enumerate().map(|(index, step)| (StepId(index), step)).collect();
    let mut running = FuturesUnordered::new();
    loop {
        let replies = &round.replies;
        let ready =
            waiting.extract_if(.., |(_, step)| step.after.iter().all(|earlier| replies.0.contains_key(earlier)));
        for (id, step) in ready.take(at_once.saturating_sub(running.len())) {
            let call = Call { params: replies.fill(&step.call.params), ..step.call.clone() };
            let token = step.creation.as_ref().and_then(|creation| creation.token.as_ref());
            let parent = token.map_or(Param::Null, |token| replies.fill(&token.parent));
            running.push(async move { (id, step, perform(client, step, call, parent).await) });
        }
        let Some((id, step, result)) = running.next().await else { return };
        let state = match result {
            Ok(performed) => {
                round.has_twins |= performed.has_twin;
                round.replies.0.insert(id, performed.reply);
                State::Done
            }
            Err(state) => state,
        };
        if round.has_twins || (matches!(state, State::Failed(_)) && !step.is_optional) {
            waiting.clear();
        }
        progress.ended(step, &state);
        if let Some(slot) = round.states.get_mut(id.0) {
            *slot = state;
        }
    }
}
