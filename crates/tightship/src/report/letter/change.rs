//! One change in the letter: who needs it, why and when, and what it leaves forbidden.

use std::collections::{BTreeMap, BTreeSet};

use tightship_call::{Demand, Phase};
use tightship_check::request::{Change, Need, Obstacle, Way};
use tightship_check::{Exception, Remedy, sentence};
use tightship_guardrails::Hit;
use tightship_iam::{Exemption, LayerKind, Measure, Statement};
use tightship_source::{Sources, listed};

use super::actors::{description, who};
use super::risks;
use crate::report::blocks::{Block, listing};

pub(in crate::report) fn statement_name(change: &Change) -> String {
    let policy = format!("{} `{}`", change.kind.name(), change.policy.name);
    match change.old() {
        Some(Statement { sid: Some(sid), .. }) => format!("statement `{sid}` of {policy}"),
        Some(_) => format!("statement {} of {policy}", change.amendment.index + 1),
        None => format!("what {policy} allows"),
    }
}

pub(in crate::report) fn step(way: &Way) -> String {
    let source = way.refusal.source().map_or("a guardrail".into(), |(words, _)| words);
    let (actor, what) = (&way.refusal.actor, way.refusal.what());
    let remedy = if let Remedy::Partly(whole, _) = &way.remedy { whole } else { &way.remedy };
    let why = match way.is_for_a_name {
        true if way.refusal.policy().is_none() => "an exemption can be made only in a group that exists".into(),
        true => format!("that gives the {actor}'s role a name that an exemption can hold exactly"),
        false => format!("otherwise the {actor} is refused {what} by {source}"),
    };
    format!("{}; {why}", sentence(remedy, &way.refusal))
}

/// Why nothing is asked for a need, and what is left to do about it.
pub(in crate::report) fn obstacle((need, obstacle): &(Need, Obstacle)) -> Vec<String> {
    let why = match obstacle {
        Obstacle::Unnamed => "no pattern would fit it alone, so an exemption would not be safe".into(),
        Obstacle::NoPolicy => "what refuses is no statement that could spare one principal".into(),
        Obstacle::NoSubscription => "an exemption needs the subscription, so give it with `--account`".into(),
        Obstacle::Inexpressible => {
            "the statement's wildcards or conditions leave no way to spare just these calls".into()
        }
        Obstacle::TooLong { policy, length, limit } => {
            format!(
                "it cannot be done within AWS's limit, since `{policy}` would have {length} characters of at most {limit}"
            )
        }
    };
    let is_open = |remedy: &&Remedy| !matches!(remedy, Remedy::Ask(Exception::Exempt(_)));
    let ways =
        need.remedies.iter().filter(is_open).map(|remedy| format!("One way: {}.", sentence(remedy, &need.refusal)));
    let lines = ways.flat_map(|way| Vec::from_iter(way.lines().map(str::to_owned)));
    [format!("In `{}`, {}; {why}.", need.cluster, need.refusal.message())].into_iter().chain(lines).collect()
}

fn when(phases: &BTreeSet<Phase>) -> String {
    Vec::from_iter(phases.iter().map(|phase| phase.when())).join(", and ")
}

/// For how long an exemption is needed.
pub(super) fn term(change: &Change, exemption: &Exemption) -> String {
    match change.phases(exemption, None) {
        phases if phases.contains(&Phase::Running) => "as long as the cluster runs".into(),
        phases => format!("only {}", when(&phases)),
    }
}

fn failure(hit: &Hit, actor: &str) -> String {
    let call = &hit.expected;
    match (call.demand, call.provenance) {
        (Demand::Simulated, _) => "The installer's check of its own permissions stops the install.".into(),
        (_, provenance) => {
            let purpose = provenance.map_or("make the cluster's roles", |it| it.purpose);
            call.tolerated
                .map_or(format!("The {actor} cannot {purpose}."), |loss| format!("The {actor} goes on, and {loss}."))
        }
    }
}

/// The actions by what fails without them. A simulation is told only of an action that nothing else explains.
fn reasons(need: &Need) -> Vec<Vec<String>> {
    let is_made = |hit: &&Hit| hit.expected.demand != Demand::Simulated;
    let made = BTreeSet::from_iter(need.hits.iter().filter(is_made).map(|hit| &hit.action));
    let mut rows = BTreeMap::<_, BTreeSet<_>>::new();
    for hit in need.hits.iter().filter(|hit| is_made(hit) || !made.contains(&hit.action)) {
        rows.entry((need.phases(hit), failure(hit, &need.refusal.actor))).or_default().insert(&hit.action);
    }
    rows.into_iter().map(|((phases, failure), actions)| vec![listed(actions), when(&phases), failure]).collect()
}

