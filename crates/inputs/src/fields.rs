//! A field that the installer does not know. It warns once and goes on, so a misspelt one simply has no effect.

use tightship_source::{Change, Finding, Key, Node, Rule, is_slip, nearest};

use crate::InstallConfig;

const POOL: &str = "name replicas platform hyperthreading architecture fencing diskSetup management";
const AWS_POOL: &str = "zones type amiID rootVolume metadataService iamRole iamProfile additionalSecurityGroupIDs cpuOptions hostPlacement";

/// The fields of the map at the end of `path`, from the installer's `pkg/types` @8e2a080. Other maps are not checked.
fn fields(path: &[&str]) -> Option<&'static str> {
    Some(match path {
        [] => {
            "apiVersion kind metadata additionalTrustBundle additionalTrustBundlePolicy sshKey baseDomain networking \
             controlPlane arbiter compute platform pullSecret proxy imageContentSources imageDigestSources publish \
             operatorPublishingStrategy fips cpuPartitioningMode credentialsMode bootstrapInPlace capabilities featureSet \
             featureGates osImageStream"
        }
        ["networking"] => {
            "networkType machineNetwork clusterNetwork serviceNetwork clusterNetworkMTU ovnKubernetesConfig machineCIDR \
             type serviceCIDR clusterNetworks"
        }
        ["controlPlane" | "compute"] => POOL,
        ["controlPlane" | "compute", "platform"] => "aws",
        ["platform", "aws"] => {
            "amiID region subnets vpc hostedZone hostedZoneRole userTags serviceEndpoints defaultMachinePlatform \
             propagateUserTags experimentalPropagateUserTags lbType preserveBootstrapIgnition bestEffortDeleteIgnition \
             publicIpv4Pool userProvisionedDNS ipFamily"
        }
        ["platform", "aws", "vpc"] => "subnets",
        ["platform", "aws", "vpc", "subnets"] => "id roles",
        [_, "platform", "aws"] | ["platform", "aws", "defaultMachinePlatform"] => AWS_POOL,
        [.., "aws" | "defaultMachinePlatform", "rootVolume"] => "iops throughput size type kmsKeyARN",
        [.., "aws" | "defaultMachinePlatform", "metadataService"] => "authentication",
        _ => return None,
    })
}

pub fn unknown_fields(config: &InstallConfig) -> Vec<Finding> {
    let mut findings = Vec::new();
    visit(config, &config.document.root, &[], &[], &mut findings);
    findings
}

fn visit(config: &InstallConfig, node: &Node, names: &[&str], path: &[Key], findings: &mut Vec<Finding>) {
    for (index, item) in node.items().iter().enumerate() {
        visit(config, item, names, &[path, &[index.into()]].concat(), findings);
    }
    let known = fields(names).map(|known| known.split_whitespace().collect::<Vec<_>>());
    for entry in node.entries() {
        let (key, here) = (entry.key.as_str(), [path, &[entry.key.as_str().into()]].concat());
        let Some(known) = known.as_ref().filter(|known| !known.contains(&key)) else {
            visit(config, &entry.value, &[names, &[key]].concat(), &here, findings);
            continue;
        };
        let finding = Finding::new(
            Rule::FieldUnknown,
            format!("`{key}` is not a field of an install-config here"),
            entry.key_span,
        );
        findings.push(match nearest(key, known.iter().copied()) {
            _ if AWS_POOL.split(' ').any(|field| field == key) => {
                finding.help("it belongs under a pool's `platform.aws`, or under `platform.aws.defaultMachinePlatform`")
            }
            Some(right) => {
                let rename = (is_slip(key, right) && node.get(right).is_none())
                    .then(|| config.document.edit(&here, Change::Rename(right.into())));
                finding.help(format!("did you mean `{right}`?")).fix(rename)
            }
            None => finding.help(
                "tightship ignores it; so does the installer, unless it is newer than the fields that tightship knows",
            ),
        });
    }
}
