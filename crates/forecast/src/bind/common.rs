//! The bindings that every kind of cluster on AWS has: its region, its names and its own tags.

use std::sync::Arc;

use tightship_call::{Actor, Credentials, Param, Release, Tags, Target, params};
use tightship_iam::text::{ANY, ID};
use tightship_inputs::Cluster;
use tightship_source::Span;

use crate::bindings::Bindings;

pub(super) fn bindings(
    origin: Span,
    cluster: &Cluster,
    release: Release,
    infra: &str,
    domain: &str,
    propagated: &Tags,
) -> Bindings {
    let target = &cluster.target;
    let (partition, region) = (target.partition().name, &target.region);
    super::registry::bind(Bindings::at(origin).within(cluster.vpc()), cluster, release, infra)
        .set("hostedZoneRole", cluster.spec.zone_role().map(|role| role.value.to_string()))
        .set("endpointRole", cluster.spec.endpoint_role().map(|role| role.value.to_string()))
        .place("hostedZoneRole", cluster.spec.zone_role().map_or(origin, |role| role.span))
        .set("id", ID.to_string())
        .set("any", ANY.to_string())
        .set("anyRole", &target.iam_arn("role", "/", &ANY.to_string()))
        .set("infra", infra)
        .set("domain", domain)
        .set("region", &target.region)
        .set("secretRegion", partition.starts_with("aws-iso"))
        .set("account", &target.account)
        .set("location", params! {"LocationConstraint": (region != "us-east-1").then_some(region)})
        .set("recordType", if partition == "aws-us-gov" { "CNAME" } else { "A" })
        .set("owned", &owned(infra))
        .set("named", &Tags::default().with("Name", format!("{infra}-{ID}")))
        .set("propagated", propagated)
}

pub(super) fn owned(infra: &str) -> Tags {
    Tags::default().with(format!("kubernetes.io/cluster/{infra}"), "owned")
}

pub(super) fn cluster_api_tags(infra: &str) -> Tags {
    let prefix = "sigs.k8s.io/cluster-api-provider-aws";
    Tags::default().with(format!("{prefix}/cluster/{infra}"), "owned").with(format!("{prefix}/role"), ANY)
}

/// Whether a region is one of those, enabled in every account, in which Red Hat has always published images.
pub(super) fn has_image(region: &str) -> bool {
    const REGIONS: &str = "ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-southeast-1 ap-southeast-2 ca-central-1 \
        eu-central-1 eu-north-1 eu-west-1 eu-west-2 eu-west-3 sa-east-1 us-east-1 us-east-2 us-west-1 us-west-2";
    REGIONS.split(' ').any(|known| known == region)
}

/// The pods that exchange their tokens for a role's credentials.
pub(super) fn token_exchange(cluster: &Cluster) -> Arc<Actor> {
    let issuer =
        cluster.issuer().map(|issuer| issuer.value.trim_start_matches("https://").trim_end_matches('/').to_owned());
    let provider = cluster.target.iam_arn("oidc-provider", "/", &issuer.unwrap_or(ANY.to_string()));
    Actor::new("token-exchange", Credentials::WebIdentity(provider))
}

/// What is known of the image that a machine boots: Red Hat's own, unless one `is_given` or has to be copied.
pub(super) fn image(target: &Target, is_given: bool) -> Param {
    /// From `awsRHCOSOwnerID` in openshift/machine-config-operator.
    const RED_HAT: &str = "531415883065";
    let is_red_hats = !is_given && target.partition().name == "aws" && has_image(&target.region);
    params! {"keys": is_red_hats.then(|| params! {"ec2:Owner": RED_HAT})}
}
