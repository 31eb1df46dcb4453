//! One statement's, or one layer's, objection to one actor, and the finding that tells it.

use std::collections::BTreeSet;

use tightship_iam::text::{self, shown};
use tightship_iam::{Cause, Context, LayerKind, Statement, Truth, Why};
use tightship_source::{Finding, Rule, Span, count, listed};

use crate::aws::judge::Occasion;
use crate::aws::{Actor, Authorisation};

/// One authorisation that an objection applies to.
#[derive(Clone, Debug)]
pub(crate) struct Hit {
    pub(crate) action: String,
    pub(crate) resource: String,
    pub(crate) occasion: Occasion,
    /// Whether the request has any tags for this resource.
    pub(crate) carries_tags: bool,
    /// Why it is not certain to be refused.
    pub(crate) doubts: Vec<String>,
    /// The values that the statement's keys have in this request.
    pub(crate) values: Vec<String>,
    /// A key that the statement tests although this resource never has it.
    pub(crate) impossible_key: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Objection {
    pub(crate) actor: String,
    pub(crate) actor_arn: String,
    pub(crate) denied: bool,
    pub(crate) why: Why,
    pub(crate) kind: LayerKind,
    level: String,
    unread: Option<String>,
    policy: Option<String>,
    /// The deciding statement, and its place in the policy.
    pub(crate) statement: Option<(usize, Statement)>,
    /// An Allow that names the action but does not fit.
    pub(crate) near_miss: Span,
    pub(crate) hits: Vec<Hit>,
    /// Further actions that it may refuse.
    pub(crate) perhaps: BTreeSet<String>,
}

fn is_about_the_caller(key: &str) -> bool {
    key.to_ascii_lowercase().starts_with("aws:principal")
}

impl Hit {
    pub(crate) fn new(
        of: &Authorisation,
        resource: &str,
        context: &Context,
        cause: &Cause<'_>,
        occasion: &Occasion,
    ) -> Hit {
        let statement = cause.statement.map(|(.., statement)| statement);
        let keys = || statement.into_iter().flat_map(Statement::keys).filter(|key| !is_about_the_caller(key));
        let mut doubts = Vec::new();
        if let Some(statement) = statement.filter(|_| matches!(cause.why, Why::MayDeny | Why::MayAllow)) {
            let unknown = statement.keys_that_are(Truth::Unknown, context);
            doubts.extend(unknown.iter().map(|key| format!("`{key}` is not known beforehand")));
            if unknown.is_empty() {
                doubts.push(format!("the resource is only known to be like `{}`", shown(resource)));
            }
        }
        let value = |key: &str| match context.value(key) {
            Some(value) => Some(format!("`{key}` is `{}`", shown(value))),
            None => context.lacks(key).then(|| format!("`{key}` is absent")),
        };
        let elsewhere = |key: &str| of.keys_elsewhere.iter().any(|pattern| text::like_action(pattern, key));
        let impossible = cause.why == Why::Denies && keys().all(elsewhere);
        Hit {
            action: of.action.clone(),
            resource: resource.to_owned(),
            occasion: occasion.clone(),
            carries_tags: !context.lacks("aws:TagKeys"),
            doubts,
            values: keys().filter_map(value).collect(),
            impossible_key: keys().next().filter(|_| impossible).map(str::to_owned),
        }
    }
}

impl Objection {
    pub(crate) fn new(actor: &Actor, cause: &Cause<'_>, denied: bool) -> Objection {
        let deciding = cause.statement.filter(|_| cause.why != Why::LacksAllow);
        let names: Vec<_> = cause.layer.policies.iter().map(|policy| policy.name.as_str()).collect();
        Objection {
            actor: actor.name.clone(),
            actor_arn: actor.arn().to_owned(),
            denied,
            why: cause.why,
            kind: cause.kind,
            level: cause.layer.name.clone(),
            unread: cause.layer.unread.clone().filter(|_| cause.why == Why::Unread),
            policy: deciding.map(|(policy, ..)| policy.name.clone()).or((!names.is_empty()).then(|| names.join(", "))),
            statement: deciding.map(|(_, index, statement)| (index, statement.clone())),
            near_miss: cause.statement.map_or(Span::NOWHERE, |(.., statement)| statement.span),
            hits: Vec::new(),
            perhaps: BTreeSet::new(),
        }
    }

    pub(crate) fn has_same_source(&self, other: &Objection) -> bool {
        let index = |objection: &Objection| objection.statement.as_ref().map(|(index, _)| *index);
        // One policy attached at two levels is still one statement.
        let same_place = self.statement.is_some() || self.level == other.level;
        (&self.actor, self.kind, &self.policy, &self.unread, index(self))
            == (&other.actor, other.kind, &other.policy, &other.unread, index(other))
            && same_place
    }

    pub(crate) fn is_same(&self, other: &Objection) -> bool {
        self.denied == other.denied && self.has_same_source(other)
    }

