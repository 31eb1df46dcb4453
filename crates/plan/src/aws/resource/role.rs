//! An IAM role that we make, with its inline policy.

use serde_json::{Value as Json, json};
use tightship_call::{Call, Fact, Needs, Param, Reply, Seen, StepId, Tags, params};
use tightship_guardrails::survey;
use tightship_iam::{Arn, least};
use tightship_inputs::is_spelt_with;
use tightship_source::{Finding, Rule, Span, listed};

use super::Handle;
use crate::Planner;
use crate::owner::{Claim, Site};

pub(crate) const NAME_LIMIT: usize = 64;

/// Who may assume a role.
#[derive(Clone, Debug, PartialEq)]
pub enum Trust {
    Ec2,
    /// Service accounts of the cluster whose issuer is `provider`.
    Federated {
        provider: Arn,
        subjects: Vec<String>,
    },
}

impl Trust {
    /// The condition key for a claim of a provider's tokens.
    pub(super) fn key(provider: &Arn, claim: &str) -> String {
        format!("{}:{claim}", provider.resource().trim_start_matches("oidc-provider/"))
    }

    pub fn policy(&self, site: &Site) -> Json {
        let statement = match self {
            Trust::Ec2 => {
                let service = site.target.partition().ec2_principal();
                json!({"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole"})
            }
            Trust::Federated { provider, subjects } => json!({
                "Effect": "Allow",
                "Principal": {"Federated": provider.as_str()},
                "Action": "sts:AssumeRoleWithWebIdentity",
                "Condition": {"StringEquals": {Trust::key(provider, "sub"): subjects}},
            }),
        };
        least::document(vec![statement])
    }
}

#[derive(Clone, Debug)]
pub struct Role {
    pub name: String,
    pub path: String,
    pub boundary: Option<Arn>,
    pub description: String,
    pub trust: Trust,
    pub policy_name: String,
    pub needs: Needs,
    pub origin: Span,
}

/// Why IAM would refuse a name, if it would.
pub(crate) fn check_name(kind: &str, name: &str, limit: usize, span: Span) -> Option<Finding> {
    let fault = if name.len() > limit {
        format!("has {} characters, and IAM takes {limit}", name.chars().count())
    } else if !is_spelt_with(name, "_+=,.@-", limit) {
        "may hold only letters, digits and `_+=,.@-`".to_owned()
    } else {
        return None;
    };
    Some(Finding::new(Rule::NameInvalid, format!("the {kind} name `{name}` {fault}"), span))
}

/// A policy in one spelling, since IAM may return a list of one as a lone value and a list in any order.
fn canonical(policy: &Json) -> Json {
    match policy {
        Json::Array(items) => {
            let mut items: Vec<_> = items.iter().map(canonical).collect();
            items.sort_by_cached_key(Json::to_string);
            if items.len() == 1 { items.remove(0) } else { items.into() }
        }
        Json::Object(map) => {
            let sorted: std::collections::BTreeMap<_, _> =
                map.iter().map(|(key, value)| (key.clone(), canonical(value))).collect();
            sorted.into_iter().collect()
        }
        leaf => leaf.clone(),
    }
}

pub(super) fn is_same_policy(wanted: &Json, reply: &str) -> bool {
    survey::document(reply).is_ok_and(|actual| canonical(&actual) == canonical(wanted))
}

/// Warns, once, of a role that the inputs do not describe, if we made it: nothing would remove it.
pub(crate) fn name_left_behind(cx: &mut Planner<'_, '_>, site: &Site, role: &str) {
    let (seen, said) =
        (cx.peek(&site.target.call("iam:GetRole", params! {"RoleName": role})), format!("role {role} stays"));
    if site.owner.claim(&Tags::from_reply(seen.list("Role/Tags"))) == Claim::Ours && cx.shared(&said).is_none() {
        let message = format!("the role `{role}` was made by tightship, but these inputs do not describe it");
        cx.report(
            cx.finding(Rule::LeftBehind, message)
                .help("to remove it, run `destroy` with the inputs and Settings that made it"),
        );
        cx.share(&said, &[]);
    }
}

