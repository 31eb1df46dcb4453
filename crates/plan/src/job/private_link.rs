//! The private link from a hosted cluster's VPC to its control plane.

use std::collections::BTreeSet;

use tightship_call::{Reply, StepId, Tags};
use tightship_iam::Arn;
use tightship_inputs::Given;
use tightship_inputs::hosted_cluster::{CONTROL_PLANE, EndpointRequest};
use tightship_inputs::tags::{self, Dialect};
use tightship_source::{Finding, Rule, Severity, listed};

use super::{Hosted, Options};
use crate::aws::resource::balancer::number;
use crate::aws::resource::endpoint::Endpoint;
use crate::aws::resource::endpoint_service::{AllowedPrincipal, EndpointService, OBJECT_TAG};
use crate::aws::resource::group_rule::GroupRule;
use crate::aws::resource::network::{self, Choice, Placement};
use crate::aws::resource::security_group::SecurityGroup;
use crate::aws::resource::zone::{Address, NamedZone, Zone};
use crate::owner::Site;
use crate::{Goal, Planner};

/// An entry of `additionalAllowedPrincipals` as EC2 takes it.
fn principal(given: &Given) -> Result<AllowedPrincipal, Finding> {
    let refuse = |why: &str| Finding::new(Rule::PrincipalInvalid, format!("`{}` {why}", given.value), given.span);
    match given.value.parse::<Arn>() {
        _ if given.value == "*" => Ok(AllowedPrincipal::Everyone),
        Ok(arn) if arn.kind() == "assumed-role" => Err(refuse("is a session, which an endpoint service does not take")
            .help(format!("name its role: `{}`", arn.as_principal()))),
        Ok(arn)
            if arn.account().len() == 12
                && (arn.is("role") || arn.is("user") || (arn.service(), arn.resource()) == ("iam", "root")) =>
        {
            Ok(AllowedPrincipal::Named(arn.without_path()))
        }
        _ => Err(refuse("is not the ARN of a role, a user or an account's root")),
    }
}

/// What is wrong with a cluster's additional principals, whoever makes the endpoint service.
pub(super) fn check_principals(hosted: &Hosted<'_>) -> Vec<Finding> {
    let check = |given: &Given| match principal(given) {
        Ok(AllowedPrincipal::Everyone) => {
            let finding = Finding::new(
                Rule::PrincipalInvalid,
                "`*` lets every AWS account connect to the control plane",
                given.span,
            );
            Some(finding.severity(Severity::Warning).help("name the accounts or roles that need to"))
        }
        other => other.err(),
    };
    // HyperShift's own operator admits the control plane operator's role and these, and knows nothing of a shared VPC.
    let is_admitted = |role: &Arn| {
        let root = Arn::iam(role.partition(), role.account(), "root", "", "");
        let enough = [role, &root].map(|arn| AllowedPrincipal::Named(arn.without_path()));
        hosted
            .spec
            .principals
            .iter()
            .flat_map(principal)
            .any(|it| it == AllowedPrincipal::Everyone || enough.contains(&it))
    };
    let is_upstreams = hosted.spec.private.is_some() && hosted.cluster.endpoints.is_empty();
    let shut_out =
        hosted.cluster.spec.endpoint_role().filter(|role| is_upstreams && !is_admitted(&role.value)).map(|role| {
            let message =
                format!("`{}` would make the endpoint, but is not an allowed principal of its service", role.value);
            let help = format!("add `{}` to `additionalAllowedPrincipals`", role.value.without_path());
            Finding::new(Rule::PrincipalInvalid, message, role.span).help(help)
        });
    hosted.spec.principals.iter().filter_map(check).chain(shut_out).collect()
}

struct Link<'a> {
    request: &'a EndpointRequest,
    hosted: &'a Hosted<'a>,
    /// The cluster's account, and the one that its control plane runs in.
    site: Site,
    management: Site,
    /// Where its records are written. In a shared VPC that is as one of the owner's roles, and `site` is as the other.
    zone_site: Site,
}

fn as_role(site: Site, role: Option<Given<Arn>>) -> Site {
    Site { target: role.map_or(site.target.clone(), |role| site.target.assuming(&role.value)), ..site }
}

