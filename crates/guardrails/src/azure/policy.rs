//! What Azure Policy makes of a request: `modify` and `append` change it, and then `deny` sees it.

use serde_json::Value as Json;
use tightship_call::{Call, Param};

use super::assigned::{Assigned, Outcome, Rule, is_harmless};
use super::condition::{Evaluation, Setting};
use super::resource::{GROUP, Resource, with_holes};
use super::scope::group_of;
use crate::governing::{member, text};
use crate::{Objection, Ruling};

/// The programs' versions of the API lie between these. An answer that differs for the two is not known.
const API_VERSIONS: [&str; 2] = ["2019-06-01", "2099-01-01"];

/// Whether a `denyAction` also keeps the group around a resource from being deleted.
fn cascades(rule: &Rule) -> bool {
    let inner = |content| ["then", "details", "cascadeBehaviors"].into_iter().try_fold(content, member);
    let behaviours = rule.content.as_ref().ok().and_then(|(content, _)| inner(content));
    rule.is_indexed && !behaviours.is_some_and(|it| text(it, "resourceGroup").eq_ignore_ascii_case("allow"))
}

impl Assigned {
    /// The group that the installer makes has gone through the same policies.
    fn made_group(&self, call: &Call, sent: &Resource, api_version: &'static str) -> Option<Json> {
        let body = Some(call.params.at("madeGroup")).filter(|body| **body != Param::Null)?;
        let change = || {
            let resource = &Resource::new(GROUP, group_of(&sent.id), "", with_holes(body));
            self.changed(Setting { resource, group: Some(&resource.body), api_version }, &mut Vec::new()).body
        };
        Some(self.made_groups.borrow_mut().entry(api_version).or_insert_with(change).clone())
    }

    /// What the `rules` whose effect is `refusing` make of a resource.
    fn refusals(&self, refusing: &str, rules: impl Fn(&Rule) -> bool, setting: Setting<'_>) -> Vec<Outcome> {
        let outcome = |(number, rule): (usize, &Rule)| {
            let effect = match rule.effect(setting.resource).as_deref() {
                Ok(effect) if effect == refusing => Ok(()),
                Ok(other) if is_harmless(other) || ["deny", "denyaction", "modify", "append"].contains(&other) => {
                    return None;
                }
                Ok(other) => Err(format!("the effect `{other}`, which is not modelled")),
                Err(why) => Err(why.clone()),
            };
            let parameters = rule.content.as_ref().map_or(&Json::Null, |(_, parameters)| parameters);
            let evaluation = Evaluation::new(parameters, Some(setting));
            let holds = Some(self.holds(rule, &evaluation, setting.resource)).filter(|holds| *holds != Ok(false))?;
            Some((number, effect.and(holds.map(drop)), evaluation.tested.take()))
        };
        self.rules.iter().enumerate().filter(|(_, rule)| rules(rule)).filter_map(outcome).collect()
    }

    fn outcomes(&self, call: &Call, sent: &Resource, api_version: &'static str) -> Vec<Outcome> {
        let made = self.made_group(call, sent, api_version);
        let setting = Setting { resource: sent, group: made.as_ref().or(self.group.as_ref()), api_version };
        if !call.action().ends_with("/delete") {
            let setting = Setting { group: Some(&sent.body).filter(|_| sent.is_group()).or(setting.group), ..setting };
            let mut outcomes = Vec::new();
            let resource = &self.changed(setting, &mut outcomes);
            outcomes.extend(self.refusals("deny", |_| true, Setting { resource, ..setting }));
            return outcomes;
        }
        // What is deleted was changed when it was made.
        let of = |sent: &Resource, rules: &dyn Fn(&Rule) -> bool| {
            let resource = &self.changed(Setting { resource: sent, ..setting }, &mut Vec::new());
            self.refusals("denyaction", rules, Setting { resource, ..setting })
        };
        let held = Resource::held_by(call, sent);
        of(sent, &|_| true).into_iter().chain(held.iter().flat_map(|each| of(each, &cascades))).collect()
    }

    /// What Azure Policy has against a call.
    pub fn objections(&self, call: &Call) -> Vec<Objection> {
        let Some(sent) = Resource::of(call) else { return Vec::new() };
        let [oldest, newest] = API_VERSIONS;
        let new = self.outcomes(call, &sent, newest);
        let old = if self.asks_for_the_api { self.outcomes(call, &sent, oldest) } else { new.clone() };
        let has = |all: &[Outcome], number: usize| {
            let own = all.iter().filter(|(own, ..)| *own == number).map(|(_, known, _)| known.clone());
            own.reduce(|one, other| one.or_else(|why| other.map_err(|_| why)))
        };
        let only_old = old.iter().filter(|(number, ..)| has(&new, *number).is_none());
        let objection = |(number, known, tested): &Outcome| {
            let in_both = [&old, &new]
                .into_iter()
                .try_for_each(|all| has(all, *number).unwrap_or(Err("the version of the API that is called".into())));
            let ruling = Ruling::AzurePolicy {
                policy: self.rules.get(*number)?.named.clone(),
                doubt: known.clone().and(in_both).err(),
            };
            Some(Objection { ruling, tested: tested.clone() })
        };
        let unread = self.unread.iter().map(|why| Ruling::unread(format!("the policy assignments {why}")).into());
        new.iter().chain(only_old).filter_map(objection).chain(unread).collect()
    }
}
