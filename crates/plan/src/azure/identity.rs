//! A user-assigned managed identity: one that we make, with its role on the cluster's group, or one that is brought.

use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Seen, StepId, Tags, Target, Verdict, params};
use tightship_guardrails::Ruling;
use tightship_guardrails::azure::{Access, role_of};
use tightship_iam::text::{ID, has_holes};
use tightship_inputs::platform::identity_id;
use tightship_source::{Rule, Span, listed};
use uuid::Uuid;

use super::Group;
use super::group::{body_for, tags_of};
use crate::owner::{Claim, Site};
use crate::ownership::Ownership;
use crate::{Effect, Planner};

/// What the installer gives its own identity.
const CONTRIBUTOR: &str = "b24988ac-6180-42a0-ab88-20f7382dd24c";
/// What stands for that role in the test of a brought identity, which may have a custom one.
const NEEDS: [&str; 5] = [
    "Microsoft.Compute/disks/write",
    "Microsoft.Compute/virtualMachines/write",
    "Microsoft.Network/loadBalancers/write",
    "Microsoft.Network/networkSecurityGroups/write",
    "Microsoft.Storage/storageAccounts/write",
];

#[derive(Clone, Debug)]
pub struct Identity {
    pub subscription: String,
    pub group: String,
    pub name: String,
    pub origin: Span,
}

impl Identity {
    pub fn parse(id: &str, origin: Span) -> Option<Identity> {
        let parts: Vec<_> = id.split('/').collect();
        let ["", _, subscription, _, group, _, _, kind, name] = parts.as_slice() else { return None };
        let identity =
            Identity { subscription: (*subscription).into(), group: (*group).into(), name: (*name).into(), origin };
        kind.eq_ignore_ascii_case("userAssignedIdentities").then_some(identity)
    }

    pub(crate) fn id(&self) -> String {
        identity_id(&self.subscription, &self.group, &self.name)
    }

    pub(crate) fn call(&self, target: &Target, api: &str) -> Call {
        target.call(api, params! {"subscription": &self.subscription, "group": &self.group, "name": &self.name})
    }

    fn begin(&self, cx: &mut Planner<'_, '_>) {
        cx.on(format!("identity {}", self.name), self.origin);
    }

    pub(crate) fn tags(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Tags {
        cx.peek(&self.call(&site.target, "arm:GetIdentity"))
            .found()
            .map(|actual| tags_of(site, actual))
            .unwrap_or_default()
    }

    /// An assignment takes no tags, so ours is known by its name, which nothing else would have. Terraform picks its own.
    fn assignment(&self, site: &Site, cluster: &Group, api: &str) -> Call {
        let seed = [&site.owner.cluster, &site.owner.domain, &self.id(), &cluster.scope(site)]
            .map(|part| part.to_lowercase())
            .join(" ");
        let name = if has_holes(&seed) {
            ID.to_string()
        } else {
            Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("tightship:{seed}").as_bytes()).to_string()
        };
        site.target.call(api, params! {"scope": cluster.scope(site), "name": (!site.owner.exporting).then_some(name)})
    }

    /// Makes the identity after the first steps, and gives it its role on `cluster` after the second.
    pub(crate) fn ensure(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        cluster: &Group,
        (housed, scoped): (&[StepId], &[StepId]),
    ) {
        self.begin(cx);
        let seen = cx.read(self.call(&site.target, "arm:GetIdentity"));
        if let Some(tags) = seen.found().map(|actual| tags_of(site, actual)).filter(|tags| !site.owner.owns(cx, tags)) {
            return if site.owner.claim(&tags) == Claim::Exported {
                verify(cx, site, self, &cluster.scope(site))
            };
        }
        let effect = if seen.found().is_some() { Effect::Update } else { Effect::Create };
        let put = body_for(site, seen.found())
            .map(|body| cx.step(effect, self.call(&site.target, "arm:PutIdentity").with("body", body), housed));
        let principal: Param = match (seen.found(), put) {
            (None, Some(step)) => cx.result(step, "properties/principalId", "principal", ID),
            (actual, _) => actual.map(|actual| actual.text("properties/principalId")).into(),
        };
        cx.on(format!("role of identity {}", self.name), self.origin);
        let own = cx.read(self.assignment(site, cluster, "arm:GetAssignment"));
        let held = cx.peek(
            &site.target.call("arm:ListAssignments", params! {"scope": cluster.scope(site), "principal": &principal}),
        );
        let is_it = |each: &Json| {
            let is_here = each.text("properties/scope").eq_ignore_ascii_case(&cluster.scope(site));
            is_here && role_of(each) == CONTRIBUTOR && principal == each.text("properties/principalId").into()
        };
        if own.found().into_iter().chain(held.list("value")).any(is_it) {
            return;
        }
        // An identity that was made anew is another principal, and an assignment's principal cannot change.
        let mut after = scoped.to_vec();
        after.extend(own.found().map(|_| cx.delete(self.assignment(site, cluster, "arm:DeleteAssignment"), &[])));
        let properties = params! {
            "roleDefinitionId": format!("/subscriptions/{}/providers/Microsoft.Authorization/roleDefinitions/{CONTRIBUTOR}", site.target.account),
            "principalId": principal,
            "principalType": "ServicePrincipal",
            "description": format!("The nodes of OpenShift cluster {}, by tightship", site.owner.domain),
        };
        cx.because(vec!["the installer gives its own identity Contributor on the cluster's group".into()]);
        cx.create(
            self.assignment(site, cluster, "arm:PutAssignment").with("body", params! {"properties": properties}),
            &after,
        );
    }

