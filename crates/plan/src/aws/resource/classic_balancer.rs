//! A classic load balancer, with its listeners, policies, health check and instances.

use serde_json::Value as Json;
use tightship_call::{Fact, Param, Reply, Seen, StepId, params};
use tightship_iam::text::ANY;
use tightship_inputs::Service;
use tightship_inputs::service::Port;

use super::balancer::{self, Attachments, Balancer, node_port, number};
use super::{agrees, differences};
use crate::owner::Site;
use crate::{Effect, Planner};

const PROXY_POLICY: &str = "k8s-proxyprotocol-enabled";

#[derive(Clone, Copy, Debug)]
pub(crate) struct ClassicBalancer<'a>(pub Balancer<'a>, pub &'a Service);

/// Adds the calls on one load balancer. Each follows the last, since the API refuses concurrent changes.
struct Changes<'c, 'r, 'a> {
    cx: &'c mut Planner<'r, 'a>,
    site: &'c Site,
    name: &'c str,
    fact: Fact,
    last: Vec<StepId>,
}

impl Changes<'_, '_, '_> {
    fn add(&mut self, effect: Effect, api: &str, params: Param) {
        let params = Param::Map([params! {"LoadBalancerName": self.name}.entries(), params.entries()].concat());
        self.last = vec![self.cx.step(effect, self.site.target.call(api, params).about(&self.fact), &self.last)];
    }

    /// Adds a call with one list, unless the list is empty.
    fn each(&mut self, effect: Effect, api: &str, list: &str, items: impl IntoIterator<Item = Param>) {
        let items = Param::list(items);
        if !items.items().is_empty() {
            self.add(effect, api, params! {}.with(list, items));
        }
    }
}

