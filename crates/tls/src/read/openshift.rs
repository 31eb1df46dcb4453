//! The `tlsSecurityProfile`s of OpenShift 4 and HyperShift.

use std::collections::BTreeMap;

use tightship_source::{Document, Field, Finding, Node, Problems, Rule, Span};

use super::names::strays;
use crate::component::{WITHOUT_MODERN, Written, ignored};
use crate::{Component, KeyType, Policy, Program, Suite, Version};

pub(super) const KINDS: [(&str, &str); 4] = [
    ("config.openshift.io", "APIServer"),
    ("machineconfiguration.openshift.io", "KubeletConfig"),
    ("operator.openshift.io", "IngressController"),
    ("hypershift.openshift.io", "HostedCluster"),
];
pub(crate) const POOL_LABEL: &str = "pools.operator.machineconfiguration.openshift.io/";
const PROFILE: &str = "spec.tlsSecurityProfile";
const HOSTED_PROFILE: &str = "spec.configuration.apiServer.tlsSecurityProfile";

/// A component under a profile. Unset means Intermediate.
fn under(name: String, program: Program, profile: Field<'_>, minor: u16) -> Component {
    let mut component = Component::new(name, program, profile.span());
    let kind = profile.at("type").one_of(&["Old", "Intermediate", "Modern", "Custom"]).unwrap_or("Intermediate");
    let custom = profile.at("custom");
    let mut findings = Vec::new();
    strays(profile, "", &["custom.ciphers", "custom.minTLSVersion"], &mut findings);
    let block = kind.to_lowercase();
    for stray in profile.entries().filter(|each| !["type", "custom", &block].contains(&each.name())) {
        let is_named =
            ["type", "old", "intermediate", "modern", "custom"].contains(&stray.name().to_lowercase().as_str());
        findings
            .extend(is_named.then(|| ignored(stray.name(), format!("the profile's `type` is `{kind}`"), stray.span())));
    }
    let is_refused = match kind {
        "Custom" => {
            custom.at("minTLSVersion").text() == Some("VersionTLS13") && custom.at("ciphers").items().next().is_some()
        }
        _ => profile.at("type").exists() && !profile.at(&block).exists(),
    };
    if is_refused && component.name.starts_with("the control plane") {
        let why = "an APIServer is refused unless it has its type's block and, at TLS 1.3, no `ciphers`";
        findings.push(ignored("tlsSecurityProfile", why, profile.span()).severity(tightship_source::Severity::Warning));
    }
    if kind != "Custom" && custom.exists() {
        findings.push(
            ignored("custom", format!("the profile's type is `{kind}`"), custom.span()).help("set `type: Custom`"),
        );
    } else if kind == "Custom" && !custom.exists() {
        findings.push(ignored(
            "type",
            "a Custom profile without a `custom` block is read as Intermediate",
            profile.at("type").span(),
        ));
    }
    let lacks_modern = if program == Program::Router { minor <= 8 } else { minor < 19 };
    let is_too_new = kind == "Modern" && lacks_modern;
    if is_too_new {
        let finding = ignored("type", format!("4.{minor} does not support Modern here"), profile.at("type").span());
        findings.push(finding.help(WITHOUT_MODERN));
    }
    component.lacks_modern = lacks_modern;
    component.findings = findings;
    if kind != "Custom" || !custom.exists() {
        let policy = Policy::named(if is_too_new { "Intermediate" } else { kind }, Span::NOWHERE);
        let min = if program == Program::Router { policy.min.max(Version::Tls11) } else { policy.min };
        return Component { min: Some(min), suites: Some(policy.suites), is_set: profile.exists(), ..component };
    }
    let (min, ciphers) = (custom.at("minTLSVersion"), custom.at("ciphers"));
    let mut component =
        component.with_min(min.set_text().map_or(Written::Unset, |text| Written::At(text.to_owned(), min.span())));
    let mut kept = Vec::new();
    for item in ciphers.items() {
        let name = item.required_text();
        let is_served = |suite: &Suite| {
            program == Program::Router || suite.is_tls13() || (suite.is_in_go() && !suite.to_string().contains("RC4"))
        };
        match (Suite::from_openssl(name).filter(is_served), Suite::from_iana(name)) {
            (Some(suite), _) => kept.extend((!suite.is_tls13()).then_some(suite)),
            (None, meant) => {
                let help = meant.map_or("Go has no such suite; remove it".into(), |suite| {
                    format!("a profile takes OpenSSL's names; write `{}`", suite.openssl())
                });
                let finding =
                    ignored(name, "it is dropped without an error", item.span()).help(help).field("setting", "ciphers");
                // A suite that exists but is not Go's is listed for the router's sake.
                component.findings.push(if Suite::from_openssl(name).is_some() {
                    finding.severity(tightship_source::Severity::Warning)
                } else {
                    finding
                });
            }
        }
    }
    if component.min == Some(Version::Tls13) && !kept.is_empty() {
        component.findings.push(
            ignored("ciphers", "the suites of TLS 1.3 cannot be chosen", ciphers.span())
                .help("empty the list, or lower the minimum"),
        );
    }
    Component { suites: Some(kept), is_set: true, span: ciphers.span(), ..component }
}

