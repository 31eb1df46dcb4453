//! The impact of a change. People get one finding for each statement, and programs one for each cluster and actor.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use tightship_check::impact::{Affected, Consequence, Impact, RoleChange};
use tightship_iam::text::has_holes;
use tightship_source::{Finding, Rule, Severity, count, listed};

use super::Report;
use super::html::Changes;
use crate::cli::Format;

/// Consequences with one cause, each with the place of its cluster.
type Group<'a> = Vec<(usize, &'a Consequence)>;

/// Each cluster's name, with its account where that is not enough.
fn names(clusters: &[Affected<'_>]) -> Vec<String> {
    let mut uses = BTreeMap::<_, usize>::new();
    clusters.iter().for_each(|each| *uses.entry(each.cluster.name()).or_default() += 1);
    let name = |Affected { cluster, .. }: &Affected<'_>| match (uses.get(cluster.name()), &cluster.target.account) {
        (Some(1), _) => cluster.name().to_owned(),
        (_, account) if has_holes(account) => cluster.spec.domain(),
        (_, account) => format!("{} in {account}", cluster.spec.domain()),
    };
    clusters.iter().map(name).collect()
}

fn grouped<'a>(all: impl Iterator<Item = &'a Vec<Consequence>>) -> Vec<Group<'a>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (place, each) in all.enumerate().flat_map(|(place, own)| own.iter().map(move |each| (place, each))) {
        let (finding, policy) = (&each.finding, each.finding.fields.get("policy").and_then(Json::as_str));
        let cause = each.source.as_ref().map_or(&finding.message, |(source, _)| source);
        groups.entry((finding.severity, finding.rule, cause, policy)).or_default().push((place, each));
    }
    groups.into_values().collect()
}

fn among(places: &BTreeSet<usize>, names: &[String]) -> String {
    listed(places.iter().filter_map(|place| names.get(*place)))
}

/// What the clusters of a group cannot do, with the actions behind it, under the clusters that it holds for.
fn effects(group: &Group<'_>) -> BTreeMap<BTreeSet<usize>, Vec<String>> {
    let (mut effects, mut lines) = (BTreeMap::<_, (BTreeSet<_>, BTreeSet<_>)>::new(), BTreeMap::<_, Vec<_>>::new());
    for (place, (purpose, actions)) in group.iter().flat_map(|(at, each)| each.effects.iter().map(move |it| (*at, it)))
    {
        let (places, known) = effects.entry(purpose).or_default();
        places.insert(place);
        known.extend(actions);
    }
    for (purpose, (places, actions)) in effects {
        let what = if actions.len() <= 3 { listed(actions) } else { count(actions.len(), "action") };
        lines.entry(places).or_default().push(format!("{purpose} ({what})"));
    }
    lines
}

fn places(group: &Group<'_>) -> BTreeSet<usize> {
    group.iter().map(|(place, _)| *place).collect()
}

fn summary(group: &Group<'_>, names: &[String]) -> Option<Finding> {
    let ((_, first), all) = (group.first()?, places(group));
    let Some((source, span)) = &first.source else {
        let mut finding = first.finding.clone();
        finding.notes.insert(0, format!("in {}", among(&all, names)));
        return Some(finding);
    };
    let (verb, lead) = match first.finding.rule {
        Rule::CallDenied => ("refuses", "cannot"),
        Rule::CallTolerated => ("refuses calls, which programs go on without, in", "may fail to"),
        _ => ("may refuse", "may be unable to"),
    };
    let mut finding =
        Finding::new(first.finding.rule, format!("{source} {verb} {}", count(all.len(), "cluster")), *span);
    (finding.severity, finding.statement) = (first.finding.severity, first.finding.statement.clone());
    let objects = group.iter().flat_map(|(_, each)| each.finding.fields.get("objects")?.as_array()).flatten();
    let objects = BTreeSet::from_iter(objects.filter_map(Json::as_str));
    let objects = (all.len() == 1 && !objects.is_empty()).then(|| format!("this is for {}", listed(objects)));
    let doubts = BTreeSet::from_iter(group.iter().flat_map(|(_, each)| each.doubts.iter().cloned()));
    for (places, lines) in effects(group) {
        finding.notes.push(format!("in {}:", among(&places, names)));
        finding.notes.extend(lines.into_iter().map(|line| format!("- {lead} {line}")));
    }
    finding.notes.extend(objects.into_iter().chain(doubts.into_iter().take(6)));
    let common =
        first.finding.help.as_deref().filter(|_| group.iter().all(|(_, it)| it.finding.help == first.finding.help));
    Some(finding.help(common.unwrap_or("`check` on a cluster's files, with the change among them, gives its ways out")))
}

