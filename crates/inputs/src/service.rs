//! A Service of type LoadBalancer, and the annotations that shape its load balancer.

use std::cell::RefCell;
use std::str::FromStr;

use ipnet::IpNet;
use tightship_source::{Coverage, Field, Finding, Rule, Span, nearest};

use crate::tags::GivenTag;
use crate::{Given, dns_name};

/// The `loadBalancerClass` of the Services that are tightship's to serve.
pub const CLASS: &str = "tightship/aws";
const PREFIX: &str = "service.beta.kubernetes.io/aws-load-balancer-";
const RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

#[derive(Clone, Debug)]
pub struct Service {
    /// The document's kind and name, as `--only` gives them.
    pub kind: &'static str,
    pub document_name: String,
    pub namespace: String,
    pub name: String,
    pub span: Span,
    /// The cluster gives a Service its uid and node ports, so a manifest from a repository has neither.
    pub uid: Option<String>,
    pub ports: Vec<Port>,
    /// The health check port, itself perhaps unknown, if traffic goes only to nodes with a pod.
    pub local: Option<Option<u16>>,
    /// Without these two, the cluster's defaults for ingress hold.
    pub nlb: Option<bool>,
    pub internal: Option<bool>,
    pub ranges: Vec<String>,
    pub tags: Vec<GivenTag>,
    pub options: Options,
    /// Whether another controller is responsible, so that nothing is planned.
    pub delegated: bool,
    pub has_class: bool,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub port: u16,
    pub node_port: Option<u16>,
    pub udp: bool,
    /// The certificate, if the load balancer ends TLS on this port.
    pub certificate: Option<String>,
}

/// The annotations that are honoured.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub groups: Vec<Given>,
    pub extra_groups: Vec<Given>,
    pub subnets: Vec<Given>,
    pub addresses: Vec<Given>,
    pub private_addresses: Vec<Given>,
    pub proxy_protocol: bool,
    pub tls_policy: Option<String>,
    pub backend_protocol: Option<&'static str>,
    pub health: Health,
    pub cross_zone: Option<bool>,
    pub idle_timeout: Option<u16>,
    pub draining: Option<bool>,
    pub draining_timeout: Option<u16>,
    pub access_log: AccessLog,
    pub target_attributes: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Health {
    pub protocol: Option<String>,
    pub port: Option<u16>,
    pub path: Option<String>,
    pub interval: Option<u16>,
    pub timeout: Option<u16>,
    pub healthy: Option<u16>,
    pub unhealthy: Option<u16>,
}

#[derive(Clone, Debug, Default)]
pub struct AccessLog {
    pub enabled: bool,
    pub bucket: Option<String>,
    pub prefix: Option<String>,
    pub interval: Option<u16>,
}

/// Hands out annotations and remembers which were asked for, so that none is passed over in silence.
struct Annotations<'a> {
    map: Field<'a>,
    asked: RefCell<Vec<&'static str>>,
}

impl<'a> Annotations<'a> {
    fn get(&self, name: &'static str) -> Option<Field<'a>> {
        self.asked.borrow_mut().push(name);
        self.map.entries().find(|field| field.name().strip_prefix(PREFIX) == Some(name))
    }

    fn text(&self, name: &'static str) -> Option<String> {
        self.get(name)?.set_text().map(str::to_owned)
    }

    fn flag(&self, name: &'static str) -> Option<bool> {
        self.get(name)?.flag()
    }

    fn number(&self, name: &'static str, range: std::ops::RangeInclusive<u16>) -> Option<u16> {
        let field = self.get(name)?;
        let number = field.text()?.trim().parse().ok().filter(|number| range.contains(number));
        if number.is_none() {
            field.reject(format!("`{name}` must be a number from {} to {}", range.start(), range.end()));
        }
        number
    }

    fn list(&self, name: &'static str) -> Vec<Given> {
        self.get(name).map(split).unwrap_or_default()
    }

    fn pairs(&self, name: &'static str) -> Vec<GivenTag> {
        let pair = |item: Given| {
            let (key, value) = item.value.split_once('=').unwrap_or((&item.value, ""));
            GivenTag { key: key.trim().to_owned(), value: value.trim().to_owned(), span: item.span }
        };
        self.list(name).into_iter().map(pair).collect()
    }

    fn ignored(&self, kind: &str) -> Vec<Finding> {
        let asked = self.asked.borrow();
        let is_ours =
            |name: &str| name.contains("aws-load-balancer") || name.starts_with("service.beta.kubernetes.io/");
        let unasked = |field: &Field<'_>| {
            is_ours(field.name())
                && field.name() != RANGES
                && !field.name().strip_prefix(PREFIX).is_some_and(|name| asked.contains(&name))
        };
        let warn = |field: Field<'_>| {
            let message = format!("the annotation `{}` is not honoured for {kind}", field.name());
            let name = field.name().rsplit("aws-load-balancer-").next().unwrap_or_default();
            let help = nearest(name, asked.iter().copied()).map(|right| format!("did you mean `{PREFIX}{right}`?"));
            Finding::new(Rule::AnnotationIgnored, message, field.span())
                .help(help.unwrap_or("`docs/reference/load-balancers.md` lists those that are".into()))
        };
        self.map.entries().filter(unasked).map(warn).collect()
    }
}

