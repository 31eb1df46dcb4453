//! A Service as a network load balancer, under the names that the cloud controller would give its parts.

use sha1::Sha1;
use tightship_call::{Fact, Param, Reply, Seen, StepId, params};
use tightship_inputs::service::Port;
use tightship_inputs::{Given, Service};
use tightship_source::{Finding, Rule};

use super::Handle;
use super::balancer::{self, Attachments, Balancer, node_port, number};
use super::network_balancer::{Listener, NetworkBalancer, Wanted};
use super::target_group::{self, TargetGroup, key_values};
use crate::Planner;
use crate::digest::short_hash;
use crate::owner::{Claim, Site};

pub(crate) const SERVICE_TAG: &str = "kubernetes.io/service-name";

#[derive(Clone, Copy, Debug)]
pub(crate) struct ServiceBalancer<'a>(pub Balancer<'a>, pub &'a Service);

/// Upstream's `k8s-<namespace>-<name>-`, which a hash completes.
pub(crate) fn name_prefix(service: &Service) -> String {
    let short = |name: &str| name.chars().filter(char::is_ascii_alphanumeric).take(8).collect::<String>();
    format!("k8s-{}-{}-", short(&service.namespace), short(&service.name))
}

impl ServiceBalancer<'_> {
    /// The port on the nodes that health checks for `port` go to.
    pub(crate) fn health_port(service: &Service, port: &Port) -> Param {
        node_port(service.options.health.port.or(service.local.unwrap_or(port.node_port)))
    }

    fn target_group(&self, site: &Site, port: &Port) -> TargetGroup {
        let service = self.1;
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
        let own_port = (local || health.port.is_some()).then(|| ServiceBalancer::health_port(service, port).text());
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
            target_type: "instance",
            spared: Vec::new(),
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
        let options = &self.1.options;
        for given in [&options.addresses, &options.private_addresses] {
            if let Some(first) =
                given.first().filter(|_| given.len() != subnets.len() && subnets.iter().all(Param::is_known))
            {
                let message = format!("there are {} addresses for {} subnets", given.len(), subnets.len());
                cx.report(Finding::new(Rule::ServiceUnsupported, message, first.span));
            }
        }
        let nth = |given: &[Given], index: usize| given.get(index).map(|each| each.value.clone());
        Param::list(subnets.iter().enumerate().map(|(index, subnet)| {
            params! {"SubnetId": subnet, "AllocationId": nth(&options.addresses, index), "PrivateIPv4Address": nth(&options.private_addresses, index)}
        }))
    }

    fn attributes(&self) -> Param {
        let options = &self.1.options;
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

    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, to: Attachments<'_>) {
        let listener = |port: &Port| Listener {
            port: port.port,
            params: params! {
                "Protocol": if port.udp { "UDP" } else if port.certificate.is_some() { "TLS" } else { "TCP" },
                "Certificates": port.certificate.as_ref().map(|arn| [params! {"CertificateArn": arn}]),
                "SslPolicy": port.certificate.as_ref().and(self.1.options.tls_policy.as_ref()),
            },
            group: self.target_group(site, port),
        };
        let listeners = self.1.ports.iter().map(listener).collect();
        let wanted = Wanted {
            mappings: self.mappings(cx, to.subnets),
            attributes: self.attributes(),
            listeners,
            after: Vec::new(),
        };
        if let Some((_, freed)) = NetworkBalancer(self.0).ensure(cx, site, &wanted, to) {
            let kept: Vec<_> = wanted.listeners.into_iter().map(|listener| listener.group.name).collect();
            self.remove_target_groups(cx, site, &kept, &freed);
        }
    }

    /// Removes our target groups for this Service, but for the `kept` ones and any that another load balancer uses.
    pub(crate) fn remove_target_groups(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        kept: &[String],
        after: &[StepId],
    ) {
        let service = self.1;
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
}