/// Plans a cluster's links. The control plane operator's role exists `after` those steps.
pub(super) fn plan(cx: &mut Planner<'_, '_>, hosted: &Hosted<'_>, options: &Options, after: &[StepId]) {
    let (requests, all) = (hosted.cluster.selected_endpoints(), &hosted.cluster.endpoints);
    let Some(first) = requests.first() else { return };
    let zone = NamedZone { name: format!("{}.hypershift.local", hosted.spec.name.value), origin: first.name.span };
    let (spec, shared) = (&hosted.cluster.spec, hosted.spec.shared_vpc.as_ref());
    let zone_site = as_role(hosted.site(cx, &[]), spec.zone_role());
    let link = |request: &&'_ EndpointRequest, cx: &mut Planner<'_, '_>| {
        let site = hosted.site(cx, &request.tags).with_tags(&Tags::default().with(OBJECT_TAG, &request.name.value));
        (Site { target: hosted.cluster.management_target(), ..site.clone() }, site)
    };
    let sites: Vec<_> = requests.iter().map(|request| link(request, cx)).collect();
    let links = requests.iter().zip(sites).map(|(request, (management, site))| {
        let zone_site = as_role(site.clone(), spec.zone_role());
        Link { request, hosted, site: as_role(site, spec.endpoint_role()), management, zone_site }
    });
    if cx.goal == Goal::Destroy {
        let mut zones = match shared {
            Some(shared) => Vec::from_iter(zone.brought(cx, &zone_site, &shared.local_zone.value, None)),
            None => zone.find(cx, &zone_site),
        };
        links.for_each(|link| link.remove(cx, &mut zones));
        for each in zones.iter().filter(|_| shared.is_none()) {
            if !each.remove_if_empty(cx, &zone_site, zone.origin).is_empty() {
                cx.report(
                    cx.finding(Rule::LeftBehind, format!("{} stays, because it holds other records", cx.subject())),
                );
            }
        }
        return;
    }

    let operator = hosted.operator_roles().into_iter().filter(|each| each.operator.role == CONTROL_PLANE);
    let additional = hosted.spec.principals.iter().filter_map(|given| principal(given).ok());
    let makers = operator.map(|each| each.arn).chain(spec.endpoint_role().map(|role| role.value));
    let principals: BTreeSet<_> =
        makers.map(|arn| AllowedPrincipal::Named(arn.without_path())).chain(additional).collect();
    let mut opened = None;
    for link in links {
        tags::check(&link.request.tags, Dialect::Aws).into_iter().for_each(|finding| cx.report(finding));
        link.check_creator(cx, &principals, options);
        let Some(place) = link.placement(cx) else { continue };
        let Some(service) = link.service().ensure(cx, &link.management, &principals, after) else { continue };
        let Some(group) = link.group().ensure(cx, &link.group_site(), &place.vpc) else { continue };
        let open = || match shared {
            Some(shared) => zone.brought(cx, &zone_site, &shared.local_zone.value, Some(&place.vpc.id)),
            None => Some(zone.ensure(cx, &zone_site, &place.vpc.id)),
        };
        let Some(opened) = opened.get_or_insert_with(open) else { continue };
        let is_used = |name: &str| opened.leads_to(name);
        let address = Address::Name(link.endpoint().ensure(cx, &link.site, (&service, &group), &place, is_used));
        cx.publish("endpointServiceName", &service.id);
        cx.publish("securityGroupID", &group.id);
        cx.publish("dnsZoneID", &opened.id().text().unwrap_or_default().trim_start_matches("/hostedzone/").into());
        // A name has one owner: the first router that wants it, or else the first request.
        let owner = |label| {
            all.iter().filter(|other| labels(other, hosted).contains(label)).min_by_key(|other| !other.is_router())
        };
        for label in labels(link.request, hosted)
            .iter()
            .filter(|label| owner(*label).is_some_and(|owner| owner.name.value == link.request.name.value))
        {
            opened.point(cx, &link.zone_site, label, &link.request.name.value, &address, link.request.name.span);
            cx.publish("dnsNames", &format!("{label}.{}", zone.name).into());
        }
    }
    for twin in opened
        .flatten()
        .filter(|_| shared.is_none())
        .map(|kept| zone.twins(cx, &zone_site, kept.id()))
        .into_iter()
        .flatten()
    {
        let message = format!("there is a second zone {} (`{}`)", zone.name, twin.id().text().unwrap_or_default());
        let stays = Finding::new(Rule::LeftBehind, message, zone.origin);
        cx.tidy(stays.clone(), |cx| {
            if !twin.remove_if_empty(cx, &zone_site, zone.origin).is_empty() {
                cx.report(stays.note("it holds records, so it stays").help("`destroy` removes both"));
            }
        });
    }
}

