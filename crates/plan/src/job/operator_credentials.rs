//! A role and a Secret for each CredentialsRequest, as ccoctl makes them.

use serde_json::json;
use sha2::Sha256;
use tightship_call::{Cloud, Reply, Tags, params};
use tightship_guardrails::survey;
use tightship_inputs::{Cluster, CredentialsRequest};
use tightship_source::{Finding, Rule, emit};

use super::install::{self, Install, sites_in_use};
use super::issuer::Issuer;
use super::role_set::RoleSet;
use super::{Options, former};
use crate::aws::resource::role::{NAME_LIMIT, Role};
use crate::digest::short_hash;
use crate::owner::{Claim, Owner, Site};
use crate::{Goal, Output, Planner};

/// The CredentialsRequests, and the cluster that they are for.
#[derive(Clone, Debug)]
pub struct Requests<'a> {
    selected: Vec<&'a CredentialsRequest>,
    cluster: &'a Cluster,
    owner: Owner,
    /// The same cluster before it had an infra id.
    earlier: Option<Owner>,
}

/// A name of at most IAM's length, made by `spell` from `purpose`. One that must be cut gets a digest of what it was,
/// so that it differs from every other and never changes.
fn fitted(purpose: &str, spell: impl Fn(&str) -> String) -> String {
    let surplus = spell(purpose).len().saturating_sub(NAME_LIMIT);
    if surplus == 0 {
        return spell(purpose);
    }
    let digest = short_hash::<Sha256>(&[purpose]);
    let kept: String = purpose.chars().take(purpose.len().saturating_sub(surplus + digest.len() + 1)).collect();
    spell(&format!("{kept}-{digest}"))
}

impl<'a> Requests<'a> {
    /// Nothing, if none is acted on.
    pub fn of(cluster: &'a Cluster, options: &Options) -> Option<Requests<'a>> {
        let selected =
            Some(cluster.selected_requests()).filter(|all| !all.is_empty() && cluster.target.cloud == Cloud::Aws)?;
        let earlier = Install::of(cluster, options).and_then(|install| install.before_install());
        Some(Requests { selected, cluster, owner: options.owner(cluster), earlier })
    }

    fn issuer(&self, site: &Site) -> Option<Issuer<'a>> {
        Some(Issuer::new(site, self.cluster, self.selected.first()?.name.span))
    }

    fn role_set<'s>(&'s self, site: &'s Site) -> RoleSet<'s> {
        RoleSet { site, cluster: self.cluster }
    }

    fn roles_at(&self, site: &Site) -> Vec<Role> {
        let (rules, cluster) = (&self.cluster.settings.roles, &site.owner.cluster);
        let describe = |request: &&CredentialsRequest| {
            let (namespace, secret) = (&request.secret_namespace, &request.secret_name);
            let trust =
                self.issuer(site)?.trust(site, request.accounts.iter().map(|account| format!("{namespace}:{account}")));
            let purpose = format!("{namespace}-{secret}");
            let name = fitted(&purpose, |purpose| {
                rules.name_for(cluster, purpose).unwrap_or_else(|| format!("{cluster}-{purpose}"))
            });
            let role =
                self.role_set(site).describe(&purpose, String::new(), trust, request.needs.clone(), request.name.span);
            Some(Role { policy_name: name.clone(), name, ..role })
        };
        self.selected.iter().filter_map(describe).collect()
    }

    /// Each request, with its role and that role's ARN.
    pub fn roles(&self) -> Vec<(&'a CredentialsRequest, Role, tightship_iam::Arn)> {
        let site = Site { target: self.cluster.target.clone(), owner: self.owner.clone(), tags: Tags::default() };
        let roles = self.selected.iter().zip(self.roles_at(&site));
        roles.map(|(request, role)| (*request, role.clone(), role.arn(&site))).collect()
    }

