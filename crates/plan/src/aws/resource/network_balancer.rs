//! A network load balancer, with a listener and a target group for each port.

use serde_json::Value as Json;
use sha1::{Digest, Sha1};
use tightship_iam::text::{ID, has_holes};
use tightship_source::Rule;

use super::balancer::{self, Attachments, Balancer, node_port, number};
use super::target_group::{self, TargetGroup, key_values};
use super::{Handle, Site, agrees, differences};
use crate::aws::{Claim, Fact, Tags};
use crate::input::Service;
use crate::input::service::Port;
use crate::{Param, Planner, Reply, Seen, StepId};

pub(crate) const SERVICE_TAG: &str = "kubernetes.io/service-name";

#[derive(Clone, Copy, Debug)]
pub struct NetworkBalancer<'a>(pub Balancer<'a>);

/// Upstream's `k8s-<namespace>-<name>-`, which a hash completes.
pub(crate) fn name_prefix(service: &Service) -> String {
    let short = |name: &str| name.chars().filter(char::is_ascii_alphanumeric).take(8).collect::<String>();
    format!("k8s-{}-{}-", short(&service.namespace), short(&service.name))
}

/// The first ten hex digits of a digest of `parts`; a hole if one of them is unknown.
pub(crate) fn short_hash<D: Digest>(parts: &[&str]) -> String {
    let text = parts.concat();
    if has_holes(&text) { ID.to_string() } else { hex::encode(D::digest(text)).chars().take(10).collect() }
}

