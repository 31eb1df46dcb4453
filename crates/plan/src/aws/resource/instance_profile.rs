//! An instance profile that we make, holding one role.

use tightship_call::{Call, EXPORTED, Fact, Param, Reply, Seen, StepId, params};
use tightship_source::{Rule, Span, listed};

use super::role::name_left_behind;
use super::{Handle, filter};
use crate::Planner;
use crate::owner::{Claim, Site};

#[derive(Clone, Debug)]
pub(crate) struct InstanceProfile {
    pub name: String,
    pub path: String,
    pub origin: Span,
}

impl InstanceProfile {
    fn call(&self, site: &Site, api: &str) -> Call {
        site.target.call(api, params! {"InstanceProfileName": &self.name})
    }

    fn role_call(&self, site: &Site, api: &str, role: impl Into<Param>) -> Call {
        site.target.call(api, params! {"InstanceProfileName": &self.name, "RoleName": role})
    }

    fn fact(&self, site: &Site, seen: Seen<'_>) -> Fact {
        let expected = || site.target.iam_arn("instance-profile", &self.path, &self.name).to_string();
        Fact::of("instance-profile").named(seen.found().map_or_else(expected, |profile| profile.text("Arn").to_owned()))
    }

    pub(crate) fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("instance profile {}", self.name), self.origin);
        cx.read(self.call(site, "iam:GetInstanceProfile").about(&self.fact(site, Seen::Unknown))).at("InstanceProfile")
    }

    /// Names it and its role, if we made it although the inputs do not describe it.
    pub(crate) fn name_if_left(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        cx.on(format!("instance profile {}", self.name), self.origin);
        let get = self.call(site, "iam:GetInstanceProfile").about(&self.fact(site, Seen::Unknown));
        let seen = cx.glance(get).at("InstanceProfile");
        if seen.found().is_some() && site.owner.claim(&site.tags_of(seen)) == Claim::Ours {
            let message = format!("{} was made by tightship, but these inputs do not describe it", cx.subject());
            cx.report(
                cx.finding(Rule::LeftBehind, message).help("to remove it, run `destroy` with the inputs that made it"),
            );
            seen.list("Roles").iter().for_each(|role| name_left_behind(cx, site, role.text("RoleName")));
        }
    }

    /// Returns the step after which it holds the role.
    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, role: &Handle) -> Option<StepId> {
        let seen = self.observe(cx, site);
        let tags = site.tags_of(seen);
        let fact = self.fact(site, seen).tagged(&tags);
        let held = seen.list("Roles").first().map(|held| held.text("RoleName"));
        let holds_it = held.zip(role.id.text()).is_some_and(|(held, wanted)| held.eq_ignore_ascii_case(&wanted));
        let mut after = role.ready.clone();
        if seen.found().is_none() {
            let params = params! {"InstanceProfileName": &self.name, "Path": &self.path, "Tags": &site.tags};
            after.push(cx.create(site.target.call("iam:CreateInstanceProfile", params), &[]));
        } else if holds_it && site.owner.claim(&tags) == Claim::Foreign && role.fact.tags.get(EXPORTED).is_some() {
            // CloudFormation cannot tag a profile, so an exported one is known by the exported role in it.
        } else if site.owner.owns(cx, &tags) {
            site.mend_tags(
                cx,
                fact.clone(),
                &tags,
                "iam:TagInstanceProfile",
                params! {"InstanceProfileName": &self.name},
            );
        } else {
            if !holds_it && site.owner.claim(&tags) == Claim::Exported {
                let message =
                    format!("{} does not hold the role `{}`", cx.subject(), role.id.text().unwrap_or_default());
                cx.report(cx.finding(Rule::BroughtMissing, message).help("have the export applied again"));
            }
            return None;
        }
        if let Some(other) = held.filter(|_| !holds_it) {
            // Only once the new role exists, so that running machines are without one for the least time.
            after =
                vec![cx.delete(self.role_call(site, "iam:RemoveRoleFromInstanceProfile", other).about(&fact), &after)];
            name_left_behind(cx, site, other);
        }
        let add = self.role_call(site, "iam:AddRoleToInstanceProfile", &role.id).about(&fact).about(&role.fact);
        (!holds_it).then(|| cx.update(add, &after))
    }

    /// Removes the profile, which is expected to hold `role`. The step that frees its role is returned.
    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, role: &str) -> Option<Vec<StepId>> {
        let seen = self.observe(cx, site);
        let fact = self.fact(site, seen).tagged(&site.tags_of(seen));
        if !cx.may_exist(seen) || !site.owner.owns(cx, &fact.tags) {
            return None;
        }
        self.refuse_if_used(cx, site, &fact);
        let mut freed = Vec::new();
        for held in seen.found().map_or(vec![role.to_owned()], |profile| profile.texts("Roles", "RoleName")) {
            freed.push(cx.delete(self.role_call(site, "iam:RemoveRoleFromInstanceProfile", &held).about(&fact), &[]));
            if !held.eq_ignore_ascii_case(role) {
                name_left_behind(cx, site, &held);
            }
        }
        cx.delete(self.call(site, "iam:DeleteInstanceProfile").about(&fact), &freed);
        Some(freed)
    }

    /// IAM lets a profile be deleted from under a machine, which then loses its credentials.
    fn refuse_if_used(&self, cx: &mut Planner<'_, '_>, site: &Site, fact: &Fact) {
        let alive = filter("instance-state-name", ["pending", "running", "stopping", "stopped"]);
        let seen = cx.read(site.target.call("ec2:DescribeInstances", params! {"Filters": [alive]}));
        let machines = seen.list("Reservations").iter().flat_map(|reservation| reservation.list("Instances"));
        let uses_it =
            |machine: &&serde_json::Value| fact.arns.iter().any(|arn| arn == machine.text("IamInstanceProfile/Arn"));
        let users: Vec<_> =
            machines.filter(uses_it).map(|machine| machine.text("InstanceId")).filter(|id| !cx.deletes(id)).collect();
        if !users.is_empty() {
            let finding = cx.finding(Rule::InUse, format!("{} is still used by {}", cx.subject(), listed(users)));
            cx.report(finding.help("destroy the cluster first, or give its Ignition configs if tightship built it; `--only Service/NAME` removes a load balancer alone"));
        }
    }
}