fn split(field: Field<'_>) -> Vec<Given> {
    let items = field.text().unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| Given { value: item.to_owned(), span: field.span() }).collect()
}

/// Source ranges as EC2 stores them, without host bits. With none, everyone may connect.
pub(crate) fn ranges(given: Vec<Given>, within: Field<'_>) -> Vec<String> {
    let parse = |range: &Given| {
        let network = IpNet::from_str(range.value.trim()).ok();
        if network.is_none() {
            within
                .problems()
                .push(Finding::input(format!("`{}` is not a range such as `192.0.2.0/24`", range.value), range.span));
        }
        network.map(|network| network.trunc().to_string())
    };
    let ranges: std::collections::BTreeSet<_> = given.iter().filter_map(parse).collect();
    if ranges.is_empty() { vec!["0.0.0.0/0".into()] } else { ranges.into_iter().collect() }
}

fn port_number(field: Field<'_>) -> Option<u16> {
    field.parse("a port number").filter(|port| *port != 0)
}

impl Service {
    /// Nothing, if the Service is of another type.
    pub(crate) fn read(root: Field<'_>) -> Option<Service> {
        let spec = root.at("spec");
        if spec.at("type").one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]) != Some("LoadBalancer") {
            return None;
        }
        let annotations = Annotations { map: root.path("metadata.annotations"), asked: RefCell::default() };
        let kind = annotations.get("type");
        let kind_text = kind.and_then(Field::text);
        let nlb = kind_text == Some("nlb");
        let listed: Vec<_> = spec.at("loadBalancerSourceRanges").items().map(Given::required).collect();
        let (name, namespace, uid) =
            (dns_name(root.path("metadata.name")), root.path("metadata.namespace"), root.path("metadata.uid"));
        let local = spec.at("externalTrafficPolicy").one_of(&["Cluster", "Local"]) == Some("Local");
        let mut service = Service {
            kind: "Service",
            document_name: name.value.clone(),
            namespace: namespace.set_text().map_or("default".into(), |_| dns_name(namespace).value),
            name: name.value,
            span: name.span,
            uid: uid.set_text().map(|_| dns_name(uid).value),
            ports: ports(spec, &annotations),
            local: local.then(|| port_number(spec.at("healthCheckNodePort"))),
            nlb: Some(nlb),
            internal: Some(annotations.text("internal").is_some_and(|value| value != "false")),
            ranges: ranges(if listed.is_empty() { split(annotations.map.at(RANGES)) } else { listed }, spec),
            tags: annotations.pairs("additional-resource-tags"),
            options: options(&annotations, nlb),
            delegated: false,
            has_class: spec.at("loadBalancerClass").set_text().is_some(),
            findings: annotations.ignored(if nlb { "a network load balancer" } else { "a classic load balancer" }),
        };
        let class = spec.at("loadBalancerClass");
        let asks_for_another = matches!(kind_text, Some("external" | "nlb-ip"));
        if let Some(kind) = kind.filter(|_| asks_for_another && class.text() == Some(CLASS)) {
            let message =
                format!("Service `{}` has tightship's class, but its type asks for another controller", service.name);
            service.findings =
                vec![Finding::new(Rule::ServiceUnsupported, message, kind.span()).help("use the type `nlb`, or none")];
            return Some(service);
        }
        if class.set_text().is_some_and(|class| class != CLASS) || asks_for_another {
            let message = format!("Service `{}` is left to another controller", service.name);
            let unjudged =
                Coverage::of(format!("Service/{}", service.name), format!("the load balancer of `{}`", service.name))
                    .omitted("another controller makes it", "check that controller's policy against the guardrails");
            let place = kind.map_or(class, |kind| class.or(kind)).span();
            service.findings = vec![Finding::new(Rule::InputSkipped, message, place).leaving(unjudged)];
            service.delegated = true;
            return Some(service);
        }
        if let Some(kind) = kind.filter(|_| !matches!(kind_text, None | Some("nlb" | "" | "elb" | "classic"))) {
            let message = "only the type `nlb` gives a network load balancer; this one will be classic";
            service.findings.push(Finding::new(Rule::AnnotationIgnored, message, kind.span()));
        }
        service.findings.extend(refusals(&service, spec));
        Some(service)
    }

    /// Whether the cluster's own cloud controller serves it.
    pub fn is_upstreams(&self) -> bool {
        !self.delegated && !self.has_class
    }

    /// Upstream's name for its load balancer, with a hole while it has no uid.
    pub fn balancer_name(&self) -> String {
        let uid = self.uid.clone().unwrap_or(tightship_iam::text::ID.to_string());
        format!("a{}", uid.replace('-', "")).chars().take(32).collect()
    }

    pub fn full_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// Whether it has what only the cluster can give it.
    pub fn is_from_cluster(&self) -> bool {
        self.uid.is_some() && self.ports.iter().all(|port| port.node_port.is_some()) && self.local != Some(None)
    }
}

