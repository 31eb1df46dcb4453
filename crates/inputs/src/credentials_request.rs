//! A CredentialsRequest for AWS.

use tightship_call::{Needs, Statement};
use tightship_iam::Policy;
use tightship_source::{Field, Finding, Rule};

use crate::{Given, dns_name};

#[derive(Clone, Debug)]
pub struct CredentialsRequest {
    pub name: Given,
    pub secret_namespace: String,
    pub secret_name: String,
    pub accounts: Vec<String>,
    pub needs: Needs,
    /// Whether its status shows that the credentials operator has made a user for it.
    pub(crate) is_minted: bool,
    /// The optional components that it is for. It is in no cluster that lacks one of them.
    pub(crate) capabilities: Vec<String>,
}

impl CredentialsRequest {
    /// Why no role can be made for it. A cluster that mints users runs well with such a request.
    pub(crate) fn fault(&self) -> Option<Finding> {
        let message = "`serviceAccountNames` must say who may assume the role";
        self.accounts.is_empty().then(|| Finding::input(message, self.name.span))
    }

    /// Nothing, with a note, for one that ccoctl would skip or that is for another cloud.
    pub(crate) fn read(root: Field<'_>) -> Option<CredentialsRequest> {
        let (name, spec) = (dns_name(root.path("metadata.name")), root.at("spec"));
        let annotations = root.path("metadata.annotations");
        let in_default_set = |sets: &str| sets.split(',').any(|set| set.trim() == "Default");
        let reason = match spec.path("providerSpec.kind").required_text() {
            _ if annotations.at("release.openshift.io/delete").text() == Some("true") => {
                Some("it is marked for deletion")
            }
            _ if !annotations.at("release.openshift.io/feature-set").set_text().is_none_or(in_default_set) => {
                Some("it is for a feature set")
            }
            "AWSProviderSpec" | "" => None,
            _ => Some("it is for another cloud"),
        };
        if let Some(reason) = reason {
            root.problems().push(Finding::new(
                Rule::InputSkipped,
                format!("skipped CredentialsRequest `{}`: {reason}", name.value),
                name.span,
            ));
            return None;
        }
        let why = format!("CredentialsRequest {} asks for it", name.value);
        let statement = |entry: Field<'_>| Statement {
            why: why.clone(),
            allows: entry.at("effect").required().one_of(&["Allow", "Deny"]) == Some("Allow"),
            actions: entry
                .at("action")
                .required()
                .one_or_many()
                .map(|action| action.required_text().to_owned())
                .collect(),
            resources: vec![entry.at("resource").required_text().to_owned()],
            condition: entry.at("policyCondition").node().map(|node| node.to_json()),
            optional: false,
        };
        let entries = spec.path("providerSpec.statementEntries").required();
        let needs = Needs::new(
            entries
                .items()
                .map(|entry| statement(entry.only(&["effect", "action", "resource", "policyCondition"])))
                .collect(),
        );
        match Policy::from_json("", &needs.policy()) {
            Err(fault) if !root.problems().has_errors() => {
                entries.reject(format!("these entries make no valid policy: {fault}"))
            }
            _ if needs.statements.is_empty() => entries.reject("`statementEntries` is empty"),
            _ => {}
        }
        let accounts: Vec<_> = spec.at("serviceAccountNames").items().map(|account| dns_name(account).value).collect();
        let (secret_namespace, secret_name) =
            (dns_name(spec.path("secretRef.namespace")).value, dns_name(spec.path("secretRef.name")).value);
        let capabilities = annotations.at("capability.openshift.io/name").set_text().into_iter();
        let capabilities = capabilities.flat_map(|names| names.split('+')).map(str::to_owned).collect();
        let is_minted = root.path("status.providerStatus.user").set_text().is_some();
        Some(CredentialsRequest { is_minted, name, secret_namespace, secret_name, accounts, needs, capabilities })
    }
}
