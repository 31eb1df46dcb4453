//! The policy for OpenShift 4, HyperShift and plain Kubernetes.

use serde_json::{Value as Json, json};
use tightship_source::{Change, Finding, Key, Sources, edited_document, emit};

use super::Rendering;
use super::rendering::names;
use crate::read::openshift::POOL_LABEL;
use crate::{Inputs, KeyType, Policy, Program, Version};

fn profile(policy: &Policy) -> Json {
    if let Some(name) = policy.profile {
        return json!({"type": name, name.to_lowercase(): {}});
    }
    // A Custom profile needs a list, so a policy that leaves it open gets Intermediate's.
    let open = policy.suites.is_empty() && policy.min != Version::Tls13;
    let suites = if open { Policy::named("Intermediate", policy.span).suites } else { policy.suites.clone() };
    let ciphers: Vec<_> = suites.into_iter().map(crate::Suite::openssl).collect();
    json!({"type": "Custom", "custom": {"minTLSVersion": policy.min.go_name(), "ciphers": ciphers}})
}

pub(super) fn render(policy: &Policy, inputs: &Inputs, sources: &Sources, out: &mut Rendering) -> Result<(), Finding> {
    let profile = profile(policy);
    let object = |version: &str, kind: &str, metadata: Json, spec: Json| {
        emit::yaml(&json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}))
    };
    let spec = json!({"tlsSecurityProfile": profile});
    let of_kind = |kind: &'static str| inputs.documents.iter().filter(move |document| document.kind() == kind);
    if of_kind("APIServer").next().is_none() {
        out.add(
            "openshift/apiserver.yaml",
            object("config.openshift.io/v1", "APIServer", json!({"name": "cluster"}), spec.clone()),
        );
    }
    if of_kind("IngressController").next().is_none() {
        let metadata = json!({"name": "default", "namespace": "openshift-ingress-operator"});
        out.add(
            "openshift/ingresscontroller-default.yaml",
            object("operator.openshift.io/v1", "IngressController", metadata, spec),
        );
    }
    for pool in ["master", "worker"] {
        let spec = json!({"machineConfigPoolSelector": {"matchLabels": {format!("{POOL_LABEL}{pool}"): ""}}, "tlsSecurityProfile": profile});
        let text = object(
            "machineconfiguration.openshift.io/v1",
            "KubeletConfig",
            json!({"name": format!("tls-{pool}")}),
            spec,
        );
        out.add(format!("openshift/kubeletconfig-tls-{pool}.yaml"), text);
    }
    out.add(
        "hypershift/hostedcluster-patch.yaml",
        emit::yaml(&json!({"spec": {"configuration": {"apiServer": {"tlsSecurityProfile": profile}}}})),
    );
    // The user's own objects come back whole, with the profile set.
    for document in ["APIServer", "IngressController", "KubeletConfig", "HostedCluster"].into_iter().flat_map(of_kind) {
        let (folder, path) = match document.kind() {
            "HostedCluster" => ("hypershift", &["spec", "configuration", "apiServer", "tlsSecurityProfile"][..]),
            _ => ("openshift", &["spec", "tlsSecurityProfile"][..]),
        };
        let (path, mut profile) = (path.iter().copied().map(Key::from).collect::<Vec<_>>(), profile.clone());
        // A policy that leaves the suites open does not widen the object's own list.
        let is_open = policy.profile.is_none() && policy.suites.is_empty() && policy.min != Version::Tls13;
        let own = document.root.at(&path).filter(|own| is_open && own.text_at("type") == Some("Custom"));
        let own = own.and_then(|own| own.get("custom")?.get("ciphers")).filter(|own| !own.items().is_empty());
        if let Some((own, ciphers)) = own.zip(profile.pointer_mut("/custom/ciphers")) {
            *ciphers = own.to_json();
        }
        let edit = document.edit(&path, Change::Set(profile));
        let name = document.root.get("metadata").and_then(|metadata| metadata.text_at("name")).unwrap_or_default();
        let name =
            format!("{}-{name}", document.kind()).to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let name = format!("{folder}/{}.yaml", name.replace("apiserver-cluster", "apiserver"));
        out.files.retain(|(other, _)| *other != name);
        out.add(name, edited_document(sources, document, &[edit])?);
    }

    let (min, suites, etcd) = (policy.min.go_name(), names(policy, Program::Kubernetes), names(policy, Program::Etcd));
    let flag = |name: &str, values: &[String]| {
        if values.is_empty() { String::new() } else { format!("--{name}={}\n", values.join(",")) }
    };
    let head = [
        ("apiVersion", json!("kubelet.config.k8s.io/v1beta1")),
        ("kind", json!("KubeletConfiguration")),
        ("tlsMinVersion", json!(min)),
    ];
    let kubelet = head.into_iter().chain((!suites.is_empty()).then(|| ("tlsCipherSuites", json!(suites))));
    out.add("kubernetes/kubelet-config.yaml", emit::yaml(&kubelet.collect()));
    out.add(
        "kubernetes/kube-apiserver.flags",
        format!("--tls-min-version={min}\n{}", flag("tls-cipher-suites", &suites)),
    );
    // etcd's minimum is 1.2 already, and older releases exit on the flag.
    out.add(
        "kubernetes/etcd.flags",
        if policy.min == Version::Tls13 { "--tls-min-version=TLS1.3\n".into() } else { flag("cipher-suites", &etcd) },
    );
    out.try_out(policy, "the API server", Program::Kubernetes, KeyType::Rsa);
    out.try_out(policy, "the kubelet", Program::Kubernetes, KeyType::Ecdsa);
    out.try_out(policy, "etcd", Program::Etcd, KeyType::Rsa);
    Ok(())
}
