//! The documents that plans are made from, recognised by their content.

mod credentials_request;
pub mod hosted_cluster;
mod ignition;
mod infrastructure;
pub mod ingress_controller;
pub mod install_config;
pub mod platform;
mod public_key;
pub mod service;
pub mod settings;
mod storage_class;
mod stream;
pub mod tags;

use std::collections::BTreeMap;
use std::sync::Arc;

use tightship_rbac::Object;
use tightship_source::{Document, Field, Finding, Problems, Span};

use crate::aws::Snapshot;
use crate::rest::Recording;
pub use credentials_request::CredentialsRequest;
use hosted_cluster::{EndpointRequest, HostedCluster, NodePool};
pub use ignition::Ignition;
pub use install_config::{InstallConfig, Pool};
pub use platform::Platform;
pub use public_key::PublicKey;
pub use service::Service;
pub use settings::Settings;
pub use storage_class::StorageClass;

/// A value and the line that gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Given<T = String> {
    pub value: T,
    pub span: Span,
}

impl Given {
    pub(crate) fn text(field: Field<'_>) -> Option<Given> {
        field.set_text().map(|value| Given { value: value.to_owned(), span: field.span() })
    }

    pub(crate) fn required(field: Field<'_>) -> Given {
        Given { value: field.required_text().to_owned(), span: field.span() }
    }
}

/// Two inputs that give one thing must give the same.
fn agree(what: &str, old: Option<&Given>, new: Option<&Given>, problems: &Problems) {
    if let Some((old, new)) = old.zip(new).filter(|(old, new)| old.value != new.value) {
        let finding =
            Finding::input(format!("{what} is `{}` here, but `{}` in another input", new.value, old.value), new.span);
        problems.push(finding.related(old.span, "the other is here"));
    }
}

/// The installer's `metadata.json`.
#[derive(Clone, Debug)]
pub struct Metadata {
    pub cluster_name: String,
    pub infra_id: Given,
}

/// Everything recognised so far.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub settings: Settings,
    /// Those for AWS, and those for Azure or GCP.
    pub install_configs: Vec<InstallConfig>,
    pub managed_configs: Vec<InstallConfig>,
    /// From an Infrastructure object. It is the cluster of Services that have no other.
    pub installed: Option<InstallConfig>,
    pub metadata: Vec<Metadata>,
    pub ignitions: Vec<Ignition>,
    /// From a CoreOS stream: the AMI for each architecture and region.
    images: BTreeMap<(String, String), String>,
    pub services: Vec<Service>,
    pub storage_classes: Vec<StorageClass>,
    pub hosted_clusters: Vec<HostedCluster>,
    pub node_pools: Vec<NodePool>,
    pub endpoints: Vec<EndpointRequest>,
    pub credentials_requests: Vec<CredentialsRequest>,
    pub public_keys: Vec<PublicKey>,
    /// The issuer in the cluster's Authentication object.
    authentication: Option<Given>,
    /// The Kubernetes objects to be written, and those that exist already.
    pub objects: Vec<Arc<Object>>,
    pub held: Vec<Arc<Object>>,
    pub snapshot: Snapshot,
    pub recording: Option<Recording>,
}

impl Inputs {
    /// Reads the document if it is of a kind that plans are made from, and says whether it was.
    pub fn take(&mut self, document: &Document, problems: &Problems) -> bool {
        let root = document.field(problems);
        let has = |key| document.root.get(key).is_some();
        match (document.group(), document.kind()) {
            ("tightship", "Snapshot") if has("cloud") => {
                if self.recording.replace(Recording::read(root)).is_some() {
                    root.reject("there is more than one snapshot of Azure or GCP");
                }
            }
            ("tightship", "Snapshot") => self.add_snapshot(Snapshot::read(root), root),
            ("", "") if has("RoleDetailList") || has("UserDetailList") => {
                self.add_snapshot(crate::aws::details::read(root), root)
            }
            ("storage.k8s.io", "StorageClass") => {
                return StorageClass::read(root).map(|class| self.storage_classes.push(class)).is_some();
            }
            // Settings with a slip in their heading must not be passed over as some other program's file.
            ("tightship", _) | ("", "Settings") => {
                if self.settings.span != Span::NOWHERE {
                    let finding = Finding::input("there is more than one Settings document", root.span());
                    problems.push(finding.related(self.settings.span, "the first is here"));
                }
                self.settings = Settings::read(root);
            }
            ("", "" | "InstallConfig") if has("baseDomain") || (has("platform") && has("metadata")) => {
                match InstallConfig::read(document, problems) {
                    Some(config) if !matches!(config.platform, Platform::Aws) => self.managed_configs.push(config),
                    config => self.install_configs.extend(config),
                }
            }
            ("", "") if has("infraID") && has("clusterName") => {
                let cluster_name = root.at("clusterName").required_text().to_owned();
                let infra_id = dns_name(root.at("infraID"));
                let twin = self.metadata.iter().find(|other| other.cluster_name == cluster_name);
                agree("the cluster's infra id", twin.map(|twin| &twin.infra_id), Some(&infra_id), problems);
                self.metadata.push(Metadata { cluster_name, infra_id });
            }
            ("", "") if has("architectures") => {
                let differs =
                    |(key, image): (_, String)| self.images.insert(key, image.clone()).is_some_and(|old| old != image);
                if stream::read(root).into_iter().any(differs) {
                    root.reject("an earlier CoreOS stream names other AMIs, and nothing says which is current");
                }
            }
            ("", "Service") => return Service::read(root).map(|service| self.services.push(service)).is_some(),
            ("operator.openshift.io", "IngressController") => self.services.extend(ingress_controller::read(root)),
            ("hypershift.openshift.io", "HostedCluster") => {
                return HostedCluster::read(document, problems).map(|each| self.hosted_clusters.push(each)).is_some();
            }
            ("hypershift.openshift.io", "NodePool") => {
                return NodePool::read(root).map(|pool| self.node_pools.push(pool)).is_some();
            }
            ("hypershift.openshift.io", "AWSEndpointService") => self.endpoints.push(EndpointRequest::read(root)),
            ("cloudcredential.openshift.io", "CredentialsRequest") => {
                self.credentials_requests.extend(CredentialsRequest::read(root))
            }
            ("config.openshift.io", "Infrastructure") => {
                let Some(new) = infrastructure::read(document, problems) else { return false };
                if let Some(old) = &self.installed {
                    agree("the region", Some(&old.region), Some(&new.region), problems);
                    agree("the infrastructure name", old.installed_as.as_ref(), new.installed_as.as_ref(), problems);
                }
                self.installed = Some(new);
            }
            ("config.openshift.io", "Authentication") => {
                let issuer = hosted_cluster::issuer(root.path("spec.serviceAccountIssuer"));
                agree("the issuer", self.authentication.as_ref(), issuer.as_ref(), problems);
                self.authentication = issuer.or(self.authentication.take());
            }
            _ => return false,
        }
        true
    }