    /// Returns the steps, and whether the identity goes.
    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, cluster: &Group) -> (Vec<StepId>, bool) {
        self.begin(cx);
        let seen = cx.read(self.call(&site.target, "arm:GetIdentity"));
        let is_assumed = |cx: &Planner<'_, '_>, seen: Seen<'_>| !cx.is_live() && !seen.is_answered();
        let is_ours = seen.found().map_or(is_assumed(cx, seen), |actual| site.owner.owns(cx, &tags_of(site, actual)));
        // Azure deletes an identity from under its machines.
        let users = if is_ours { cx.read(self.call(&site.target, "arm:ListUsers")).list("value") } else { &[] };
        if !users.is_empty() {
            let message =
                format!("{} is still used by {}", cx.subject(), listed(users.iter().map(|user| user.text("name"))));
            cx.report(cx.finding(Rule::InUse, message).help("destroy the cluster first"));
        }
        cx.on(format!("role of identity {}", self.name), self.origin);
        // One who had rights only on the cluster's group is refused there once it has gone, with its assignments.
        let own = cx.try_read(self.assignment(site, cluster, "arm:GetAssignment"));
        if let Seen::Refused(reason) = own {
            let finding = cx.finding(
                Rule::LeftBehind,
                format!("the {} could not be read, so it stays if it is there", cx.subject()),
            );
            cx.report(finding.note(reason));
        }
        let is_there = own.found().is_some() || (is_assumed(cx, own) && !matches!(own, Seen::Refused(_)));
        let mut steps =
            Vec::from_iter(is_there.then(|| cx.delete(self.assignment(site, cluster, "arm:DeleteAssignment"), &[])));
        self.begin(cx);
        if is_ours {
            let step = cx.delete(self.call(&site.target, "arm:DeleteIdentity"), &steps);
            let ownership = Ownership::new(self.call(&site.target, "arm:GetIdentity"), "tags", &site.tags);
            cx.amend(step, |step| step.ownership = Some(ownership));
            steps.push(step);
        }
        (steps, is_ours)
    }
}

/// A brought identity must exist, and have what the installer's own would at `scope`.
pub(crate) fn verify(cx: &mut Planner<'_, '_>, site: &Site, identity: &Identity, scope: &str) {
    identity.begin(cx);
    let seen = cx.try_read(identity.call(&site.target, "arm:GetIdentity"));
    let principal = seen.found().map(|actual| actual.text("properties/principalId"));
    let assumed = ID.to_string();
    let mut read = |call: Call| {
        if ["ListLocks", "ListPolicies"].contains(&call.operation.as_str()) { Seen::Unknown } else { cx.try_read(call) }
    };
    let access = Access::survey(&mut read, &site.target, principal.or(Some(&assumed)), [scope.to_owned()]);
    // The role's definition is asked for by an id that only the assignment gives.
    cx.try_read(site.target.call("arm:GetRole", params! {"scope": scope, "name": &assumed}));
    let subject = format!("the identity `{}`", identity.name);
    let finding = match seen {
        Seen::Unknown => {
            return cx.assume("brought identities exist and suit their use; a snapshot or a live run verifies that");
        }
        Seen::Missing => {
            let finding = cx.finding(
                Rule::BroughtMissing,
                format!("{subject} does not exist in the resource group `{}`", identity.group),
            );
            finding.help("have it made, or remove it here and tightship makes one")
        }
        Seen::Refused(reason) => {
            cx.finding(Rule::BroughtUnverified, format!("{subject} could not be read")).note(reason)
        }
        Seen::Found(_) => {
            let Some(worst) = NEEDS.iter().flat_map(|action| access.rule(action, scope)).min_by_key(Ruling::verdict)
            else {
                return;
            };
            let (rule, lacks) = if worst.verdict() == Verdict::Denied {
                (Rule::RolePermissions, "lacks")
            } else {
                (Rule::BroughtUnverified, "may lack")
            };
            let finding = cx
                .finding(rule, format!("{subject} {lacks} the rights of Contributor at `{scope}`"))
                .note(worst.to_string());
            finding.help("assign it that role there; without `resourceGroupName`, only the subscription covers the cluster's group")
        }
    };
    cx.report(finding);
}
