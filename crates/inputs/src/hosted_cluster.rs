//! HyperShift's HostedCluster and AWSEndpointService.

use tightship_call::Release;
use tightship_iam::Arn;
use tightship_source::{Document, Field, Problems, Span};

use crate::tags::GivenTag;
use crate::{Given, dns_name, region};

/// One of the seven operators that get a role.
#[derive(Clone, Copy, Debug)]
pub struct Operator {
    /// Its key in `rolesRef`.
    pub key: &'static str,
    /// The end of its role's name, and its entry in `data/roles.yaml`.
    pub role: &'static str,
    /// Its name in a forecast.
    pub actor: &'static str,
    /// Its service accounts, as `namespace:name`.
    pub accounts: &'static [&'static str],
}

const fn operator(
    key: &'static str,
    role: &'static str,
    actor: &'static str,
    accounts: &'static [&'static str],
) -> Operator {
    Operator { key, role, actor, accounts }
}

pub const CONTROL_PLANE: &str = "control-plane-operator";

pub const OPERATORS: [Operator; 7] = [
    operator("ingressARN", "openshift-ingress", "ingress-operator", &["openshift-ingress-operator:ingress-operator"]),
    operator(
        "imageRegistryARN",
        "openshift-image-registry",
        "registry-operator",
        &["openshift-image-registry:cluster-image-registry-operator", "openshift-image-registry:registry"],
    ),
    operator(
        "storageARN",
        "aws-ebs-csi-driver-controller",
        "storage-operator",
        &["openshift-cluster-csi-drivers:aws-ebs-csi-driver-controller-sa"],
    ),
    operator(
        "networkARN",
        "cloud-network-config-controller",
        "network-operator",
        &["openshift-cloud-network-config-controller:cloud-network-config-controller"],
    ),
    operator(
        "kubeCloudControllerARN",
        "cloud-controller",
        "cloud-controller",
        &["kube-system:kube-controller-manager"],
    ),
    operator("nodePoolManagementARN", "node-pool", "node-pool", &["kube-system:capa-controller-manager"]),
    operator("controlPlaneOperatorARN", CONTROL_PLANE, CONTROL_PLANE, &["kube-system:control-plane-operator"]),
];

#[derive(Clone, Debug)]
pub struct HostedCluster {
    pub document: Document,
    pub name: Given,
    pub namespace: String,
    pub infra_id: Option<Given>,
    pub issuer: Option<Given>,
    pub base_domain: String,
    pub zones: Vec<String>,
    pub region: Given,
    pub release: Option<Release>,
    /// Whether its status shows that a release has been installed.
    pub is_running: bool,
    /// The line that makes the control plane reachable by PrivateLink, if one does.
    pub private: Option<Span>,
    pub is_only_private: bool,
    pub vpc: Option<String>,
    pub subnet: Option<Given>,
    pub machine_ranges: Vec<String>,
    pub tags: Vec<GivenTag>,
    /// Each operator, with the role that `rolesRef` brings for it.
    pub roles: Vec<(Operator, Option<Given<Arn>>)>,
    pub principals: Vec<Given>,
    /// Whether the API server is reached through the router.
    pub api_is_routed: bool,
    pub public_addresses: bool,
    /// Whether its owner signs its tokens' keys and publishes them, and not HyperShift's operator.
    pub has_signing_key: bool,
    /// The keys of those of `tags` to which a NodePool may give another value.
    pub overridable_tags: Vec<String>,
    pub router: Router,
    pub secret_encryption: Option<SecretEncryption>,
    pub private_zone: Option<String>,
    pub shared_vpc: Option<Box<SharedVpc>>,
}

/// The roles in the account that owns the VPC, and the zone that its owner has made for the control plane's names.
#[derive(Clone, Debug)]
pub struct SharedVpc {
    pub zone_role: Given<Arn>,
    pub endpoint_role: Given<Arn>,
    pub local_zone: Given,
}

impl SharedVpc {
    fn read(field: Field<'_>) -> Option<SharedVpc> {
        field.node()?;
        let role = |name| {
            let field = field.at("rolesRef").at(name).required();
            Some(Given { value: field.parse("a role's ARN")?, span: field.span() })
        };
        let (zone_role, endpoint_role, local_zone) =
            (role("ingressARN"), role("controlPlaneARN"), Given::required(field.at("localZoneID")));
        Some(SharedVpc { zone_role: zone_role?, endpoint_role: endpoint_role?, local_zone })
    }
}