impl ClassicBalancer<'_> {
    pub(crate) fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        self.0.begin(cx);
        let seen = cx.read(site.target.call("elb:DescribeLoadBalancers", params! {"LoadBalancerNames": [self.0.name]}));
        seen.pick("LoadBalancerDescriptions", |_| true)
    }

    /// The load balancer as a proof knows it, if it is ours.
    pub(crate) fn owned(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Option<Fact> {
        let seen = self.observe(cx, site);
        cx.may_exist(seen).then_some(())?;
        let tags = balancer::tags(cx, site, "elb:DescribeTags", params! {"LoadBalancerNames": [self.0.name]})?;
        site.owner.owns(cx, &tags).then(|| Fact::of("loadbalancer").tagged(&tags))
    }

    fn listener(&self, port: &Port) -> Param {
        let (front, back) = match (self.1.options.backend_protocol, &port.certificate) {
            (Some("http"), Some(_)) => ("HTTPS", "HTTP"),
            (Some("https"), Some(_)) => ("HTTPS", "HTTPS"),
            (Some("ssl"), Some(_)) => ("SSL", "SSL"),
            (_, Some(_)) => ("SSL", "TCP"),
            (Some("http"), None) => ("HTTP", "HTTP"),
            (_, None) => ("TCP", "TCP"),
        };
        params! {
            "Protocol": front,
            "LoadBalancerPort": number(port.port),
            "InstanceProtocol": back,
            "InstancePort": node_port(port.node_port),
            "SSLCertificateId": port.certificate.as_ref(),
        }
    }

    fn health_check(&self) -> Param {
        let service = self.1;
        let health = &service.options.health;
        let (protocol, port, path) = match service.local {
            Some(port) => ("HTTP", port, "/healthz"),
            None => {
                let first = service.ports.first();
                let encrypted = matches!(service.options.backend_protocol, Some("https" | "ssl"));
                (if encrypted { "SSL" } else { "TCP" }, first.and_then(|port| port.node_port), "/")
            }
        };
        let protocol = health.protocol.as_deref().unwrap_or(protocol);
        let path = if protocol.starts_with("HTTP") { health.path.as_deref().unwrap_or(path) } else { "" };
        let port = node_port(health.port.or(port)).text().unwrap_or_default();
        params! {
            "Target": format!("{protocol}:{port}{path}"),
            "Interval": number(health.interval.unwrap_or(10)),
            "Timeout": number(health.timeout.unwrap_or(5.min(health.interval.unwrap_or(10) - 1))),
            "HealthyThreshold": number(health.healthy.unwrap_or(2)),
            "UnhealthyThreshold": number(health.unhealthy.unwrap_or(6)),
        }
    }

    fn attributes(options: &tightship_inputs::service::Options) -> Param {
        let log = &options.access_log;
        let if_logging = |value: Option<Param>| value.filter(|_| log.enabled);
        params! {
            "CrossZoneLoadBalancing": params! {"Enabled": options.cross_zone.unwrap_or(false)},
            "ConnectionSettings": params! {"IdleTimeout": number(options.idle_timeout.unwrap_or(60))},
            "ConnectionDraining": params! {"Enabled": options.draining.unwrap_or(false), "Timeout": options.draining_timeout.map(number)},
            "AccessLog": params! {
                "Enabled": log.enabled,
                "S3BucketName": if_logging(log.bucket.as_ref().map(Param::from)),
                "S3BucketPrefix": if_logging(log.prefix.as_ref().map(Param::from)),
                "EmitInterval": if_logging(log.interval.map(number)),
            },
        }
    }

    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, to: Attachments<'_>) {
        let (name, service) = (self.0.name, self.1);
        let owned = self.owned(cx, site);
        let seen = self.observe(cx, site);
        if seen.found().is_some() && owned.is_none() {
            return;
        }
        seen.found().iter().for_each(|actual| cx.publish("hostname", &actual.text("DNSName").into()));
        let get_attributes = site.target.call("elb:DescribeLoadBalancerAttributes", params! {"LoadBalancerName": name});
        let attributes = if cx.may_exist(seen) { cx.read(get_attributes) } else { seen };
        let fact = owned.unwrap_or_else(|| Fact::of("loadbalancer").tagged(&site.tags));
        let listeners: Vec<_> = service.ports.iter().map(|port| self.listener(port)).collect();
        let mut changes = Changes { cx, site, name, fact, last: Vec::new() };
        let actual = seen.found().unwrap_or(&Json::Null);
        let kept = if seen.found().is_some() {
            self.mend(&mut changes, actual, to, &listeners)
        } else {
            let params = params! {
                "LoadBalancerName": name,
                "Listeners": Param::list(listeners),
                "Subnets": Param::list(to.subnets),
                "SecurityGroups": Param::list(to.groups),
                "Scheme": self.0.scheme(),
                "Tags": &site.tags,
            };
            let first_use = self.0.service_linked_role(changes.cx, site);
            let step = changes.cx.create(site.target.call("elb:CreateLoadBalancer", params).about(&first_use), &[]);
            changes.cx.publish("hostname", &changes.cx.result(step, "DNSName", "DNS name", ANY));
            changes.last = vec![step];
            Vec::new()
        };

        let health = self.health_check();
        if !agrees(&health, actual.at("HealthCheck")) {
            changes.add(Effect::Update, "elb:ConfigureHealthCheck", params! {"HealthCheck": health});
        }
        let wanted = ClassicBalancer::attributes(&service.options);
        let as_new = || wanted == ClassicBalancer::attributes(&Default::default());
        if !attributes.found().map_or_else(as_new, |reply| agrees(&wanted, reply.at("LoadBalancerAttributes"))) {
            changes.add(Effect::Update, "elb:ModifyLoadBalancerAttributes", params! {"LoadBalancerAttributes": wanted});
        }
        self.policies(&mut changes, actual, &kept);
        let (joining, leaving) = differences(to.nodes, &actual.texts("Instances", "InstanceId"));
        let instance = |id| params! {"InstanceId": id};
        changes.each(
            Effect::Update,
            "elb:RegisterInstancesWithLoadBalancer",
            "Instances",
            joining.into_iter().map(instance),
        );
        changes.each(
            Effect::Delete,
            "elb:DeregisterInstancesFromLoadBalancer",
            "Instances",
            leaving.into_iter().map(instance),
        );
    }

    /// Corrects what the create call sets. Returns the listeners that stay as they are.
    fn mend<'j>(
        &self,
        changes: &mut Changes<'_, '_, '_>,
        actual: &'j Json,
        to: Attachments<'_>,
        listeners: &[Param],
    ) -> Vec<&'j Json> {
        if actual.text("Scheme") != self.0.scheme() {
            self.0.needs_replacing(changes.cx, &format!("is {}", actual.text("Scheme")));
        }
        let (site, fact) = (changes.site, changes.fact.clone());
        site.mend_tags(
            changes.cx,
            fact.clone(),
            &fact.tags,
            "elb:AddTags",
            params! {"LoadBalancerNames": [self.0.name]},
        );
        if differences(to.groups, &actual.texts("SecurityGroups", "")) != Default::default() {
            changes.each(Effect::Update, "elb:ApplySecurityGroupsToLoadBalancer", "SecurityGroups", to.groups.to_vec());
        }
        // A zone can have one subnet, so the old ones go first.
        let (joining, leaving) = differences(to.subnets, &actual.texts("Subnets", ""));
        if !leaving.is_empty() && leaving.len() == actual.list("Subnets").len() {
            self.0.needs_replacing(changes.cx, "must keep one of its subnets while the others change");
        }
        changes.each(Effect::Delete, "elb:DetachLoadBalancerFromSubnets", "Subnets", leaving);
        changes.each(Effect::Update, "elb:AttachLoadBalancerToSubnets", "Subnets", joining);

        let is = |wanted: &Param, description: &Json| agrees(wanted, description.at("Listener"));
        let (kept, stale): (Vec<_>, Vec<_>) = actual
            .list("ListenerDescriptions")
            .iter()
            .partition(|each| listeners.iter().any(|wanted| is(wanted, each)));
        for port in stale.iter().filter_map(|each| each.text("Listener/LoadBalancerPort").parse().ok()) {
            changes.each(Effect::Delete, "elb:DeleteLoadBalancerListeners", "LoadBalancerPorts", [number(port)]);
        }
        let missing = listeners.iter().filter(|wanted| !kept.iter().any(|each| is(wanted, each))).cloned();
        changes.each(Effect::Create, "elb:CreateLoadBalancerListeners", "Listeners", missing);
        kept
    }

    /// The proxy protocol towards the nodes, and the TLS policy towards clients.
    fn policies(&self, changes: &mut Changes<'_, '_, '_>, actual: &Json, listeners: &[&Json]) {
        let service = self.1;
        let ensure = |changes: &mut Changes<'_, '_, '_>, name: &str, kind: &str, attribute: &str, value: &str| {
            if !actual.texts("Policies/OtherPolicies", "").iter().any(|other| other == name) {
                let attributes = [params! {"AttributeName": attribute, "AttributeValue": value}];
                let params = params! {"PolicyName": name, "PolicyTypeName": kind, "PolicyAttributes": attributes};
                changes.add(Effect::Create, "elb:CreateLoadBalancerPolicy", params);
            }
        };
        let has =
            |description: &Json, name: &str| description.texts("PolicyNames", "").iter().any(|other| other == name);

        let proxied = service.options.proxy_protocol;
        if proxied {
            ensure(changes, PROXY_POLICY, "ProxyProtocolPolicyType", "ProxyProtocol", "true");
        }
        for port in service.ports.iter().map(|port| node_port(port.node_port)) {
            let mut backends = actual.list("BackendServerDescriptions").iter();
            if backends.any(|backend| agrees(&port, backend.at("InstancePort")) && has(backend, PROXY_POLICY))
                != proxied
            {
                let params =
                    params! {"InstancePort": port, "PolicyNames": Param::list(proxied.then_some(PROXY_POLICY))};
                changes.add(Effect::Update, "elb:SetLoadBalancerPoliciesForBackendServer", params);
            }
        }

        let encrypted: Vec<_> =
            service.ports.iter().filter(|port| port.certificate.is_some()).map(|port| number(port.port)).collect();
        let Some(reference) = service.options.tls_policy.as_ref().filter(|_| !encrypted.is_empty()) else { return };
        let name = format!("k8s-SSLNegotiationPolicy-{reference}");
        ensure(changes, &name, "SSLNegotiationPolicyType", "Reference-Security-Policy", reference);
        for port in encrypted {
            if !listeners.iter().any(|each| agrees(&port, each.at("Listener/LoadBalancerPort")) && has(each, &name)) {
                changes.add(
                    Effect::Update,
                    "elb:SetLoadBalancerPoliciesOfListener",
                    params! {"LoadBalancerPort": port, "PolicyNames": [&name]},
                );
            }
        }
    }

    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, fact: &Fact, after: &[StepId]) -> StepId {
        self.0.begin(cx);
        cx.delete(
            site.target.call("elb:DeleteLoadBalancer", params! {"LoadBalancerName": self.0.name}).about(fact),
            after,
        )
    }
}
