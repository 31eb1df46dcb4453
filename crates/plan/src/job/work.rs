//! The inputs, tied to their clusters and ready to be planned any number of times.

use std::sync::Arc;

use tightship_rbac::Object;
use tightship_source::{Finding, Rule, Span};

use super::{Cluster, Hosted, Options, Requests, load_balancer, managed, node_identities, private_link, stack};
use crate::input::hosted_cluster::{EndpointRequest, control_plane_namespace};
use crate::input::tags::{self, Dialect};
use crate::input::{Inputs, Service, is_spelt_with};
use crate::owner::Owner;
use crate::rest::RulingJudge;
use crate::{Goal, Judge, Plan, Planner, Reader, Session, Target, Verdict};

#[derive(Debug)]
pub struct Work<'a> {
    pub inputs: &'a Inputs,
    pub options: &'a Options,
    pub clusters: Vec<Cluster<'a>>,
    /// The cluster on Azure or GCP, of which only the node identities are planned.
    pub managed: Option<Cluster<'a>>,
    pub hosted: Vec<Hosted<'a>>,
    pub requests: Option<Requests<'a>>,
    /// The Kubernetes objects that are acted on.
    pub objects: Vec<Arc<Object>>,
    services: Vec<&'a Service>,
}

/// An error for each item whose name an earlier one has.
fn repeats(what: &str, items: impl Iterator<Item = (String, Span)>) -> Vec<Finding> {
    let mut seen = std::collections::BTreeMap::new();
    let repeat = |(name, span): (String, Span)| {
        let first = seen.insert(name.clone(), span)?;
        Some(Finding::input(format!("{what} `{name}` is given twice"), span).related(first, "the first is here"))
    };
    items.filter_map(repeat).collect()
}

impl<'a> Work<'a> {
    /// The errors are inputs that do not fit together.
    pub fn new(inputs: &'a Inputs, options: &'a Options) -> Result<Work<'a>, Vec<Finding>> {
        let mut errors = Vec::new();
        if let Some(id) = options.infra_id.as_ref().filter(|id| !is_spelt_with(id, "-", 253)) {
            errors.push(Finding::input(
                format!("the infra id `{id}` may hold only letters, digits and `-`"),
                Span::NOWHERE,
            ));
        }
        let has_no_other = inputs.install_configs.is_empty() && inputs.hosted_clusters.is_empty();
        let is_needed = has_no_other && inputs.services.iter().any(|each| each.kind == "Service");
        let configs = inputs.install_configs.iter().chain(inputs.installed.iter().filter(|_| is_needed));
        let clusters = configs.map(|config| Cluster::new(config, inputs, options));
        let clusters: Vec<_> =
            clusters.filter_map(|cluster| cluster.map_err(|error| errors.push(error)).ok()).collect();
        let hosted: Vec<_> = inputs.hosted_clusters.iter().map(|spec| Hosted::new(spec, inputs, options)).collect();
        let ids = clusters.iter().map(|each| (each.owner.cluster.clone(), each.config.name.span));
        errors.extend(repeats(
            "the cluster",
            ids.chain(hosted.iter().map(|each| (each.owner.cluster.clone(), each.spec.name.span))),
        ));
        errors.extend(repeats(
            "the load balancer of",
            inputs.services.iter().map(|each| (format!("{} {}", each.kind, each.full_name()), each.span)),
        ));
        errors.extend(repeats(
            "AWSEndpointService",
            inputs.endpoints.iter().map(|each| (format!("{}/{}", each.namespace, each.name.value), each.name.span)),
        ));

