//! An IngressController, read as the Service that the ingress operator makes for it.

use tightship_source::{Field, Finding, Rule, Span};

use crate::service::{Health, Options, Port, ranges};
use crate::{Given, Service, dns_name};

/// The router that every cluster has.
pub fn default_router(origin: Span) -> Service {
    router(Given { value: "default".into(), span: origin }, None)
}

fn router(name: Given, nlb: Option<bool>) -> Service {
    let port = |port| Port { port, node_port: None, udp: false, certificate: None };
    let interval = if nlb == Some(true) { 10 } else { 5 };
    let health = Health {
        interval: Some(interval),
        timeout: Some(4),
        healthy: Some(2),
        unhealthy: Some(2),
        ..Health::default()
    };
    Service {
        kind: "IngressController",
        namespace: "openshift-ingress".into(),
        name: format!("router-{}", name.value),
        document_name: name.value,
        span: name.span,
        uid: None,
        ports: vec![port(80), port(443)],
        local: Some(None),
        nlb,
        internal: None,
        ranges: Vec::new(),
        tags: Vec::new(),
        options: Options { proxy_protocol: true, health, ..Options::default() },
        delegated: false,
        has_class: false,
        findings: Vec::new(),
    }
}

pub(crate) fn read(root: Field<'_>) -> Option<Service> {
    let name = dns_name(root.path("metadata.name"));
    let strategy = root.path("spec.endpointPublishingStrategy").or(root.path("status.endpointPublishingStrategy"));
    if let Some(other) = strategy.at("type").set_text().filter(|kind| *kind != "LoadBalancerService") {
        let message =
            format!("IngressController `{}` is published by `{other}`, so it needs no load balancer", name.value);
        root.problems().push(Finding::new(Rule::InputSkipped, message, strategy.span()));
        return None;
    }
    let balancer = strategy.at("loadBalancer");
    let aws = balancer.path("providerParameters.aws");
    let parameters = aws.at("networkLoadBalancer").or(aws.at("classicLoadBalancer"));
    let given = |field: Field<'_>| field.items().map(Given::required).collect::<Vec<_>>();
    let mut service = router(name, aws.at("type").one_of(&["Classic", "NLB"]).map(|kind| kind == "NLB"));
    service.internal = balancer.at("scope").one_of(&["External", "Internal"]).map(|scope| scope == "Internal");
    service.ranges = ranges(given(balancer.at("allowedSourceRanges")), balancer);
    service.options.subnets = [given(parameters.path("subnets.ids")), given(parameters.path("subnets.names"))].concat();
    service.options.addresses = given(parameters.at("eipAllocations"));
    service.options.idle_timeout = seconds(parameters.at("connectionIdleTimeout"));
    Some(service)
}

/// A duration such as `1m30s`. Zero means the default.
fn seconds(field: Field<'_>) -> Option<u16> {
    let duration: jiff::SignedDuration = field.parse("a duration such as `90s`")?;
    u16::try_from(duration.as_secs()).ok().filter(|seconds| *seconds != 0)
}
