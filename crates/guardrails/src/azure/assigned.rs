//! The definitions that are assigned over one resource group, each with its parameters, its effect and its exemptions.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value as Json;
use tightship_call::{Call, Seen, Target, params};
use tightship_iam::Truth;
use tightship_source::Span;

use super::access::listed;
use super::built_in;
use super::condition::Evaluation;
use super::field::open;
use super::known::Known;
use super::reach::{reaches, selects};
use super::resource::Resource;
use super::scope::cut;
use crate::governing::{flattened, list, member, text};
use crate::{AzurePolicy, Governing, Governs, Tested};

/// A rule by its number, whether it is known to refuse, and what it tested.
pub(super) type Outcome = (usize, Known<()>, Vec<Tested>);

/// Whether an effect neither refuses a request nor changes it.
pub(super) fn is_harmless(effect: &str) -> bool {
    ["audit", "auditifnotexists", "deployifnotexists", "disabled", "manual", "addtonetworkgroup"].contains(&effect)
}

/// One definition under one assignment.
#[derive(Debug)]
pub(super) struct Rule {
    pub(super) named: AzurePolicy,
    assignment: Arc<Governing>,
    pub(super) is_indexed: bool,
    /// In lower case, unless the assignment overrides it.
    effect: Known<String>,
    /// Its `policyRule`, and the values of its parameters.
    pub(super) content: Known<(Json, Json)>,
}

#[derive(Debug, Default)]
pub struct Assigned {
    pub(super) rules: Vec<Rule>,
    /// By the id of their assignment.
    exemptions: BTreeMap<String, Vec<Arc<Governing>>>,
    /// Why the assignments, or the exemptions from those that were listed, are not known.
    pub(super) unread: Option<String>,
    unread_exemptions: Option<String>,
    /// The group, if it exists and was read.
    pub(super) group: Option<Json>,
    /// The group as the installer makes it, by the version of the API.
    pub(super) made_groups: RefCell<BTreeMap<&'static str, Json>>,
    /// Whether some rule may turn on the version of the API.
    pub(super) asks_for_the_api: bool,
}

/// The values that `given` has for the parameters of a `definition`, or else their defaults.
fn parameters(definition: &Json, given: &Json, value: impl Fn(&Json) -> Known<Json>) -> Json {
    let members = |holder| member(holder, "parameters").and_then(Json::as_object).into_iter().flatten();
    let defaults =
        members(definition).filter_map(|(name, it)| Some((name.to_lowercase(), member(it, "defaultValue")?.clone())));
    let given = members(given).map(|(name, it)| {
        (name.to_lowercase(), value(member(it, "value").unwrap_or(it)).unwrap_or_else(|why| open(&why)))
    });
    Json::Object(defaults.chain(given).collect())
}

fn effect_of((rule, parameters): &(Json, Json)) -> Known<String> {
    let written = member(rule, "then").and_then(|then| member(then, "effect")).ok_or("its effect, which is missing")?;
    Ok(Evaluation::new(parameters, None).value(written)?.as_str().unwrap_or_default().to_lowercase())
}

