//! The bindings that every kind of cluster has: its Services, its storage classes and its own tags.

use std::sync::Arc;

use tightship_call::{Actor, Credentials, Param, Tags, Target, params};
use tightship_iam::text::{ANY, ID};
use tightship_inputs::{Cluster, Service, tags};
use tightship_source::Span;

use crate::bindings::Bindings;

pub(super) fn bindings(origin: Span, target: &Target, infra: &str, domain: &str, propagated: &Tags) -> Bindings {
    let through_ec2 = params! {
        "kms:ViaService": format!("ec2.{}.amazonaws.com", target.region),
        "kms:GrantIsForAWSResource": "true",
        "aws:ViaAWSService": "true",
    };
    Bindings::at(origin)
        .set("id", ID.to_string())
        .set("any", ANY.to_string())
        .set("anyRole", &target.iam_arn("role", "/", &ANY.to_string()))
        .set("infra", infra)
        .set("domain", domain)
        .set("region", &target.region)
        .set("secretRegion", target.partition().name.starts_with("aws-iso"))
        .set("owned", &owned(infra))
        .set("named", &Tags::default().with("Name", format!("{infra}-{ID}")))
        .set("propagated", propagated)
        .set("throughEc2", params! {"keys": through_ec2})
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

/// The cluster's defaults for ingress.
#[derive(Clone, Copy, Debug)]
pub(super) struct Router {
    pub(super) nlb: bool,
    pub(super) internal: bool,
    pub(super) origin: Span,
}

/// The Services that the cloud controller will serve: those given, and the default router's unless it is among them.
pub(super) fn services(cluster: &Cluster, infra: &str, propagated: &Tags, router: Router) -> Vec<Bindings> {
    let default = Some(tightship_inputs::ingress_controller::default_router(router.origin));
    let default =
        default.filter(|default| !cluster.all_services.iter().any(|given| given.full_name() == default.full_name()));
    let bind = |service: &Service| {
        let nlb = service.nlb.unwrap_or(router.nlb);
        let internal = service.internal.unwrap_or(router.internal);
        // The controller knows only the annotation, which the ingress operator fills with the propagated tags.
        let own = if service.kind == "Service" { tags::combine(&[&service.tags]).0 } else { propagated.clone() };
        let name = service.balancer_name();
        let protocol = |port: &tightship_inputs::service::Port| match (port.udp, &port.certificate) {
            (true, _) => "UDP".to_owned(),
            (_, None) if service.options.backend_protocol != Some("http") => "TCP".to_owned(),
            _ => ID.to_string(),
        };
        let encrypted = service.ports.iter().any(|port| port.certificate.is_some());
        Bindings::at(service.span)
            .set("nlb", nlb)
            .set("ownGroup", !nlb && service.options.groups.is_empty())
            .set("proxyProtocol", service.options.proxy_protocol)
            .set("scheme", if internal { "internal" } else { "internet-facing" })
            .set("arn", cluster.target.arn("elasticloadbalancing", &format!("loadbalancer/net/{name}/{ID}")))
            .set("name", name)
            .set("listeners", Param::list(service.ports.iter().map(|port| params! {"Protocol": protocol(port)})))
            .set("tlsPolicy", encrypted.then(|| service.options.tls_policy.clone().unwrap_or(ID.to_string())))
            .set("serviceTags", &own)
            .set("balancerTags", &own.and(&owned(infra)).with("kubernetes.io/service-name", service.full_name()))
    };
    cluster.services().into_iter().filter(|service| service.is_upstreams()).chain(&default).map(bind).collect()
}

/// The storage classes given, and the cluster's encrypted default if it has one.
pub(super) fn volume_classes(cluster: &Cluster, default: Option<Span>) -> Vec<Bindings> {
    let default =
        default.map(|span| Bindings::at(span).set("volume", params! {"Encrypted": true, "VolumeType": "gp3"}));
    let given = cluster.storage_classes.iter().map(|class| {
        let volume =
            params! {"Encrypted": class.encrypted, "VolumeType": &class.volume_type, "KmsKeyId": class.key.as_ref()};
        Bindings::at(class.span)
            .set("volume", volume)
            .set("classTags", &class.tags)
            .set("key", class.key.as_ref().filter(|key| key.starts_with("arn:")))
    });
    default.map(|class| class.set("classTags", Param::Null).set("key", Param::Null)).into_iter().chain(given).collect()
}

/// The pods that exchange their tokens for a role's credentials.
pub(super) fn token_exchange(target: &Target) -> Arc<Actor> {
    Actor::new("token-exchange", Credentials::WebIdentity(target.iam_arn("oidc-provider", "/", &ANY.to_string())))
}
