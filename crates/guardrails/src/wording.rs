//! A refusal in words, for the finding that tells it. No code reads them back.

use std::collections::BTreeSet;

use tightship_call::{Demand, Phase, Verdict};
use tightship_iam::text::{self, shown};
use tightship_iam::{LayerKind, Statement, Why};
use tightship_source::{Finding, Rule, Span, count, listed};

use crate::Tested;
use crate::refusal::Doubt;
use crate::{Ground, Hit, PolicyGround, Refusal};

/// The actions, or the first of them if they are many. JSON has them all.
fn abridged(actions: BTreeSet<&str>) -> String {
    const SHOWN: usize = 12;
    let rest = actions.len().saturating_sub(SHOWN);
    let shown = actions.into_iter().take(SHOWN).collect::<Vec<_>>().join(", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}

impl PolicyGround {
    fn policy_names(&self) -> Option<String> {
        (!self.policies.is_empty()).then(|| self.policies.join(", "))
    }

    /// The refusing statement or layer, as the subject of a sentence.
    pub fn source(&self) -> String {
        let kind = self.kind.name();
        match (&self.statement, self.policy_names()) {
            (Some((_, Statement { sid: Some(sid), .. })), _) => format!("{kind} statement `{sid}`"),
            (Some((index, _)), Some(policy)) => format!("statement {} of {kind} `{policy}`", index + 1),
            _ if self.kind == LayerKind::Scp && !self.level.is_empty() => format!("SCP level `{}`", self.level),
            (None, Some(policy)) => format!("{kind} `{policy}`"),
            _ => format!("the {kind}"),
        }
    }
}

impl Refusal {
    /// The actions by name, or their number if they are many.
    pub fn what(&self) -> String {
        let (actions, room) = (self.actions(), if self.policy().is_some() { 3 } else { 2 });
        if actions.len() <= room { listed(&actions) } else { count(actions.len(), "action") }
    }

    fn is_surely_tolerated(&self) -> bool {
        self.is_tolerated && self.hits.iter().all(|hit| hit.doubts.is_empty())
    }

    pub fn message(&self) -> String {
        let (actor, what) = (&self.actor, self.what());
        let ground = match &self.ground {
            Ground::Ruling(ruling) if self.is_certain => return format!("the {actor} is refused {what}: {ruling}"),
            Ground::Ruling(ruling) if ruling.verdict() == Verdict::Denied => {
                return format!(
                    "the {actor} {} refused {what}: {ruling}",
                    if self.is_surely_tolerated() { "is" } else { "may be" }
                );
            }
            Ground::Ruling(ruling) => {
                let others =
                    BTreeSet::from_iter(self.calls().map(|each| &each.actor.name).filter(|name| *name != actor));
                let others = if others.is_empty() {
                    String::new()
                } else {
                    format!(" and {}", count(others.len(), "other program"))
                };
                return format!("{what} by the {actor}{others} cannot be proved: {ruling}");
            }
            Ground::Policy(ground) => ground,
        };
        let (source, is) =
            (ground.source(), if self.is_certain || self.is_surely_tolerated() { "is" } else { "may be" });
        match (ground.why, &ground.unread) {
            (_, Some(unread)) => format!("{what} by the {actor} cannot be proved: {unread}"),
            (Why::LacksAllow, _) => format!("the {actor} {is} refused {what}: {source} has no Allow for it"),
            (Why::MayAllow, _) => format!("the {actor} {is} refused {what}: {source} may not apply"),
            _ => format!("the {actor} {is} refused {what} by {source}"),
        }
    }

    /// The finding, without its help.
    pub fn finding(&self) -> Finding {
        let (rule, message) = match (self.is_certain, self.is_tolerated) {
            (true, _) => (Rule::CallDenied, self.message()),
            (_, true) => (Rule::CallTolerated, format!("{}, and goes on without it", self.message())),
            _ => (Rule::CallUnknown, self.message()),
        };
        let first = self.calls().next().map_or(Span::NOWHERE, |each| each.origin);
        let mut finding = Finding::new(rule, message, first);
        match self.policy() {
            Some(ground) if ground.why == Why::Unread => {}
            Some(ground) => {
                let at = |origin: Span| {
                    let hits = self.hits.iter().filter(|hit| hit.expected.origin == origin);
                    match hits.map(|hit| &hit.action).collect::<BTreeSet<_>>() {
                        actions if actions.len() <= 2 => format!("leads to {}", listed(actions)),
                        actions => format!("leads to {} of the actions", actions.len()),
                    }
                };
                let origins: BTreeSet<Span> = self.calls().map(|each| each.origin).collect();
                finding = finding.label(at(first));
                for origin in origins.into_iter().filter(|origin| *origin != first).take(3) {
                    finding = finding.related(origin, at(origin));
                }
                let label = match ground.statement {
                    Some(_) => "the deciding statement",
                    None => "this Allow names the action, but does not fit",
                };
                finding = finding.related(ground.span, label);
                finding.notes = self.notes();
                finding.statement = self.statement().map(Statement::to_json);
            }
            None => {
                finding =
                    self.source().into_iter().fold(finding, |it, (_, span)| it.related(span, "the deciding policy"));
                finding.notes = self.notes_of_a_ruling();
            }
        }
        self.with_fields(finding)
    }

    /// What refuses, as the subject of a sentence, and where it is.
    pub fn source(&self) -> Option<(String, Span)> {
        match &self.ground {
            Ground::Policy(ground) => Some((ground.source(), ground.span)),
            Ground::Ruling(ruling) => {
                ruling.source().map(|(words, span)| (words.trim_end_matches(',').to_owned(), span))
            }
        }
    }

    fn notes_of_a_ruling(&self) -> Vec<String> {
        const SHOWN: usize = 6;
        let actions = (self.actions().len() > 2).then(|| format!("actions: {}", abridged(self.actions())));
        let sent = |tested: &Tested| match &tested.sent {
            Some(value) => format!("for `{}`, the request has `{}`", tested.field, shown(value)),
            None => format!("the request has nothing for `{}`", tested.field),
        };
        let is_a_field =
            |tested: &&Tested| tested.sent.is_some() || self.hits.iter().all(|hit| hit.resource.starts_with('/'));
        let sent = BTreeSet::from_iter(self.hits.iter().flat_map(|hit| &hit.tested).filter(is_a_field).map(sent));
        actions.into_iter().chain(sent.into_iter().take(SHOWN)).chain(self.doubts()).collect()
    }

    /// Adds the JSON fields that say who is refused what, and by which statement.
    pub fn with_fields(&self, mut finding: Finding) -> Finding {
        let phases: BTreeSet<_> = self.calls().filter_map(|each| each.phase).map(Phase::name).collect();
        if !phases.is_empty() {
            finding = finding.field("phases", Vec::from_iter(phases));
        }
        if let Some(request) = self.calls().find_map(|each| each.actor.request.as_deref()) {
            finding = finding.field("credentialsRequest", request);
        }
        let evidence = self.calls().filter_map(|each| each.provenance).map(|each| each.evidence).min();
        let finding = evidence
            .iter()
            .fold(finding, |finding, evidence| finding.field("evidence", evidence.name()))
            .field("actor", self.actor.as_str())
            .field("account", Some(self.account.as_str()).filter(|account| !text::has_holes(account)))
            .field("actions", Vec::from_iter(self.actions()));
        match &self.ground {
            Ground::Ruling(ruling) => finding.field("policy", ruling.policy()).field("sid", ()),
            Ground::Policy(ground) => finding
                .field("policy", ground.policy_names())
                .field("policies", ground.policies.as_slice())
                .field("sid", self.statement().and_then(|statement| statement.sid.as_deref()))
                .field("layer", ground.kind.name())
                .field("level", Some(ground.level.as_str()).filter(|level| !level.is_empty()))
                .field("unsatisfiable", self.unsatisfiable().is_some()),
        }
    }

    /// Why it is not certain.
    pub fn doubts(&self) -> BTreeSet<String> {
        let doubts = self.hits.iter().flat_map(|hit| hit.doubts.iter().map(move |each| doubt(each, hit)));
        let doubts = doubts.filter(|words| !words.is_empty());
        doubts.chain(self.policy().and_then(|ground| ground.unread.clone())).collect()
    }

    pub fn notes(&self) -> Vec<String> {
        let (mut notes, actions) = (Vec::new(), self.actions());
        for phase in std::iter::once(None).chain(Phase::ALL.map(Some)) {
            let hits = self.hits.iter().filter(|hit| hit.expected.phase == phase);
            let of_phase: BTreeSet<_> = hits.map(|hit| hit.action.as_str()).collect();
            if of_phase == actions && actions.len() <= 3 {
                notes.extend(phase.map(|phase| format!("this happens {}", phase.when())));
            } else if !of_phase.is_empty() {
                notes.push(format!("{}: {}", phase.map_or("actions", Phase::when), abridged(of_phase)));
            }
        }
        let Some(ground) = self.policy() else { return notes };
        if let Some(policy) =
            ground.policy_names().filter(|_| ground.span == Span::NOWHERE && ground.statement.is_some())
        {
            let level =
                if ground.level.is_empty() { String::new() } else { format!(", attached to `{}`", ground.level) };
            notes.push(format!("the statement is in `{policy}`{level}"));
        }
        let assumed = self.calls().find_map(|each| each.call.target.role.as_ref());
        notes.extend(assumed.map(|role| format!("it acts as `{role}` for this")));
        let is_placed = ground.statement.is_some() || ground.span != Span::NOWHERE;
        notes.extend(match self.unsatisfiable() {
            Some(Hit { action, resource, impossible_key: Some(key), .. }) => Some(format!(
                "no request can satisfy this statement: `{action}` is also authorised on `{}`, which never has `{key}`",
                shown(resource)
            )),
            _ => self.hits.first().filter(|_| self.is_certain && is_placed).map(request),
        });
        notes.extend(self.doubts().into_iter().take(6));
        notes.extend(
            self.calls().filter_map(|each| each.tolerated).collect::<BTreeSet<_>>().into_iter().map(str::to_owned),
        );
        let simulated = self.hits.iter().filter(|hit| hit.expected.demand == Demand::Simulated);
        let simulated: BTreeSet<_> = simulated.map(|hit| hit.action.as_str()).collect();
        notes.extend((!simulated.is_empty()).then(|| {
            format!(
                "with no `credentialsMode`, the installer first simulates {} on `*`, and stops if refused",
                abridged(simulated)
            )
        }));
        let perhaps: BTreeSet<_> =
            self.lesser.iter().map(|hit| hit.action.as_str()).filter(|action| !actions.contains(action)).collect();
        notes.extend((!perhaps.is_empty()).then(|| format!("it may also refuse {}", abridged(perhaps))));
        notes
    }
}

fn request(hit: &Hit) -> String {
    let value = |(key, value): &(String, Option<String>)| match value {
        Some(value) => format!("`{key}` is `{}`", shown(value)),
        None => format!("`{key}` is absent"),
    };
    let values: Vec<_> = hit.values.iter().map(value).collect();
    let values = if values.is_empty() { String::new() } else { format!(", where {}", values.join(" and ")) };
    format!("`{}` is asked on `{}`{values}", hit.action, shown(&hit.resource))
}

fn doubt(doubt: &Doubt, hit: &Hit) -> String {
    match doubt {
        Doubt::Key(key) => format!("`{key}` is not known beforehand"),
        Doubt::Blank(written) => format!("`{written}` is a blank that nothing has filled"),
        Doubt::Resource => format!("the resource is only known to be like `{}`", shown(&hit.resource)),
        Doubt::Choice if hit.resource.contains(":iam:") => "it depends on a path that only the account knows".into(),
        Doubt::Ruling => String::new(),
        Doubt::Choice => format!("it matters only if the call is on `{}`", shown(&hit.resource)),
        Doubt::Simulator => {
            "the simulation has no key but the region, and AWS is reported to apply such a statement all the same"
                .into()
        }
        Doubt::OnlyIf(case) => format!("it matters only if {case}"),
    }
}
