//! The clusters and objects of a run, ready to be planned any number of times.

use std::sync::Arc;

use tightship_call::{Cloud, Reader};
use tightship_inputs::tags::{self, Dialect};
use tightship_inputs::{Cluster, CredentialsMode, Fleet, fields_too_new};
use tightship_rbac::Object;
use tightship_source::{Finding, Rule};

use super::hosted::Hosted;
use super::install::Install;
use super::operator_credentials::Requests;
use super::{identities, load_balancer, node_identities, private_link, stack, targets};
use crate::{Goal, Options, Plan, Planner};

#[derive(Clone, Debug)]
pub struct Work {
    pub fleet: Fleet,
    pub options: Options,
}

impl Work {
    pub fn clusters(&self) -> &[Cluster] {
        &self.fleet.clusters
    }

    /// The Kubernetes objects that are written, which go to one cluster.
    pub fn objects(&self) -> &[Arc<Object>] {
        self.fleet
            .manifests
            .iter()
            .map(|each| each.objects.as_slice())
            .find(|objects| !objects.is_empty())
            .unwrap_or(&[])
    }

    /// A run has one kubeconfig, so it cannot serve clusters that each have objects of their own.
    pub fn refuse_several_api_servers(&self) -> Result<(), Finding> {
        let mut batches = self.fleet.manifests.iter().map(|each| &each.objects).filter(|objects| !objects.is_empty());
        let is_same = |first: &Vec<Arc<Object>>, other: &Vec<Arc<Object>>| {
            first.iter().map(|each| each.span).eq(other.iter().map(|each| each.span))
        };
        match batches.next().and_then(|first| batches.find(|other| !is_same(first, other))?.first()) {
            Some(object) => Err(Finding::input("the Kubernetes objects are for more than one cluster", object.span)
                .help("give one cluster's folder at a time, with its kubeconfig")),
            None => Ok(()),
        }
    }

    /// Whether a cluster's whole infrastructure is planned.
    pub fn has_stack(&self) -> bool {
        self.clusters().iter().any(|cluster| Part::of(cluster, &self.options) == Part::Stack)
    }

    /// Whether there is nothing to plan.
    pub fn is_empty(&self) -> bool {
        self.clusters().is_empty() && self.objects().is_empty()
    }

    /// The first cluster, for a command whose product is for one cloud and so cannot mix them.
    pub fn sole_cloud(&self) -> Result<Option<&Cluster>, Finding> {
        let first = self.clusters().first();
        match self.clusters().iter().find(|other| first.is_some_and(|first| first.target.cloud != other.target.cloud)) {
            Some(other) => {
                Err(Finding::input("this command takes the clusters of one cloud at a time", other.spec.name().span)
                    .help("choose one with `--only InstallConfig/NAME`"))
            }
            None => Ok(first),
        }
    }

    /// The first cluster on AWS.
    pub fn first_on_aws(&self) -> Option<&Cluster> {
        self.clusters().iter().find(|cluster| cluster.target.cloud == Cloud::Aws)
    }

    pub fn plan(&self, goal: Goal, reader: &mut Reader<'_>) -> Plan {
        let mut cx = begin(self.clusters(), &self.options, goal, reader);
        if !self.options.bootstrap_only {
            crate::kubernetes::plan(&mut cx, self.objects(), self.options.user.as_ref());
        }
        cx.finish()
    }

    /// The plan for the clouds alone, made without looking.
    pub fn offline(&self, goal: Goal) -> Plan {
        begin(self.clusters(), &self.options, goal, &mut Reader::offline()).finish()
    }
}

/// The plan for one cluster, in its cloud.
pub fn plan(cluster: &Cluster, options: &Options, goal: Goal, reader: &mut Reader<'_>) -> Plan {
    begin(std::slice::from_ref(cluster), options, goal, reader).finish()
}

/// How much of a standalone cluster itself is planned.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Nothing,
    Identities,
    Stack,
}

impl Part {
    fn of(cluster: &Cluster, options: &Options) -> Part {
        match Install::of(cluster, options).filter(|_| cluster.is_selected()) {
            Some(install) if cluster.target.cloud == Cloud::Aws && stack::is_wanted(&install, options) => Part::Stack,
            Some(_) if !options.bootstrap_only => Part::Identities,
            _ => Part::Nothing,
        }
    }
}

type Stage = fn(&mut Planner<'_, '_>, &Cluster, &Options);

