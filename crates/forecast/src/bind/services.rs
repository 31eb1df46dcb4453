//! The Services for which the cloud controller makes load balancers.

use std::collections::BTreeSet;

use tightship_call::{Param, Release, Tags, params};
use tightship_iam::text::ID;
use tightship_inputs::ingress_controller::default_router;
use tightship_inputs::service::Port;
use tightship_inputs::{Cluster, Given, Service, tags};
use tightship_source::Span;

use super::common::owned;
use crate::bindings::Bindings;

/// What the cluster decides for its Services.
#[derive(Clone, Debug)]
pub(super) struct Balancing<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) release: Release,
    pub(super) infra: &'a str,
    pub(super) propagated: &'a Tags,
    /// The line behind the default router, if that has a load balancer.
    pub(super) router: Option<Span>,
    /// The defaults for routers.
    pub(super) nlb: bool,
    pub(super) internal: Option<bool>,
    /// The subnets that a load balancer may be put in, unless its Service names some.
    pub(super) subnets: Vec<String>,
}

/// A subnet or a group may be given by its name, behind which there is some id.
fn ids<'g>(given: impl IntoIterator<Item = &'g Given>, prefix: &str) -> Vec<String> {
    let id =
        |given: &Given| if given.value.starts_with(prefix) { given.value.clone() } else { format!("{prefix}{ID}") };
    given.into_iter().map(id).collect()
}

fn protocol(service: &Service, port: &Port, nlb: bool) -> &'static str {
    match (nlb, port.certificate.is_some(), service.options.backend_protocol) {
        _ if port.udp => "UDP",
        (true, true, _) => "TLS",
        (false, true, Some("http" | "https")) => "HTTPS",
        (false, true, _) => "SSL",
        (false, false, Some("http")) => "HTTP",
        _ => "TCP",
    }
}

impl Balancing<'_> {
    /// Binds `services`, those given and the default router's, and `listeners`, one for each protocol of an NLB.
    pub(super) fn bind(&self, bindings: Bindings) -> Bindings {
        let is_given =
            |default: &Service| self.cluster.all_services.iter().any(|given| given.full_name() == default.full_name());
        let default = self.router.map(default_router).filter(|default| !is_given(default));
        let services: Vec<_> =
            self.cluster.services().into_iter().filter(|service| service.is_upstreams()).chain(&default).collect();
        let listeners = |service: &&Service| {
            let protocols: BTreeSet<_> = service.ports.iter().map(|port| protocol(service, port, true)).collect();
            let policy = |protocol| service.options.tls_policy.as_ref().filter(|_| protocol == "TLS");
            let bind = |protocol| self.service(service).set("protocol", protocol).set("tlsPolicy", policy(protocol));
            protocols.into_iter().map(bind).collect::<Vec<_>>()
        };
        bindings
            .list("services", services.iter().map(|service| self.service(service)))
            .list("listeners", services.iter().flat_map(listeners))
    }

    fn service(&self, service: &Service) -> Bindings {
        let (options, target, name) = (&service.options, &self.cluster.target, service.balancer_name());
        let (nlb, internal) = (service.nlb.unwrap_or(self.nlb), service.internal.or(self.internal));
        // The controller knows only the annotation, which the ingress operator fills with the propagated tags.
        let own = if service.kind == "Service" { tags::combine(&[&service.tags]).0 } else { self.propagated.clone() };
        let has_own_group = match nlb {
            true => self.release >= Release::four(22) && self.cluster.spec.hosted().is_none(),
            false => options.groups.is_empty(),
        };
        let brought = ids(options.groups.iter().chain(&options.extra_groups).filter(|_| !nlb), "sg-");
        let subnets = if options.subnets.is_empty() { self.subnets.clone() } else { ids(&options.subnets, "subnet-") };
        // Whoever writes this annotation and names no release is taken to have one that reads it.
        let reads_attributes = self.release >= Release::four(21) || self.cluster.chosen_release.is_none();
        let attributes = || options.target_attributes.iter().filter(|_| reads_attributes);
        let is_default = |(key, value): &(String, String)| (key == "preserve_client_ip.enabled") == (value == "true");
        let listener = |port| params! {"Protocol": protocol(service, port, false)};
        Bindings::at(service.span)
            .set("nlb", nlb)
            .set("ownGroup", has_own_group)
            .set("groups", Param::list(brought.into_iter().chain(has_own_group.then(|| format!("sg-{ID}")))))
            .set("subnets", Param::list(subnets))
            .set("scheme", internal.map_or(ID.to_string(), |it| if it { "internal" } else { "internet-facing" }.into()))
            .set("arn", target.arn("elasticloadbalancing", &format!("loadbalancer/net/{name}/{ID}")))
            .set("listenerArn", target.arn("elasticloadbalancing", &format!("listener/net/{name}/{ID}/{ID}")))
            .set("targetGroupArn", target.arn("elasticloadbalancing", &format!("targetgroup/k8s-{ID}/{ID}")))
            .set("name", name)
            .set("ports", Param::list(service.ports.iter().map(listener)))
            .set("proxyProtocol", options.proxy_protocol)
            .set("tlsPolicy", options.tls_policy.as_ref())
            .set("endsTls", service.ports.iter().any(|port| port.certificate.is_some()))
            .set("balancerAttributes", options.cross_zone == Some(true) || options.access_log.enabled)
            .set("targetAttributes", attributes().next().is_some())
            .set("changesTargetAttributes", !attributes().all(is_default))
            .set(
                "checksByHttp",
                service.local.is_some() || self.release >= Release::four(16) || options.health.path.is_some(),
            )
            .set("serviceTags", &own)
            .set("balancerTags", &own.and(&owned(self.infra)).with("kubernetes.io/service-name", service.full_name()))
    }
}
