//! From inputs to components.

pub(crate) mod ansible;
mod container;
mod kubernetes;
pub(crate) mod node_groups;
pub(crate) mod openshift;
mod pod;
mod runs;
mod shell;

use tightship_source::inventory::Inventory;
use tightship_source::{Document, Field, FileId, Finding, Problems, Rule, Sources};

use crate::component::ignored;
use crate::{Component, Policy};

const ETCD_MIN: &str = "ETCD_TLS_MIN_VERSION";
const ETCD_SUITES: &str = "ETCD_CIPHER_SUITES";

/// The inputs that say something about TLS.
#[derive(Debug, Default)]
pub struct Inputs {
    pub inventories: Vec<Inventory>,
    pub(crate) documents: Vec<Document>,
    /// The components of `etcd.conf` files.
    environments: Vec<Component>,
}

/// What each component will really use, and what is wrong.
#[derive(Debug, Default)]
pub struct Reading {
    pub components: Vec<Component>,
    pub findings: Vec<Finding>,
    pub assumptions: Vec<String>,
}

impl Inputs {
    /// Keeps the document if it is of a kind that sets TLS, and says whether it was.
    pub fn take(&mut self, document: &Document) -> bool {
        let is_ours =
            openshift::KINDS.contains(&(document.group(), document.kind())) || kubernetes::recognises(document);
        self.documents.extend(is_ours.then(|| document.clone()));
        is_ours
    }

    /// Keeps the file if it is etcd's environment file, and says whether it was.
    pub fn take_environment(&mut self, file: FileId, sources: &Sources) -> bool {
        let found = kubernetes::etcd_environment(file, sources.text(file));
        found.map(|component| self.environments.push(component)).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.inventories.is_empty() && self.documents.is_empty() && self.environments.is_empty()
    }

    /// `release` is the major and minor version, if the user chose one.
    pub fn read(&self, policy: Option<&Policy>, release: Option<(u16, u16)>) -> Reading {
        let (mut reading, problems) = (Reading::default(), Problems::default());
        for inventory in &self.inventories {
            let components = ansible::read(inventory, release, &mut reading);
            reading.add(components, policy);
        }
        reading.add(openshift::read(&self.documents, release, policy.is_some(), &problems), policy);
        let plain = self.documents.iter().flat_map(|document| kubernetes::read(document, &problems));
        reading.add(plain.chain(self.environments.iter().cloned()).collect(), policy);
        reading.findings.extend(problems.take());
        reading
    }
}

impl Reading {
    /// Adds the components of one cluster. With no policy, one is left out if others have settings and it has none.
    fn add(&mut self, components: Vec<Component>, policy: Option<&Policy>) {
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
            for finding in
                component.findings.iter().cloned().chain(policy.map_or(left_out, |policy| component.against(policy)))
            {
                if !self.findings.iter().any(|other| other.span == finding.span && other.message == finding.message) {
                    self.findings.push(finding);
                }
            }
            self.components.push(component);
        }
    }
}

fn split(text: &str) -> Vec<String> {
    text.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// Whether a name is meant for a minimum version or a list of suites, however it is spelt.
pub(crate) fn sounds_like_tls(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    ["cipher", "mintls", "tlsmin", "tlsversion", "tlssecurityprofile", "tlsprofile"]
        .iter()
        .any(|word| letters.contains(word))
}

/// A finding for each key under `field` that sounds like a TLS setting but is at none of the `real` dotted paths.
fn strays(field: Field<'_>, path: &str, real: &[&str], findings: &mut Vec<Finding>) {
    for child in field.node().filter(|node| !node.entries().is_empty()).into_iter().flat_map(|_| field.entries()) {
        let here = format!("{path}{}", child.name());
        if real.contains(&here.as_str()) || ["metadata", "status"].contains(&here.as_str()) {
            continue;
        }
        if sounds_like_tls(child.name()) {
            let finding = ignored(child.name(), "nothing reads a key of this name here", child.span());
            findings.push(finding.help(format!("what is read is {}", tightship_source::listed(real))));
        } else {
            strays(child, &format!("{here}."), real, findings);
        }
    }
}
