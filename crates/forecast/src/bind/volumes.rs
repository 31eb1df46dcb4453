//! Storage classes, and the KMS keys under which volumes are encrypted.

use std::collections::BTreeSet;
use std::sync::Arc;

use tightship_call::{Actor, Credentials, Param, Target, params};
use tightship_guardrails::KmsKey;
use tightship_inputs::{Cluster, Given, StorageClass};
use tightship_source::Span;

use crate::bindings::Bindings;

/// An actor's making of encrypted volumes.
#[derive(Clone, Debug)]
pub(super) struct KeyUse<'a> {
    pub(super) actor: &'static str,
    /// Without one, it is the account's default key for EBS.
    pub(super) key: Option<&'a str>,
    pub(super) origin: Span,
    /// The case outside of which it makes none.
    pub(super) case: Option<&'static str>,
}

/// The role as which an instance decrypts the keys of its volumes.
pub(super) fn instance_role(target: &Target) -> Arc<Actor> {
    Actor::new("instance-role", Credentials::Builtin(target.iam_arn("role", "/", "aws:ec2-infrastructure")))
}

/// A key's ARN if anything tells it, and else the name that it was given by.
pub(super) fn resolved(key: &str, cluster: &Cluster) -> String {
    let known = cluster.accounts.key(key, &cluster.target);
    known.as_ref().and_then(KmsKey::arn).unwrap_or(key).to_owned()
}

/// One item for each actor and key, and one for each key alone.
pub(super) fn key_uses<'a>(uses: impl IntoIterator<Item = KeyUse<'a>>, cluster: &'a Cluster) -> Vec<Bindings> {
    let (mut pairs, mut keys) = (BTreeSet::new(), BTreeSet::new());
    let bind = |each: KeyUse<'a>| {
        let key = each.key.or(cluster.default_ebs_key()).filter(|key| !key.ends_with("alias/aws/ebs"));
        pairs.insert((each.actor, key)).then(|| {
            Bindings::at(each.origin)
                .set("maker", each.actor)
                .set("key", key.map_or_else(|| cluster.target.key_arn(None), |key| resolved(key, cluster)))
                .set("ownKey", key.is_some())
                .set("firstUse", keys.insert(key))
                .set("case", each.case)
        })
    };
    uses.into_iter().filter_map(bind).collect()
}

/// Binds `volumeClasses` and their `volumeKeys`. The cluster's own class is at `default`, encrypted under `key`.
pub(super) fn bind(bindings: Bindings, cluster: &Cluster, default: Option<Span>, key: Option<&Given>) -> Bindings {
    // A running cluster's own classes are among those that it lists.
    let default =
        default.filter(|_| !cluster.is_followed || !cluster.storage_classes.iter().any(|it| it.name == "gp3-csi"));
    let own = default.map(|span| {
        let volume = params! {"Encrypted": true, "VolumeType": "gp3", "KmsKeyId": key.map(|key| &key.value)};
        Bindings::at(span).set("volume", volume).set("classTags", Param::Null)
    });
    let is_encrypted =
        |class: &StorageClass| class.key.is_some() || class.encrypted == Some(true) || cluster.encrypts_by_default();
    let given = cluster.storage_classes.iter().map(|class| {
        let volume = params! {
            "Encrypted": is_encrypted(class).then_some(true).or(class.encrypted),
            "VolumeType": &class.volume_type,
            "Iops": class.iops.as_ref(),
            "Throughput": class.throughput.as_ref(),
            "KmsKeyId": class.key.as_ref(),
        };
        Bindings::at(class.span).set("volume", volume).set("classTags", &class.tags)
    });
    let encrypted = cluster.storage_classes.iter().filter(|class| is_encrypted(class));
    let uses = (encrypted.map(|class| (class.key.as_deref(), class.span)))
        .chain(default.map(|span| (key.map(|key| key.value.as_str()), key.map_or(span, |key| key.span))))
        .map(|(key, origin)| KeyUse { actor: "storage-operator", key, origin, case: None });
    bindings.list("volumeClasses", own.into_iter().chain(given)).list("volumeKeys", key_uses(uses, cluster))
}
