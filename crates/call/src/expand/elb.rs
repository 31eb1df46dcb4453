//! The authorisations of both load balancing APIs, which share their action names.

use tightship_iam::text::{ANY, ID};

use super::Need;
use super::rows::{Rows, implies_tagging, is_bare_permission};
use crate::{Param, Tags};

const SERVICE: &str = "elasticloadbalancing";

pub(super) fn expand(rows: &mut Rows<'_>) {
    let call = rows.call;
    if call.operation.starts_with("Describe") {
        rows.own("", vec!["*".into()]);
        return;
    }
    let Some((kind, resource)) = resource(rows) else {
        rows.own_unplaced();
        return;
    };
    let tags = call.params.at("Tags");
    let creates = matches!(call.operation.as_str(), "CreateLoadBalancer" | "CreateTargetGroup" | "CreateListener");
    let mut row = rows.own(kind, resource.clone());
    row.request_tags(tags);
    if !is_bare_permission(call) {
        row.context().set_absent("elasticloadbalancing:CreateAction");
    }
    let texts = |list: &str, inner: Option<&str>| -> Vec<String> {
        let items = call.params.at(list).items().iter();
        items.filter_map(|item| inner.map_or(item, |name| item.at(name)).text()).collect()
    };
    let protocols = [texts("Listeners", Some("Protocol")), texts("Protocol", None)].concat();
    for (key, values) in [
        ("Subnet", [texts("Subnets", None), texts("SubnetMappings", Some("SubnetId"))].concat()),
        ("SecurityGroup", texts("SecurityGroups", None)),
        ("ListenerProtocol", protocols.iter().map(|protocol| protocol.to_uppercase()).collect()),
        ("SecurityPolicy", [texts("SslPolicy", None), Vec::from_iter(referenced_policy(&call.params))].concat()),
    ] {
        let key = format!("{SERVICE}:{key}");
        match values.is_empty() {
            _ if row.context().lacks(&key) => {}
            false => row.context().set_many(&key, values),
            // A classic listener is given a policy by its name, which does not say what it is.
            true if call.partial || call.operation == "SetLoadBalancerPoliciesOfListener" => {}
            true => row.context().set_absent(&key),
        }
    }
    if call.operation == "CreateLoadBalancer" {
        let scheme = call.params.at("Scheme").text().or((!call.partial).then(|| "internet-facing".into()));
        scheme.iter().for_each(|scheme| row.context().set("elasticloadbalancing:Scheme", scheme));
        first_use(rows);
    }
    if creates && implies_tagging(call, tags) {
        let (kind, resource) = match call.operation.as_str() {
            "CreateListener" => ("listener", resource.iter().map(|arn| listener_of(arn)).collect()),
            _ => (kind, resource),
        };
        let mut row = rows.add("elasticloadbalancing:AddTags", kind, resource);
        row.tagging(tags);
        row.context().set("elasticloadbalancing:CreateAction", &call.operation);
        row.resource_tags(&Tags::default(), false);
    }
}

/// The predefined TLS policy that a classic load balancer's policy refers to.
fn referenced_policy(params: &Param) -> Option<String> {
    let refers = |each: &&Param| each.at("AttributeName").text().as_deref() == Some("Reference-Security-Policy");
    params.at("PolicyAttributes").items().iter().find(refers)?.at("AttributeValue").text()
}

/// The kind and ARN of what the call acts on.
fn resource(rows: &Rows<'_>) -> Option<(&'static str, Vec<String>)> {
    let call = rows.call;
    let arn = |resource: String| vec![call.target.arn(SERVICE, &resource)];
    let first = |name: &str| call.params.at(name).items().first().and_then(Param::text);
    if let Some(given) =
        ["ListenerArn", "LoadBalancerArn", "TargetGroupArn", "ResourceArns"].into_iter().find_map(first)
    {
        let kind = ["targetgroup", "listener"].into_iter().find(|kind| given.contains(&format!(":{kind}/")));
        let kind = kind.unwrap_or("loadbalancer");
        return Some((kind, rows.arns(kind, || vec![given])));
    }
    if let Some(name) = first("LoadBalancerName").or_else(|| first("LoadBalancerNames")) {
        return Some(("loadbalancer", arn(format!("loadbalancer/{name}"))));
    }
    let name = first("Name").unwrap_or_else(|| ID.to_string());
    match call.operation.as_str() {
        "CreateTargetGroup" => Some(("targetgroup", arn(format!("targetgroup/{name}/*")))),
        "CreateLoadBalancer" => Some(match first("Type").as_deref() {
            Some("network") => ("loadbalancer", arn(format!("loadbalancer/net/{name}/*"))),
            Some("application") => ("loadbalancer", arn(format!("loadbalancer/app/{name}/*"))),
            _ => ("loadbalancer", arn(format!("loadbalancer/{ANY}"))),
        }),
        _ => ["listener", "targetgroup", "loadbalancer"]
            .into_iter()
            .find(|kind| rows.fact(kind).is_some())
            .map(|kind| (kind, rows.arns(kind, || arn(format!("{kind}/{ANY}"))))),
    }
}

fn listener_of(load_balancer: &str) -> String {
    format!("{}/*", load_balancer.replacen(":loadbalancer/", ":listener/", 1))
}

/// An account's first load balancer makes the service-linked role, with the caller's permissions.
fn first_use(rows: &mut Rows<'_>) {
    let need = match rows.fact("service-linked-role").and_then(|fact| fact.exists) {
        Some(true) => return,
        Some(false) => Need::Always,
        None => Need::Maybe("the account has no `AWSServiceRoleForElasticLoadBalancing` yet".into()),
    };
    let target = &rows.call.target;
    let path = "/aws-service-role/elasticloadbalancing.amazonaws.com/";
    let role = target.iam_arn("role", path, "AWSServiceRoleForElasticLoadBalancing");
    let mut row = rows.add("iam:CreateServiceLinkedRole", "service-linked-role", vec![role.to_string()]);
    row.context().set("iam:AWSServiceName", "elasticloadbalancing.amazonaws.com");
    row.context().set("aws:RequestedRegion", target.partition().home_region);
    row.authorisation.need = need.clone();
    // Before it has that role, the service looks at the network with the caller's permissions too.
    if need == Need::Always && !rows.call.partial {
        for action in ["ec2:DescribeAccountAttributes", "ec2:DescribeInternetGateways"] {
            rows.add(action, "", vec!["*".into()]);
        }
    }
}
