//! The roles of one cluster, made or brought under the Settings' rules.

use tightship_call::{Fact, Needs, StepId, Tags};
use tightship_guardrails::{Principal, Survey};
use tightship_iam::text::ID;
use tightship_iam::{Layer, Policy};
use tightship_inputs::{Cluster, Given};
use tightship_source::{Finding, Rule, Severity, Span};

use crate::Planner;
use crate::aws::resource::Handle;
use crate::aws::resource::brought_role::{BroughtRole, check_permissions};
use crate::aws::resource::role::{Role, Trust};
use crate::owner::{Claim, Site};

pub(super) struct RoleSet<'a> {
    pub(super) site: &'a Site,
    pub(super) cluster: &'a Cluster,
}

impl RoleSet<'_> {
    /// A role for `purpose`. It has upstream's name unless Settings give a template.
    pub(super) fn describe(
        &self,
        purpose: &str,
        upstream_name: String,
        trust: Trust,
        needs: Needs,
        origin: Span,
    ) -> Role {
        let rules = &self.cluster.settings.roles;
        let name = rules.name_for(&self.site.owner.cluster, purpose).unwrap_or(upstream_name);
        Role {
            policy_name: name.clone(),
            name,
            path: rules.path().to_owned(),
            boundary: rules.boundary.as_ref().map(|boundary| boundary.value.clone()),
            description: rules
                .description_for(&self.site.owner.cluster, purpose)
                .unwrap_or_else(|| format!("The {purpose} role of OpenShift cluster {}", self.site.owner.domain)),
            trust,
            needs,
            origin,
        }
    }

    /// Reports what IAM would refuse about the roles to be made, beside those `brought`. Says whether all is well.
    pub(super) fn check(&self, cx: &mut Planner<'_, '_>, made: &[&Role], brought: &[&str]) -> bool {
        let template = self.cluster.settings.roles.name.as_ref().map_or(Span::NOWHERE, |name| name.span);
        let mut findings = Vec::new();
        for (index, role) in made.iter().enumerate() {
            findings.extend(role.check(template));
            let mut others = made.iter().take(index).map(|other| other.name.as_str()).chain(brought.iter().copied());
            if others.any(|other| other.eq_ignore_ascii_case(&role.name)) {
                let finding = Finding::new(
                    Rule::NameInvalid,
                    format!("two roles would be named `{}`", role.name),
                    template.or(role.origin),
                );
                findings.push(
                    finding
                        .note("IAM's names are unique whatever their path or case")
                        .help("put `{role}` in `roles.name`"),
                );
            }
        }
        let well = findings.is_empty();
        findings.into_iter().for_each(|finding| cx.report(finding));
        well
    }

    /// Makes or mends a role. One that another team made from our export is verified as brought.
    pub(super) fn ensure(&self, cx: &mut Planner<'_, '_>, role: &Role, after: &[StepId]) -> Handle {
        let seen = role.observe(cx, self.site);
        let stored = self.cluster.snapshot().role(&role.name).filter(|_| !cx.is_live());
        let tags = stored.map_or_else(|| Tags::from_reply(seen.list("Tags")), |entity| entity.tags.clone());
        if self.site.owner.claim(&tags) == Claim::Exported {
            return self.verify(
                cx,
                BroughtRole {
                    arn: Some(role.arn(self.site)),
                    ..self.brought(&role.name, &role.trust, &role.needs, role.origin)
                },
            );
        }
        self.check_boundary(cx, role);
        let unusable =
            || Handle { id: (&role.name).into(), fact: Fact::of("role").named(role.arn(self.site)), ready: Vec::new() };
        role.ensure(cx, self.site, after).unwrap_or_else(unusable)
    }

    pub(super) fn brought(&self, name: &str, trust: &Trust, needs: &Needs, origin: Span) -> BroughtRole<'_> {
        BroughtRole {
            name: name.to_owned(),
            arn: None,
            trust: trust.clone(),
            needs: needs.clone(),
            rules: &self.cluster.settings.roles,
            clusters: vec![self.site.owner.cluster.clone(), self.cluster.name().to_owned()],
            origin,
        }
    }

    pub(super) fn verify(&self, cx: &mut Planner<'_, '_>, role: BroughtRole<'_>) -> Handle {
        role.verify(cx, self.site, self.cluster.snapshot())
    }

    /// A brought profile is used as it is, but it must exist and hold a role that suits its machines.
    pub(super) fn verify_profile(&self, cx: &mut Planner<'_, '_>, profile: &Given, needs: &Needs) -> Handle {
        let unknown = Handle { id: ID.to_string().into(), fact: Fact::of("role"), ready: Vec::new() };
        cx.on(format!("instance profile {}", profile.value), profile.span);
        let mut read = |call| cx.try_read(call);
        let mut survey = Survey::new(&self.site.target, &mut read);
        survey.profile(&profile.value);
        let surveyed = survey.snapshot();
        let known = if cx.is_live() { &surveyed } else { self.cluster.snapshot() };
        let (rule, fault) = match known.profiles.get(&profile.value) {
            Some(Some(role)) => {
                return self.verify(cx, self.brought(role, &Trust::Ec2, needs, profile.span));
            }
            Some(None) => (Rule::BroughtMissing, "holds no role"),
            None if known.lacks(&format!("instance-profile/{}", profile.value)) => {
                (Rule::BroughtMissing, "does not exist")
            }
            None if cx.is_live() => (Rule::BroughtUnverified, "could not be read"),
            None => {
                cx.assume("brought instance profiles exist and suit their use; a snapshot or a live run verifies that");
                // The reads that would follow, for the least policy.
                let mut read = |call| cx.try_read(call);
                Survey::new(&self.site.target, &mut read).role(&ID.to_string(), &unknown.fact);
                return unknown;
            }
        };
        cx.report(cx.finding(rule, format!("the instance profile `{}` {fault}", profile.value)));
        unknown
    }

    /// A bucket's policy can let a brought role in, but not past its boundary or its own Denies.
    pub(super) fn check_admitted(&self, cx: &mut Planner<'_, '_>, role: &Handle, needs: &Needs) {
        let name = role.id.text().unwrap_or_default();
        let mut read = |call| cx.peek(&call);
        let mut survey = Survey::new(&self.site.target, &mut read);
        survey.role(&name, &role.fact);
        let surveyed = survey.snapshot();
        if let Some(entity) = if cx.is_live() { &surveyed } else { self.cluster.snapshot() }.role(&name) {
            let mut principal = Principal::new("role", &entity.arn).with_entity(entity);
            principal.policies.identity.policies.push(Policy::allow_all("the bucket's policy").into());
            cx.on(format!("role {name}"), cx.origin());
            check_permissions(cx, self.site, &principal, needs, Severity::Error);
        }
    }

    /// The boundary must exist, and had better leave the role what it needs.
    fn check_boundary(&self, cx: &mut Planner<'_, '_>, role: &Role) {
        let Some(boundary) = &self.cluster.settings.roles.boundary else { return };
        let arn = boundary.value.as_str();
        let mut read = |call| cx.peek(&call);
        let mut survey = Survey::new(&self.site.target, &mut read);
        survey.policy(arn);
        let surveyed = survey.snapshot();
        let known = if cx.is_live() { &surveyed } else { self.cluster.snapshot() };
        if known.lacks(arn) {
            cx.report(Finding::new(
                Rule::BroughtMissing,
                format!("the permissions boundary `{arn}` does not exist"),
                boundary.span,
            ));
        }
        if let Some(policy) = known.policies.get(arn) {
            let mut principal = Principal::new("role", &role.arn(self.site)).presumed_capable();
            principal.policies.boundary = Some(Layer::of([Policy::clone(policy)]));
            check_permissions(cx, self.site, &principal, &role.needs, Severity::Warning);
        }
    }
}
