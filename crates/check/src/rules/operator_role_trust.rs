//! The role that an operator was given does not let its service account in.

use std::collections::BTreeSet;

use tightship_call::Credentials;
use tightship_forecast::{Mount, mounts};
use tightship_iam::{Arn, Truth};
use tightship_inputs::Cluster;
use tightship_plan::aws::admits_service_account;
use tightship_source::{Finding, Rule};

/// The trust of any other role that is brought has the same name.
pub(super) const RULE: Rule = Rule::RoleTrust;

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let Some(config) = cluster.manual_config() else { return Vec::new() };
    let closed = |mount: &Mount<'_>| {
        let Credentials::Principal(arn) = mount.existing(cluster)? else { return None };
        let (role, subject) = (cluster.snapshot().entity(&arn)?, mount.subject()?);
        let trust = role.trust.as_ref()?;
        let own = cluster.issuer().map(|issuer| {
            let host = issuer.value.trim_start_matches("https://").trim_end_matches('/');
            cluster.target.iam_arn("oidc-provider", "/", host)
        });
        // Where no input names the issuer, it may be any that the role names.
        let named = || trust.statements.iter().flat_map(|each| each.federated()).filter_map(|arn| arn.parse().ok());
        let providers: BTreeSet<Arn> = own.map_or_else(|| named().collect(), |own| [own].into());
        providers.iter().all(|provider| admits_service_account(role, provider, &subject) == Truth::No).then(|| {
            let place =
                cluster.secret(mount.namespace, mount.secret).map_or(config.place("credentialsMode"), |each| each.span);
            Finding::new(RULE, format!("the role `{}` does not trust `{subject}`", arn.name()), place)
                .related(trust.span, "its trust policy is here")
                .help("have it allow `sts:AssumeRoleWithWebIdentity` to that subject of the cluster's issuer")
                .unquoted()
        })
    };
    mounts(cluster).iter().filter_map(closed).collect()
}
