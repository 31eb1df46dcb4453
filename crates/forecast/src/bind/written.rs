//! The fields of an install-config for Azure or GCP, by their paths.

use std::collections::BTreeSet;

use tightship_call::{Param, Release, params};
use tightship_iam::text::ID;
use tightship_inputs::{Cluster, InstallConfig, Pool};
use tightship_source::{Key, Node, Span};

use crate::bindings::Bindings;

#[derive(Clone, Copy)]
pub(super) struct Written<'a>(pub(super) &'a InstallConfig);

fn under<'n>(node: &'n Node, path: &str) -> Option<&'n Node> {
    // The installer takes a key in any case, and its own documentation has `diskSizeGB` for `DiskSizeGB`.
    path.split('.')
        .try_fold(node, |node, key| Some(&node.entries().iter().find(|it| it.key.eq_ignore_ascii_case(key))?.value))
}

fn text(node: &Node) -> Option<&str> {
    node.text().filter(|text| !text.is_empty())
}

impl<'a> Written<'a> {
    pub(super) fn top(self, path: &str) -> Option<&'a str> {
        under(&self.0.document.root, path).and_then(text)
    }

    /// Under `platform.azure` or `platform.gcp`.
    pub(super) fn node(self, path: &str) -> Option<&'a Node> {
        under(&self.0.document.root, &format!("platform.{}.{path}", self.0.platform.name()))
    }

    pub(super) fn text(self, path: &str) -> Option<&'a str> {
        self.node(path).and_then(text)
    }

    /// What is written for a pool, and then what is written for all.
    fn for_pool(self, pool: &Pool, path: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
        let block = [pool.path.as_slice(), &[Key::from("platform"), self.0.platform.name().into()]].concat();
        let own = self.0.document.root.at(&block).and_then(|block| under(block, path));
        own.into_iter().chain(self.node(&format!("defaultMachinePlatform.{path}")))
    }

    /// A pool's own, or else the default's.
    pub(super) fn of_pool(self, pool: &Pool, path: &str) -> Option<&'a str> {
        self.for_pool(pool, path).find_map(text)
    }

    /// A pool's zones. Where it names none, any of the region's, which begin with `start`.
    fn zones(self, pool: &Pool, start: &str) -> Vec<String> {
        let named = self.for_pool(pool, "zones").map(Node::items).find(|all| !all.is_empty());
        named.map_or(vec![format!("{start}{ID}")], |all| all.iter().filter_map(text).map(str::to_owned).collect())
    }

    /// Adds the lists of machines, with one for each zone of each pool, and of the zones that volumes are made in.
    pub(super) fn with_machines(self, to: Bindings, start: &str, machine: impl Fn(&Pool) -> Bindings) -> Bindings {
        let spread = |pool| {
            let one = machine(pool);
            self.zones(pool, start).into_iter().map(move |zone| one.clone().set("zone", zone))
        };
        let used = self.0.pools.iter().filter(|pool| pool.machine.replicas != Some(0));
        let zones = BTreeSet::from_iter(used.flat_map(|pool| self.zones(pool, start)));
        to.list("controlPlanes", self.0.pools.iter().filter(|pool| pool.is_control_plane()).flat_map(spread))
            .list("workers", self.workers().flat_map(spread))
            .list("volumeZones", zones.into_iter().map(|zone| Bindings::at(self.0.name.span).set("zone", zone)))
    }

    /// The infra id: the start of the cluster's name and five random characters, unless it is known.
    pub(super) fn id(self, cluster: &Cluster) -> String {
        let start: String = self.0.name.value.replace('.', "-").chars().take(21).collect();
        cluster.infra_id.as_ref().map_or(format!("{}-{ID}", start.trim_end_matches('-')), |id| id.value.clone())
    }

    /// What both clouds' entries ask.
    pub(super) fn bindings(self, cluster: &Cluster, release: Release) -> Bindings {
        let is_public = |part: &str| match self.top("publish") {
            Some("Mixed") => self.top(&format!("operatorPublishingStrategy.{part}")) != Some("Internal"),
            other => other != Some("Internal"),
        };
        let has = |capability| cluster.capabilities.enable(capability, release);
        let range = self.0.machine_ranges.first().map(|range| range.value.to_string());
        Bindings::at(self.0.name.span)
            .set("id", self.id(cluster))
            .set("any", ID.to_string())
            .set("region", &self.0.region.value)
            .set("domain", self.0.domain())
            .set("machineRange", range)
            .set("external", !self.0.internal)
            .set("publicApi", is_public("apiserver"))
            .set("publicIngress", is_public("ingress") && has("Ingress"))
            .set("privateIngress", !is_public("ingress") && has("Ingress"))
            .set("ownDns", self.text("userProvisionedDNS") == Some("Enabled"))
            .set("ingress", has("Ingress"))
            .set("registry", has("ImageRegistry"))
            .set("storage", has("Storage"))
    }

    /// The pools whose machines the machine API launches.
    fn workers(self) -> impl Iterator<Item = &'a Pool> {
        self.0.pools.iter().filter(|pool| !pool.is_control_plane() && pool.machine.replicas != Some(0))
    }

    /// Those of these fields that are set, anywhere in the config.
    pub(super) fn unmodelled(self, names: &[&'static str]) -> Vec<(&'static str, Span)> {
        fn find(node: &Node, name: &str) -> Option<Span> {
            let inner = node.entries().iter().map(|entry| &entry.value).chain(node.items());
            node.entry(name).map(|entry| entry.key_span).or_else(|| inner.into_iter().find_map(|each| find(each, name)))
        }
        names.iter().filter_map(|name| Some((*name, find(&self.0.document.root, name)?))).collect()
    }
}

/// A map of tags or labels.
pub(super) fn map<K: AsRef<str>, V: Into<Param>>(pairs: impl IntoIterator<Item = (K, V)>) -> Param {
    pairs.into_iter().fold(params! {}, |all, (key, value)| all.with(key.as_ref(), value))
}
