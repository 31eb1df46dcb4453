//! A running cluster's Infrastructure object, which stands in for the install-config that it was made from.

use tightship_source::{Document, Problems};

use crate::install_config::{CredentialsMode, Pool};
use crate::service_endpoint::ServiceEndpoint;
use crate::{Given, InstallConfig, Platform, dns_name, hosted_cluster, region};

/// Nothing, if the cluster is on another platform or the object has no status yet.
pub(crate) fn read(document: &Document, problems: &Problems) -> Option<InstallConfig> {
    let status = document.field(problems).at("status");
    let aws = status.path("platformStatus.aws");
    aws.at("region").set_text()?;
    let id = dns_name(status.at("infrastructureName"));
    let domain = [("apiServerInternalURI", "https://api-int."), ("apiServerURL", "https://api.")]
        .into_iter()
        .find_map(|(key, start)| status.at(key).text()?.strip_prefix(start)?.split([':', '/']).next()?.split_once('.'));
    let (name, base_domain) = domain.unwrap_or((&id.value, ""));
    let profile = Given { value: format!("{}-master-profile", id.value), span: id.span };
    Some(InstallConfig {
        document: document.clone(),
        name: Given { value: name.to_owned(), span: id.span },
        base_domain: base_domain.to_owned(),
        region: region(aws.at("region")),
        pools: vec![Pool::control_plane(profile)],
        default_key: None,
        user_tags: hosted_cluster::resource_tags(aws.at("resourceTags")),
        propagate: true,
        propagate_legacy: None,
        mode: CredentialsMode::Unset,
        keeps_ignition: false,
        machine_ranges: Vec::new(),
        subnets: Vec::new(),
        service_endpoints: ServiceEndpoint::read_all(aws.at("serviceEndpoints")),
        internal: false,
        fips: false,
        inner_ranges: Vec::new(),
        nlb: false,
        installed_as: Some(id),
        platform: Platform::Aws,
    })
}
