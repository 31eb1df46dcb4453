//! What a page or a letter is about: the clusters, the day, and the very files that were read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use tightship_iam::text::has_holes;
use tightship_inputs::Cluster;
use tightship_plan::Work;

use super::Report;
use super::blocks::Block;

const COLUMNS: [&str; 5] = ["Cluster", "Account", "Region", "Caller", "OpenShift release"];

/// Today in UTC, or the day of `SOURCE_DATE_EPOCH` for those who want the same output from the same inputs.
fn today() -> String {
    let fixed = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|it| Timestamp::from_second(it.parse().ok()?).ok());
    fixed.unwrap_or_else(Timestamp::now).strftime("%F").to_string()
}

impl Report {
    pub(crate) fn identify(&mut self, work: &Work) {
        let named = |name: Option<&str>| {
            name.filter(|name| !name.is_empty() && !has_holes(name))
                .map_or("not given".into(), |name| format!("`{name}`"))
        };
        let row = |cluster: &Cluster| {
            let (account, release) = (cluster.account(), cluster.release().to_string());
            let recorded = account.recording.as_ref().and_then(|recording| recording.caller.as_deref());
            let caller = named(account.caller.as_ref().map(|arn| arn.as_str()).or(recorded));
            [
                named(Some(cluster.name())),
                named(Some(&account.id)),
                named(Some(&cluster.target.region)),
                caller,
                release,
            ]
        };
        self.clusters = work.clusters().iter().map(row).collect();
    }

    pub(super) fn head_blocks(&self) -> Vec<Block> {
        let date = ("Date", today());
        match self.clusters.as_slice() {
            [] => vec![Block::Facts(vec![date])],
            [only] => vec![Block::Facts(COLUMNS.into_iter().zip(only.clone()).chain([date]).collect())],
            all => vec![Block::Facts(vec![date]), Block::Table(&COLUMNS, all.iter().map(|row| row.to_vec()).collect())],
        }
    }

    pub(super) fn digests(&self) -> Option<Block> {
        let sources = &self.sources;
        let files =
            BTreeMap::from_iter(sources.ids().filter(|id| sources.is_given(*id)).map(|id| (sources.name(id), id)));
        let digest = |id| hex::encode(Sha256::digest(sources.encode(id, sources.text(id))));
        let rows: Vec<_> =
            files.into_iter().map(|(name, id)| vec![format!("`{name}`"), format!("`{}`", digest(id))]).collect();
        (!rows.is_empty()).then_some(Block::Table(&["File", "SHA-256"], rows))
    }
}
