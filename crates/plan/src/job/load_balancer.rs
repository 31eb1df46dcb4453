//! A Service's load balancer, its security group, and the rules that let it reach the nodes.

use sha2::Sha256;
use tightship_call::{Param, Reply, Seen, StepId, Tags, params};
use tightship_iam::text::ID;
use tightship_inputs::tags::{self, Dialect};
use tightship_inputs::{Given, Service};
use tightship_source::{Finding, Rule};

use super::Options;
use super::install::Install;
use crate::aws::resource::Handle;
use crate::aws::resource::balancer::{Attachments, Balancer, node_port, number};
use crate::aws::resource::classic_balancer::ClassicBalancer;
use crate::aws::resource::group_rule::{self, GroupRule, Source};
use crate::aws::resource::network::{self, Choice, ForeignGroup, Nodes, Placement};
use crate::aws::resource::network_balancer::NetworkBalancer;
use crate::aws::resource::node_rule::NodeRules;
use crate::aws::resource::security_group::SecurityGroup;
use crate::aws::resource::service_balancer::{SERVICE_TAG, ServiceBalancer, name_prefix};
use crate::digest::short_hash;
use crate::owner::{Claim, Site};
use crate::{Goal, Planner};

struct Job<'a> {
    install: &'a Install<'a>,
    service: &'a Service,
    options: &'a Options,
    balancer: Balancer<'a>,
    nlb: bool,
    /// The group's site. The load balancer's also has the Service's name among its tags.
    site: Site,
}

pub(super) fn plan(cx: &mut Planner<'_, '_>, install: &Install<'_>, service: &Service, options: &Options) {
    let config = install.config;
    if cx.goal == Goal::Apply || service.delegated {
        service
            .findings
            .iter()
            .cloned()
            .chain(tags::check(&service.tags, Dialect::Aws))
            .for_each(|finding| cx.report(finding));
    }
    if service.delegated {
        return;
    }
    let complete = if cx.goal == Goal::Apply { service.is_from_cluster() } else { service.uid.is_some() };
    if (cx.is_live() || install.owner.exporting) && !complete {
        let message = format!(
            "{} `{}` lacks the uid and node ports that only the cluster gives",
            service.kind, service.document_name
        );
        let help = format!(
            "give the output of `kubectl get service -n {} {} -o yaml`, or plan with `--offline`",
            service.namespace, service.name
        );
        return cx.report(Finding::input(message, service.span).help(help));
    }
    let user_tags = if config.propagates_tags() { config.user_tags.as_slice() } else { &[] };
    if user_tags.len() != config.user_tags.len() && cx.goal == Goal::Apply {
        cx.assume(
            "`userTags` are left off load balancers, as upstream leaves them, because `propagateUserTags` is not set",
        );
    }
    let site = install.site(cx, &[&install.cluster.settings.tags, user_tags, &service.tags]);
    let of_users = site.tags.0.keys().filter(|key| !key.starts_with("tightship:"));
    of_users.for_each(|key| cx.publish("tags", &key.into()));
    let name = service.balancer_name();
    let job = Job {
        install,
        service,
        options,
        balancer: Balancer {
            may_link_role: !options.is_operator,
            name: &name,
            only: Some(&service.name),
            internal: service.internal.unwrap_or(config.internal),
            origin: service.span,
        },
        nlb: service.nlb.unwrap_or(config.nlb),
        site: site.with_tags(&Tags::default().with(install.owner.kubernetes_key(), "owned")),
    };
    match cx.goal {
        Goal::Apply => job.ensure(cx),
        Goal::Destroy => job.remove(cx),
    }
}