/// The names in the private zone that lead to a request's endpoint.
fn labels(request: &EndpointRequest, hosted: &Hosted<'_>) -> &'static [&'static str] {
    match (request.is_router(), hosted.spec.api_is_routed) {
        (true, true) => &["api", "*.apps"],
        (true, false) => &["*.apps"],
        (false, _) => &["api"],
    }
}

impl Link<'_> {
    fn service(&self) -> EndpointService {
        let EndpointRequest { name, balancer, .. } = self.request;
        EndpointService { object: name.value.clone(), balancer: balancer.value.clone(), origin: balancer.span }
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint { object: self.request.name.value.clone(), origin: self.request.name.span }
    }

    fn group(&self) -> SecurityGroup {
        let port = number(if self.request.is_router() { 443 } else { 6443 });
        SecurityGroup {
            name: format!("{}-vpce-{}", self.site.owner.cluster, self.request.name.value),
            description: "VPC endpoint security group".into(),
            rules: self.hosted.spec.machine_ranges.iter().map(|range| GroupRule::port("tcp", &port, range)).collect(),
            origin: self.request.name.span,
        }
    }

    fn group_site(&self) -> Site {
        self.site
            .with_tags(&Tags::default().with(self.site.owner.kubernetes_key(), "owned").with("Name", self.group().name))
    }

    fn placement(&self, cx: &mut Planner<'_, '_>) -> Option<Placement> {
        let (request, spec) = (self.request, self.hosted.spec);
        cx.on(format!("endpoint {}", request.name.value), request.name.span);
        let subnets = if request.subnets.is_empty() { spec.subnet.as_slice() } else { &request.subnets };
        if subnets.is_empty() || spec.machine_ranges.is_empty() {
            let finding =
                cx.finding(Rule::NetworkUnusable, format!("{} needs subnets, and the machines' range", cx.subject()));
            cx.report(
                finding.help("give `spec.subnetIDs` here, and `spec.networking.machineNetwork` in the HostedCluster"),
            );
            return None;
        }
        let mut place = Placement::find(cx, &self.site, subnets, Choice::Regional, true)?;
        if let Some(vpc) = spec.vpc.as_ref().filter(|_| !place.vpc.id.is_known()) {
            place.vpc.id = vpc.into();
        }
        self.keep_to_the_services_zones(cx, place, subnets)
    }

    /// EC2 refuses an endpoint in a zone that its service is not in.
    fn keep_to_the_services_zones(
        &self,
        cx: &mut Planner<'_, '_>,
        mut place: Placement,
        given: &[Given],
    ) -> Option<Placement> {
        // One zone has another name in another account.
        let by_id = self.management.target.account != self.site.target.account;
        let (zones, found) =
            (self.service().zones(cx, &self.management, by_id), network::subnets(cx, &self.site, given));
        let Some((zones, found)) = zones.zip(found) else { return Some(place) };
        let field = if by_id { "AvailabilityZoneId" } else { "AvailabilityZone" };
        let outside = found.iter().filter(|subnet| !zones.iter().any(|zone| zone == subnet.text(field)));
        let outside: Vec<_> = outside.map(|subnet| subnet.text("SubnetId")).collect();
        place.subnets.retain(|id| !outside.iter().any(|other| *id == (*other).into()));
        let balancer = &self.request.balancer;
        if place.subnets.is_empty() {
            let message =
                format!("no subnet of {} is in a zone of the load balancer `{}`", cx.subject(), balancer.value);
            cx.report(
                cx.finding(Rule::NetworkUnusable, message).help(format!("give a subnet in one of {}", listed(zones))),
            );
            return None;
        }
        if !outside.is_empty() {
            cx.assume(format!("{} leaves out {}, where its service is not offered", cx.subject(), listed(outside)));
        }
        Some(place)
    }

    /// To anyone in another account who is not allowed, the service does not exist.
    fn check_creator(&self, cx: &mut Planner<'_, '_>, principals: &BTreeSet<AllowedPrincipal>, options: &Options) {
        let is_one_account = self.management.target.account == self.site.target.account
            && self.hosted.cluster.accounts.management.as_ref().is_none_or(|account| account.caller.is_some());
        if is_one_account || self.site.target.role.is_some() {
            return;
        }
        let Some(creator) = options.creator.as_ref().or(self.hosted.cluster.account().caller.as_ref()) else {
            return cx
                .assume("whoever makes the endpoint is one of the allowed principals; `--caller` says who that is");
        };
        let root = Arn::iam(creator.partition(), creator.account(), "root", "", "").without_path();
        let sufficient = [
            AllowedPrincipal::Everyone,
            AllowedPrincipal::Named(root),
            AllowedPrincipal::Named(creator.as_principal()),
        ];
        if !sufficient.iter().any(|principal| principals.contains(principal)) {
            let message = format!(
                "`{creator}` would make the endpoint, but is not an allowed principal of the service in the other account"
            );
            let help = format!(
                "add `{}` to `additionalAllowedPrincipals`, or act as one of them with `--cluster-role`",
                creator.as_principal()
            );
            cx.report(Finding::new(Rule::PrincipalInvalid, message, self.request.name.span).help(help));
        }
    }

    fn remove(&self, cx: &mut Planner<'_, '_>, zones: &mut [Zone<'_>]) {
        let mut unnamed = Vec::new();
        for zone in zones {
            // Which names it has depends on settings that may have changed; its marks say.
            for label in if cx.is_live() { &["api", "*.apps"] } else { labels(self.request, self.hosted) } {
                unnamed.extend(zone.remove_record(
                    cx,
                    &self.zone_site,
                    (label, "CNAME"),
                    &self.request.name.value,
                    self.request.name.span,
                ));
            }
        }
        let disconnected = self.endpoint().remove(cx, &self.site, &unnamed);
        for group in self.group().find(cx, &self.group_site()) {
            self.group().remove(cx, &self.site, &group, &disconnected);
        }
        self.service().remove(cx, &self.management, &disconnected);
    }
}