impl NetworkBalancer<'_> {
    pub fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        self.0.begin(cx);
        cx.read(site.target.call("elbv2:DescribeLoadBalancers", params! {"Names": [self.0.name]}))
            .pick("LoadBalancers", |_| true)
    }

    fn shape(&self, site: &Site) -> String {
        site.target.arn("elasticloadbalancing", &format!("loadbalancer/net/{}/{ID}", self.0.name))
    }

    /// The load balancer, if it is ours.
    pub fn owned(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Option<Handle> {
        let seen = self.observe(cx, site);
        cx.may_exist(seen).then_some(())?;
        let id = cx.known(seen, "LoadBalancerArn", "ARN", self.shape(site));
        let tags = balancer::tags(cx, site, "elbv2:DescribeTags", params! {"ResourceArns": [&id]})?;
        // moto spells every load balancer's ARN as an application one's, which no policy for this one would match.
        let fact = Fact::of("loadbalancer")
            .named(id.text()?.replace(":loadbalancer/app/", ":loadbalancer/net/"))
            .tagged(&tags);
        site.owner.owns(cx, &tags).then(|| Handle { id, fact, ready: Vec::new() })
    }

    /// The port on the nodes that health checks for `port` go to.
    pub fn health_port(service: &Service, port: &Port) -> Param {
        node_port(service.options.health.port.or(service.local.unwrap_or(port.node_port)))
    }

    fn target_group(&self, site: &Site, port: &Port) -> TargetGroup {
        let service = self.0.service;
        let (options, health, local) = (&service.options, &service.options.health, service.local.is_some());
        let protocol = match (port.udp, &port.certificate, options.backend_protocol) {
            (true, ..) => "UDP",
            (_, Some(_), Some("ssl")) => "TLS",
            _ => "TCP",
        };
        let check = match health.protocol.as_deref() {
            Some("SSL") => "TCP",
            given => given.unwrap_or(if local { "HTTP" } else { "TCP" }),
        };
        let (interval, threshold) = if local { (10, 2) } else { (30, 3) };
        let interval = health.interval.unwrap_or(interval);
        let own_port = (local || health.port.is_some()).then(|| NetworkBalancer::health_port(service, port).text());
        let path = health.path.as_deref().unwrap_or(if local { "/healthz" } else { "/" });
        let on_node = node_port(port.node_port);
        let numbers = [port.port.to_string(), on_node.text().unwrap_or_default()].concat();
        let hashed = [
            &site.owner.cluster,
            &service.namespace,
            &service.name,
            &numbers,
            protocol,
            "instance",
            check,
            &interval.to_string(),
        ];
        TargetGroup {
            name: name_prefix(service) + &short_hash::<Sha1>(&hashed),
            protocol,
            port: on_node,
            health: params! {
                "HealthCheckProtocol": check,
                "HealthCheckPort": own_port.flatten().unwrap_or("traffic-port".into()),
                "HealthCheckPath": check.starts_with("HTTP").then_some(path),
                "HealthCheckIntervalSeconds": number(interval),
                "HealthCheckTimeoutSeconds": number(health.timeout.unwrap_or(10.min(interval))),
                "HealthyThresholdCount": number(health.healthy.unwrap_or(threshold)),
                "UnhealthyThresholdCount": number(health.unhealthy.unwrap_or(threshold)),
            },
            attributes: options.target_attributes.clone(),
            origin: self.0.origin,
        }
    }

    fn mappings(&self, cx: &mut Planner<'_, '_>, subnets: &[Param]) -> Param {
        let options = &self.0.service.options;
        for given in [&options.addresses, &options.private_addresses] {
            if let Some(first) =
                given.first().filter(|_| given.len() != subnets.len() && subnets.iter().all(Param::is_known))
            {
                let message = format!("there are {} addresses for {} subnets", given.len(), subnets.len());
                cx.report(tightship_source::Finding::new(Rule::ServiceUnsupported, message, first.span));
            }
        }
        let nth = |given: &[crate::input::Given], index: usize| given.get(index).map(|each| each.value.clone());
        Param::list(subnets.iter().enumerate().map(|(index, subnet)| {
            params! {"SubnetId": subnet, "AllocationId": nth(&options.addresses, index), "PrivateIPv4Address": nth(&options.private_addresses, index)}
        }))
    }

    fn attributes(&self) -> Param {
        let options = &self.0.service.options;
        let log = &options.access_log;
        let word = |flag| if flag { "true" } else { "false" };
        let places = [("access_logs.s3.bucket", &log.bucket), ("access_logs.s3.prefix", &log.prefix)];
        let places =
            places.into_iter().filter_map(|(key, value)| Some((key, value.as_deref().filter(|_| log.enabled)?)));
        let flags = [
            ("load_balancing.cross_zone.enabled", word(options.cross_zone == Some(true))),
            ("access_logs.s3.enabled", word(log.enabled)),
        ];
        key_values(flags.into_iter().chain(places))
    }

    pub fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, to: Attachments<'_>) {
        let owned = self.owned(cx, site);
        let seen = self.observe(cx, site);
        let of_it = params! {"LoadBalancerArn": cx.known(seen, "LoadBalancerArn", "ARN", self.shape(site))};
        let attributes = cx.read(site.target.call("elbv2:DescribeLoadBalancerAttributes", of_it.clone()));
        let listeners = cx.read(site.target.call("elbv2:DescribeListeners", of_it));
        let mappings = self.mappings(cx, to.subnets);
        let handle = match (seen.found(), owned) {
            (Some(_), None) => return,
            (Some(actual), Some(handle)) => {
                cx.publish("hostname", &actual.text("DNSName").into());
                self.mend(cx, site, &handle, actual, to, mappings);
                handle
            }
            (None, _) => {
                let params = params! {
                    "Name": self.0.name,
                    "Type": "network",
                    "Scheme": self.0.scheme(),
                    "SubnetMappings": mappings,
                    "SecurityGroups": Param::list(to.groups),
                    "Tags": &site.tags,
                };
                let first_use = self.0.service_linked_role(cx, site);
                let step = cx.create(site.target.call("elbv2:CreateLoadBalancer", params).about(&first_use), &[]);
                let id = cx.result(step, "LoadBalancers/0/LoadBalancerArn", "ARN", self.shape(site));
                Handle { id, fact: Fact::of("loadbalancer").tagged(&site.tags), ready: vec![step] }
            }
        };
        // Both switches are off until they are set.
        let actual = Tags::from_reply(attributes.list("Attributes"));
        let holds = |pair: &Param| {
            pair.at("Key").text().map(|key| actual.get(&key).unwrap_or("false").to_owned()) == pair.at("Value").text()
        };
        if !self.attributes().items().iter().all(holds) {
            let params = params! {"LoadBalancerArn": &handle.id, "Attributes": self.attributes()};
            cx.update(site.target.call("elbv2:ModifyLoadBalancerAttributes", params).about(&handle.fact), &[]);
        }
        let changes = self.listeners(cx, site, &handle, listeners.list("Listeners"), to);
        let wanted: Vec<_> = self.0.service.ports.iter().map(|port| self.target_group(site, port).name).collect();
        self.remove_target_groups(cx, site, &wanted, &changes);
    }

    fn mend(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        handle: &Handle,
        actual: &Json,
        to: Attachments<'_>,
        mappings: Param,
    ) {
        if actual.text("Scheme") != self.0.scheme() {
            self.0.needs_replacing(cx, &format!("is {}", actual.text("Scheme")));
        }
        site.mend_tags(
            cx,
            handle.fact.clone(),
            &handle.fact.tags,
            "elbv2:AddTags",
            params! {"ResourceArns": [&handle.id]},
        );
        let call = |api, name, value| {
            site.target.call(api, params! {"LoadBalancerArn": &handle.id}.with(name, value)).about(&handle.fact)
        };
        if differences(to.groups, &actual.texts("SecurityGroups", "")) != Default::default() {
            cx.update(call("elbv2:SetSecurityGroups", "SecurityGroups", Param::list(to.groups)), &[]);
        }
        if differences(to.subnets, &actual.texts("AvailabilityZones", "SubnetId")) != Default::default() {
            cx.update(call("elbv2:SetSubnets", "SubnetMappings", mappings), &[]);
        }
    }

    /// Gives each port its listener and target group. Returns the steps that free a target group.
    fn listeners(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        balancer: &Handle,
        actual: &[Json],
        to: Attachments<'_>,
    ) -> Vec<StepId> {
        let service = self.0.service;
        let change = |cx: &mut Planner<'_, '_>, listener: &Json, api, params: Param| {
            let arn = listener.text("ListenerArn");
            let tags =
                balancer::tags(cx, site, "elbv2:DescribeTags", params! {"ResourceArns": [arn]}).unwrap_or_default();
            site.target.call(api, params.with("ListenerArn", arn)).about(&Fact::of("listener").tagged(&tags))
        };
        let mut freeing = Vec::new();
        for port in &service.ports {
            let Some(group) = self.target_group(site, port).ensure(cx, site, to) else { continue };
            self.0.begin(cx);
            let wanted = params! {
                "Protocol": if port.udp { "UDP" } else if port.certificate.is_some() { "TLS" } else { "TCP" },
                "Port": number(port.port),
                "Certificates": port.certificate.as_ref().map(|arn| [params! {"CertificateArn": arn}]),
                "SslPolicy": port.certificate.as_ref().and(service.options.tls_policy.as_ref()),
                "DefaultActions": [params! {"Type": "forward", "TargetGroupArn": &group.id}],
            };
            match actual.iter().find(|listener| listener.text("Port") == port.port.to_string()) {
                Some(listener) if agrees(&wanted, listener) => {}
                Some(listener) => {
                    let call = change(cx, listener, "elbv2:ModifyListener", wanted);
                    freeing.push(cx.update(call, &[]));
                }
                None => {
                    let params = wanted.with("LoadBalancerArn", &balancer.id).with("Tags", &site.tags);
                    cx.create(site.target.call("elbv2:CreateListener", params).about(&balancer.fact), &[]);
                }
            }
        }
        for stale in actual
            .iter()
            .filter(|listener| !service.ports.iter().any(|port| listener.text("Port") == port.port.to_string()))
        {
            let call = change(cx, stale, "elbv2:DeleteListener", params! {});
            freeing.push(cx.delete(call, &[]));
        }
        freeing
    }

    /// Removes our target groups for this Service, but for the `kept` ones and any that another load balancer uses.
    pub fn remove_target_groups(&self, cx: &mut Planner<'_, '_>, site: &Site, kept: &[String], after: &[StepId]) {
        let service = self.0.service;
        let all = target_group::all(cx, site);
        // A load balancer is still listed on its groups for a while after it has gone.
        let ours = |arn: &String| arn.rsplit('/').nth(1) == Some(self.0.name);
        let found =
            all.list("TargetGroups").iter().filter(|group| group.texts("LoadBalancerArns", "").iter().all(ours));
        let mut candidates: Vec<_> =
            found.map(|group| (group.text("TargetGroupName").to_owned(), Seen::Found(group))).collect();
        if !cx.is_live() {
            candidates.extend(service.ports.iter().map(|port| (self.target_group(site, port).name, Seen::Unknown)));
        }
        for (name, seen) in
            candidates.into_iter().filter(|(name, _)| name.starts_with(&name_prefix(service)) && !kept.contains(name))
        {
            cx.on(format!("target group {name}"), self.0.origin);
            let id = cx.known(seen, "TargetGroupArn", "ARN", TargetGroup::shape(site, &name));
            let tags =
                balancer::tags(cx, site, "elbv2:DescribeTags", params! {"ResourceArns": [&id]}).unwrap_or_default();
            if site.owner.claim(&tags) == Claim::Ours && tags.get(SERVICE_TAG) == Some(&service.full_name()) {
                TargetGroup::remove(
                    cx,
                    site,
                    &Handle { id, fact: Fact::of("targetgroup").tagged(&tags), ready: Vec::new() },
                    after,
                );
            }
        }
    }

    /// Removes the load balancer, and with it its listeners.
    pub fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, handle: &Handle, after: &[StepId]) -> StepId {
        self.0.begin(cx);
        cx.delete(
            site.target.call("elbv2:DeleteLoadBalancer", params! {"LoadBalancerArn": &handle.id}).about(&handle.fact),
            after,
        )
    }
}
