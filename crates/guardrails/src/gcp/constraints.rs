//! Which constraints a request meets, and what the policies in force make of it.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Seen, params};
use tightship_iam::Truth;

use super::policy::{InForce, LOCATIONS, Unsettled};
use super::tags::Tags;
use super::{Project, Read, custom, locations};
use crate::Tested;
use crate::azure::with_holes;
use crate::governing::text;
use crate::{Governs, Objection, Ruling};

/// What a constraint must be for a request to pass.
#[derive(Clone, Debug)]
enum Wanted {
    Off,
    /// A list that allows this value.
    Value(String),
    /// It may matter if it restricts anything at all, and this says what that turns on.
    Perhaps(&'static str),
}

/// The constraints that [`met`] can name. Each may have a managed form too.
const MODELLED: &str = "gcp.resourceLocations gcp.restrictServiceUsage gcp.restrictNonCmekServices gcp.restrictCmekCryptoKeyProjects \
    compute.vmExternalIpAccess compute.requireShieldedVm compute.trustedImageProjects compute.vmCanIpForward \
    compute.restrictNonConfidentialComputing compute.restrictSharedVpcSubnetworks compute.restrictCloudNATUsage \
    compute.restrictLoadBalancerCreationForTypes compute.disableGlobalLoadBalancing compute.requireVpcFlowLogs \
    storage.uniformBucketLevelAccess storage.restrictAuthTypes storage.publicAccessPrevention iam.allowedPolicyMemberDomains \
    iam.allowedPolicyMembers iam.disableServiceAccountCreation \
    iam.disableServiceAccountKeyCreation";
/// Those about things that no program of the install does.
const HARMLESS: &str = "compute.requireOsLogin compute.disableSerialPortAccess compute.disableSerialPortLogging \
    compute.disableNestedVirtualization compute.disableGuestAttributesAccess compute.skipDefaultNetworkCreation \
    compute.restrictProtocolForwardingCreationForTypes compute.restrictSharedVpcHostProjects compute.restrictVpcPeering \
    compute.restrictVpnPeerIPs compute.restrictXpnProjectLienRemoval compute.disableVpcExternalIpv6 compute.disableVpcInternalIpv6 \
    compute.disableInternetNetworkEndpointGroup compute.setNewProjectDefaultToZonalDNSOnly iam.disableServiceAccountKeyUpload \
    iam.automaticIamGrantsForDefaultServiceAccounts iam.serviceAccountKeyExposureResponse iam.disableAuditLoggingExemption \
    gcp.detailedAuditLoggingMode storage.secureHttpTransport iam.disableServiceAccountApiKeyCreation \
    iam.preventPrivilegedBasicRolesForDefaultServiceAccounts iam.workloadIdentityPoolAwsAccounts \
    gcp.restrictTLSVersion compute.requireSslPolicy \
    compute.restrictDedicatedInterconnectUsage compute.restrictPartnerInterconnectUsage";

/// Whether a constraint's conditions see the tags that a resource is made with, beside its project's.
fn sees_own_tags(name: &str) -> bool {
    let older = [LOCATIONS, "gcp.restrictNonCmekServices", "gcp.restrictCmekCryptoKeyProjects"];
    name.starts_with("custom.") || name.contains(".managed.") || older.contains(&name)
}

/// Whether a policy for this constraint is judged, or is known to have no bearing on an install.
pub fn is_modelled(name: &str) -> bool {
    let (service, plain) = (name.split('.').next().unwrap_or_default(), name.replace(".managed.", "."));
    !["compute", "storage", "iam", "gcp", "dns"].contains(&service)
        || [MODELLED, HARMLESS].iter().any(|all| all.split(' ').any(|it| it == plain))
}

/// The first two names of a path, such as `projects/ID`.
fn project_in(path: &str) -> String {
    Vec::from_iter(path.split('/').take(2)).join("/")
}

fn of_instance(body: &Json, project: &str, zone: &str) -> Vec<(&'static str, Option<Wanted>)> {
    let itself = Wanted::Value(format!("projects/{project}/zones/{zone}/instances/{}", body.text("name")));
    let (card, image) = (body.list("networkInterfaces").first().unwrap_or(&Json::Null), body.list("disks").first());
    let (is_public, forwards) = (!card.list("accessConfigs").is_empty(), body.at("canIpForward") == true);
    let is_plain = body.at("confidentialInstanceConfig/enableConfidentialCompute") != true;
    let image = image.map(|disk| Wanted::Value(project_in(disk.text("initializeParams/sourceImage"))));
    let shared = Some(card.text("subnetwork")).filter(|subnet| project_in(subnet) != format!("projects/{project}"));
    vec![
        ("compute.vmExternalIpAccess", is_public.then(|| itself.clone())),
        ("compute.managed.vmExternalIpAccess", is_public.then_some(Wanted::Off)),
        ("compute.vmCanIpForward", forwards.then_some(itself)),
        ("compute.managed.vmCanIpForward", forwards.then_some(Wanted::Off)),
        (
            "compute.requireShieldedVm",
            (body.at("shieldedInstanceConfig/enableSecureBoot") != true).then_some(Wanted::Off),
        ),
        ("compute.trustedImageProjects", image),
        ("compute.managed.trustedImageProjects", Some(Wanted::Perhaps("its parameters, which are not modelled"))),
        ("compute.restrictNonConfidentialComputing", is_plain.then(|| Wanted::Value("compute.googleapis.com".into()))),
        ("compute.managed.restrictNonConfidentialComputing", is_plain.then_some(Wanted::Off)),
        ("compute.restrictSharedVpcSubnetworks", shared.map(|subnet| Wanted::Value(subnet.into()))),
    ]
}

/// The constraints that bear on the making of a resource of this `kind`.
fn met(kind: &str, body: &Json, project: &str, location: &str) -> Vec<(&'static str, Wanted)> {
    let (service, own) = kind.split_once('/').unwrap_or_default();
    let value = |text: &str| Some(Wanted::Value(text.to_owned()));
    let mut all = match own {
        "Instance" => of_instance(body, project, location),
        "ForwardingRule" => {
            let balancer = match (body.text("loadBalancingScheme"), location) {
                ("INTERNAL", _) => "INTERNAL_TCP_UDP",
                (_, "global") => "EXTERNAL_TCP_PROXY",
                _ => "EXTERNAL_NETWORK_TCP_UDP",
            };
            let global = (location == "global").then_some(Wanted::Off);
            vec![
                ("compute.restrictLoadBalancerCreationForTypes", value(balancer)),
                ("compute.disableGlobalLoadBalancing", global),
            ]
        }
        "Subnetwork" => vec![
            (
                "compute.restrictCloudNATUsage",
                value(&format!("projects/{project}/regions/{location}/subnetworks/{}", body.text("name"))),
            ),
            (
                "compute.requireVpcFlowLogs",
                Some(Wanted::Perhaps("whether GCP switches the logs on for a subnet that does not ask for them")),
            ),
        ],
        "Bucket" => {
            let unasked =
                Wanted::Perhaps("whether GCP switches uniform access on for a bucket that does not ask for it");
            let is_signed_for = body.text("name").ends_with("-bootstrap-ignition");
            vec![
                ("storage.uniformBucketLevelAccess", Some(unasked).filter(|_| body.at("iamConfiguration").is_null())),
                ("storage.restrictAuthTypes", value("RSA_SIGNED_REQUESTS").filter(|_| is_signed_for)),
            ]
        }
        // Every other grant of an install is to the project's own accounts.
        "AllowPolicy" if body.at("member") == "allUsers" => vec![
            ("storage.publicAccessPrevention", Some(Wanted::Off)),
            ("iam.allowedPolicyMemberDomains", value("allUsers")),
            ("iam.managed.allowedPolicyMembers", Some(Wanted::Off)),
        ],
        "ManagedZone" => vec![("gcp.restrictServiceUsage", value(service))],
        "ServiceAccount" => ["iam.disableServiceAccountCreation", "iam.managed.disableServiceAccountCreation"]
            .map(|it| (it, Some(Wanted::Off)))
            .into(),
        "ServiceAccountKey" => ["iam.disableServiceAccountKeyCreation", "iam.managed.disableServiceAccountKeyCreation"]
            .map(|it| (it, Some(Wanted::Off)))
            .into(),
        _ => Vec::new(),
    };
    if ["Instance", "Disk", "Bucket"].contains(&own) {
        let disk = body.list("disks").first().unwrap_or(body);
        all.push(
            match [disk.text("diskEncryptionKey/kmsKeyName"), body.text("encryption/defaultKmsKeyName")]
                .concat()
                .as_str()
            {
                "" => ("gcp.restrictNonCmekServices", value(service)),
                key => ("gcp.restrictCmekCryptoKeyProjects", value(&project_in(key))),
            },
        );
        all.extend([(LOCATIONS, value(location)), ("gcp.restrictServiceUsage", value(service))]);
    }
    all.into_iter().filter_map(|(name, wanted)| Some((name, wanted?))).collect()
}

type Refuses<'f, 'a> = &'f dyn Fn(&InForce, Read<'_, 'a>) -> Truth;

/// One request under one project's policies.
struct Request<'r, 'p, 'a> {
    read: Read<'r, 'a>,
    project: Project<'p>,
    call: &'p Call,
    objections: Vec<Objection>,
}

