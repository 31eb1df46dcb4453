//! One policy in each component's own spelling and order. A rendering never allows more than the policy does.

mod inventory;
mod objects;

use tightship_source::{Finding, Rule, Severity, Sources, listed};

use crate::component::Written;
use crate::{Component, Inputs, KeyType, Policy, Program, Suite, Version};
pub use inventory::policy_of;

/// Files by their paths, and what would break under them.
#[derive(Debug, Default)]
pub struct Rendering {
    pub files: Vec<(String, String)>,
    pub findings: Vec<Finding>,
}

/// Renders for the inventory among the inputs; with none, for OpenShift 4, HyperShift and plain Kubernetes.
pub fn render(
    policy: &Policy,
    inputs: &Inputs,
    release: Option<(u16, u16)>,
    sources: &Sources,
) -> Result<Rendering, Finding> {
    let mut rendering = Rendering::default();
    let foreign: Vec<_> = policy.suites.iter().filter(|suite| !suite.is_in_go()).collect();
    if !foreign.is_empty() {
        let message = format!("Go has no {}, so only a router is given that", listed(foreign));
        rendering.findings.push(
            Finding::new(Rule::TlsSettingIgnored, message, policy.span)
                .severity(Severity::Warning)
                .field("setting", "cipherSuites"),
        );
    }
    match inputs.inventories.as_slice() {
        [] => {
            if let Some((4, minor @ ..19)) = release.filter(|_| policy.profile == Some("Modern")) {
                let why = format!("4.{minor} supports Modern only on a router");
                rendering.findings.push(crate::component::ignored("profile", why, policy.span));
            }
            objects::render(policy, inputs, sources, &mut rendering)?
        }
        [one] => inventory::render(policy, one, release, sources, &mut rendering)?,
        _ => return Err(Finding::input("give one inventory at a time", tightship_source::Span::NOWHERE)),
    }
    Ok(rendering)
}

/// Whether `old`, the text now at the path `name`, says more than the fragment that would replace it can.
pub fn would_lose(name: &str, old: &str) -> bool {
    const KEYS: &str = "ETCD_CIPHER_SUITES servingInfo minTLSVersion cipherSuites apiVersion kind tlsMinVersion \
        tlsCipherSuites --tls-min-version --tls-cipher-suites --cipher-suites";
    let is_ours = |line: &str| {
        let key = line.split([':', '=']).next().unwrap_or_default();
        line.is_empty() || line.starts_with("- TLS_") || KEYS.split(' ').any(|ours| ours == key)
    };
    (matches!(name, "etcd.conf" | "master-config.yaml") || name.starts_with("kubernetes/"))
        && !old.lines().map(str::trim).all(is_ours)
}

/// The policy's suites as `program` spells and orders them. If it can serve none, they stay, so that it will not start
/// where an empty list would let it serve its defaults.
fn names(policy: &Policy, program: Program) -> Vec<String> {
    let mut suites: Vec<Suite> = policy.suites.iter().copied().filter(|suite| suite.is_in_go()).collect();
    if suites.is_empty() {
        suites.clone_from(&policy.suites);
    }
    if program != Program::Kubernetes {
        suites.sort_by_key(|suite| !suite.suits_http2());
    }
    suites
        .into_iter()
        .map(|suite| if program == Program::Kubernetes { suite.to_string() } else { suite.short_name() })
        .collect()
}

impl Rendering {
    /// Reports how a component would break under the policy.
    fn try_out(&mut self, policy: &Policy, name: &str, program: Program, key: KeyType) {
        let min = match program {
            Program::Etcd if policy.min == Version::Tls13 => Written::At("TLS1.3".into(), policy.span),
            Program::Etcd => Written::Unset,
            _ => Written::At(policy.min.go_name(), policy.span),
        };
        let component = Component::new(name, program, policy.span)
            .with_min(min)
            .with_suites("", Written::At(names(policy, program), policy.span));
        let findings = component.serving(key, true).findings;
        self.findings.extend(
            findings
                .into_iter()
                .map(|finding| finding.note("the list is written as the policy gives it, and not widened")),
        );
    }

    fn add(&mut self, path: impl Into<String>, text: impl Into<String>) {
        self.files.push((path.into(), text.into()));
    }
}