        errors.extend(repeats(
            "the Ignition config for",
            inputs.ignitions.iter().map(|each| (each.role.clone(), each.span)),
        ));
        if let (Some(ignition), [_, _, ..]) =
            (inputs.ignitions.first().filter(|_| !options.is_check), clusters.as_slice())
        {
            errors.push(Finding::input("Ignition configs need exactly one install-config beside them", ignition.span));
        }
        // The Service that the cluster made says more than the IngressController behind it.
        let selected =
            || inputs.services.iter().filter(|each| options.selects(each.kind, &each.namespace, &each.document_name));
        let is_superseded = |each: &Service| {
            each.kind != "Service"
                && selected().any(|other| other.kind == "Service" && other.full_name() == each.full_name())
        };
        let services: Vec<_> = selected().filter(|each| !is_superseded(each)).collect();
        let endpoints = inputs
            .endpoints
            .iter()
            .filter(|each| options.selects("AWSEndpointService", &each.namespace, &each.name.value));
        let objects = inputs
            .objects
            .iter()
            .filter(|each| options.selects(each.key.kind.name(), &each.key.namespace, &each.key.name));
        let objects: Vec<_> = objects.cloned().collect();
        errors.extend(repeats(
            "the object",
            inputs.objects.iter().map(|each| (each.key.to_string().replace('`', ""), each.span)),
        ));
        if let Some(only) = options.only.as_ref().filter(|_| services.len() + objects.len() + endpoints.count() > 1) {
            errors.push(
                Finding::input(format!("`{only}` is in more than one namespace"), Span::NOWHERE)
                    .help("write `--only KIND/NAMESPACE/NAME`"),
            );
        }
        // With no cluster beside it, an IngressController is there for its TLS profile alone.
        let is_wanted = |each: &&Service| each.kind == "Service" || !clusters.is_empty() || !hosted.is_empty();
        let services = services.into_iter().filter(is_wanted).collect();
        let mut managed =
            inputs.managed_configs.iter().filter(|config| options.selects("InstallConfig", "", &config.name.value));
        let (first, second) = (managed.next(), managed.next());
        let is_on_aws = clusters.iter().any(|cluster| cluster.is_selected(options))
            || (options.only.is_none() && !hosted.is_empty());
        if let Some(config) = second.or(first.filter(|_| is_on_aws)) {
            errors.push(
                Finding::input("a cluster on Azure or GCP must be the only one in a run", config.name.span)
                    .help("choose one with `--only InstallConfig/NAME`"),
            );
        }
        let managed =
            first.and_then(|config| Cluster::new(config, inputs, options).map_err(|error| errors.push(error)).ok());
        let mut work = Work { inputs, options, clusters, managed, hosted, requests: None, objects, services };
        work.requests = work.bind_requests().map_err(|error| errors.push(error)).ok().flatten();
        errors.extend(work.orphans());
        if errors.is_empty() { Ok(work) } else { Err(errors) }
    }

    /// An error for each document that lacks the cluster which it needs beside it.
    fn orphans(&self) -> Vec<Finding> {
        let lacks = |what: String, span, cluster: &str| {
            Finding::input(format!("{what} needs {cluster} beside it"), span)
                .help("that gives the cluster's region, name and tags")
        };
        let has_cluster = self.inputs.install_configs.len().max(self.clusters.len()) + self.hosted.len() == 1
            || self.managed.is_some();
        let services = self.services.iter().filter(|_| !has_cluster);
        let services = services.map(|each| {
            lacks(
                format!("{} `{}`", each.kind, each.document_name),
                each.span,
                "exactly one install-config or Infrastructure object",
            )
        });
        let endpoints =
            self.inputs.endpoints.iter().filter(|each| !self.hosted.iter().any(|hosted| self.links(hosted, each)));
        let endpoints = endpoints.map(|each| {
            lacks(format!("AWSEndpointService `{}`", each.name.value), each.name.span, "its HostedCluster")
        });
        let pools = self
            .inputs
            .node_pools
            .iter()
            .filter(|pool| !self.hosted.iter().any(|hosted| hosted.spec.name.value == pool.cluster));
        let pools = pools.map(|pool| {
            lacks(
                format!("NodePool `{}`", pool.name.value),
                pool.name.span,
                &format!("the HostedCluster `{}`", pool.cluster),
            )
        });
        services.chain(endpoints).chain(pools).collect()
    }

    /// An AWSEndpointService lives in its cluster's control plane namespace. Beside a single cluster, it is that one's.
    fn links(&self, hosted: &Hosted<'_>, request: &EndpointRequest) -> bool {
        self.hosted.len() == 1
            || request.namespace == control_plane_namespace(&hosted.spec.namespace, &hosted.spec.name.value)
    }

    fn endpoints(&self, hosted: &Hosted<'_>) -> Vec<&'a EndpointRequest> {
        let selected =
            |each: &&EndpointRequest| self.options.selects("AWSEndpointService", &each.namespace, &each.name.value);
        self.inputs.endpoints.iter().filter(selected).filter(|each| self.links(hosted, each)).collect()
    }

    fn bind_requests(&self) -> Result<Option<Requests<'a>>, Finding> {
        let (inputs, options) = (self.inputs, self.options);
        let selected: Vec<_> = inputs
            .credentials_requests
            .iter()
            .filter(|each| options.selects("CredentialsRequest", "", &each.name.value))
            .collect();
        let Some(span) = selected.first().map(|first| first.name.span).filter(|_| self.managed.is_none()) else {
            return Ok(None);
        };
        let infra_id = options.infra_id.as_ref().or(inputs.metadata.first().map(|metadata| &metadata.infra_id.value));
        let (target, owner, earlier, name, tags, issuer) =
            match (self.clusters.as_slice(), self.hosted.as_slice(), infra_id) {
                ([one], _, _) => {
                    let earlier = one.before_install().map(|earlier| earlier.owner);
                    (
                        one.target.clone(),
                        one.owner.clone(),
                        earlier,
                        &one.config.name.value,
                        one.config.user_tags.as_slice(),
                        None,
                    )
                }
                ([], [one], _) => (
                    one.target.clone(),
                    one.owner.clone(),
                    None,
                    &one.spec.name.value,
                    one.spec.tags.as_slice(),
                    one.spec.issuer.as_ref(),
                ),
                ([], [], Some(id)) => {
                    let target = Target::aws(
                        Session::Main,
                        &options.account(),
                        options.region.as_deref().unwrap_or("us-east-1"),
                    );
                    (
                        target,
                        Owner { cluster: id.clone(), domain: id.clone(), exporting: options.exporting },
                        None,
                        id,
                        &[][..],
                        None,
                    )
                }
                _ => {
                    let finding = Finding::input("CredentialsRequests need exactly one cluster beside them", span);
                    return Err(finding.help("give its install-config or HostedCluster, or its name with `--infra-id`"));
                }
            };
        Ok(Some(Requests {
            selected,
            inputs,
            target,
            owner,
            earlier,
            name: name.clone(),
            tags,
            issuer: issuer.or(inputs.issuer()),
        }))
    }

    pub(crate) fn selects_hosted(&self, hosted: &Hosted<'_>) -> bool {
        self.options.selects("HostedCluster", &hosted.spec.namespace, &hosted.spec.name.value)
    }

    fn selected_clusters(&self) -> impl Iterator<Item = &Cluster<'a>> {
        self.clusters.iter().filter(|cluster| cluster.is_selected(self.options))
    }

    /// The Services and IngressControllers that are acted on.
    pub fn services(&self) -> &[&'a Service] {
        &self.services
    }

    /// Whether a cluster's whole infrastructure is planned.
    pub fn has_stack(&self) -> bool {
        self.selected_clusters().any(|cluster| stack::is_wanted(cluster, self.inputs, self.options))
    }

    /// Whether there is nothing to plan.
    pub fn is_empty(&self) -> bool {
        let has_work = |hosted: &Hosted<'_>| {
            let pool = hosted
                .pools
                .iter()
                .any(|pool| self.options.selects("NodePool", &hosted.spec.namespace, &pool.name.value));
            self.selects_hosted(hosted) || pool || !self.endpoints(hosted).is_empty()
        };
        self.objects.is_empty()
            && self.managed.is_none()
            && self.selected_clusters().next().is_none()
            && self.services.is_empty()
            && self.requests.is_none()
            && !self.hosted.iter().any(has_work)
    }

    /// Where the first cluster's calls to AWS go.
    pub fn target(&self) -> Option<&Target> {
        self.managed.is_none().then_some(())?;
        let targets = self.clusters.iter().map(|each| &each.target).chain(self.hosted.iter().map(|each| &each.target));
        targets.chain(self.requests.iter().map(|each| &each.target)).next()
    }

    pub fn plan(&self, goal: Goal, reader: &mut Reader<'_>) -> Plan {
        let mut cx = self.begin(goal, reader);
        if !self.options.bootstrap_only {
            crate::kubernetes::plan(&mut cx, &self.objects, self.options.user.as_ref());
        }
        cx.finish()
    }

    /// Reads what it takes to judge the plan's calls to Azure or GCP, if it has any.
    pub fn managed_judge(&self, plan: &Plan, reader: &mut Reader<'_>) -> Option<RulingJudge> {
        Some(managed::judge("caller", self.managed.as_ref()?, self.options, plan.calls(), reader))
    }

    /// What the installer will be refused about identities on Azure or GCP, and the verdict on each of its calls.
    pub fn forecast_managed(&self, reader: &mut Reader<'_>) -> (Vec<Finding>, Vec<Verdict>) {
        let Some(cluster) = &self.managed else { return Default::default() };
        let calls = managed::installer_calls(cluster, self.inputs, self.options);
        let mut judge = managed::judge("installer", cluster, self.options, calls.iter().map(|(call, _)| call), reader);
        let verdicts = calls.iter().filter_map(|(call, origin)| judge.judge(call, *origin)).collect();
        (judge.findings(), verdicts)
    }

    /// The plan for the cloud alone, made without looking.
    pub fn offline(&self, goal: Goal) -> Plan {
        self.begin(goal, &mut Reader::offline()).finish()
    }

    /// Plans everything in the cloud.
    fn begin<'r, 's>(&'r self, goal: Goal, reader: &'r mut Reader<'s>) -> Planner<'r, 's> {
        let mut cx = Planner::new(goal, reader, &self.options.nonce);
        cx.former_tags = &self.options.former_tags;
        if let Some(cluster) = self.managed.as_ref().filter(|_| !self.options.bootstrap_only) {
            managed::plan(&mut cx, cluster, self.inputs, self.options);
            return cx;
        }
        if goal == Goal::Apply {
            let dialect = |cluster: &Cluster<'_>| {
                if cluster.config.installed_as.is_some() { Dialect::Aws } else { Dialect::Installer }
            };
            let configs = self.clusters.iter().map(|cluster| tags::check(&cluster.config.user_tags, dialect(cluster)));
            let principals = self.hosted.iter().map(private_link::check_principals);
            configs
                .chain(principals)
                .chain([tags::check(&self.inputs.settings.tags, Dialect::Aws)])
                .flatten()
                .for_each(|finding| cx.report(finding));
        }
        let (stacks, others): (Vec<_>, Vec<_>) =
            self.selected_clusters().partition(|cluster| stack::is_wanted(cluster, self.inputs, self.options));
        for cluster in others {
            node_identities::plan(&mut cx, cluster, self.inputs, &node_identities::Bootstrap::Elsewhere);
        }
        // What runs in a cluster comes after its network, and must go before it.
        if goal == Goal::Destroy && !self.options.bootstrap_only {
            self.plan_the_rest(&mut cx);
        }
        stacks.into_iter().for_each(|cluster| stack::plan(&mut cx, cluster, self.inputs, self.options));
        if goal == Goal::Apply {
            self.plan_the_rest(&mut cx);
        }
        cx
    }

    fn plan_the_rest(&self, cx: &mut Planner<'_, '_>) {
        for hosted in &self.hosted {
            let ready = if self.selects_hosted(hosted) { hosted.plan(cx) } else { Vec::new() };
            let all: Vec<_> = self.inputs.endpoints.iter().filter(|each| self.links(hosted, each)).collect();
            private_link::plan(cx, hosted, (&self.endpoints(hosted), &all), self.options, &ready);
        }
        if let Some(requests) = &self.requests {
            requests.plan(cx, self.options);
        }
        for service in &self.services {
            match self.clusters.first() {
                Some(_) if cx.is_live() && cx.makes("ec2:CreateSubnet") => {
                    let message = format!("Service `{}` gets no load balancer until the network exists", service.name);
                    cx.report(Finding::new(Rule::NoNodes, message, service.span).help("apply again"));
                }
                Some(cluster) => load_balancer::plan(cx, cluster, service, &self.inputs.settings, self.options),
                None => cx.assume(format!(
                    "beside a HostedCluster, the load balancer of `{}` is forecast but not made",
                    service.full_name()
                )),
            }
        }
    }
}
