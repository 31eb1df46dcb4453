//! The ClusterVersion, in which a cluster keeps its release and its capabilities.

use tightship_call::Release;
use tightship_source::Field;

use crate::{Capabilities, Given};

#[derive(Clone, Debug)]
pub(crate) struct ClusterVersion {
    /// The one that the cluster runs, or is on its way to.
    pub(crate) release: Option<Given<Release>>,
    pub(crate) capabilities: Option<Capabilities>,
}

impl ClusterVersion {
    pub(crate) fn read(root: Field<'_>) -> ClusterVersion {
        let latest = root.path("status.history").items().next().map(|each| each.at("version"));
        let versions =
            [Some(root.path("status.desired.version")), latest, Some(root.path("spec.desiredUpdate.version"))];
        let version = versions.into_iter().flatten().find(|field| field.set_text().is_some());
        let release =
            |field: Field<'_>| Some(Given { value: field.parse("a release such as 4.18.3")?, span: field.span() });
        let found = root.path("status.capabilities");
        ClusterVersion {
            release: version.and_then(release),
            capabilities: match found.at("knownCapabilities").exists() {
                true => Some(Capabilities::found(found)),
                false => Some(root.path("spec.capabilities")).filter(|it| it.exists()).map(Capabilities::read),
            },
        }
    }
}