    pub(super) fn plan(&self, cx: &mut Planner<'_, '_>) {
        let mut site = |owner| {
            install::site(cx, &self.cluster.target, owner, &[&self.cluster.settings.tags, self.cluster.spec.tags()])
        };
        let (now, earlier) = (site(&self.owner), self.earlier.as_ref().map(site));
        let was_begun = |cx: &mut Planner<'_, '_>, site: &Site| {
            let mut tags_of = |role: &Role| {
                Tags::from_reply(
                    cx.peek(&site.target.call("iam:GetRole", params! {"RoleName": &role.name})).list("Role/Tags"),
                )
            };
            let claims: Vec<_> = self.roles_at(site).iter().map(|role| site.owner.claim(&tags_of(role))).collect();
            claims.iter().any(|claim| matches!(claim, Claim::Ours | Claim::Exported))
        };
        for site in sites_in_use(cx, now, earlier, was_begun) {
            if self.takes_anothers_role(cx, &site) {
                continue;
            }
            match cx.goal {
                Goal::Apply => self.ensure(cx, &site),
                Goal::Destroy => {
                    self.roles_at(&site).iter().for_each(|role| role.remove(cx, &site, &[], &[]));
                    // With `--only`, other roles still trust the issuer.
                    self.issuer(&site)
                        .iter()
                        .filter(|_| self.cluster.only.is_none())
                        .for_each(|issuer| issuer.remove(cx, &site, true));
                }
            }
            let roles = self.roles_at(&site);
            let (trusts, names): (Vec<_>, Vec<_>) = roles.iter().map(|role| (&role.trust, role.name.as_str())).unzip();
            // A hosted cluster's own roles may trust the same service accounts.
            if self.cluster.spec.hosted().is_none() {
                former::roles(cx, &site, &trusts, &names, self.cluster.spec.name().span);
            }
            self.issuer(&site).iter().for_each(|issuer| issuer.remove_former(cx, &site));
        }
    }

    /// The Secrets `a-b/c` and `a/b-c` give one role name. Reports each role that serves the other one already.
    fn takes_anothers_role(&self, cx: &mut Planner<'_, '_>, site: &Site) -> bool {
        let mut is_taken = false;
        for (request, role) in self.selected.iter().zip(self.roles_at(site)) {
            let seen = cx.peek(&site.target.call("iam:GetRole", params! {"RoleName": &role.name}));
            let trust =
                seen.found().and_then(|reply| survey::document(reply.text("Role/AssumeRolePolicyDocument")).ok());
            let trust = trust.unwrap_or_default().to_string();
            let serves = |namespace: &&str| trust.contains(&format!("system:serviceaccount:{namespace}:"));
            let purpose = format!("{}-{}", request.secret_namespace, request.secret_name);
            let other = purpose.match_indices('-').filter_map(|(end, _)| purpose.get(..end)).find(serves);
            if let Some(other) = other.filter(|_| !serves(&request.secret_namespace.as_str())) {
                let message = format!("the role `{}` serves a Secret in the namespace `{other}`", role.name);
                cx.report(
                    Finding::new(Rule::NameInvalid, message, request.name.span)
                        .help("give this request's Secret another name"),
                );
                is_taken = true;
            }
        }
        is_taken
    }

    fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        let (roles, set) = (self.roles_at(site), self.role_set(site));
        let Some(issuer) = self.issuer(site).filter(|_| set.check(cx, &roles.iter().collect::<Vec<_>>(), &[])) else {
            return;
        };
        let trusted = issuer.ensure(cx, site);
        let mut write = Vec::new();
        for (request, role) in self.selected.iter().zip(&roles) {
            set.ensure(cx, role, &trusted);
            let (namespace, name) = (&request.secret_namespace, &request.secret_name);
            let credentials = format!(
                "[default]\nsts_regional_endpoints = regional\nrole_arn = {}\nweb_identity_token_file = /var/run/secrets/openshift/serviceaccount/token\n",
                role.arn(site)
            );
            let metadata = json!({"name": name, "namespace": namespace});
            let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "Opaque", "stringData": {"credentials": credentials}});
            write.push((format!("{namespace}-{name}-credentials"), secret));
        }
        let spec = json!({"serviceAccountIssuer": issuer.url()});
        let authentication = json!({"apiVersion": "config.openshift.io/v1", "kind": "Authentication", "metadata": {"name": "cluster"}, "spec": spec});
        for (name, manifest) in
            write.into_iter().chain([("cluster-authentication-02-config".to_owned(), authentication)])
        {
            cx.output(Output::New { name: format!("manifests/{name}.yaml"), text: emit::yaml(&manifest) });
        }
    }
}