/// Which of an exemption's actions the running cluster can do without.
fn taking_back(change: &Change, exemption: &Exemption) -> Vec<String> {
    let mut by_phases = BTreeMap::<BTreeSet<_>, Vec<_>>::new();
    for action in &exemption.actions {
        by_phases.entry(change.phases(exemption, Some(action))).or_default().push(action);
    }
    let line = |(phases, actions): (BTreeSet<Phase>, Vec<_>)| {
        let (who, what) = (who(&exemption.holder), listed(actions));
        let then = match Phase::ALL.map(|phase| phases.contains(&phase)) {
            [_, true, _] => {
                return format!("For {what}, the exemption of {who} must stay as long as the cluster runs.");
            }
            [true, _, false] => "can be taken back once the install has ended",
            [true, _, true] => "can be taken back after the install, and given again for the destroy",
            [false, ..] => "can wait until then, and be taken back afterwards",
        };
        format!("For {what}, the exemption of {who} is needed only {}. It {then}.", when(&phases))
    };
    by_phases.into_iter().map(line).collect()
}

fn still_forbidden(change: &Change) -> Vec<String> {
    let mut lines = vec![match change.old() {
        Some(_) => "Everyone who is not named above is denied all that the statement denied before, in every account. \
            The exempted are still denied its other actions, and the change allows nothing by itself."
            .to_owned(),
        None => "Each new Allow holds only for the principal and the actions that it names. Every Deny still applies."
            .into(),
    }];
    for exemption in &change.exemptions {
        let who = who(&exemption.holder);
        for limit in &exemption.limits {
            let measure = match &limit.measure {
                Measure::Key(key) => format!("`{key}`"),
                Measure::EachOf(key) => format!("each of `{key}`"),
                Measure::Resource => "the resource".into(),
            };
            let patterns = Vec::from_iter(limit.patterns.iter().map(|it| format!("`{it}`"))).join(" or ");
            lines.push(format!(
                "For {}, the exemption of {who} holds only where {measure} is {patterns}.",
                listed(&limit.actions)
            ));
        }
    }
    lines
}

fn place(change: &Change, is_placed: bool, sources: &Sources) -> Vec<(&'static str, String)> {
    let span = change.old().map_or(change.policy.span, |statement| statement.span);
    let (length, limit) = change.length;
    let is_of_the_organisation = matches!(change.kind, LayerKind::Scp | LayerKind::Rcp) && !change.level.is_empty();
    let how = if is_placed { "It is in the patch." } else { "It is not in the patch, and must be made there by hand." };
    let facts = [
        sources.line(span).map(|(file, line)| ("Where", format!("`{file}`, line {line}. {how}"))),
        is_of_the_organisation.then(|| ("Attached to", format!("`{}`", change.level))),
        Some((
            "Size afterwards",
            format!(
                "about {length} of the {limit} characters that AWS allows, without white space, which AWS counts unless the console saves the policy. No policy is added."
            ),
        )),
    ];
    facts.into_iter().flatten().collect()
}

pub(super) fn blocks(number: usize, change: &Change, is_placed: bool, sources: &Sources) -> Vec<Block> {
    let mut all = vec![
        Block::Section(format!("Change {number}: {}", statement_name(change))),
        Block::Facts(place(change, is_placed, sources)),
        Block::Subsection("Who needs it, and why"),
    ];
    for exemption in &change.exemptions {
        for need in change.needs_of(exemption) {
            let (actor, cluster) = (&need.refusal.actor, &need.cluster);
            all.push(Block::Paragraph(format!(
                "The {actor} of `{cluster}` is {}. It acts as {}.",
                description(actor),
                who(&exemption.holder)
            )));
            all.push(Block::Table(&["Actions", "When", "What fails without them"], reasons(need)));
        }
    }
    let is_a_change = |remedy: &&Remedy| !matches!(remedy, Remedy::Ask(_));
    let others = change.needs.iter().flat_map(|need| {
        let way = |remedy| {
            format!("For the {}, the requester could {}.", need.refusal.actor, sentence(remedy, &need.refusal))
        };
        need.remedies.iter().filter(is_a_change).map(way)
    });
    let lists = [
        ("For how long", change.exemptions.iter().flat_map(|each| taking_back(change, each)).collect()),
        ("What stays forbidden", still_forbidden(change)),
        ("What to weigh", risks::of(change)),
        ("Other ways, if this is refused", Vec::from_iter(others.collect::<BTreeSet<_>>())),
    ];
    for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        all.extend([Block::Subsection(title), Block::List(items)]);
    }
    let after = listing(&change.amendment.statements.iter().map(Statement::to_json).collect(), sources);
    all.push(Block::Subsection("The text"));
    all.push(Block::Listings(match change.old() {
        Some(old) => {
            vec![("The statement before", listing(&old.to_json(), sources)), ("The statements in its place", after)]
        }
        None => vec![("The statements that are added, while the others stay as they are", after)],
    }));
    all
}
