//! An install, and the names and tags that all of its parts use.

use tightship_call::{Release, Tags, Target};
use tightship_iam::text::{ANY, ID};
use tightship_inputs::{Cluster, CredentialsMode, InstallConfig, tags};

use crate::bind::common;

pub(super) struct Install<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) config: &'a InstallConfig,
    pub(super) release: Release,
    pub(super) target: &'a Target,
    /// The infra id; its random end is a hole until the installer has chosen it.
    pub(super) infra: String,
    /// The mode in which the operators run, which is unset only where a running cluster does not tell it.
    pub(super) mode: CredentialsMode,
}

pub(super) fn any_tags() -> Tags {
    Tags::default().with(ANY, ANY)
}

pub(super) fn cut(text: &str, length: usize) -> String {
    text.chars().take(length).collect()
}

/// The part of an infra id that comes from the cluster's name.
fn infra_prefix(name: &str) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    cut(&words.join("-"), 21).trim_end_matches('-').to_owned()
}

impl<'a> Install<'a> {
    pub(super) fn new(
        cluster: &'a Cluster,
        config: &'a InstallConfig,
        release: Release,
        may_mint: bool,
    ) -> Install<'a> {
        let chosen = cluster.infra_id.as_ref().map(|id| id.value.clone());
        let infra = chosen.unwrap_or_else(|| format!("{}-{ID}", infra_prefix(&config.name.value)));
        let mode = match config.mode {
            CredentialsMode::Unset if cluster.is_followed => CredentialsMode::Unset,
            CredentialsMode::Unset if may_mint => CredentialsMode::Mint,
            CredentialsMode::Unset => CredentialsMode::Passthrough,
            mode => mode,
        };
        Install { cluster, config, release, target: &cluster.target, infra, mode }
    }

    pub(super) fn is_from(&self, minor: u16) -> bool {
        self.release >= Release::four(minor)
    }

    pub(super) fn uses_cluster_api(&self) -> bool {
        self.is_from(16)
    }

    pub(super) fn user_tags(&self) -> Tags {
        tags::combine(&[&self.config.user_tags]).0
    }

    /// The tags that the operators put on what they make. A ClusterDeployment does not tell whether they get the user's.
    pub(super) fn propagated_tags(&self) -> Tags {
        match self.config.propagates_tags() {
            true if self.config.kind() == InstallConfig::DEPLOYMENT && !self.config.user_tags.is_empty() => any_tags(),
            true => self.user_tags(),
            false => Tags::default(),
        }
    }

    /// The user's tags and the cluster's own.
    pub(super) fn given_tags(&self) -> Tags {
        self.user_tags().and(&common::owned(&self.infra))
    }

    /// The tags that the installer gives what it makes, all but `Name`.
    pub(super) fn unnamed_tags(&self) -> Tags {
        let own = if self.uses_cluster_api() { common::cluster_api_tags(&self.infra) } else { Tags::default() };
        self.given_tags().and(&own)
    }

    /// The same with a `Name`, of which this is what follows the infra id.
    pub(super) fn tags_named(&self, end: impl std::fmt::Display) -> Tags {
        self.unnamed_tags().with("Name", format!("{}-{end}", self.infra))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_infra_id_begins_as_the_installers_does() {
        assert_eq!(infra_prefix("my.very--long.cluster-name"), "my-very-long-cluster");
    }
}