    /// Whether no request at all could get past the statement.
    pub(crate) fn is_unsatisfiable(&self) -> bool {
        self.hits.iter().any(|hit| hit.impossible_key.is_some())
    }

    pub(crate) fn actions(&self) -> BTreeSet<&str> {
        self.hits.iter().map(|hit| hit.action.as_str()).collect()
    }

    /// The values that the deciding statement compares a key with.
    pub(crate) fn demands<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.statement.iter().flat_map(move |(_, statement)| statement.values_for(key))
    }

    /// The tags whose presence or value the deciding statement tests in a request.
    pub(crate) fn tested_tags(&self) -> Vec<&str> {
        let keys = self.statement.iter().flat_map(|(_, statement)| statement.keys());
        let tags = keys
            .filter_map(|key| key.split_once('/'))
            .filter(|(prefix, _)| prefix.eq_ignore_ascii_case("aws:RequestTag"));
        tags.map(|(_, tag)| tag).collect()
    }

    /// The objecting statement or layer, as the subject of a sentence.
    pub(crate) fn source(&self) -> String {
        let kind = self.kind.name();
        match (&self.statement, &self.policy) {
            (Some((_, Statement { sid: Some(sid), .. })), _) => format!("{kind} statement `{sid}`"),
            (Some((index, _)), Some(policy)) => format!("statement {} of {kind} `{policy}`", index + 1),
            _ if self.kind == LayerKind::Scp && !self.level.is_empty() => format!("SCP level `{}`", self.level),
            (None, Some(policy)) => format!("{kind} `{policy}`"),
            _ => format!("the {kind}"),
        }
    }

    /// The actions by name, or their number if they are many.
    pub(crate) fn what(&self) -> String {
        let actions = self.actions();
        if actions.len() <= 3 { listed(&actions) } else { count(actions.len(), "action") }
    }

    fn message(&self) -> String {
        let (source, actor, what) = (self.source(), &self.actor, self.what());
        match (self.why, self.denied) {
            (Why::Unread, _) => {
                format!("{what} by the {actor} cannot be proved: {}", self.unread.as_deref().unwrap_or_default())
            }
            (Why::LacksAllow, true) => format!("the {actor} is refused {what}: {source} has no Allow for it"),
            (_, true) => format!("the {actor} is refused {what} by {source}"),
            (Why::LacksAllow, false) => format!("the {actor} may be refused {what}: {source} has no Allow for it"),
            (Why::MayAllow, false) => format!("the {actor} may be refused {what}: {source} may not apply"),
            (_, false) => format!("the {actor} may be refused {what} by {source}"),
        }
    }

    /// The narrowest change to the policy that would let the calls through.
    pub(crate) fn exception(&self) -> String {
        let who = if text::has_holes(&self.actor_arn)
            && !self.actor_arn.contains(":role/")
            && !self.actor_arn.contains(":user/")
        {
            format!("the {}'s ARN", self.actor)
        } else {
            format!("`{}`", shown(&self.actor_arn).replace("……", "…").replace('…', "*"))
        };
        let these = if self.actions().len() == 1 { "this action" } else { "these actions" };
        if let Some(hit) = self.hits.iter().find(|hit| hit.impossible_key.is_some()) {
            return format!(
                "ask for the statement's `Resource` to be narrowed so that it leaves out `{}`",
                shown(&hit.resource)
            );
        }
        match (self.why, self.kind) {
            (Why::LacksAllow | Why::MayAllow, LayerKind::Identity) => {
                format!("allow {these} to {who}; `tightship policy` prints what is needed")
            }
            (Why::LacksAllow | Why::MayAllow, _) => format!("ask for {} to allow {these}", self.source()),
            _ => format!(
                "ask for {who} to be exempted from the statement for {these} (`ArnNotLike` on `aws:PrincipalArn`)"
            ),
        }
    }

    /// The way out when the calls are tightship's own.
    pub(crate) fn own_way_out(&self) -> String {
        let creates_roles = self.actions().contains("iam:CreateRole") && self.why == Why::Denies;
        let resources = self.statement.iter().flat_map(|(_, statement)| statement.resource_patterns());
        let path = resources
            .filter_map(|arn| arn.split_once(":role")?.1.strip_suffix('*'))
            .find(|path| path.len() > 1 && path.ends_with('/'));
        let tags = self.tested_tags();
        match (self.why, self.demands("iam:PermissionsBoundary").next(), path) {
            (Why::Unread, ..) => "give the policies with `--policy`, `--boundary` and `--scp`, or as a snapshot".into(),
            _ if self.is_unsatisfiable() => self.exception(),
            (_, Some(boundary), _) if self.denied => format!("set `roles.permissionsBoundary: {boundary}` in Settings"),
            (.., Some(path)) if creates_roles => {
                format!("set `roles.path` in Settings to suit the statement, which names `{path}`")
            }
            _ if creates_roles && tags.is_empty() => format!(
                "bring existing roles, hand them to the team that may make them with `tightship export`, or {}",
                self.exception()
            ),
            _ if self.denied && !tags.is_empty() => {
                format!("give {} an accepted value under `tags` in Settings", listed(tags))
            }
            _ if self.denied => self.exception(),
            _ => format!("check the statement against how the calls will be made; if it applies, {}", self.exception()),
        }
    }

