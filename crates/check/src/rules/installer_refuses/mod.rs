//! What the installer refuses before its first call, as far as the config and the caller tell.
//!
//! Read from openshift/installer `pkg/types/validation`, `pkg/types/aws/validation`, `pkg/asset/installconfig/aws` and
//! `pkg/asset/manifests/openshift.go`.

mod credentials;
mod machines;
mod network;
mod rule;

pub(super) use rule::RULE;
use tightship_inputs::Cluster;
use tightship_source::Finding;

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let Some(config) = cluster.to_install_on_aws() else { return Vec::new() };
    let (release, config) = (cluster.release(), &*config.as_read_by(cluster.release()));
    let mut findings = [credentials::check(cluster, config), network::check(config, release)].concat();
    for finding in config.pools.iter().flat_map(|pool| machines::check(config, pool, release)) {
        // What is wrong in `defaultMachinePlatform` is wrong for every pool.
        if findings.iter().all(|other| (other.span, &other.message) != (finding.span, &finding.message)) {
            findings.push(finding);
        }
    }
    findings
}
