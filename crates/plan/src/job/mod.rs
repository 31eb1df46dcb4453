//! What each kind of input asks for, as resources. This is where a plan starts.

mod cluster;
mod load_balancer;
mod node_identities;
mod role_set;

use std::fmt;
use std::str::FromStr;

use tightship_iam::text::ACCOUNT;
use tightship_source::Finding;

use crate::input::tags::{self, Dialect};
use crate::input::{Inputs, Service};
use crate::{Goal, Plan, Planner, Reader, Target};
pub use cluster::Cluster;

/// `KIND/NAME`: the one document to act on.
#[derive(Clone, Debug)]
pub struct Only {
    kind: String,
    name: String,
}

impl FromStr for Only {
    type Err = String;

    fn from_str(text: &str) -> Result<Only, String> {
        let (kind, name) = text.split_once('/').ok_or("expected KIND/NAME, such as Service/router-default")?;
        Ok(Only { kind: kind.replace('-', ""), name: name.to_owned() })
    }
}

impl fmt::Display for Only {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

/// What the command line adds to the inputs.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub infra_id: Option<String>,
    pub only: Option<Only>,
    /// The account, if it is known.
    pub account: Option<String>,
    pub exporting: bool,
}

impl Options {
    /// Whether a document is to be acted on. `--only` may give its name with or without the namespace.
    pub fn selects(&self, kind: &str, namespace: &str, name: &str) -> bool {
        let is = |only: &Only| only.name == name || only.name.split_once('/') == Some((namespace, name));
        self.only.as_ref().is_none_or(|only| only.kind.eq_ignore_ascii_case(kind) && is(only))
    }

    pub(crate) fn account(&self) -> String {
        self.account.clone().unwrap_or_else(|| ACCOUNT.to_string())
    }
}

/// The inputs, tied to their clusters and ready to be planned any number of times.
#[derive(Debug)]
pub struct Work<'a> {
    pub inputs: &'a Inputs,
    pub options: &'a Options,
    pub clusters: Vec<Cluster<'a>>,
    services: Vec<&'a Service>,
}

impl<'a> Work<'a> {
    /// The errors are inputs that do not fit together.
    pub fn new(inputs: &'a Inputs, options: &'a Options) -> Result<Work<'a>, Vec<Finding>> {
        let mut errors = Vec::new();
        let clusters = inputs.install_configs.iter().map(|config| Cluster::new(config, inputs, options));
        let clusters: Vec<_> =
            clusters.filter_map(|cluster| cluster.map_err(|error| errors.push(error)).ok()).collect();
        for (index, cluster) in clusters.iter().enumerate() {
            if let Some(twin) = clusters.iter().take(index).find(|other| other.owner.cluster == cluster.owner.cluster) {
                let finding = Finding::input(
                    format!("two install-configs have the infra id `{}`", cluster.owner.cluster),
                    cluster.config.name.span,
                );
                errors.push(finding.related(twin.config.name.span, "the first is here").help("give one of them"));
            }
        }
        // The Service that the cluster made says more than the IngressController behind it.
        let mut services: Vec<&Service> = Vec::new();
        for service in
            inputs.services.iter().filter(|each| options.selects(each.kind, &each.namespace, &each.document_name))
        {
            match services.iter_mut().find(|other| other.full_name() == service.full_name()) {
                Some(other) if other.kind == service.kind => {
                    let finding = Finding::input(
                        format!("{} `{}` is given twice", service.kind, service.document_name),
                        service.span,
                    );
                    errors.push(finding.related(other.span, "the first is here"));
                }
                Some(other) if service.kind == "Service" => *other = service,
                Some(_) => {}
                None => services.push(service),
            }
        }
        if errors.is_empty() { Ok(Work { inputs, options, clusters, services }) } else { Err(errors) }
    }

    fn selected_clusters(&self) -> impl Iterator<Item = &Cluster<'a>> {
        self.clusters.iter().filter(|cluster| self.options.selects("InstallConfig", "", &cluster.config.name.value))
    }

    /// The Services and IngressControllers that are acted on.
    pub fn services(&self) -> &[&'a Service] {
        &self.services
    }

    /// Whether there is nothing to plan.
    pub fn is_empty(&self) -> bool {
        self.selected_clusters().next().is_none() && self.services.is_empty()
    }

    /// Where the first cluster's calls go.
    pub fn target(&self) -> Option<&Target> {
        self.clusters.first().map(|cluster| &cluster.target)
    }

    pub fn plan(&self, goal: Goal, reader: &mut Reader<'_>) -> Plan {
        let mut cx = Planner::new(goal, reader);
        if goal == Goal::Apply {
            let configs =
                self.clusters.iter().map(|cluster| tags::check(&cluster.config.user_tags, Dialect::Installer));
            configs
                .chain([tags::check(&self.inputs.settings.tags, Dialect::Aws)])
                .flatten()
                .for_each(|finding| cx.report(finding));
        }
        for cluster in self.selected_clusters() {
            node_identities::plan(&mut cx, cluster, self.inputs);
        }
        for service in &self.services {
            match self.clusters.as_slice() {
                [cluster] => load_balancer::plan(&mut cx, cluster, service, &self.inputs.settings),
                _ => {
                    let message = format!(
                        "{} `{}` needs exactly one install-config beside it",
                        service.kind, service.document_name
                    );
                    cx.report(
                        Finding::input(message, service.span)
                            .help("the config gives the cluster's region, name and tags"),
                    );
                }
            }
        }
        cx.finish()
    }
}
