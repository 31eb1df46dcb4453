//! Verdicts on a plan's writes to Kubernetes, each in the cluster as the earlier ones leave it.

use std::collections::HashMap;
use std::sync::Arc;

use tightship_call::{Call, Cloud, Param, Verdict};
use tightship_plan::kubernetes::APPLIED;
use tightship_rbac::{Access, Object, User, Verb, lint, refusal};
use tightship_source::{Finding, Rule, Severity, Span};

use super::Held;

#[derive(Debug)]
pub(crate) struct RbacJudge<'a> {
    held: Held,
    /// The objects behind the calls, by resource, namespace and name. They know their lines, which a call's body does not.
    objects: HashMap<[&'a str; 3], &'a Object>,
    pub(crate) findings: Vec<Finding>,
}

impl<'a> RbacJudge<'a> {
    pub(crate) fn new(held: Held, batch: &'a [Arc<Object>]) -> RbacJudge<'a> {
        let objects = batch
            .iter()
            .map(|object| ([object.key.kind.resource(), &object.key.namespace, &object.key.name], &**object))
            .collect();
        RbacJudge { held, objects, findings: Vec::new() }
    }

    fn may_impersonate(&self, holder: &User, user: &User) -> bool {
        let may = |resource, namespace, name| {
            self.held
                .cluster
                .allows(holder, Access { verb: "impersonate", resource, namespace, name, ..Access::default() })
        };
        let account = user.name.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
        let groups = user.impersonated_groups();
        account
            .map_or_else(|| may("users", "", &user.name), |(namespace, name)| may("serviceaccounts", namespace, name))
            && groups.iter().all(|group| may("groups", "", group))
    }

    fn object_to(&self, object: &Object, verb: Verb, author: Option<User>) -> Option<Finding> {
        let unknown = || {
            Finding::new(Rule::CallUnknown, "nothing says who writes to the cluster", Span::NOWHERE)
                .help("give `--as` and `--held`")
        };
        let Some(user) = author.as_ref().or(self.held.holder.as_ref()) else { return Some(unknown()) };
        if let Some(holder) =
            self.held.holder.as_ref().filter(|holder| author.is_some() && !self.may_impersonate(holder, user))
        {
            return Some(Finding::new(
                Rule::RbacForbidden,
                format!("`{}` may not impersonate `{}`", holder.name, user.name),
                object.span,
            ));
        }
        let decision = self.held.cluster.judge(user, verb, object);
        refusal(&self.held.cluster, user, object, &decision)
    }

    /// Nothing for a call that is about none of the objects.
    pub(crate) fn judge(&mut self, call: &Call) -> Option<Verdict> {
        let verb = match call.operation.as_str() {
            _ if call.target.cloud != Cloud::Kubernetes => return None,
            "apply" => Verb::Apply,
            "delete" => Verb::Delete,
            // Reads are made as the holder, and a refused one has stopped the plan already.
            _ => return Some(Verdict::Allowed),
        };
        // A cluster-scoped object has no namespace in its call, and the empty one in its key.
        let text = |name| call.params.at(name).text().unwrap_or_default();
        let mut object = (*self.objects.get(&[call.service.as_str(), &text("namespace"), &text("name")])?).clone();
        object.annotations.insert(APPLIED.into(), "true".into());
        let groups: Vec<_> = call.params.at("asGroups").items().iter().filter_map(Param::text).collect();
        let objection =
            self.object_to(&object, verb, call.params.at("as").text().map(|name| User::signed_in(&name, &groups)));
        // RBAC only adds, so what could not be read might allow a write but cannot refuse one.
        let objection = objection.map(|finding| match &self.held.unread {
            Some(reason) => {
                finding.severity(Severity::Warning).note(format!("not all of what is held could be read: {reason}"))
            }
            None => finding,
        });
        let verdict = objection.as_ref().map_or(Verdict::Allowed, |finding| {
            if finding.severity == Severity::Error { Verdict::Denied } else { Verdict::Unknown }
        });
        self.findings
            .extend(objection.filter(|new| self.findings.last().is_none_or(|last| last.message != new.message)));
        if verb == Verb::Delete {
            self.held.cluster.remove(&object.key);
        } else {
            self.findings.extend(
                lint(&self.held.cluster, &object)
                    .into_iter()
                    .filter(|finding| verdict == Verdict::Allowed || finding.rule != Rule::RbacRoleMissing),
            );
            self.held.cluster.insert(object.into());
        }
        Some(verdict)
    }
}
