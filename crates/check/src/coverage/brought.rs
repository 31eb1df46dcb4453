//! What was judged of a cluster's keys, its network, the roles that it assumes and its account's own settings.

use std::collections::BTreeSet;

use tightship_guardrails::RegionalDefaults;
use tightship_iam::LayerKind;
use tightship_inputs::Cluster;
use tightship_source::Coverage;

fn entry(cluster: &Cluster, what: &str, is_judged: bool, give: &str) -> Coverage {
    Coverage::of(cluster.spec.subject(), what).omitted_unless(is_judged, "it was not given", give)
}

pub(crate) fn assumed_roles(cluster: &Cluster) -> Vec<Coverage> {
    let (accounts, mut all) = (&cluster.accounts, Vec::new());
    let mut add = |what: &str, is_judged, give: &str| all.push(entry(cluster, what, is_judged, give));
    for role in BTreeSet::from_iter(cluster.spec.assumed_roles().map(|role| role.value)) {
        let (give, other) = (format!("a snapshot of account {}", role.account()), accounts.shared.get(role.account()));
        add(
            &format!("the trust and the policies of `{role}`"),
            accounts.snapshot_for(&role).entity(&role).is_some(),
            &give,
        );
        if let Some(account) = other {
            let is_known = account.knows(LayerKind::Scp) && account.given.unplaced.is_none();
            add(&format!("the SCPs over `{role}`"), is_known, &give);
        }
    }
    all
}

pub(super) fn of(cluster: &Cluster) -> Vec<Coverage> {
    let (accounts, vpc) = (&cluster.accounts, cluster.vpc());
    let mut all = Vec::new();
    let mut add = |what: &str, is_judged, give: &str| all.push(entry(cluster, what, is_judged, give));
    for name in BTreeSet::from_iter(cluster.keys().into_iter().map(|key| key.name.value)) {
        let is_known = accounts.key(&name, &cluster.target).is_some_and(|key| key.policy.is_some());
        add(
            &format!("the policy of the KMS key `{name}`"),
            is_known,
            "`--key-policy`, or a snapshot of the key's account",
        );
    }
    if vpc.is_brought && cluster.is_forecast() {
        let is_known = accounts.lists_endpoints_of(&vpc) && !vpc.has_proxy;
        add(
            if cluster.is_followed { "every endpoint of the VPC" } else { "every endpoint of the brought VPC" },
            is_known,
            "a snapshot of the VPC's account; `--endpoint-policy` has one judged",
        );
    }
    let (own, has) =
        (&cluster.snapshot().defaults, |it: fn(&RegionalDefaults) -> bool| cluster.defaults().is_some_and(it));
    let settings = [
        ("the account's public access block", own.blocks_public_policies.is_some()),
        ("the account's default key for EBS", has(|own| own.ebs_key.is_some())),
        ("the account's IMDS defaults", has(|own| own.http_tokens.is_some())),
        ("the service-linked role for load balancers", own.has_balancing_role.is_some()),
        ("the account's quotas", has(|own| own.quotas.len() >= 4)),
    ];
    settings
        .into_iter()
        .filter(|_| cluster.is_forecast())
        .for_each(|(what, is_known)| add(what, is_known, "a snapshot"));
    all.extend(assumed_roles(cluster));
    all
}
