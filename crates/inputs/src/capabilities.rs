//! Which of a cluster's optional components are installed.

use tightship_call::Release;
use tightship_source::Field;

/// Those that make calls, each with the release that made it optional. No baseline set before that release has it.
/// From openshift/api config/v1/types_cluster_version.go.
const OPTIONAL: [(&str, Release); 3] =
    [("Storage", Release::four(12)), ("ImageRegistry", Release::four(14)), ("CloudCredential", Release::four(15))];

#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    /// The release of the baseline set, unless that is `vCurrent`. `None` counts as the oldest of all.
    baseline: Option<Release>,
    added: Vec<String>,
    disabled: Vec<String>,
}

impl Capabilities {
    /// From an install-config's or a ClusterVersion's `capabilities`, or a HostedCluster's.
    pub(crate) fn read(field: Field<'_>) -> Capabilities {
        let baseline = |name: &str| if name == "None" { Some(Release::four(0)) } else { name.parse().ok() };
        Capabilities {
            baseline: field.at("baselineCapabilitySet").text().and_then(baseline),
            added: field.at("additionalEnabledCapabilities").texts(),
            disabled: field.at("disabled").texts(),
        }
    }

    /// From a ClusterVersion's status, which has the last word.
    pub(crate) fn found(status: Field<'_>) -> Capabilities {
        let (mut disabled, enabled) =
            (status.at("knownCapabilities").texts(), status.at("enabledCapabilities").texts());
        disabled.retain(|name| !enabled.contains(name));
        Capabilities { disabled, ..Capabilities::default() }
    }

    pub fn enable(&self, name: &str, release: Release) -> bool {
        let is_left_out = |(own, since): &(&str, Release)| {
            let is_not_chosen =
                self.baseline.is_some_and(|set| set < *since) && !self.added.iter().any(|it| it == name);
            *own == name && release >= *since && (is_not_chosen || self.disabled.iter().any(|it| it == name))
        };
        !OPTIONAL.iter().any(is_left_out)
    }

    pub(crate) fn is_disabled(&self, name: &str) -> bool {
        self.disabled.iter().any(|it| it == name)
    }

    /// The same without one component, where a release lets it be left out.
    pub fn disable(&mut self, name: &str) {
        self.disabled.push(name.to_owned());
    }
}