fn begin<'r, 's>(
    clusters: &[Cluster],
    options: &'r Options,
    goal: Goal,
    reader: &'r mut Reader<'s>,
) -> Planner<'r, 's> {
    let mut cx = Planner::new(goal, reader);
    cx.may_tidy = !options.leaves_surplus;
    cx.former_tags = &options.former_tags;
    cx.uses = Some(&options.uses);
    // What runs in a cluster comes after its network, and must go before it.
    let stages: &[Stage] = match goal {
        Goal::Apply if options.targets_only => &[targets::plan],
        Goal::Apply => &[check_inputs, plan_identities, plan_stack, plan_contents],
        Goal::Destroy if options.bootstrap_only => &[plan_stack],
        Goal::Destroy => &[plan_identities, plan_contents, plan_stack],
    };
    for stage in stages {
        for (number, cluster) in clusters.iter().enumerate() {
            cx.enter(Some((number, cluster.name())));
            cx.looks_around =
                cluster.only.is_none() && !(options.is_check || options.is_operator || options.bootstrap_only);
            stage(&mut cx, cluster, options);
        }
    }
    cx.enter(None);
    cx
}

fn check_inputs(cx: &mut Planner<'_, '_>, cluster: &Cluster, options: &Options) {
    if cluster.target.cloud != Cloud::Aws {
        return;
    }
    let too_new = cluster.to_install_on_aws().zip(cluster.chosen_release).filter(|_| !options.is_check);
    for (name, span, since) in
        too_new.into_iter().flat_map(|(config, release)| fields_too_new(&config.document, release))
    {
        let finding = Finding::new(
            Rule::FieldUnsupported,
            format!("the {} installer does not read `{name}`", cluster.release()),
            span,
        );
        cx.report(finding.help(format!("it is read from {since} on")));
    }
    let dialect = if cluster.spec.is_running() { Dialect::Aws } else { Dialect::Installer };
    let of_config = cluster.spec.config().map(|config| tags::check(&config.user_tags, dialect));
    let principals = Hosted::of(cluster, options).map(|hosted| private_link::check_principals(&hosted));
    let of_settings = tags::check(&cluster.settings.tags, Dialect::Aws);
    of_config.into_iter().chain(principals).chain([of_settings]).flatten().for_each(|finding| cx.report(finding));
}

fn plan_identities(cx: &mut Planner<'_, '_>, cluster: &Cluster, options: &Options) {
    match Install::of(cluster, options).filter(|_| Part::of(cluster, options) == Part::Identities) {
        Some(install) if cluster.target.cloud == Cloud::Aws => {
            drop(node_identities::plan(cx, &install, &node_identities::Bootstrap::Elsewhere))
        }
        Some(install) => identities::plan(cx, &install, options.is_check),
        None => {}
    }
}

fn plan_stack(cx: &mut Planner<'_, '_>, cluster: &Cluster, options: &Options) {
    if let Some(install) = Install::of(cluster, options).filter(|_| Part::of(cluster, options) == Part::Stack) {
        stack::plan(cx, &install, options);
    }
}

/// A hosted cluster's roles and links, the operators' roles, and the Services' load balancers.
fn plan_contents(cx: &mut Planner<'_, '_>, cluster: &Cluster, options: &Options) {
    if let Some(hosted) = Hosted::of(cluster, options) {
        let ready = if cluster.is_selected() { hosted.plan(cx) } else { Vec::new() };
        private_link::plan(cx, &hosted, options, &ready);
    }
    // Where the credentials operator or ccoctl serves the requests, the install does not wait for tightship's roles.
    let is_served = cluster.settings.programs.ccoctl.is_some()
        || cluster.is_followed
        || cluster.to_install_on_aws().is_some_and(|config| config.mode != CredentialsMode::Manual);
    if let Some(requests) = Requests::of(cluster, options).filter(|_| !(options.is_check && is_served)) {
        requests.plan(cx);
    }
    for service in cluster.services().into_iter().filter(|_| cluster.target.cloud == Cloud::Aws) {
        match Install::of(cluster, options) {
            Some(_) if cx.is_live() && cx.makes("ec2:CreateSubnet") => {
                let message = format!("Service `{}` gets no load balancer until the network exists", service.name);
                cx.report(Finding::new(Rule::NoNodes, message, service.span).help("apply again"));
            }
            Some(install) => load_balancer::plan(cx, &install, service, options),
            None => cx.assume(format!(
                "beside a HostedCluster, the load balancer of `{}` is forecast but not made",
                service.full_name()
            )),
        }
    }
}
