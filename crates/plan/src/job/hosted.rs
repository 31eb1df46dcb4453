//! A HostedCluster's provider, operator roles and worker profile.

use tightship_call::{StepId, Tags, params};
use tightship_iam::Arn;
use tightship_iam::text::{ANY, ID};
use tightship_inputs::hosted_cluster::{CONTROL_PLANE, HostedCluster, Operator};
use tightship_inputs::tags::{self, Dialect, GivenTag};
use tightship_inputs::{Cluster, Given, NodePool};
use tightship_source::{Change, Finding, Key, Rule};

use super::issuer::Issuer;
use super::role_set::RoleSet;
use super::{Options, former, install};
use crate::aws::needs;
use crate::aws::resource::brought_role::BroughtRole;
use crate::aws::resource::instance_profile::InstanceProfile;
use crate::aws::resource::role::{Role, Trust};
use crate::owner::{Claim, Owner, Site};
use crate::{Goal, Output, Planner};

/// A HostedCluster together with its infra id.
#[derive(Clone, Debug)]
pub struct Hosted<'a> {
    pub(super) cluster: &'a Cluster,
    pub spec: &'a HostedCluster,
    owner: Owner,
}

/// An operator's role: as we would make it, and the one that is brought in its place.
#[derive(Clone, Debug)]
pub struct OperatorRole<'a> {
    pub operator: Operator,
    pub role: Role,
    pub brought: Option<&'a Given<Arn>>,
    pub arn: Arn,
}

impl<'a> Hosted<'a> {
    /// Nothing, unless the cluster is a hosted one.
    pub fn of(cluster: &'a Cluster, options: &Options) -> Option<Hosted<'a>> {
        Some(Hosted { cluster, spec: cluster.spec.hosted()?, owner: options.owner(cluster) })
    }

    pub(super) fn site(&self, cx: &mut Planner<'_, '_>, more: &[GivenTag]) -> Site {
        install::site(cx, &self.cluster.target, &self.owner, &[&self.cluster.settings.tags, &self.spec.tags, more])
    }

    /// A site for describing things, where their tags do not matter.
    fn bare_site(&self) -> Site {
        Site { target: self.cluster.target.clone(), owner: self.owner.clone(), tags: Tags::default() }
    }

    fn role_set<'s>(&'s self, site: &'s Site) -> RoleSet<'s> {
        RoleSet { site, cluster: self.cluster }
    }

    pub(super) fn issuer(&self) -> Issuer<'a> {
        Issuer::new(&self.bare_site(), self.cluster, self.spec.name.span)
    }

    pub fn profile_name(&self) -> String {
        format!("{}-worker", self.owner.cluster)
    }

    fn worker(&self) -> Role {
        let name = format!("{}-worker-role", self.owner.cluster);
        self.role_set(&self.bare_site()).describe(
            "worker",
            name,
            Trust::Ec2,
            needs::of_role("worker", &[]),
            self.spec.name.span,
        )
    }

    /// What HyperShift launches a pool with that names no profile.
    pub fn default_profile(&self) -> String {
        format!("{}-worker-profile", self.owner.cluster)
    }

    /// A pool's own profile, or else the default.
    pub fn profile_of(&self, pool: &NodePool) -> Given {
        pool.profile.clone().unwrap_or_else(|| Given { value: self.default_profile(), span: pool.name.span })
    }

    /// The profiles that hold the worker role, unless someone else has made them.
    fn own_profiles(&self) -> Vec<String> {
        let (pools, own) = (&self.cluster.node_pools, self.profile_name());
        let is_unnamed = pools.iter().any(|pool| pool.profile.is_none());
        let is_wanted = pools.is_empty() || is_unnamed || pools.iter().any(|pool| self.profile_of(pool).value == own);
        is_wanted.then_some(own).into_iter().chain(is_unnamed.then(|| self.default_profile())).collect()
    }

    /// The profiles that node pools bring.
    fn brought_profiles(&self) -> Vec<Given> {
        let (all, own) = (self.cluster.node_pools.iter().map(|pool| self.profile_of(pool)), self.own_profiles());
        all.filter(|profile| !own.contains(&profile.value)).collect()
    }

    /// The role in the profile of this name, as far as it is known.
    pub fn role_in(&self, profile: &str) -> Arn {
        let snapshot = self.cluster.snapshot();
        let known = snapshot
            .profiles
            .get(profile)
            .and_then(|role| snapshot.role(role.as_ref()?))
            .map(|entity| entity.arn.clone());
        let is_ours = profile == self.profile_name() || self.own_profiles().iter().any(|own| own == profile);
        let ours = is_ours.then(|| self.worker().arn(&self.bare_site()));
        known.or(ours).unwrap_or_else(|| self.cluster.target.iam_arn("role", &format!("/{ANY}"), "-worker-role"))
    }

