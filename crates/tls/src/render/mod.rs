//! One policy in each component's own spelling and order. A rendering never allows more than the policy does.

mod inventory;
mod objects;
mod rendering;

pub use inventory::policy_of;
pub use rendering::Rendering;
use tightship_source::{Finding, Rule, Severity, Sources, listed};

use crate::component::Written;
use crate::{Inputs, Policy};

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