impl<'p, 'a: 'p> Request<'_, 'p, 'a> {
    fn own_tags(&self) -> Vec<String> {
        self.call.params.at("tags").items().iter().filter_map(Param::text).collect()
    }

    /// Nothing if it is not known, which is an objection if a read was refused or it `must_be_known`.
    fn in_force(&mut self, name: &str, must_be_known: bool) -> Option<(InForce, Tags<'p>)> {
        let why = match self.project.in_force(self.read, name) {
            Ok(rules) => {
                let own = if sees_own_tags(name) { self.own_tags() } else { Vec::new() };
                let tags = if rules.has_conditions() { self.project.tags(self.read, own) } else { Tags::default() };
                return Some((rules, tags));
            }
            Err(Unsettled::NotGiven) => {
                must_be_known.then(|| "the organisation's constraints are not known".to_owned())
            }
            Err(Unsettled::Unread(why)) => Some(why),
        };
        self.objections.extend(why.map(|why| Ruling::unread(why).into()));
        None
    }

    /// `refuses` says what some rules make of the request.
    fn object(&mut self, name: &str, rules: &InForce, doubt: String, tested: Vec<Tested>, refuses: Refuses<'_, 'a>) {
        let doubt = match refuses(rules, self.read) {
            Truth::Yes => None,
            Truth::Unknown => Some(doubt),
            Truth::No if rules.shadowed.as_deref().is_none_or(|it| refuses(it, self.read) == Truth::No) => return,
            Truth::No => {
                Some("whether the snapshot's refusal comes from a policy nearer to the project than this".into())
            }
        };
        let ruling = Ruling::Constraint { name: name.to_owned(), span: rules.span, doubt };
        self.objections.push(Objection { ruling, tested });
    }

