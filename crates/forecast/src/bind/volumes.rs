//! Storage classes, and the KMS keys under which volumes are encrypted.

use std::collections::BTreeSet;
use std::sync::Arc;

use tightship_call::{Actor, Credentials, Param, Target, params};
use tightship_iam::text::ID;
use tightship_inputs::{Cluster, Given};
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

/// The ARN of a key that is given by its ARN, its id or an alias. A policy never sees the alias's own.
pub(super) fn key_arn(key: Option<&str>, target: &Target) -> String {
    match key.map(|key| (key, key.split_once("alias/"))) {
        None | Some((_, Some(("", _)))) => target.arn("kms", &format!("key/{ID}")),
        Some((_, Some((start, _)))) => format!("{start}key/{ID}"),
        Some((arn, None)) if arn.starts_with("arn:") => arn.to_owned(),
        Some((id, None)) => target.arn("kms", &format!("key/{id}")),
    }
}

/// One item for each actor and key, and one for each key alone.
pub(super) fn key_uses<'a>(uses: impl IntoIterator<Item = KeyUse<'a>>, target: &Target) -> Vec<Bindings> {
    let (mut pairs, mut keys) = (BTreeSet::new(), BTreeSet::new());
    let bind = |each: KeyUse<'a>| {
        let key = each.key.filter(|key| !key.ends_with("alias/aws/ebs"));
        pairs.insert((each.actor, key)).then(|| {
            Bindings::at(each.origin)
                .set("maker", each.actor)
                .set("key", key_arn(key, target))
                .set("ownKey", key.is_some())
                .set("firstUse", keys.insert(key))
                .set("case", each.case)
        })
    };
    uses.into_iter().filter_map(bind).collect()
}

/// Binds `volumeClasses` and their `volumeKeys`. The cluster's own class is at `default`, encrypted under `key`.
pub(super) fn bind(bindings: Bindings, cluster: &Cluster, default: Option<Span>, key: Option<&Given>) -> Bindings {
    let own = default.map(|span| {
        let volume = params! {"Encrypted": true, "VolumeType": "gp3", "KmsKeyId": key.map(|key| &key.value)};
        Bindings::at(span).set("volume", volume).set("classTags", Param::Null)
    });
    let given = cluster.storage_classes.iter().map(|class| {
        let volume = params! {
            "Encrypted": class.key.as_ref().map(|_| true).or(class.encrypted),
            "VolumeType": &class.volume_type,
            "Iops": class.iops.as_ref(),
            "Throughput": class.throughput.as_ref(),
            "KmsKeyId": class.key.as_ref(),
        };
        Bindings::at(class.span).set("volume", volume).set("classTags", &class.tags)
    });
    let encrypted = cluster.storage_classes.iter().filter(|class| class.key.is_some() || class.encrypted == Some(true));
    let uses = (encrypted.map(|class| (class.key.as_deref(), class.span)))
        .chain(default.map(|span| (key.map(|key| key.value.as_str()), key.map_or(span, |key| key.span))))
        .map(|(key, origin)| KeyUse { actor: "storage-operator", key, origin, case: None });
    bindings.list("volumeClasses", own.into_iter().chain(given)).list("volumeKeys", key_uses(uses, &cluster.target))
}
