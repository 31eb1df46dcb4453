//! Reads what is held in a cluster, and whose the credentials are.

use std::collections::BTreeSet;
use std::sync::Arc;

use tightship_call::{Reader, Release, Reply, Seen, params};
use tightship_inputs::{Fleet, Manifests};
use tightship_plan::kubernetes::{Resource, stored};
use tightship_rbac::{Cluster, Kind, Object, User};

/// The RBAC that a batch meets.
#[derive(Clone, Debug)]
pub struct Held {
    pub cluster: Cluster,
    /// The same once the files are deployed, if that differs.
    pub ahead: Option<Cluster>,
    /// Why there may be more.
    pub unread: Option<String>,
    /// The holder of the credentials.
    pub holder: Option<User>,
    /// Whose default roles these are, if nothing was given or read beside them.
    pub(crate) only_defaults_of: Option<String>,
}

/// For each of the fleet's manifests, what its objects meet; nothing if it has none.
pub fn survey_all(fleet: &Fleet, release: Option<Release>, reader: &mut Reader<'_>) -> Vec<Option<Held>> {
    let of = |each: &Manifests| {
        let is_openshift = each.others.iter().any(|other| other.group.ends_with(".openshift.io"));
        let release = release.or(fleet.clusters.first().map(|cluster| cluster.release()));
        (!each.objects.is_empty() || !each.others.is_empty())
            .then(|| survey(reader, &each.objects, &fleet.held, release.or(is_openshift.then_some(Release::DEFAULT))))
    };
    fleet.manifests.iter().map(of).collect()
}

/// OpenShift's defaults if there is a `release`, or if an object can be meant for nothing else; or else Kubernetes'.
fn defaults<'o>(release: Option<Release>, mut objects: impl Iterator<Item = &'o Arc<Object>>) -> (Cluster, String) {
    match release.or_else(|| objects.any(|object| object.is_for_openshift()).then_some(Release::DEFAULT)) {
        Some(release) => {
            let minor = if release.major > 4 { u16::MAX } else { release.minor };
            (Cluster::of_openshift(minor), format!("OpenShift {release}'s"))
        }
        None => (Cluster::with_defaults(), "Kubernetes'".into()),
    }
}

/// Offline, that is the defaults and the `files`. Live, it is what the cluster has, since the deployed version of a
/// role is the one that counts; a file's object stands in where it says the same, so that a fix can edit it.
pub fn survey(reader: &mut Reader<'_>, batch: &[Arc<Object>], files: &[Arc<Object>], release: Option<Release>) -> Held {
    let (cluster, whose) = (!reader.is_live()).then(|| defaults(release, batch.iter().chain(files))).unzip();
    let mut held = Held {
        cluster: cluster.unwrap_or_default(),
        ahead: None,
        unread: None,
        holder: None,
        only_defaults_of: whose.filter(|_| files.is_empty()),
    };
    let namespaces: BTreeSet<_> =
        batch.iter().map(|object| object.key.namespace.as_str()).filter(|name| !name.is_empty()).collect();
    for kind in Kind::RBAC.into_iter().filter(|_| reader.is_live()).collect::<Vec<_>>() {
        let mut replies = vec![reader.read(&Resource::from(kind).call("list", params! {}))];
        if matches!((replies.first(), kind), (Some(Seen::Refused(_)), Kind::Role | Kind::RoleBinding)) {
            replies = namespaces
                .iter()
                .map(|namespace| reader.read(&Resource::from(kind).call("list", params! {"namespace": *namespace})))
                .collect();
        }
        for seen in replies {
            if let Seen::Refused(reason) = seen {
                held.unread = Some(reason.to_owned());
            }
            seen.list("items").iter().for_each(|item| held.cluster.insert(stored(kind, item).into()));
        }
    }
    let mut undeployed = Vec::new();
    for object in files {
        if !reader.is_live()
            || held.cluster.get(&object.key).map_or(held.unread.is_some(), |deployed| object.is_met_by(deployed))
        {
            held.cluster.insert(Arc::clone(object));
        } else {
            undeployed.push(Arc::clone(object));
        }
    }
    for object in undeployed {
        held.ahead.get_or_insert_with(|| held.cluster.clone()).insert(object);
    }
    let kind = Resource::v1("authentication.k8s.io", "SelfSubjectReview", "selfsubjectreviews");
    let review = kind.call("create", params! {"body": params! {"apiVersion": kind.api_version(), "kind": kind.kind}});
    held.holder = reader
        .read(&review)
        .at("status/userInfo")
        .found()
        .map(|user| User { name: user.text("username").to_owned(), groups: user.texts("groups", "") });
    held
}
