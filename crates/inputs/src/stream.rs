//! A CoreOS stream, as `openshift-install coreos print-stream-json` prints it.

use std::collections::BTreeMap;

use tightship_source::Field;

/// The AMI for each architecture and region.
pub(crate) fn read(root: Field<'_>) -> BTreeMap<(String, String), String> {
    let mut images = BTreeMap::new();
    for architecture in root.at("architectures").entries() {
        for region in architecture.path("images.aws.regions").entries() {
            let key = (architecture.name().to_owned(), region.name().to_owned());
            images.insert(key, region.at("image").required_text().to_owned());
        }
    }
    images
}