    pub fn operator_roles(&self) -> Vec<OperatorRole<'a>> {
        let (site, issuer, partition) = (self.bare_site(), self.issuer(), self.cluster.target.partition());
        let zone = |id: &str| format!("arn:{}:route53:::hostedzone/{id}", partition.name);
        let shared = self.spec.shared_vpc.as_ref();
        let is_written = |id: &&String| shared.is_none() || Some(*id) != self.spec.private_zone.as_ref();
        let zones: Vec<_> = self.spec.zones.iter().filter(is_written).map(|id| zone(id)).collect();
        let key = self.cluster.registry.as_ref().and_then(|registry| registry.key.as_ref()).map(|key| &key.value);
        // Upstream lets the node pools pass any `*-worker-role`. Naming the real roles works under any naming scheme.
        let profiles =
            self.cluster.node_pools.iter().map(|pool| self.profile_of(pool).value).chain([self.profile_name()]);
        let workers: std::collections::BTreeSet<_> =
            profiles.map(|profile| self.role_in(&profile).to_string()).collect();
        let values = [
            ("partition", partition.name.to_owned()),
            ("account", self.cluster.target.account.clone()),
            ("ec2", partition.ec2_principal()),
            ("name", self.spec.name.value.clone()),
            ("localZone", zone(&ID.to_string())),
            ("zones", if zones.is_empty() { zone(&ID.to_string()) } else { zones.join(" ") }),
            ("worker", Vec::from_iter(workers).join(" ")),
            ("zoneRole", shared.map(|own| own.zone_role.value.to_string()).unwrap_or_default()),
            ("endpointRole", shared.map(|own| own.endpoint_role.value.to_string()).unwrap_or_default()),
            ("key", self.cluster.target.key_arn(key.map(String::as_str))),
        ];
        let needs = |role: &str| match role {
            "openshift-ingress" | CONTROL_PLANE if shared.is_some() => {
                needs::of_role(&format!("{role}-in-a-shared-vpc"), &values)
            }
            "openshift-image-registry" if key.is_some() => {
                needs::of_role("openshift-image-registry-with-a-key", &values)
            }
            _ => needs::of_role(role, &values),
        };
        let describe = |(operator, brought): &'a (Operator, Option<Given<Arn>>)| {
            let trust = issuer.trust(&site, operator.accounts.iter().map(|account| (*account).to_owned()));
            let origin = brought.as_ref().map_or(self.spec.name.span, |given| given.span);
            let name = format!("{}-{}", self.owner.cluster, operator.role);
            let role = self.role_set(&site).describe(operator.role, name, trust, needs(operator.role), origin);
            let arn = brought.as_ref().map_or_else(|| role.arn(&site), |given| given.value.clone());
            OperatorRole { operator: *operator, role, brought: brought.as_ref(), arn }
        };
        self.spec.roles.iter().map(describe).collect()
    }

    /// Returns the steps after which the control plane operator's role exists.
    pub(super) fn plan(&self, cx: &mut Planner<'_, '_>) -> Vec<StepId> {
        let site = self
            .site(cx, &[])
            .with_tags(&Tags::default().with("hypershift.openshift.io/infra-id", &self.owner.cluster));
        let roles = self.role_set(&site);
        let (path, origin) = (self.cluster.settings.roles.path(), self.spec.name.span);
        let profile = |name| InstanceProfile { name, path: path.to_owned(), origin };
        // A profile that `hypershift create iam` or another team made is used as it is.
        let is_brought = |profile: &InstanceProfile| {
            let seen = profile.observe(cx, &site);
            let is_foreign =
                seen.found().is_some() && site.owner.claim(&Tags::from_reply(seen.list("Tags"))) == Claim::Foreign;
            is_foreign || (!cx.is_live() && self.cluster.snapshot().profiles.contains_key(&profile.name))
        };
        let (found, profiles): (Vec<_>, Vec<_>) = self.own_profiles().into_iter().map(profile).partition(is_brought);
        let worker = (!profiles.is_empty()).then(|| self.worker());
        if cx.goal == Goal::Destroy {
            self.remove(cx, &roles, worker.as_ref(), &profiles);
            self.deal_with_former(cx, &site, worker.as_ref());
            return Vec::new();
        }

        tags::check(&self.spec.tags, Dialect::HyperShift).into_iter().for_each(|finding| cx.report(finding));
        let operators = self.operator_roles();
        let made: Vec<_> =
            operators.iter().filter(|each| each.brought.is_none()).map(|each| &each.role).chain(&worker).collect();
        let brought: Vec<_> =
            operators.iter().filter_map(|each| each.brought).map(|given| given.value.name()).collect();
        if !roles.check(cx, &made, &brought) {
            return Vec::new();
        }
        let trusted = self.issuer().ensure(cx, &site);
        let mut control_plane = Vec::new();
        for OperatorRole { operator, role, brought, arn } in &operators {
            let handle = match brought {
                Some(_) => roles.verify(
                    cx,
                    BroughtRole {
                        arn: Some(arn.clone()),
                        ..roles.brought(arn.name(), &role.trust, &role.needs, role.origin)
                    },
                ),
                None => roles.ensure(cx, role, &trusted),
            };
            control_plane.extend(handle.ready.into_iter().filter(|_| operator.role == CONTROL_PLANE));
        }
        if let Some(worker) = &worker {
            let role = roles.ensure(cx, worker, &[]);
            for profile in &profiles {
                profile.ensure(cx, &site, &role);
            }
        }
        let found = found.into_iter().map(|profile| Given { value: profile.name, span: profile.origin });
        for given in self.brought_profiles().into_iter().chain(found) {
            roles.verify_profile(cx, &given, &needs::of_role("worker", &[]));
        }
        self.amend(cx, &operators);
        self.deal_with_former(cx, &site, worker.as_ref());
        control_plane
    }

    fn deal_with_former(&self, cx: &mut Planner<'_, '_>, site: &Site, worker: Option<&Role>) {
        let operators = self.operator_roles();
        let trusts: Vec<_> = operators.iter().map(|each| &each.role.trust).chain([&Trust::Ec2]).collect();
        let known: Vec<_> =
            operators.iter().map(|each| each.arn.name()).chain(worker.map(|role| role.name.as_str())).collect();
        former::roles(cx, site, &trusts, &known, self.spec.name.span);
        if self.cluster.credentials_requests.is_empty() {
            self.issuer().remove_former(cx, site);
        }
    }

    /// The HostedCluster with the roles' full ARNs, and the infra id and issuer that they were made for.
    fn amend(&self, cx: &mut Planner<'_, '_>, operators: &[OperatorRole<'_>]) {
        let document = &self.spec.document;
        let set = |path: &[&str], value: &str| {
            document.edit(&path.iter().copied().map(Key::from).collect::<Vec<_>>(), Change::Set(value.into()))
        };
        let mut edits =
            vec![set(&["spec", "infraID"], &self.owner.cluster), set(&["spec", "issuerURL"], self.issuer().url())];
        edits.extend(
            operators
                .iter()
                .map(|each| set(&["spec", "platform", "aws", "rolesRef", each.operator.key], each.arn.as_str())),
        );
        cx.output(Output::Amended { name: "hostedcluster.yaml".into(), document: document.clone(), edits });
    }

    fn remove(
        &self,
        cx: &mut Planner<'_, '_>,
        roles: &RoleSet<'_>,
        worker: Option<&Role>,
        profiles: &[InstanceProfile],
    ) {
        let site = roles.site;
        let mut is_still_trusted = false;
        for each in self.operator_roles() {
            let Some(given) = each.brought else {
                each.role.remove(cx, site, &[], &[]);
                continue;
            };
            let seen = cx.peek(&site.target.call("iam:GetRole", params! {"RoleName": given.value.name()}));
            if site.owner.claim(&Tags::from_reply(seen.list("Role/Tags"))) == Claim::Ours {
                let message = format!(
                    "the role `{}` was made by tightship, but `rolesRef` brings it, so it stays",
                    given.value.name()
                );
                cx.report(
                    Finding::new(Rule::LeftBehind, message, given.span)
                        .help("to remove it, run `destroy` with the HostedCluster that `apply` was given"),
                );
                is_still_trusted = true;
            }
        }
        if let Some(role) = worker {
            let removed =
                |profile: &InstanceProfile| Some((profile.name.clone(), profile.remove(cx, site, &role.name)?));
            let (names, freed): (Vec<_>, Vec<_>) = profiles.iter().filter_map(removed).unzip();
            role.remove(cx, site, &names, &freed.concat());
        }
        if !is_still_trusted {
            self.issuer().remove(cx, site, self.cluster.credentials_requests.is_empty());
        }
    }
}