/// The default router, as HyperShift sets it up.
#[derive(Clone, Debug)]
pub struct Router {
    /// The domain of the cluster's applications.
    pub domain: String,
    pub is_published: bool,
    pub nlb: bool,
    pub internal: bool,
}

impl Router {
    fn read(root: Field<'_>, is_only_private: bool) -> Router {
        let (ingress, dns) = (root.path("spec.configuration.ingress"), root.path("spec.dns"));
        // An empty prefix is a choice of its own, and not the default.
        let prefix = dns.at("baseDomainPrefix").text().or(root.path("metadata.name").text());
        let labels =
            [Some("apps"), prefix, dns.at("baseDomain").text()].into_iter().flatten().filter(|label| !label.is_empty());
        let chosen = ingress.at("appsDomain").set_text().or(ingress.at("domain").set_text());
        let annotation = |name| root.path("metadata.annotations").at(name).text();
        let nlb = ingress.path("loadBalancer.platform.aws.type").text() == Some("NLB");
        let scope = annotation("hypershift.openshift.io/ingress-controller-load-balancer-scope");
        let own = Router {
            domain: chosen.map_or_else(|| Vec::from_iter(labels).join("."), str::to_owned),
            is_published: annotation("hypershift.openshift.io/private-ingress-controller") != Some("true"),
            nlb,
            internal: nlb && (is_only_private || scope == Some("Internal")),
        };
        match root.path("spec.operatorConfiguration.ingressOperator.endpointPublishingStrategy") {
            strategy if strategy.exists() => Router {
                is_published: strategy.at("type").text() == Some("LoadBalancerService"),
                nlb: strategy.path("loadBalancer.providerParameters.aws.type").text() == Some("NLB"),
                internal: strategy.path("loadBalancer.scope").text() == Some("Internal"),
                ..own
            },
            _ => own,
        }
    }
}

/// The KMS keys with which the API server encrypts Secrets, and the role as which it uses them.
#[derive(Clone, Debug)]
pub struct SecretEncryption {
    pub keys: Vec<Given>,
    pub role: Option<Arn>,
    pub region: Option<String>,
}

impl SecretEncryption {
    fn read(field: Field<'_>) -> Option<SecretEncryption> {
        let aws = Some(field.path("kms.aws")).filter(|aws| aws.exists() && field.at("type").text() == Some("kms"))?;
        let keys = [Some(Given::required(aws.path("activeKey.arn"))), Given::text(aws.path("backupKey.arn"))];
        Some(SecretEncryption {
            keys: keys.into_iter().flatten().collect(),
            role: aws.path("auth.awsKms").parse("a role's ARN"),
            region: aws.at("region").set_text().map(str::to_owned),
        })
    }
}

pub(crate) fn resource_tags(list: Field<'_>) -> Vec<GivenTag> {
    let tag = |tag: Field<'_>| GivenTag {
        key: tag.at("key").required_text().to_owned(),
        value: tag.at("value").text().unwrap_or_default().to_owned(),
        span: tag.span(),
    };
    list.items().map(tag).collect()
}

pub(crate) fn namespace(root: Field<'_>) -> String {
    root.path("metadata.namespace").set_text().unwrap_or("clusters").to_owned()
}

/// The namespace in which a HostedCluster's control plane runs.
pub fn control_plane_namespace(namespace: &str, name: &str) -> String {
    format!("{namespace}-{}", name.replace('.', "-"))
}

/// An issuer's URL, which must be one that IAM takes.
pub(crate) fn issuer(field: Field<'_>) -> Option<Given> {
    // This default is inside the cluster, and of no use to IAM.
    let given = Given::text(field).filter(|given| given.value != "https://kubernetes.default.svc")?;
    if !given.value.strip_prefix("https://").is_some_and(|rest| crate::is_spelt_with(rest, "-._~/", 247)) {
        field.reject("an issuer must be an `https://` URL of at most 255 characters, with no port or query");
    }
    Some(given)
}