impl Role {
    pub fn arn(&self, site: &Site) -> Arn {
        site.target.iam_arn("role", &self.path, &self.name)
    }

    /// What IAM would refuse about it. `template` is the line that gave it its name.
    pub fn check(&self, template: Span) -> Vec<Finding> {
        let name = check_name("role", &self.name, NAME_LIMIT, template.or(self.origin));
        let mut findings = Vec::from_iter(name.map(|finding| finding.help("change `roles.name` in Settings")));
        let size = least::size(&self.needs.policy());
        if size > least::INLINE_POLICY_LIMIT {
            let message = format!(
                "the policy of role `{}` has {size} characters, and IAM takes {}",
                self.name,
                least::INLINE_POLICY_LIMIT
            );
            findings.push(Finding::input(message, self.origin));
        }
        findings
    }

    fn call(&self, site: &Site, api: &str, params: Param) -> Call {
        let named = Param::Map([params! {"RoleName": &self.name}.entries(), params.entries()].concat());
        site.target.call(api, named)
    }

    fn expected(&self, site: &Site) -> Fact {
        Fact::of("role").named(self.arn(site))
    }

    pub fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("role {}", self.name), self.origin);
        cx.read(self.call(site, "iam:GetRole", params! {}).about(&self.expected(site))).at("Role")
    }

    /// The role as a proof knows it: as it was seen, or else as we would make it.
    fn fact(&self, site: &Site, seen: Seen<'_>) -> Fact {
        let (arn, boundary) = match seen.found() {
            Some(role) => (role.text("Arn").to_owned(), role.text("PermissionsBoundary/PermissionsBoundaryArn")),
            None => (self.arn(site).to_string(), self.boundary.as_ref().map_or("", Arn::as_str)),
        };
        let boundary = Some(boundary).filter(|arn| !arn.is_empty());
        Fact::of("role").named(arn).tagged(&site.tags_of(seen)).key("iam:PermissionsBoundary", boundary)
    }

    /// Makes or mends the role, `after` what it trusts has been made. Nothing if it exists and is not ours.
    pub fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, after: &[StepId]) -> Option<Handle> {
        let seen = self.observe(cx, site);
        let fact = self.fact(site, seen);
        if seen.found().is_some() && !site.owner.owns(cx, &fact.tags) {
            return None;
        }
        let policy_name = params! {"PolicyName": &self.policy_name};
        let get_policy = self.call(site, "iam:GetRolePolicy", policy_name.clone()).about(&fact);
        let actual_policy = if cx.may_exist(seen) { cx.read(get_policy) } else { seen };
        let mut ready = match seen.found() {
            Some(role) => self.mend(cx, site, role, &fact, after),
            None => {
                let params = params! {
                    "Path": &self.path,
                    "AssumeRolePolicyDocument": self.trust.policy(site).to_string(),
                    "Description": &self.description,
                    "PermissionsBoundary": self.boundary.as_ref(),
                    "Tags": &site.tags,
                };
                vec![cx.create(self.call(site, "iam:CreateRole", params), after)]
            }
        };
        let policy = self.needs.policy();
        if !actual_policy.found().is_some_and(|actual| is_same_policy(&policy, actual.text("PolicyDocument"))) {
            let params = policy_name.with("PolicyDocument", policy.to_string());
            let mut fact = fact.clone();
            if let Some(boundary) = &self.boundary {
                fact = fact.key("iam:PermissionsBoundary", Some(boundary));
            }
            cx.because(self.needs.reasons());
            let put = cx.update(self.call(site, "iam:PutRolePolicy", params).about(&fact), &ready);
            ready.extend((self.trust == Trust::Ec2).then_some(put));
        }
        Some(Handle { id: (&self.name).into(), fact, ready })
    }

    /// Corrects drift, and returns the step that restores the boundary, if there is one.
    fn mend(&self, cx: &mut Planner<'_, '_>, site: &Site, role: &Json, fact: &Fact, after: &[StepId]) -> Vec<StepId> {
        if role.text("Path") != self.path {
            let message = format!(
                "{} has the path `{}`, and IAM cannot move it to `{}`",
                cx.subject(),
                role.text("Path"),
                self.path
            );
            cx.report(
                cx.finding(Rule::ReplacementNeeded, message)
                    .help("destroy it and apply again, or keep the old path in Settings"),
            );
        }
        site.mend_tags(cx, fact.clone(), &fact.tags, "iam:TagRole", params! {"RoleName": &self.name});
        let trust = self.trust.policy(site);
        if !is_same_policy(&trust, role.text("AssumeRolePolicyDocument")) {
            cx.update(
                self.call(site, "iam:UpdateAssumeRolePolicy", params! {"PolicyDocument": trust.to_string()})
                    .about(fact),
                after,
            );
            cx.share(&format!("retrusted role {}", self.name), &[]);
        }
        // A boundary that Settings do not ask for is someone's deliberate limit, and stays.
        let actual = role.text("PermissionsBoundary/PermissionsBoundaryArn");
        let restore = |boundary| {
            self.call(site, "iam:PutRolePermissionsBoundary", params! {"PermissionsBoundary": boundary}).about(fact)
        };
        Vec::from_iter(
            self.boundary.as_ref().filter(|arn| arn.as_str() != actual).map(|arn| cx.update(restore(arn), &[])),
        )
    }

    /// Whether the plan so far gives the role of this name a new trust policy.
    pub fn is_retrusted(cx: &Planner<'_, '_>, name: &str) -> bool {
        cx.shared(&format!("retrusted role {name}")).is_some()
    }

    /// Whether the plan so far deletes the role of this name.
    pub fn is_deleted(cx: &Planner<'_, '_>, name: &str) -> bool {
        cx.shared(&format!("deleted role {name}")).is_some()
    }

    /// Removes the role `after` those steps, which take it out of `profiles`.
    pub fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, profiles: &[String], after: &[StepId]) {
        let seen = self.observe(cx, site);
        let fact = self.fact(site, seen);
        if !cx.may_exist(seen) || !site.owner.owns(cx, &fact.tags) {
            return;
        }
        let call = |api, params| self.call(site, api, params).about(&fact);
        let holders = cx.read(call("iam:ListInstanceProfilesForRole", params! {}));
        let holders = holders.list("InstanceProfiles").iter().map(|profile| profile.text("InstanceProfileName"));
        let foreign: Vec<_> = holders.filter(|name| !profiles.iter().any(|ours| ours == name)).collect();
        if !foreign.is_empty() {
            let message = format!(
                "{} is still in a profile that these inputs do not describe: {}",
                cx.subject(),
                listed(foreign)
            );
            cx.report(cx.finding(Rule::InUse, message).help("take the role out of that profile first"));
        }
        // IAM deletes only an empty role. Detaching a managed policy leaves the policy itself as it is.
        let mut after = after.to_vec();
        let inline = cx.read(call("iam:ListRolePolicies", params! {}));
        for name in inline.found().map_or(vec![self.policy_name.clone()], |reply| reply.texts("PolicyNames", "")) {
            after.push(cx.delete(call("iam:DeleteRolePolicy", params! {"PolicyName": name}), &[]));
        }
        for policy in cx.read(call("iam:ListAttachedRolePolicies", params! {})).list("AttachedPolicies") {
            after.push(cx.delete(call("iam:DetachRolePolicy", params! {"PolicyArn": policy.text("PolicyArn")}), &[]));
        }
        let deleted = cx.delete(call("iam:DeleteRole", params! {}), &after);
        cx.share(&format!("deleted role {}", self.name), &[deleted]);
    }
}