    pub(crate) fn finding(&self, help: String) -> Finding {
        let rule = if self.denied { Rule::CallDenied } else { Rule::CallUnknown };
        let origins: BTreeSet<Span> = self.hits.iter().map(|hit| hit.occasion.origin).collect();
        let first = self.hits.first().map_or(Span::NOWHERE, |hit| hit.occasion.origin);
        let at = |origin: Span| {
            let actions: BTreeSet<_> =
                self.hits.iter().filter(|hit| hit.occasion.origin == origin).map(|hit| &hit.action).collect();
            format!(
                "leads to {}",
                if actions.len() <= 2 { listed(actions) } else { format!("{} of the actions", actions.len()) }
            )
        };
        let mut finding = Finding::new(rule, self.message(), first).help(help);
        if self.why != Why::Unread {
            finding = finding.label(at(first));
            for origin in origins.into_iter().filter(|origin| *origin != first).take(3) {
                finding = finding.related(origin, at(origin));
            }
            let label = if self.statement.is_some() {
                "the deciding statement"
            } else {
                "this Allow names the action, but does not fit"
            };
            finding = finding.related(self.near_miss, label);
            finding.notes = self.notes();
        }
        self.with_fields(finding)
    }

    /// Adds the JSON fields that say who is refused what, and by which statement.
    pub(crate) fn with_fields(&self, mut finding: Finding) -> Finding {
        let phases: BTreeSet<_> = self.hits.iter().filter_map(|hit| hit.occasion.phase).collect();
        if !phases.is_empty() {
            finding = finding.field("phases", Vec::from_iter(phases));
        }
        finding
            .field("actor", self.actor.as_str())
            .field("actions", Vec::from_iter(self.actions()))
            .field("policy", self.policy.clone())
            .field("sid", self.statement.as_ref().and_then(|(_, statement)| statement.sid.as_deref()))
            .field("layer", self.kind.name())
            .field("level", Some(self.level.as_str()).filter(|level| !level.is_empty()))
            .field("unsatisfiable", self.is_unsatisfiable())
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let actions = self.actions();
        for phase in [None, Some("install"), Some("running"), Some("destroy")] {
            let of_phase: BTreeSet<_> =
                self.hits.iter().filter(|hit| hit.occasion.phase == phase).map(|hit| hit.action.as_str()).collect();
            let when = match phase {
                Some("install") => "during the install",
                Some("running") => "once the cluster is running",
                Some(_) => "when the cluster is destroyed",
                None => "actions",
            };
            if of_phase == actions && actions.len() <= 3 {
                notes.extend(phase.map(|_| format!("this happens {when}")));
            } else if !of_phase.is_empty() {
                notes.push(format!("{when}: {}", abridged(of_phase)));
            }
        }
        if let (Some(policy), true) = (&self.policy, self.near_miss == Span::NOWHERE && self.statement.is_some()) {
            let level = if self.level.is_empty() { String::new() } else { format!(", attached to `{}`", self.level) };
            notes.push(format!("the statement is in `{policy}`{level}"));
        }
        match self.hits.iter().find_map(|hit| Some((hit, hit.impossible_key.as_ref()?))) {
            Some((hit, key)) => notes.push(format!(
                "no request can satisfy this statement: `{}` is also authorised on `{}`, which never has `{key}`",
                hit.action,
                shown(&hit.resource)
            )),
            None => {
                notes.extend(self.hits.first().filter(|_| self.denied && self.near_miss_or_statement()).map(|hit| {
                    let values = if hit.values.is_empty() {
                        String::new()
                    } else {
                        format!(", where {}", hit.values.join(" and "))
                    };
                    format!("`{}` is asked on `{}`{values}", hit.action, shown(&hit.resource))
                }))
            }
        }
        let doubts: BTreeSet<_> = self.hits.iter().flat_map(|hit| &hit.doubts).chain(&self.unread).collect();
        notes.extend(doubts.into_iter().take(4).cloned());
        let perhaps: BTreeSet<_> =
            self.perhaps.iter().map(String::as_str).filter(|action| !actions.contains(action)).collect();
        if !perhaps.is_empty() {
            notes.push(format!("it may also refuse {}", abridged(perhaps)));
        }
        notes
    }

    fn near_miss_or_statement(&self) -> bool {
        self.statement.is_some() || self.near_miss != Span::NOWHERE
    }
}

/// The actions, or the first of them if they are many. JSON has them all.
fn abridged(actions: BTreeSet<&str>) -> String {
    const SHOWN: usize = 12;
    let rest = actions.len().saturating_sub(SHOWN);
    let shown = actions.into_iter().take(SHOWN).collect::<Vec<_>>().join(", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}
