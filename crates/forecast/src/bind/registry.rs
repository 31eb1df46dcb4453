//! The image registry and its bucket.

use tightship_call::{Release, params};
use tightship_iam::text::ID;
use tightship_inputs::{Cluster, Registry};

use crate::bindings::Bindings;

pub(super) fn bind(bindings: Bindings, cluster: &Cluster, release: Release, infra: &str) -> Bindings {
    let registry = cluster.registry.clone().unwrap_or(Registry::default_at(bindings.origin));
    let is_there = registry.uses_s3 && cluster.capabilities.enable("ImageRegistry", release);
    let region = registry.region.as_ref().unwrap_or(&cluster.target.region);
    let random_end = if release < Release::four(22) { format!("-{ID}") } else { String::new() };
    let named = registry.bucket.as_ref().map(|given| given.value.clone());
    let if_made = named.as_ref().map(|_| "the bucket that the registry's Config names does not exist");
    // The operator turns encryption on in the Config once it has set a bucket up.
    let sets_up = registry.is_managed.unwrap_or(named.is_none());
    let key = registry.key.as_ref().map(|key| &key.value).filter(|_| registry.encrypts || sets_up);
    let encryption = (registry.encrypts || sets_up).then_some(if key.is_some() { "aws:kms" } else { "AES256" });
    bindings
        .set("registry", is_there)
        .set("registryMade", is_there && (named.is_none() || registry.is_managed != Some(false)))
        .set("registrySetUp", is_there && registry.is_managed != Some(false))
        .set("ifRegistryMade", if_made)
        .set("ifRegistrySetUp", if_made.filter(|_| !sets_up))
        .set("registryBucket", named.unwrap_or(format!("{infra}-image-registry-{region}{random_end}")))
        .set("registryRegion", region)
        .set("registryLocation", params! {"LocationConstraint": (region != "us-east-1").then_some(region)})
        .set("registryEncryption", encryption)
        .set("registryKey", key)
        .set(
            "registryOwnKey",
            key.filter(|key| !key.contains("alias/aws/")).map(|key| super::volumes::resolved(key, cluster)),
        )
        .set("partition", cluster.target.partition().name)
        .place("registry", registry.span)
}
