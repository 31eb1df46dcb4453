//! The organisation policy that is in force on a project, for one constraint.

use serde_json::{Value as Json, json};
use tightship_call::{Reply, Seen, params};
use tightship_iam::Truth;
use tightship_iam::text::equals;
use tightship_source::Span;

use super::project::{Level, OWN, Project};
use super::tags::Tags;
use super::{Read, locations};
use crate::governing::{is_set, list, member, text, texts};

pub(super) const LOCATIONS: &str = "gcp.resourceLocations";

/// The rules in force, in the form of the second API. With none, the constraint restricts nothing.
#[derive(Debug)]
pub(super) struct InForce {
    pub(super) rules: Vec<Json>,
    /// Where the nearest of the policies behind them is.
    pub(super) span: Span,
    /// What GCP said is in force, if a file from above the project took its place. A policy between the two may be behind it.
    pub(super) shadowed: Option<Box<InForce>>,
}

pub(super) enum Unsettled {
    /// No file and no snapshot speaks of the constraint.
    NotGiven,
    Unread(String),
}

/// The `spec` of a policy in either form. Nothing if it has only a dry run.
pub(super) fn spec(policy: &Json) -> Option<Json> {
    let Some(old) = member(policy, "listPolicy") else {
        let boolean = member(policy, "booleanPolicy").map(|it| json!({"rules": [{"enforce": is_set(it, "enforced")}]}));
        let reset = member(policy, "restoreDefault").map(|_| json!({"reset": true}));
        return member(policy, "spec").cloned().or(boolean).or(reset);
    };
    let all = text(old, "allValues");
    let values = ["allowedValues", "deniedValues"].into_iter().filter_map(|key| Some((key, member(old, key)?.clone())));
    let rule = match all {
        "ALLOW" => json!({"allowAll": true}),
        "DENY" => json!({"denyAll": true}),
        _ => json!({"values": Json::from_iter(values)}),
    };
    let inherits = is_set(old, "inheritFromParent").then_some(("inheritFromParent", true.into()));
    Some(Json::from_iter(inherits.into_iter().chain([("rules", json!([rule]))])))
}

