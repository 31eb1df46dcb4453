//! HyperShift's CLI and its own operator, where Settings say that they count.

use std::sync::Arc;

use tightship_call::{Actor, Credentials, Tags};
use tightship_iam::text::{ANY, ID};
use tightship_inputs::Cluster;
use tightship_inputs::hosted_cluster::HostedCluster;
use tightship_source::Span;

use crate::bindings::Bindings;

pub(super) fn actors(cluster: &Cluster) -> [Arc<Actor>; 2] {
    let principal =
        cluster.settings.programs.hypershift_operator.as_ref().and_then(|operator| operator.principal.clone());
    [
        Actor::new("hypershift-cli", Credentials::Caller),
        Actor::new("hypershift-operator", principal.map_or(Credentials::Unnamed, Credentials::Principal)),
    ]
}

/// `tags` are the cluster's `resourceTags`, which the CLI takes as `--additional-tags`.
pub(super) fn bind(bindings: Bindings, cluster: &Cluster, spec: &HostedCluster, tags: &Tags) -> Bindings {
    let (programs, infra, name) = (&cluster.settings.programs, cluster.id_or_name(), cluster.name());
    let cli = programs.hypershift_cli.as_ref();
    let span = cli.map_or(Span::NOWHERE, |cli| cli.span);
    let of_iam =
        tags.clone().with("hypershift.openshift.io/source", "cli").with("hypershift.openshift.io/infra-id", infra);
    let issuer = cluster.issuer().map(|issuer| issuer.value.trim_start_matches("https://"));
    let bucket =
        issuer.and_then(|issuer| issuer.split_once(".s3.")).map_or(ID.to_string(), |(bucket, _)| bucket.to_owned());
    let document = |key| Bindings::at(spec.name.span).set("bucket", &bucket).set("key", format!("{infra}/{key}"));
    let documents = [".well-known/openid-configuration", "openid/v1/jwks"].map(document);
    let purposes = spec.roles.iter().map(|(operator, _)| operator.role).chain(["worker-role"]);
    let purposes = purposes.chain(spec.secret_encryption.iter().map(|_| "kms-provider"));
    let zones = [cluster.spec.domain(), format!("{name}.hypershift.local")];
    bindings
        .set("hypershiftOperator", programs.hypershift_operator.is_some())
        .set("cliInfra", cli.is_some_and(|cli| cli.infra))
        .set("cliIam", programs.cli_makes_roles())
        .set("cliTags", &of_iam.clone().with("hypershift.openshift.io/cluster-name", name))
        .set("cliIamTags", &of_iam)
        .set("issuer", issuer.map_or(ANY.to_string(), str::to_owned))
        .place("hypershiftCLI", span)
        .list("issuerDocuments", documents.into_iter().filter(|_| !spec.has_signing_key))
        .list("cliRoles", purposes.map(|purpose| Bindings::at(span).set("roleName", format!("{infra}-{purpose}"))))
        .list("privateZones", zones.map(|zone| Bindings::at(span).set("zoneName", zone)))
}