/// Refuses two objects of one name whose profiles differ, since only one of them can be in the cluster.
fn refuse_disagreement(documents: &[Document], problems: &Problems) {
    let mut seen = BTreeMap::new();
    for document in documents.iter().filter(|document| KINDS.contains(&(document.group(), document.kind()))) {
        let (root, kind) = (document.field(problems), document.kind());
        let [name, namespace] = ["metadata.name", "metadata.namespace"].map(|path| root.path(path).text());
        let profile = root.path(if kind == "HostedCluster" { HOSTED_PROFILE } else { PROFILE });
        let first: Field<'_> =
            *seen.entry((kind, name, namespace.filter(|_| kind == "HostedCluster"))).or_insert(profile);
        if let Some(name) = name.filter(|_| first.node().map(Node::to_json) != profile.node().map(Node::to_json)) {
            let finding =
                Finding::input(format!("{kind} `{name}` is given twice, with different profiles"), profile.span());
            problems.push(finding.related(first.span(), "the other is here").help("give only the one that is applied"));
        }
    }
}

/// With `all`, the components that no document speaks of are given too.
pub(super) fn read(
    documents: &[Document],
    release: Option<(u16, u16)>,
    all: bool,
    problems: &Problems,
) -> Vec<Component> {
    refuse_disagreement(documents, problems);
    let minor = release.map_or(20, |(major, minor)| if major > 4 { u16::MAX } else { minor });
    let of_kind = |kind: &'static str| {
        documents.iter().filter(move |document| document.kind() == kind).map(|document| document.field(problems))
    };
    let name = |root: Field<'_>| root.path("metadata.name").text().unwrap_or_default().to_owned();
    for document in documents.iter().filter(|document| KINDS.contains(&(document.group(), document.kind()))) {
        let mut findings = Vec::new();
        strays(
            document.field(problems),
            "",
            &[if document.kind() == "HostedCluster" { HOSTED_PROFILE } else { PROFILE }],
            &mut findings,
        );
        findings.into_iter().for_each(|finding| problems.push(finding));
    }
    for other in of_kind("APIServer").filter(|root| name(*root) != "cluster") {
        problems.push(ignored(
            "tlsSecurityProfile",
            "only the APIServer named `cluster` is read",
            other.path("metadata.name").span(),
        ));
    }
    let cluster = of_kind("APIServer").find(|root| name(*root) == "cluster").map(|root| root.path(PROFILE));
    let mut components = Vec::from_iter(cluster.map(|profile| {
        under("the control plane".into(), Program::Kubernetes, profile, minor).serving(KeyType::Rsa, true)
    }));

    let kubelet = |pool: &str, profile| {
        under(format!("the kubelet of pool {pool}"), Program::Kubernetes, profile, minor).serving(KeyType::Ecdsa, true)
    };
    let mut covered = Vec::new();
    for root in of_kind("KubeletConfig").filter(|root| root.path(PROFILE).exists()) {
        let selector = root.path("spec.machineConfigPoolSelector");
        let keys = selector
            .at("matchLabels")
            .entries()
            .map(Field::name)
            .chain(selector.at("matchExpressions").items().filter_map(|each| each.at("key").text()));
        let pools: Vec<_> = keys
            .map(|key| key.strip_prefix(POOL_LABEL).map_or_else(|| format!("labelled {key}"), str::to_owned))
            .collect();
        // A pool's own label has an empty value.
        let wants_a_value = |label: Field<'_>| label.name().starts_with(POOL_LABEL) && label.set_text().is_some();
        let excludes = |each: Field<'_>| {
            let has_empty = each.at("values").items().any(|value| value.set_text().is_none());
            let holds = match each.at("operator").text() {
                Some("Exists") => true,
                Some("In") => has_empty,
                _ => false,
            };
            each.at("key").text().is_some_and(|key| key.starts_with(POOL_LABEL)) && !holds
        };
        if selector.at("matchLabels").entries().any(wants_a_value)
            || selector.at("matchExpressions").items().any(excludes)
        {
            let finding =
                ignored("tlsSecurityProfile", "the selector does not select the pool that it names", selector.span());
            problems.push(finding.help("match the pool's label with the value `\"\"`"));
        } else if pools.is_empty() || minor < 8 {
            let why = if pools.is_empty() {
                "with no `machineConfigPoolSelector`, it reaches no pool"
            } else {
                "it is read from 4.8 on"
            };
            problems.push(ignored("tlsSecurityProfile", why, root.path(PROFILE).span()));
        } else if pools.iter().filter(|pool| !pool.starts_with("labelled")).count() > 1 {
            let finding = ignored(
                "tlsSecurityProfile",
                "a selector's labels must all match, and no pool has both of these",
                selector.span(),
            );
            problems.push(finding.help("write one KubeletConfig for each pool"));
        } else {
            components.extend(pools.iter().map(|pool| kubelet(pool, root.path(PROFILE))));
            covered.extend(pools);
        }
    }
    // What has no profile of its own follows the API server's.
    let nothing = of_kind("KubeletConfig").next().map(|root| root.path("spec.machineConfigPoolSelector.fallback"));
    for (pool, fallback) in ["master", "worker"]
        .into_iter()
        .filter(|pool| !covered.iter().any(|each| each == pool))
        .zip(std::iter::repeat(cluster.or(nothing)))
    {
        components.extend(fallback.map(|profile| kubelet(pool, profile)));
    }
    let router = |name: &str, profile| {
        under(format!("router {name}"), Program::Router, profile, minor).serving(KeyType::Rsa, false)
    };
    for root in of_kind("IngressController").filter(|root| all || cluster.is_some() || root.path(PROFILE).exists()) {
        components
            .push(router(&name(root), cluster.map_or(root.path(PROFILE), |cluster| root.path(PROFILE).or(cluster))));
    }
    components.extend(
        cluster
            .filter(|_| !of_kind("IngressController").any(|root| name(root) == "default"))
            .map(|profile| router("default", profile)),
    );
    for root in of_kind("HostedCluster").filter(|root| all || root.path(HOSTED_PROFILE).exists()) {
        let profile = root.path(HOSTED_PROFILE);
        components.push(
            under(format!("the control plane of {}", name(root)), Program::Kubernetes, profile, minor)
                .serving(KeyType::Rsa, true),
        );
        if profile.exists() {
            let finding = Finding::new(
                Rule::TlsUnknown,
                "not every hosted component obeys this profile in every release",
                profile.span(),
            );
            problems.push(
                finding
                    .severity(tightship_source::Severity::Note)
                    .help("`tls probe --against` shows what each really accepts"),
            );
        }
    }
    components
}