    fn predefined(&mut self, name: &str, wanted: &Wanted, must_be_known: bool) {
        let Some((rules, tags)) = self.in_force(name, must_be_known) else { return };
        let project = self.project;
        let refuses = |rules: &InForce, read: Read<'_, 'a>| match wanted {
            Wanted::Off => rules.is_enforced(&tags),
            Wanted::Value(value) => rules.refuses(&tags, |listed| project.is_among(read, (name, value), listed)),
            Wanted::Perhaps(_) => rules.is_enforced(&tags).or(rules.refuses(&tags, |_| Truth::No)).and(Truth::Unknown),
        };
        let doubt = match wanted {
            Wanted::Perhaps(doubt) => doubt,
            Wanted::Value(_) if !rules.has_conditions() || tags.inherited.is_some() => {
                "whether its values hold the request's"
            }
            _ => "the project's tags, which `gcloud resource-manager tags bindings list --effective` prints",
        };
        let sent = if let Wanted::Value(value) = wanted { Some(value.clone()) } else { None };
        let named = rules
            .allowed_values()
            .flat_map(|value| if name == LOCATIONS { locations::examples(value) } else { vec![value.to_owned()] });
        let tested = Tested { field: name.to_owned(), named: named.collect(), sent };
        self.object(name, &rules, doubt.to_owned(), vec![tested], &refuses);
    }