impl Assigned {
    /// What is `given` in files counts beside what is read, and in place of what has the same id. Without a `read`, the
    /// files are all there is.
    pub fn survey<'a>(
        mut read: Option<&mut dyn FnMut(Call) -> Seen<'a>>,
        target: &Target,
        scope: &str,
        given: &[Arc<Governing>],
    ) -> Assigned {
        let of_kind = |kind| Vec::from_iter(given.iter().filter(|each| each.kind == kind).cloned());
        let (mut assignments, mut exemptions) = (of_kind(Governs::Assignment), of_kind(Governs::Exemption));
        let mut own = Assigned::default();
        if let Some(read) = &mut read {
            let mut add = |api, kind, all: &mut Vec<Arc<Governing>>| {
                let found = listed(*read, target, api, &params! {}, scope)?;
                let found = found.iter().map(|each| Governing::of(kind, each, Span::NOWHERE));
                let given = BTreeSet::from_iter(all.iter().map(|each| (each.id.clone(), each.scope())));
                let new = found.filter(|each| each.id.is_empty() || !given.contains(&(each.id.clone(), each.scope())));
                let new = Vec::from_iter(new.map(Arc::new));
                all.extend(new.iter().cloned());
                Ok::<_, String>(!new.is_empty())
            };
            match add("arm:ListPolicies", Governs::Assignment, &mut assignments) {
                Ok(true) => {
                    own.unread_exemptions = add("arm:ListExemptions", Governs::Exemption, &mut exemptions).err()
                }
                Ok(false) => {}
                Err(why) => own.unread = Some(why),
            }
            let place = cut(scope, 4);
            if let (["", _, subscription, _, group], false) =
                (&*Vec::from_iter(place.split('/')), assignments.is_empty())
            {
                own.group = read(target.call("arm:GetGroup", params! {"subscription": *subscription, "group": *group}))
                    .found()
                    .cloned();
            }
        }
        let now = jiff::Timestamp::now();
        for each in exemptions.into_iter().filter(|each| each.expiry().is_ok_and(|end| end.is_none_or(|end| now < end)))
        {
            own.exemptions.entry(text(&each.body, "policyAssignmentId").to_lowercase()).or_default().push(each);
        }
        let definitions = given.iter().filter(|each| each.kind == Governs::Definition);
        let definitions = BTreeMap::from_iter(definitions.map(|each| (each.id.as_str(), &each.body)));
        let mut definition = |id: &str| -> Known<Cow<'_, Json>> {
            let lower = id.to_lowercase();
            let name = lower.rsplit('/').next().unwrap_or_default();
            if let Some(found) = definitions.get(lower.as_str()).or(definitions.get(name)) {
                return Ok(Cow::Borrowed(*found));
            }
            // The id goes into a URL, beside the caller's token.
            let is_an_id = lower.starts_with('/')
                && lower.contains("/providers/microsoft.authorization/policy")
                && !lower.contains("..");
            let api = if lower.contains("/policysetdefinitions/") { "arm:GetInitiative" } else { "arm:GetDefinition" };
            let seen = read.as_mut().filter(|_| is_an_id).map(|read| read(target.call(api, params! {"id": id})));
            let why = match seen {
                Some(Seen::Found(reply)) => return Ok(Cow::Owned(flattened(reply))),
                Some(Seen::Refused(reason)) => format!("could not be read ({reason})"),
                _ => "was not given".to_owned(),
            };
            built_in::definition(name).map(Cow::Owned).ok_or_else(|| format!("its definition, which {why}"))
        };
        for assignment in
            assignments.iter().filter(|each| !text(&each.body, "enforcementMode").eq_ignore_ascii_case("DoNotEnforce"))
        {
            own.add(assignment, &mut definition);
        }
        own
    }

    fn add<'d>(&mut self, assignment: &Arc<Governing>, definition: &mut dyn FnMut(&str) -> Known<Cow<'d, Json>>) {
        let mut add = |reference: &str, id: &str, found: Known<(&Json, Json)>| {
            let body = found.as_ref().map_or(&Json::Null, |(body, _)| *body);
            let (title, mode) = (text(body, "displayName"), text(body, "mode").to_lowercase());
            let named = AzurePolicy {
                assignment: assignment.title().to_owned(),
                assignment_id: text(&assignment.body, "id").to_owned(),
                definition: if title.is_empty() { id.rsplit('/').next().unwrap_or(id) } else { title }.to_owned(),
                reference: reference.to_owned(),
                span: assignment.span,
            };
            let is_indexed = found.is_ok() && mode != "all";
            let content = found.map(|(body, values)| (member(body, "policyRule").cloned().unwrap_or_default(), values));
            let effect = content.as_ref().map_err(Clone::clone).and_then(effect_of);
            let is_idle = effect.as_deref().is_ok_and(is_harmless) && list(&assignment.body, "overrides").is_empty();
            // The other modes are about what lies inside a resource, such as a cluster's pods.
            if ["", "all", "indexed"].contains(&mode.as_str()) && !is_idle {
                let asks = |(rule, _): &(Json, Json)| rule.to_string().to_lowercase().contains("requestcontext");
                self.asks_for_the_api |= content.as_ref().is_ok_and(asks);
                self.rules.push(Rule { named, assignment: Arc::clone(assignment), is_indexed, effect, content });
            }
        };
        let id = text(&assignment.body, "policyDefinitionId");
        let outer = match definition(id) {
            Ok(outer) => outer,
            Err(why) => return add("", id, Err(why)),
        };
        let values = parameters(&outer, &assignment.body, |value| Ok(value.clone()));
        if member(&outer, "policyRule").is_some() {
            return add("", id, Ok((&outer, values)));
        }
        for part in list(&outer, "policyDefinitions") {
            let (id, of_initiative) = (text(part, "policyDefinitionId"), Evaluation::new(&values, None));
            let inner = definition(id);
            let found =
                inner.as_deref().map(|inner| (inner, parameters(inner, part, |value| of_initiative.value(value))));
            add(text(part, "policyDefinitionReferenceId"), id, found.map_err(Clone::clone));
        }
    }

    fn reaches(&self, rule: &Rule, resource: &Resource) -> Known<bool> {
        let exemptions = self.exemptions.get(&rule.assignment.id).into_iter().flatten().map(|each| &**each);
        let unread = self.unread_exemptions.as_ref().filter(|_| rule.assignment.span == Span::NOWHERE);
        match (reaches((&rule.assignment, &rule.named.reference), exemptions, resource), unread) {
            (Ok(true), Some(why)) => Err(format!("the exemptions, which {why}")),
            (reaches, _) => reaches,
        }
    }

    /// Whether a rule looks at the resource, and its condition holds.
    pub(super) fn holds(&self, rule: &Rule, evaluation: &Evaluation<'_>, resource: &Resource) -> Known<bool> {
        let condition = || {
            let (content, _) = rule.content.as_ref().map_err(Clone::clone)?;
            let holds = evaluation.condition(member(content, "if").ok_or("its condition, which is missing")?)?;
            let foreign = evaluation.foreign.take().filter(|_| holds && !evaluation.has_tested_the_type.get());
            foreign.map_or(Ok(holds), |alias| Err(format!("what `{alias}` is on a resource of another type")))
        };
        let holds = if rule.is_indexed && !resource.is_indexed() { Ok(false) } else { condition() };
        if holds == Ok(false) {
            return holds;
        }
        let reaches = self.reaches(rule, resource);
        if reaches == Ok(false) { reaches } else { holds.and(reaches) }
    }
}

impl Rule {
    /// In lower case, with the assignment's overrides.
    pub(super) fn effect(&self, resource: &Resource) -> Known<String> {
        let overrides = |each: &&Json| {
            text(each, "kind").eq_ignore_ascii_case("policyEffect")
                && selects(list(each, "selectors"), resource, &self.named.reference) == Truth::Yes
        };
        let found = list(&self.assignment.body, "overrides").iter().rfind(overrides);
        found.map_or_else(|| self.effect.clone(), |found| Ok(text(found, "value").to_lowercase()))
    }
}