impl HostedCluster {
    /// Nothing, if it is for another platform.
    pub(crate) fn read(document: &Document, problems: &Problems) -> Option<HostedCluster> {
        let root = document.field(problems);
        let (spec, aws) = (root.at("spec"), root.path("spec.platform.aws"));
        if !aws.exists() {
            return None;
        }
        spec.without_slips(&["infraID", "issuerURL", "networking", "services", "release", "configuration"]);
        aws.without_slips(&[
            "rolesRef",
            "endpointAccess",
            "additionalAllowedPrincipals",
            "resourceTags",
            "cloudProviderConfig",
            "sharedVPC",
        ]);
        let refs = aws.at("rolesRef").only(&OPERATORS.map(|operator| operator.key));
        let brought = |operator: Operator| {
            let given = Given::text(refs.at(operator.key))?;
            let arn = given.value.parse::<Arn>().ok().filter(|arn| arn.is("role"));
            if arn.is_none() {
                refs.at(operator.key).reject(format!("`{}` must be a role's ARN", operator.key));
            }
            Some(Given { value: arn?, span: given.span })
        };
        let access = aws.at("endpointAccess");
        let mode = access.one_of(&["Public", "PublicAndPrivate", "Private"]).unwrap_or("Public");
        let is_routed_api = |each: Field<'_>| {
            each.at("service").text() == Some("APIServer")
                && each.path("servicePublishingStrategy.type").text() == Some("Route")
        };
        let ranges = spec
            .path("networking.machineNetwork")
            .items()
            .map(|each| Given::required(each.at("cidr")))
            .collect::<Vec<_>>();
        Some(HostedCluster {
            document: document.clone(),
            name: dns_name(root.path("metadata.name")),
            namespace: namespace(root),
            infra_id: spec.at("infraID").set_text().map(|_| dns_name(spec.at("infraID"))),
            issuer: issuer(spec.at("issuerURL")),
            base_domain: dns_name(spec.path("dns.baseDomain")).value,
            zones: ["dns.publicZoneID", "dns.privateZoneID"]
                .iter()
                .filter_map(|path| spec.path(path).set_text())
                .map(str::to_owned)
                .collect(),
            region: region(aws.at("region")),
            is_running: (document.field(problems).path("status.version.history").items())
                .any(|each| each.at("state").text() == Some("Completed")),
            release: spec.path("release.image").text().and_then(|image| image.rsplit(':').next()?.parse().ok()),
            private: (mode != "Public").then(|| access.span()),
            is_only_private: mode == "Private",
            vpc: aws.path("cloudProviderConfig.vpc").set_text().map(str::to_owned),
            subnet: Given::text(aws.path("cloudProviderConfig.subnet.id")),
            machine_ranges: if ranges.is_empty() { Vec::new() } else { crate::service::ranges(ranges, spec) },
            tags: resource_tags(aws.at("resourceTags")),
            roles: OPERATORS.into_iter().map(|operator| (operator, brought(operator))).collect(),
            principals: aws.at("additionalAllowedPrincipals").items().map(Given::required).collect(),
            api_is_routed: spec.at("services").items().any(is_routed_api),
            public_addresses: root
                .path("metadata.annotations")
                .at("hypershift.openshift.io/aws-machine-public-ips")
                .text()
                == Some("true"),
            has_signing_key: spec.at("serviceAccountSigningKey").exists(),
            overridable_tags: (aws.at("resourceTags").items())
                .filter(|tag| tag.at("overridePolicy").text() == Some("Allow"))
                .filter_map(|tag| Some(tag.at("key").text()?.to_owned()))
                .collect(),
            router: Router::read(root, mode == "Private"),
            secret_encryption: SecretEncryption::read(spec.at("secretEncryption")),
            private_zone: spec.path("dns.privateZoneID").set_text().map(str::to_owned),
            shared_vpc: SharedVpc::read(aws.at("sharedVPC")).map(Box::new),
        })
    }
}

#[derive(Clone, Debug)]
pub struct EndpointRequest {
    pub name: Given,
    pub namespace: String,
    pub balancer: Given,
    pub subnets: Vec<Given>,
    pub tags: Vec<GivenTag>,
}

impl EndpointRequest {
    pub(crate) fn read(root: Field<'_>) -> EndpointRequest {
        root.at("spec").without_slips(&["subnetIDs", "resourceTags"]);
        EndpointRequest {
            name: dns_name(root.path("metadata.name")),
            namespace: namespace(root),
            balancer: dns_name(root.path("spec.networkLoadBalancerName")),
            subnets: root.path("spec.subnetIDs").items().map(Given::required).collect(),
            tags: resource_tags(root.path("spec.resourceTags")),
        }
    }

    /// Whether it is for the router; the other is for the API server.
    pub fn is_router(&self) -> bool {
        self.name.value.contains("router")
    }
}
