//! What the readers of each kind of input gather.

use tightship_source::{Finding, Rule};

use crate::{Component, KeyType, Policy};

/// What each component will really use, and what is wrong.
#[derive(Debug, Default)]
pub struct Reading {
    pub components: Vec<Component>,
    pub findings: Vec<Finding>,
    pub assumptions: Vec<String>,
}

/// Advice to add a suite that the policy forbids would only lead back to the policy, so it names that too.
fn within(policy: Option<&Policy>, finding: &Finding) -> Finding {
    let mut finding = finding.clone();
    let suites = [KeyType::Rsa, KeyType::Ecdsa].map(KeyType::required_suite);
    let mut forbidden = suites.into_iter().filter(|suite| policy.is_some_and(|policy| !policy.allows(*suite)));
    if let Some(help) = finding.help.as_mut().filter(|help| forbidden.any(|suite| **help == format!("add `{suite}`"))) {
        help.push_str(", here and to the policy in Settings");
    }
    finding
}

impl Reading {
    /// Adds the components of one cluster. With no policy, one is left out if others have settings and it has none.
    pub(super) fn add(&mut self, components: Vec<Component>, policy: Option<&Policy>) {
        let some_are_set = components.iter().any(|component| component.is_set);
        for component in components {
            let left_out = (some_are_set && !component.is_set).then(|| {
                let finding = Finding::new(
                    Rule::TlsLeftOut,
                    format!("{} keeps its default TLS settings, unlike other components", component.name),
                    component.span,
                );
                finding
                    .help("`tightship tls render` gives every component the same")
                    .field("component", component.name.as_str())
            });
            for finding in component
                .findings
                .iter()
                .map(|finding| within(policy, finding))
                .chain(policy.map_or(left_out, |policy| component.against(policy)))
            {
                if !self.findings.iter().any(|other| other.span == finding.span && other.message == finding.message) {
                    self.findings.push(finding);
                }
            }
            self.components.push(component);
        }
    }
}