impl Project<'_> {
    /// What GCP says is in force. Only the newer API, which may be off, shows managed constraints.
    fn effective(&self, read: Read<'_, '_>, name: &str) -> Result<Vec<Json>, Unsettled> {
        let mut seen = read(self.target.call("orgpolicy:GetConstraint", params! {"project": self.id, "name": name}));
        if matches!(seen, Seen::Refused(_) | Seen::Missing) && !name.contains("managed") && !name.starts_with("custom.")
        {
            let body = params! {"constraint": format!("constraints/{name}")};
            seen = read(
                self.target.call("cloudresourcemanager:GetConstraint", params! {"project": self.id, "body": body}),
            );
        }
        match seen {
            Seen::Found(reply) => Ok(spec(reply).map_or(Vec::new(), |spec| list(&spec, "rules").to_vec())),
            Seen::Refused(reason) => {
                Err(Unsettled::Unread(format!("the organisation's constraints could not be read ({reason})")))
            }
            Seen::Missing | Seen::Unknown => Err(Unsettled::NotGiven),
        }
    }

    /// Policies in files take the place of what GCP said, unless the highest of them inherits.
    pub(super) fn in_force(&self, read: Read<'_, '_>, name: &str) -> Result<InForce, Unsettled> {
        let (mut given, mut unplaced) = (Vec::new(), Vec::new());
        for each in self.given.iter().filter(|each| each.is_policy_for(name)) {
            match (spec(&each.body), self.level(read, each)) {
                (None, _) | (_, Level::Elsewhere) => {}
                (Some(spec), Level::At(level)) => given.push((level, spec, each.span)),
                (Some(spec), Level::Unplaced) => unplaced.push((0, spec, each.span)),
                (_, Level::Numbered(number)) => {
                    return Err(Unsettled::Unread(format!(
                        "a policy for `{name}` is set on project {number}, and only a snapshot tells whether that is `{}`",
                        self.id
                    )));
                }
            }
        }
        // One that does not say where it is set may be above or below any other.
        given.iter_mut().filter(|_| !unplaced.is_empty()).for_each(|(level, ..)| *level = 0);
        given.extend(unplaced);
        given.sort_by_key(|(level, ..)| *level);
        let inherits = |spec: &Json| is_set(spec, "inheritFromParent");
        let is_a_tie = |pair: &[(usize, Json, Span)]| matches!(pair, [(a, one, _), (b, other, _)] if a == b && (list(one, "rules"), inherits(one)) != (list(other, "rules"), inherits(other)) && !(inherits(one) && inherits(other)));
        if given.windows(2).any(is_a_tie) {
            return Err(Unsettled::Unread(format!(
                "two policies for `{name}` are given, and only a snapshot tells which is nearer to the project"
            )));
        }
        let effective = self.effective(read, name);
        let is_from_above = !given.is_empty() && given.iter().all(|(level, ..)| *level != OWN);
        let plain = |rules| InForce { rules, span: Span::NOWHERE, shadowed: None };
        let shadowed = effective.as_ref().ok().filter(|_| is_from_above).map(|rules| plain(rules.clone()).into());
        let rules = match (effective, given.is_empty()) {
            (Err(Unsettled::NotGiven), false) => Vec::new(),
            (Err(_), false) if !given.iter().all(|(_, spec, _)| inherits(spec)) => Vec::new(),
            (effective, _) => effective?,
        };
        Ok(given.into_iter().fold(InForce { shadowed, ..plain(rules) }, |above, (_, spec, span)| {
            // The default of a constraint allows all, and is never merged.
            let kept = above
                .rules
                .into_iter()
                .filter(|rule| inherits(&spec) && !is_set(rule, "allowAll") && member(rule, "enforce").is_none());
            InForce { rules: kept.chain(list(&spec, "rules").iter().cloned()).collect(), span, ..above }
        }))
    }

    /// Whether one of a policy's values holds the value of a request.
    pub(super) fn is_among(&self, read: Read<'_, '_>, (name, value): (&str, &str), listed: &[&str]) -> Truth {
        let holds = |each: &&str| match each.split_once(':') {
            _ if name == LOCATIONS => locations::holds(each.trim_start_matches("is:"), value),
            Some(("in", group @ ("INTERNAL" | "EXTERNAL"))) => value.starts_with(group).into(),
            Some(("in", "ALL_SIGNED_REQUESTS")) => value.ends_with("SIGNED_REQUESTS").into(),
            Some(("in", "ALL_HMAC_SIGNED_REQUESTS")) => value.ends_with("HMAC_SIGNED_REQUESTS").into(),
            Some(("in", _)) => Truth::Unknown,
            Some(("under", above)) => {
                let project = value.split('/').nth(1).unwrap_or_default();
                match above.strip_prefix("projects/") {
                    Some(id) if id.parse::<u64>().is_err() => (id == project).into(),
                    None if project == self.id => {
                        self.ancestry(read).map_or(Truth::Unknown, |all| all.iter().any(|it| it == above).into())
                    }
                    // Red Hat's images are in no customer's organisation.
                    _ if project == "rhcos-cloud" => Truth::No,
                    _ => Truth::Unknown,
                }
            }
            _ => equals(each.trim_start_matches("is:"), value),
        };
        Truth::any(listed.iter().map(holds))
    }
}

impl InForce {
    pub(super) fn has_conditions(&self) -> bool {
        self.rules.iter().any(|rule| member(rule, "condition").is_some())
            || self.shadowed.as_deref().is_some_and(InForce::has_conditions)
    }

    /// Of a boolean constraint. A rule whose condition holds comes before the one that has none.
    pub(super) fn is_enforced(&self, tags: &Tags<'_>) -> Truth {
        let (conditional, plain): (Vec<_>, Vec<_>) =
            self.rules.iter().partition(|rule| member(rule, "condition").is_some());
        let usually = plain.iter().any(|rule| is_set(rule, "enforce"));
        let opposite = conditional.into_iter().filter(|rule| is_set(rule, "enforce") != usually);
        let is_turned = Truth::any(opposite.map(|rule| tags.meet(rule.at("condition"))));
        if usually { !is_turned } else { is_turned }
    }

    pub(super) fn allowed_values(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().flat_map(|rule| texts(rule.at("values"), "allowedValues"))
    }

    /// Of a list constraint. A denied value wins, and any list of allowed values refuses the rest.
    pub(super) fn refuses(&self, tags: &Tags<'_>, mut is_among: impl FnMut(&[&str]) -> Truth) -> Truth {
        let (mut denied, mut allowed, mut limited) = (Truth::No, Truth::No, Truth::No);
        for rule in &self.rules {
            let applies = tags.meet(rule.at("condition"));
            let [allows, denies] = ["allowedValues", "deniedValues"].map(|key| texts(rule.at("values"), key));
            denied = denied.or(applies.and(Truth::from(is_set(rule, "denyAll")).or(is_among(&denies))));
            allowed = allowed.or(applies.and(Truth::from(is_set(rule, "allowAll")).or(is_among(&allows))));
            limited = limited.or(applies.and((!allows.is_empty()).into()));
        }
        denied.or(limited.and(!allowed))
    }
}