    fn add_snapshot(&mut self, mut snapshot: Snapshot, root: Field<'_>) {
        if let Some((first, other)) =
            self.snapshot.account.as_ref().zip(snapshot.account.as_ref()).filter(|(a, b)| a != b)
        {
            root.reject(format!("this is about account {other}, but an earlier snapshot is about {first}"));
        }
        if let Some(twin) = snapshot.entities.iter().find(|entity| self.snapshot.entity(&entity.arn).is_some()) {
            root.reject(format!("an earlier input also describes `{}`, and nothing says which is current", twin.arn));
        }
        // Two accounts of the guardrails both count, so that a stale one cannot hide a statement.
        if let Some(known) = self.snapshot.organization.as_mut().filter(|known| known.is_read())
            && let Some(more) = snapshot.organization.take_if(|more| more.is_read())
        {
            known.scps.extend(more.scps);
            known.rcps.extend(more.rcps);
        }
        self.snapshot.merge(snapshot);
    }

    /// A pool's `amiID`, or else the stream's.
    pub fn image_for<'a>(&'a self, pool: &'a Pool, config: &InstallConfig) -> Option<&'a str> {
        let key = (if pool.machine.arm { "aarch64" } else { "x86_64" }.to_owned(), config.region.value.clone());
        pool.machine.image.as_ref().or(self.images.get(&key)).map(String::as_str)
    }

    /// Lays what was just read from the account over the stored snapshots.
    pub fn learn(&mut self, mut known: Snapshot) {
        known.merge(std::mem::take(&mut self.snapshot));
        self.snapshot = known;
    }

    /// Only what describes the company and the cluster, and none of the objects that run in it.
    pub fn context_only(self) -> Inputs {
        let Inputs { settings, install_configs, installed, metadata, authentication, snapshot, .. } = self;
        Inputs { settings, install_configs, installed, metadata, authentication, snapshot, ..Inputs::default() }
    }

    /// The issuer of service account tokens, where no HostedCluster gives it.
    pub fn issuer(&self) -> Option<&Given> {
        self.settings.issuer.as_ref().or(self.authentication.as_ref())
    }

    /// The account that the inputs imply, if they do.
    pub fn account(&self) -> Option<String> {
        let brought =
            self.hosted_clusters.iter().flat_map(|cluster| &cluster.roles).filter_map(|(_, role)| role.as_ref());
        let mut arns = self
            .snapshot
            .entities
            .iter()
            .map(|entity| &entity.arn)
            .chain(brought.chain(&self.settings.roles.boundary).map(|given| &given.value));
        self.snapshot
            .account
            .clone()
            .or_else(|| arns.find(|arn| arn.account() != "aws").map(|arn| arn.account().to_owned()))
    }
}

/// Whether `text` is 1 to `limit` letters, digits and characters of `extra`.
pub(crate) fn is_spelt_with(text: &str, extra: &str, limit: usize) -> bool {
    (1..=limit).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
}

/// A required name that becomes part of host names or ARNs.
pub(crate) fn dns_name(field: Field<'_>) -> Given {
    let name = Given::required(field);
    if !name.value.is_empty() && !is_spelt_with(&name.value, "-.", 253) {
        field.reject(format!("`{}` may hold only letters, digits, `-` and `.`", field.name()));
    }
    name
}

/// A required AWS region. It becomes part of a host name, so it is checked strictly.
pub(crate) fn region(field: Field<'_>) -> Given {
    let region = Given::required(field);
    let text = &region.value;
    let shaped =
        is_spelt_with(text, "-", 32) && text.ends_with(|c: char| c.is_ascii_digit()) && *text == text.to_lowercase();
    let shaped = shaped && text.matches('-').count() >= 2;
    if !text.is_empty() && !shaped {
        field.reject(format!("`{text}` is not an AWS region such as `us-east-1`"));
    }
    region
}
