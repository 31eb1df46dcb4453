//! The files and findings that rendering gathers.

use tightship_source::Finding;

use super::Written;
use crate::{Component, KeyType, Policy, Program, Suite, Version};

/// Files by their paths, and what would break under them.
#[derive(Debug, Default)]
pub struct Rendering {
    pub files: Vec<(String, String)>,
    pub findings: Vec<Finding>,
}

/// The policy's suites as `program` spells and orders them. If it can serve none, they stay, so that it will not start
/// where an empty list would let it serve its defaults.
pub(super) fn names(policy: &Policy, program: Program) -> Vec<String> {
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
    pub(super) fn try_out(&mut self, policy: &Policy, name: &str, program: Program, key: KeyType) {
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

    pub(super) fn add(&mut self, path: impl Into<String>, text: impl Into<String>) {
        self.files.push((path.into(), text.into()));
    }
}
