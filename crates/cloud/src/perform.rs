//! One step, with the waiting and the looking that its kind calls for.

use std::time::Duration;

use serde_json::Value as Json;
use tightship_call::{Call, Param};
use tightship_plan::{Creation, Effect, Listing, Sighting, Step};

use crate::attempt::State;
use crate::client::Backoff;
use crate::{Client, Failure, FailureKind, Transport};

/// A new resource's tags take a moment to reach authorisation, which may refuse a call on it until then.
const TAGS_SETTLE: Duration = Duration::from_secs(2);
/// How long a new thing is given to show in a listing. A shorter `--timeout` must not make a twin likelier.
pub(crate) const LISTING_LAG: Duration = Duration::from_secs(15);
/// Route 53 remembers a zone's token for good, so a cluster that is built often has used many.
const MOST_SPENT_TOKENS: usize = 200;

/// A step that is done.
pub(crate) struct Performed {
    pub(crate) reply: Json,
    /// Whether another run has made the same thing, so that nothing may be built on this one yet.
    pub(crate) has_twin: bool,
}

fn unsure(message: &str) -> State {
    State::Unsure(Failure::new(FailureKind::Conflict, message))
}

/// The error is the state that the step is left in. `parent` is that of its token.
pub(crate) async fn perform(
    client: &Client<impl Transport>,
    step: &Step,
    call: Call,
    parent: Param,
) -> Result<Performed, State> {
    if !call.params.is_known() {
        return Err(unsure("an earlier reply lacked a value that this call needs"));
    }
    let performed = match &step.creation {
        Some(creation) => create(client, step, call, (creation, &parent)).await,
        None => send(client, step, &call).await.map(|reply| Performed { reply, has_twin: false }),
    };
    performed.map_err(|state| match &state {
        State::Failed(failure) | State::Unsure(failure) if failure.kind == FailureKind::Halted => State::NotRun,
        _ => state,
    })
}

/// Makes a thing that has no unique name, and waits until it is listed.
async fn create(
    client: &Client<impl Transport>,
    step: &Step,
    call: Call,
    (Creation { token, listing }, parent): (&Creation, &Param),
) -> Result<Performed, State> {
    for spent in 0..MOST_SPENT_TOKENS {
        let value = token.as_ref().map_or(String::new(), |token| token.value(parent, spent));
        let call = token.iter().fold(call.clone(), |call, token| call.with(token.parameter, &value));
        match send(client, step, &call).await {
            Ok(reply) => {
                if let Some(probe) = listing.probe(&reply)
                    && client.read_afresh(&probe).await.is_err_and(|failure| failure.kind == FailureKind::Absent)
                {
                    continue;
                }
                let sight = |listed: &Json| {
                    Some(listing.sight(listed, &reply, &value)).filter(|seen| *seen != Sighting::Unseen)
                };
                // A repeated token is answered with the first reply, even if that thing has gone since.
                // A listing that cannot be read says nothing against the reply.
                let seen = watch(client, listing, sight).await.unwrap_or(Some(Sighting::Alone));
                let is_gone =
                    seen.map_or(!listing.keeps_the_gone && !listing.is_unique(), |seen| seen == Sighting::Gone);
                if token.is_none() || !is_gone {
                    return Ok(Performed { reply, has_twin: seen == Some(Sighting::Twinned) });
                }
            }
            Err(State::Unsure(failure)) if failure.kind == FailureKind::Outlived => {}
            Err(State::Unsure(failure)) if failure.kind == FailureKind::Spent => {
                let found = watch(client, listing, |listed| listing.has_new(listed, &value).then_some(())).await;
                if found.map_err(State::Unsure)?.is_some() {
                    return Err(unsure("another run has made it"));
                }
            }
            Err(state) => return Err(state),
        }
    }
    Err(State::Failed(Failure::new(FailureKind::Rejected, "every client token that was tried has been used before")))
}

/// Repeats a listing until it shows something, or has had the time to.
async fn watch<T>(
    client: &Client<impl Transport>,
    listing: &Listing,
    shows: impl Fn(&Json) -> Option<T>,
) -> Result<Option<T>, Failure> {
    let (mut backoff, limit) = (Backoff::new(), if listing.is_unique() { Duration::ZERO } else { LISTING_LAG });
    loop {
        let shown = shows(&client.read_afresh(&listing.call).await?);
        if shown.is_some() || !backoff.wait(limit).await {
            return Ok(shown);
        }
    }
}

/// The looks that come just before a deletion.
async fn confirm(client: &Client<impl Transport>, step: &Step) -> Result<(), State> {
    let unread = |failure: Failure| match failure.kind {
        FailureKind::Denied | FailureKind::Rejected => State::Failed(failure),
        _ => State::Unsure(failure),
    };
    if let Some(ownership) = &step.ownership
        && !ownership.holds(&client.read_afresh(&ownership.call).await.map_err(unread)?)
    {
        return Err(unsure("its tags have changed, and it may no longer be ours"));
    }
    if let Some(contents) = &step.contents
        && !contents.others(&client.read_afresh(&contents.call).await.map_err(unread)?).is_empty()
    {
        return Err(unsure("something was put in it meanwhile"));
    }
    Ok(())
}

async fn send(client: &Client<impl Transport>, step: &Step, call: &Call) -> Result<Json, State> {
    let mut backoff = Backoff::new();
    let follows_another = !step.after.is_empty();
    loop {
        confirm(client, step).await?;
        let failure = match &step.effect {
            Effect::Wait(until) => match client.read_afresh(call).await {
                Ok(reply) if until.is_met(&reply) => return Ok(reply),
                Err(failure) if failure.kind != FailureKind::Absent => failure,
                Err(_) if until.is_met(&Json::Null) => return Ok(Json::Null),
                _ => Failure::new(FailureKind::Busy, format!("{} did not settle in time", step.subject)),
            },
            _ => match client.write(call).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            },
        };
        let limit = match failure.kind {
            FailureKind::Lost | FailureKind::Conflict | FailureKind::Spent | FailureKind::Outlived => {
                return Err(State::Unsure(failure));
            }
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