impl Job<'_> {
    fn balancer_site(&self) -> Site {
        self.site.with_tags(&Tags::default().with(SERVICE_TAG, self.service.full_name()))
    }

    fn group(&self, nlb: bool) -> SecurityGroup {
        let (service, name) = (self.service, self.balancer.name);
        let (name, description) = if nlb {
            let uid = service.uid.clone().unwrap_or(ID.to_string());
            let hash = short_hash::<Sha256>(&[&self.site.owner.cluster, &service.name, &service.namespace, &uid]);
            (name_prefix(service) + &hash, "[k8s] Managed SecurityGroup for LoadBalancer".to_owned())
        } else {
            (format!("k8s-elb-{name}"), format!("Security group for Kubernetes ELB {name} ({})", service.full_name()))
        };
        let ports = service.ports.iter().flat_map(|port| {
            service
                .ranges
                .iter()
                .map(|range| GroupRule::port(if port.udp { "udp" } else { "tcp" }, &number(port.port), range))
        });
        let rules = ports.chain(service.ranges.iter().filter_map(|range| GroupRule::path_mtu(range))).collect();
        SecurityGroup { name, description, rules, origin: service.span }
    }

    /// The rules on the nodes' groups. Each carries the load balancer's name, which marks it as ours.
    fn node_rules(&self, group: &Handle, subnet_ranges: &[Param]) -> Vec<GroupRule> {
        let mark = |purpose: &str| self.marks().description(purpose);
        if !self.nlb {
            return vec![GroupRule::everything_from(&group.id).described(mark("elb"))];
        }
        let (service, mut rules) = (self.service, Vec::new());
        for port in &service.ports {
            let (protocol, traffic) = (if port.udp { "udp" } else { "tcp" }, node_port(port.node_port));
            rules.extend(
                service
                    .ranges
                    .iter()
                    .map(|range| GroupRule::port(protocol, &traffic, range).described(mark("nlb/client"))),
            );
            let check = ServiceBalancer::health_port(service, port);
            rules.extend(
                subnet_ranges.iter().map(|range| GroupRule::port("tcp", &check, range).described(mark("nlb/health"))),
            );
        }
        rules.extend(
            service
                .ranges
                .iter()
                .filter_map(|range| GroupRule::path_mtu(range))
                .map(|rule| rule.described(mark("nlb/mtu"))),
        );
        rules
    }

    fn marks(&self) -> NodeRules<'_> {
        NodeRules { site: &self.site, balancer: self.balancer.name, prefix: name_prefix(self.service) }
    }

    fn placement(&self, cx: &mut Planner<'_, '_>) -> Option<Placement> {
        let of_config = &self.install.config.subnets;
        let for_ingress =
            of_config.iter().filter(|subnet| subnet.roles.iter().any(|role| role == "IngressControllerLB"));
        let mut chosen = self.service.options.subnets.clone();
        if chosen.is_empty() && self.service.namespace == "openshift-ingress" {
            chosen = for_ingress.map(|subnet| subnet.id.clone()).collect();
        }
        let given =
            if chosen.is_empty() { of_config.iter().map(|subnet| subnet.id.clone()).collect() } else { chosen.clone() };
        Placement::find(
            cx,
            &self.site,
            &given,
            if chosen.is_empty() { Choice::Open } else { Choice::Exact },
            self.balancer.internal,
        )
    }

    /// The ids of the groups that annotations bring, by id or by name.
    fn brought(cx: &mut Planner<'_, '_>, given: &[Given], groups: Seen<'_>) -> Vec<Param> {
        let resolve = |each: &Given| {
            let named = |group: &serde_json::Value| {
                [group.text("GroupId"), group.text("GroupName")].contains(&each.value.as_str())
            };
            match groups.pick("SecurityGroups", named) {
                Seen::Found(group) => return group.text("GroupId").into(),
                Seen::Missing => {
                    let message = format!("the security group `{}` does not exist in the cluster's VPC", each.value);
                    cx.report(Finding::new(Rule::BroughtMissing, message, each.span));
                }
                Seen::Refused(_) | Seen::Unknown => {}
            }
            if each.value.starts_with("sg-") {
                (&each.value).into()
            } else {
                Param::unknown(&each.value, format!("sg-{ID}"))
            }
        };
        given.iter().map(resolve).collect()
    }

    fn ensure(&self, cx: &mut Planner<'_, '_>) {
        let (site, options) = (&self.site, &self.service.options);
        let (classic, network) = (ClassicBalancer(self.balancer, self.service), NetworkBalancer(self.balancer));
        if if self.nlb { classic.observe(cx, site) } else { network.observe(cx, site) }.found().is_some() {
            return self.balancer.needs_replacing(cx, "is of the other type");
        }
        let Some(placement) = self.placement(cx) else { return };
        let all_groups = network::groups(cx, site, &placement.vpc.id);
        let nodes = Nodes::find(cx, site, &placement.vpc, all_groups, self.options.nodes.as_deref());
        if nodes.ids.is_empty() {
            let message = format!(
                "the cluster has no running nodes, so Service `{}` gets a load balancer without targets",
                self.service.name
            );
            let note = match self.options.nodes {
                Some(_) => "nodes are the running machines that Nodes name in `providerID`".into(),
                None => format!("nodes are the machines tagged `{}`", site.owner.kubernetes_key()),
            };
            cx.report(cx.finding(Rule::NoNodes, message).note(note).help("apply again once there are nodes"));
        }
        let mut groups = Job::brought(cx, &options.groups, all_groups);
        if groups.is_empty() {
            let Some(own) = self.group(self.nlb).ensure(cx, site, &placement.vpc) else { return };
            self.open_nodes(cx, &own, &nodes, &placement, all_groups);
            groups.push(own.id);
        } else if let Some(given) =
            options.groups.first().filter(|_| cx.is_live() && !admits(&nodes, &groups) && !self.nlb)
        {
            let finding = Finding::new(
                Rule::BroughtUnverified,
                "no rule on the nodes lets the brought security groups in",
                given.span,
            );
            cx.report(finding.help("with brought groups no rule is touched; add one to the nodes' group"));
        }
        groups.extend(Job::brought(cx, &options.extra_groups, all_groups));
        let to =
            Attachments { vpc: &placement.vpc.id, subnets: &placement.subnets, groups: &groups, nodes: &nodes.ids };
        if self.nlb {
            ServiceBalancer(self.balancer, self.service).ensure(cx, &self.balancer_site(), to)
        } else {
            classic.ensure(cx, &self.balancer_site(), to)
        }
        if !options.groups.is_empty() {
            self.retire_own_group(cx, all_groups, &groups);
        }
    }

    /// Once brought groups have taken its place, ours would only use up a rule on the nodes' group.
    fn retire_own_group(&self, cx: &mut Planner<'_, '_>, all_groups: Seen<'_>, in_use: &[Param]) {
        let (site, group) = (&self.site, self.group(self.nlb));
        let seen = all_groups.pick("SecurityGroups", |each| each.text("GroupName") == group.name);
        let own = seen.found().map(|each| ForeignGroup::seen(site, each).handle);
        let Some(own) = own.filter(|own| site.owner.claim(&own.fact.tags) == Claim::Ours && !in_use.contains(&own.id))
        else {
            return;
        };
        let swapped = cx.steps_so_far();
        let mut freed = swapped.clone();
        for each in all_groups.list("SecurityGroups") {
            let mut other = ForeignGroup::seen(site, each);
            other.handle.ready.clone_from(&swapped);
            freed.extend(self.set_rules(cx, &other, &[]));
        }
        group.remove(cx, site, &own, &freed);
    }

    /// Puts our rules on the nodes' groups, and takes them off groups that no node has any more.
    fn open_nodes(
        &self,
        cx: &mut Planner<'_, '_>,
        own: &Handle,
        nodes: &Nodes,
        placement: &Placement,
        all_groups: Seen<'_>,
    ) {
        let wanted = self.node_rules(own, &placement.ranges);
        let others = all_groups.list("SecurityGroups").iter().map(|group| ForeignGroup::seen(&self.site, group));
        let is_former = |other: &ForeignGroup| {
            other.handle.id != own.id && !nodes.groups.iter().any(|group| group.handle.id == other.handle.id)
        };
        // While there are no nodes, as when all are stopped, the rules stay where they are.
        let former = others.filter(is_former).filter(|_| !nodes.ids.is_empty()).map(|group| (group, &[][..]));
        for (mut group, wanted) in nodes.groups.iter().map(|group| (group.clone(), wanted.as_slice())).chain(former) {
            // The rules are known for ours by way of our group, so it must exist before they do.
            group.handle.ready.clone_from(&own.ready);
            self.set_rules(cx, &group, wanted);
        }
    }

    fn set_rules(&self, cx: &mut Planner<'_, '_>, group: &ForeignGroup, wanted: &[GroupRule]) -> Vec<StepId> {
        let name =
            if group.handle.id.is_known() { group.handle.id.text().unwrap_or_default() } else { "of the nodes".into() };
        cx.on(format!("security group {name}"), self.service.span);
        let removable = self.marks().removable(cx, group);
        group_rule::reconcile(cx, &self.site, &group.handle, (&group.rules, wanted), |rule| removable.contains(rule))
    }

    /// Removes whichever kind is there, since the annotation may have changed since it was made.
    fn remove(&self, cx: &mut Planner<'_, '_>) {
        let (site, balancer_site) = (&self.site, &self.balancer_site());
        let (classic, network) = (ClassicBalancer(self.balancer, self.service), NetworkBalancer(self.balancer));
        let kinds = if cx.is_live() { vec![false, true] } else { vec![self.nlb] };
        let has_own_group = cx.is_live() || self.service.options.groups.is_empty();
        let groups = kinds.iter().filter(|_| has_own_group).map(|nlb| self.group(*nlb));
        let groups: Vec<_> = groups
            .flat_map(|group| group.find(cx, site).into_iter().map(move |handle| (handle, group.clone())))
            .collect();
        let own: Vec<_> = groups.iter().map(|(handle, _)| handle).collect();

        let mut gone = Vec::new();
        // When load balancers go together, each leaves the shared rule to the others, so the operator looks again.
        if !own.is_empty() || self.options.is_operator {
            let all = cx.read(site.target.call("ec2:DescribeSecurityGroups", params! {}));
            let seen = all.list("SecurityGroups").iter().map(|group| ForeignGroup::seen(site, group));
            let assumed = own
                .first()
                .filter(|_| !cx.is_live())
                .map(|first| ForeignGroup::assumed(site, self.node_rules(first, &[])));
            for other in seen.chain(assumed).filter(|other| !own.iter().any(|group| group.id == other.handle.id)) {
                self.refuse_if_referenced(cx, &other, &own);
                gone.extend(self.set_rules(cx, &other, &[]));
            }
        }
        self.marks().leave(cx);
        if let Some(fact) = kinds.contains(&false).then(|| classic.owned(cx, balancer_site)).flatten() {
            gone.push(classic.remove(cx, balancer_site, &fact, &[]));
        }
        if kinds.contains(&true) {
            let handle = network.owned(cx, balancer_site);
            let removal = Vec::from_iter(handle.as_ref().map(|handle| network.remove(cx, balancer_site, handle, &[])));
            // A stored policy for a classic load balancer does not allow this look, and the operator's does.
            if self.nlb
                || self.options.is_operator
                || handle.is_some()
                || groups.iter().any(|(_, group)| group.name == self.group(true).name)
            {
                ServiceBalancer(self.balancer, self.service).remove_target_groups(cx, balancer_site, &[], &removal);
            }
            gone.extend(removal);
        }
        for (handle, group) in &groups {
            group.remove(cx, site, handle, &gone);
        }
    }

    /// EC2 will not delete a group that a rule names, and someone else's rule is not ours to remove.
    fn refuse_if_referenced(&self, cx: &mut Planner<'_, '_>, other: &ForeignGroup, own: &[&Handle]) {
        let names_ours = |rule: &GroupRule| own.iter().any(|group| rule.source == Source::Group(group.id.clone()));
        let removable = self.marks().removable(cx, other);
        if other.rules.iter().any(|rule| names_ours(rule) && !removable.contains(rule)) {
            let id = other.handle.id.text().unwrap_or_default();
            let message = format!(
                "a rule on `{id}` that tightship did not add names the security group of Service `{}`",
                self.service.name
            );
            cx.report(Finding::new(Rule::InUse, message, self.service.span).help("remove that rule first"));
        }
    }
}

/// Whether each of the nodes' groups lets one of `groups` in, or is one of them.
fn admits(nodes: &Nodes, groups: &[Param]) -> bool {
    let lets_in = |rule: &GroupRule| matches!(&rule.source, Source::Group(id) if groups.contains(id));
    nodes.groups.iter().all(|group| group.rules.iter().any(lets_in))
}
