//! The caller, the credentials mode and the SSH key.

use tightship_call::Release;
use tightship_inputs::{Cluster, CredentialsMode, InstallConfig};
use tightship_source::Finding;

use super::rule::refuses;

pub(super) fn check(cluster: &Cluster, config: &InstallConfig) -> Vec<Finding> {
    let (mut findings, place) = (Vec::new(), |key| config.place(key));
    // Ignition configs and an infra id show that the installer has been past this already, with other credentials.
    let is_past = !cluster.ignitions.is_empty() && cluster.infra_id.is_some();
    let caller = cluster.account().caller.as_ref();
    let partition = cluster.target.partition().name;
    if let Some(caller) = caller.filter(|arn| arn.partition() != partition) {
        let what = format!("credentials of `{}` in a region of `{partition}`", caller.partition());
        findings.push(refuses(what, config.region.span, "use an account of the region's partition"));
    }
    let temporary =
        caller.filter(|_| !is_past).filter(|arn| ["role", "assumed-role", "federated-user"].contains(&arn.kind()));
    if let Some(caller) = temporary.filter(|_| config.mode != CredentialsMode::Manual) {
        let help = "set `credentialsMode: Manual` and give the operators roles, which `tightship apply` makes from \
                    CredentialsRequests; or install with a user's access key";
        let finding =
            refuses("temporary credentials unless `credentialsMode` is Manual", place("credentialsMode"), help);
        findings.push(
            finding.note(format!("`{caller}` has only temporary ones, and the cluster would keep them as its own")),
        );
    }
    if config.has("hostedZoneRole") {
        if !config.has("hostedZone") {
            findings.push(refuses(
                "`hostedZoneRole` without `hostedZone`",
                place("hostedZoneRole"),
                "name the zone that the role is for",
            ));
        }
        if matches!(config.mode, CredentialsMode::Unset | CredentialsMode::Mint) {
            let help = "set `credentialsMode` to Manual or Passthrough";
            findings.push(refuses("`hostedZoneRole` in a mode that mints credentials", place("hostedZoneRole"), help));
        }
    }
    if cluster.release() >= Release::four(16) && !cluster.capabilities.enable("CloudCredential", cluster.release()) {
        let help = "add `CloudCredential` to `additionalEnabledCapabilities`";
        findings.push(refuses(
            "a cluster on AWS without the capability `CloudCredential`",
            place("capabilities"),
            help,
        ));
    }
    findings.extend(ssh_key(config).map(Finding::unquoted));
    findings
}

fn ssh_key(config: &InstallConfig) -> Option<Finding> {
    let (root, place) = (&config.document.root, config.place("sshKey"));
    let key = root.text_at("sshKey").map(str::trim).filter(|key| !key.is_empty())?;
    let kind =
        key.split_whitespace().find(|word| ["ssh-", "ecdsa-", "sk-"].iter().any(|start| word.starts_with(start)));
    match kind {
        None => Some(refuses("an `sshKey` that is no public key", place, "give the text of the `.pub` file")),
        Some(kind) if kind.contains("ed25519") && config.fips => {
            Some(refuses("an Ed25519 `sshKey` with `fips: true`", place, "give an RSA or ECDSA key"))
        }
        Some(_) => None,
    }
}
