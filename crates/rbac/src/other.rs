//! Any other object of a chart. It grants nothing, so writing it takes only the verb.

use std::collections::HashMap;

use compact_str::CompactString as Text;
use tightship_source::{Document, Finding, Node, Span};

use crate::doubt::{is_of_kubernetes, is_of_openshift, undecided};
use crate::refusal::forbidden;
use crate::{Access, CREATED_BY, Cluster, User};

/// The kinds of Kubernetes and OpenShift that lie in no namespace.
const CLUSTER_WIDE: &str = "APIService CSIDriver CSINode CertificateSigningRequest CustomResourceDefinition DeviceClass \
    FlowSchema GatewayClass Group Identity Image IngressClass IPAddress MutatingAdmissionPolicy \
    MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node OAuthClient PersistentVolume \
    PodSecurityPolicy PriorityClass PriorityLevelConfiguration Project ProjectRequest ResourceSlice RuntimeClass \
    SecurityContextConstraints ServiceCIDR StorageClass User ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding \
    ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass VolumeSnapshotClass VolumeSnapshotContent";
const CLUSTER_WIDE_GROUPS: [&str; 3] =
    ["config.openshift.io", "console.openshift.io", "machineconfiguration.openshift.io"];

#[derive(Clone, Debug)]
pub struct Other {
    pub group: Text,
    pub kind: Text,
    pub name: Text,
    /// Its own namespace, or the one for objects that name none.
    pub namespace: Text,
    names_its_namespace: bool,
    pub creator: Option<Text>,
    pub span: Span,
    /// For a CustomResourceDefinition, the group and kind that it defines, and their form.
    defines: Option<([Text; 2], Form)>,
}

#[derive(Clone, Debug)]
struct Form {
    resource: Text,
    is_namespaced: bool,
}

/// A kind's resource, as kubectl guesses it.
fn plural(kind: &str) -> Text {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        _ if kind == "endpoints" || kind == "securitycontextconstraints" => kind,
        Some(stem) => format!("{stem}ies"),
        None if kind.ends_with(['s', 'x']) || kind.ends_with("ch") || kind.ends_with("sh") => format!("{kind}es"),
        None => format!("{kind}s"),
    }
    .into()
}

impl Other {
    /// Nothing for a document that is no object of the API server's.
    pub fn read(document: &Document, namespace: &str) -> Option<Other> {
        let text = |path: &str| path.split('.').try_fold(&document.root, Node::get)?.text().filter(|it| !it.is_empty());
        let metadata = document.root.get("metadata")?;
        let name = metadata.entry("name").or(metadata.entry("generateName"))?;
        let defines = || {
            let form =
                Form { resource: text("spec.names.plural")?.into(), is_namespaced: text("spec.scope")? != "Cluster" };
            Some(([text("spec.group")?.into(), text("spec.names.kind")?.into()], form))
        };
        (text("apiVersion").is_some() && !document.group().ends_with("config.k8s.io")).then_some(())?;
        Some(Other {
            group: document.group().into(),
            kind: text("kind")?.into(),
            name: name.value.text()?.into(),
            namespace: text("metadata.namespace").unwrap_or(namespace).into(),
            names_its_namespace: text("metadata.namespace").is_some(),
            creator: metadata.get("annotations").and_then(|all| all.text_at(CREATED_BY)).map(Text::from),
            span: name.key_span.to(name.value.span),
            defines: (document.kind() == "CustomResourceDefinition").then(defines).flatten(),
        })
    }

    fn usual_form(&self) -> Form {
        let is_built_in =
            is_of_kubernetes(&self.group) || is_of_openshift(&self.group) || self.group.ends_with(".k8s.io");
        let is_cluster_wide = CLUSTER_WIDE_GROUPS.contains(&self.group.as_str())
            || (is_built_in && CLUSTER_WIDE.split(' ').any(|kind| kind == self.kind))
            || (!self.names_its_namespace && self.kind.starts_with("Cluster") && self.kind != "Cluster");
        Form { resource: plural(&self.kind), is_namespaced: !is_cluster_wide }
    }
}

/// The findings for creating `others` in `cluster`. `user` writes whatever names no creator.
pub fn check_others(cluster: &Cluster, others: &[Other], user: Option<&User>) -> Vec<Finding> {
    let defined: HashMap<_, _> = others.iter().filter_map(|other| other.defines.clone()).collect();
    let judge = |other: &Other| {
        let author = User::author(other.creator.as_deref(), user)?;
        let form =
            defined.get(&[other.group.clone(), other.kind.clone()]).cloned().unwrap_or_else(|| other.usual_form());
        let namespace = if form.is_namespaced { other.namespace.as_str() } else { "" };
        let access =
            Access { verb: "create", group: &other.group, resource: &form.resource, namespace, ..Access::default() };
        if cluster.allows(&author, access) {
            return None;
        }
        let what = format!("{} `{namespace}{}{}`", other.kind, if namespace.is_empty() { "" } else { "/" }, other.name);
        let finding = match cluster.may_hold_more(&author, namespace, &other.group) {
            true => undecided(&what, format!("the roles of `{}` are not known", other.group), other.span),
            false => forbidden(&author, access, &what, other.span),
        };
        Some(finding.field("user", author.name.as_str()).field("object", what.replace('`', "")))
    };
    others.iter().filter_map(judge).collect()
}