    /// The custom constraints by their names: those of the files, and those that the organisation lists.
    fn custom_constraints(&mut self) -> BTreeMap<&'p str, &'p Json> {
        let organisation = self
            .project
            .ancestry(self.read)
            .and_then(|all| all.into_iter().find(|it| it.starts_with("organizations/")));
        let listing = organisation
            .map(|name| (self.read)(self.project.target.call("orgpolicy:ListCustom", params! {"organization": name})));
        let given = Vec::from_iter(
            self.project.given.iter().filter(|each| each.kind == Governs::CustomConstraint).map(|each| &each.body),
        );
        if let Some(Seen::Refused(reason)) = listing {
            self.objections.push(
                Ruling::unread(format!("the organisation's custom constraints could not be read ({reason})")).into(),
            );
        }
        let all = listing.into_iter().flat_map(|seen| seen.list("customConstraints")).chain(given);
        all.map(|each| (text(each, "name").rsplit('/').next().unwrap_or_default(), each)).collect()
    }

    fn custom(&mut self, kind: &str, body: &Json) {
        for (name, constraint) in self.custom_constraints().into_iter().filter(|(_, it)| custom::is_about(it, kind)) {
            let Some((rules, tags)) = self.in_force(name, false) else { continue };
            let own_tags = (kind == "compute.googleapis.com/Instance").then(|| self.own_tags());
            let outcome = custom::refuses(constraint, kind, body, own_tags.as_deref());
            let holds = outcome.as_ref().map_or(Truth::Unknown, |it| (*it).into());
            let condition = text(constraint, "condition");
            let named = Vec::from_iter(condition.split(['\'', '"']).skip(1).step_by(2).map(str::to_owned));
            let fields = condition
                .split("resource.")
                .skip(1)
                .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next());
            let tested = fields.map(|field| Tested {
                field: field.to_owned(),
                named: named.clone(),
                sent: body.at(field).as_str().map(str::to_owned),
            });
            let doubt = outcome.err().unwrap_or("the project's tags".into());
            self.object(name, &rules, doubt, tested.collect(), &|rules, _| rules.is_enforced(&tags).and(holds));
        }
    }
}

/// The type of what a permission makes, such as `compute.googleapis.com/HealthCheck` for `compute.regionHealthChecks.create`.
fn type_made_by(permission: &str) -> Option<String> {
    if permission == "resourcemanager.projects.setIamPolicy" {
        return Some("iam.googleapis.com/AllowPolicy".into());
    }
    let (service, things) = permission.trim_end_matches("Internal").strip_suffix(".create")?.split_once('.')?;
    let things = things.trim_start_matches("region").trim_start_matches("global");
    let thing = things.replace("ies", "ys").replace("sses", "sss");
    let (first, rest) = thing.strip_suffix('s')?.split_at_checked(1)?;
    Some(format!("{service}.googleapis.com/{}{rest}", first.to_uppercase()))
}

/// What the predefined constraints have against a call. If they `must_be_known`, silence about one is an objection.
pub fn objections<'p, 'a: 'p>(
    read: Read<'_, 'a>,
    project: Project<'p>,
    call: &'p Call,
    must_be_known: bool,
) -> Vec<Objection> {
    let kind = call.params.at("type").text().or_else(|| type_made_by(call.route()?.action)).unwrap_or_default();
    let (body, location) = (with_holes(call.params.at("body")), call.params.at("location").text().unwrap_or_default());
    let mut request = Request { read, project, call, objections: Vec::new() };
    for (name, wanted) in met(&kind, &body, project.id, &location) {
        request.predefined(name, &wanted, must_be_known);
    }
    request.objections
}

/// What the custom constraints have against a call. Of a resource that it does not describe, no field is known.
pub fn custom_objections<'p, 'a: 'p>(read: Read<'_, 'a>, project: Project<'p>, call: &'p Call) -> Vec<Objection> {
    let mut request = Request { read, project, call, objections: Vec::new() };
    if let Some(kind) = call.params.at("type").text().or_else(|| type_made_by(&call.action())) {
        request.custom(&kind, &with_holes(call.params.at("body")));
    }
    request.objections
}