fn cleared(group: &Group<'_>, names: &[String]) -> Vec<String> {
    let Some((_, first)) = group.first() else { return Vec::new() };
    let Some((source, _)) = &first.source else {
        return vec![format!("Cleared in {}: {}.", among(&places(group), names), first.finding.message)];
    };
    let line = |(places, lines): (_, Vec<_>)| {
        format!(
            "Cleared in {}: {source} no longer refuses the calls to {}.",
            among(&places, names),
            lines.join("; to ")
        )
    };
    effects(group).into_iter().map(line).collect()
}

fn role_line(name: &str, change: &RoleChange) -> String {
    let part =
        |lead: &str, actions: &BTreeSet<String>| (!actions.is_empty()).then(|| format!("{lead} {}", listed(actions)));
    let lacks = change.lacks.as_ref().filter(|_| !change.adds.is_empty());
    let lacks = lacks.map(|lacks| part("lacks", lacks).unwrap_or("holds what it needs".into()));
    let parts = [part("newly needs", &change.adds), part("no longer needs", &change.drops), lacks];
    let role = change.role.iter().fold(format!("the {}'s role", change.actor), |text, role| format!("{text} `{role}`"));
    format!("In `{name}`, {role} {}.", Vec::from_iter(parts.into_iter().flatten()).join("; it "))
}

impl Report {
    /// `read` is what reading the unchanged inputs found. It is no consequence of the change, so it is only coverage.
    pub(crate) fn impact(&mut self, Impact { clusters, findings, gaps }: Impact<'_>, read: &[Finding]) {
        let (names, groups) = (names(&clusters), grouped(clusters.iter().map(|each| &each.new)));
        if matches!(self.format, Format::Text | Format::Html) {
            let summaries = Vec::from_iter(groups.iter().filter_map(|group| Some((summary(group, &names)?, group))));
            let column = |(finding, group): &(Finding, &Group<'_>)| {
                let (mut cells, title) = (BTreeMap::<_, BTreeSet<_>>::new(), group.first()?.1.source.as_ref());
                group
                    .iter()
                    .for_each(|(place, each)| cells.entry(*place).or_default().extend(each.effects.keys().cloned()));
                Some((title.map_or(&finding.message, |(source, _)| source).clone(), finding.severity, cells))
            };
            self.changes =
                Some(Changes { clusters: names.clone(), columns: summaries.iter().filter_map(column).collect() });
            self.findings.extend(summaries.into_iter().map(|(finding, _)| finding));
        } else {
            self.findings.extend(clusters.iter().flat_map(|each| &each.new).map(|each| each.finding.clone()));
        }
        self.findings.extend(findings);

        let gone = clusters
            .iter()
            .flat_map(|each| &each.cleared)
            .map(|each| super::json::finding(&each.finding, &self.sources));
        let roles = || {
            clusters.iter().zip(&names).flat_map(|(each, name)| each.roles.iter().map(move |role| (each, name, role)))
        };
        let role = |(each, _, RoleChange { actor, role, adds, drops, lacks }): (&Affected<'_>, _, &RoleChange)| json!({"cluster": each.cluster.name(), "actor": actor, "role": role, "adds": adds, "drops": drops, "lacks": lacks});
        let (gone, upgrade) = (gone.collect(), roles().map(role).collect());
        self.fields.extend([("cleared".into(), gone), ("roles".into(), upgrade)]);
        self.tail.extend(roles().map(|(_, name, change)| role_line(name, change)));
        self.tail
            .extend(grouped(clusters.iter().map(|each| &each.cleared)).iter().flat_map(|group| cleared(group, &names)));
        let has = |each: &Affected<'_>, severity| each.new.iter().any(|it| it.finding.severity == severity);
        let refused = clusters.iter().filter(|each| has(each, Severity::Error)).count();
        let open = clusters.iter().filter(|each| has(each, Severity::Warning) && !has(each, Severity::Error)).count();
        let open = if open == 0 { String::new() } else { format!(", and has only warnings for {open}") };
        self.say(format!("The change breaks {refused} of {}{open}.", count(clusters.len(), "cluster")));

        let mut covered = Vec::from_iter(read.iter().filter_map(|finding| finding.unjudged.clone()).chain(gaps));
        let has_gaps = !covered.is_empty() || clusters.iter().any(|each| each.has_gaps);
        for each in clusters {
            covered.extend(each.coverage);
            self.silenced.extend(each.silenced);
            self.assumptions.extend(each.assumptions);
        }
        self.cover(covered, has_gaps);
        self.conclude();
    }
}