fn ports(spec: Field<'_>, annotations: &Annotations<'_>) -> Vec<Port> {
    let (certificate, tls_ports) = (annotations.text("ssl-cert"), annotations.list("ssl-ports"));
    let port = |field: Field<'_>| {
        let number = field.at("port").required();
        let listed =
            |name: &Given| name.value == "*" || [number.text(), field.at("name").text()].contains(&Some(&name.value));
        let udp = field.at("protocol").one_of(&["TCP", "UDP"]) == Some("UDP");
        Some(Port {
            port: number.parse::<std::num::NonZeroU16>("a port number")?.get(),
            node_port: port_number(field.at("nodePort")),
            udp,
            certificate: certificate.clone().filter(|_| !udp && (tls_ports.is_empty() || tls_ports.iter().any(listed))),
        })
    };
    spec.at("ports").items().filter_map(port).collect()
}

fn options(annotations: &Annotations<'_>, nlb: bool) -> Options {
    let choice = |name, choices| annotations.get(name).and_then(|field| field.one_of(choices));
    let own_port = annotations.text("healthcheck-port").is_some_and(|port| port != "traffic-port");
    let mut options = Options {
        groups: annotations.list("security-groups"),
        subnets: annotations.list("subnets"),
        tls_policy: annotations.text("ssl-negotiation-policy"),
        backend_protocol: choice("backend-protocol", &["tcp", "ssl", "http", "https"]),
        cross_zone: annotations.flag("cross-zone-load-balancing-enabled"),
        health: Health {
            protocol: choice("healthcheck-protocol", &["TCP", "HTTP", "HTTPS", "SSL", "tcp", "http", "https", "ssl"])
                .map(str::to_uppercase),
            port: own_port.then(|| annotations.number("healthcheck-port", 1..=65535)).flatten(),
            path: annotations.text("healthcheck-path"),
            interval: annotations.number("healthcheck-interval", 5..=300),
            timeout: annotations.number("healthcheck-timeout", 2..=if nlb { 120 } else { 60 }),
            healthy: annotations.number("healthcheck-healthy-threshold", 2..=10),
            unhealthy: annotations.number("healthcheck-unhealthy-threshold", 2..=10),
        },
        access_log: AccessLog {
            enabled: annotations.flag("access-log-enabled") == Some(true),
            bucket: annotations.text("access-log-s3-bucket-name"),
            prefix: annotations.text("access-log-s3-bucket-prefix"),
            interval: None,
        },
        ..Options::default()
    };
    if nlb {
        options.addresses = annotations.list("eip-allocations");
        options.private_addresses = annotations.list("private-ipv4-addresses");
        options.target_attributes =
            annotations.pairs("target-group-attributes").into_iter().map(|pair| (pair.key, pair.value)).collect();
    } else {
        options.extra_groups = annotations.list("extra-security-groups");
        options.proxy_protocol = choice("proxy-protocol", &["*"]).is_some();
        options.idle_timeout = annotations.number("connection-idle-timeout", 1..=4000);
        options.draining = annotations.flag("connection-draining-enabled");
        options.draining_timeout = annotations.number("connection-draining-timeout", 1..=3600);
        options.access_log.interval = annotations.number("access-log-emit-interval", 5..=60);
    }
    options
}

/// What the cloud controller refuses too.
fn refusals(service: &Service, spec: Field<'_>) -> Vec<Finding> {
    let udp = service.ports.iter().filter(|port| port.udp).count();
    let (log, health) = (&service.options.access_log, &service.options.health);
    let longest = match service.nlb {
        Some(true) => health.interval.unwrap_or(if service.local.is_some() { 10 } else { 30 }),
        _ => health.interval.unwrap_or(10) - 1,
    };
    [
        (spec.at("ports").items().next().is_none(), "ports", "it has no ports"),
        (udp != 0 && udp != service.ports.len(), "ports", "its ports mix TCP and UDP"),
        (udp != 0 && service.nlb != Some(true), "ports", "a classic load balancer carries no UDP"),
        (
            spec.at("sessionAffinity").set_text().is_some_and(|a| a != "None"),
            "sessionAffinity",
            "session affinity is not supported",
        ),
        (spec.at("loadBalancerIP").set_text().is_some(), "loadBalancerIP", "`loadBalancerIP` is not supported on AWS"),
        (
            health.timeout.is_some_and(|timeout| timeout > longest),
            "type",
            "its health check's timeout must be shorter than its interval",
        ),
        (log.enabled && log.bucket.is_none(), "type", "access logs need the annotation `access-log-s3-bucket-name`"),
    ]
    .into_iter()
    .filter(|(applies, ..)| *applies)
    .map(|(_, key, why)| {
        Finding::new(
            Rule::ServiceUnsupported,
            format!("Service `{}` gets no load balancer: {why}", service.name),
            spec.at(key).span(),
        )
    })
    .collect()
}
