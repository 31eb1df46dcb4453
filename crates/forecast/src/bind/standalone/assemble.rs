//! An install's bindings, put together from its parts.

use tightship_call::{Release, Tags};
use tightship_iam::text::ID;
use tightship_inputs::{Cluster, CredentialsMode, InstallConfig};

use super::install::Install;
use crate::bind::operators::unrequested;
use crate::bind::services::Balancing;
use crate::bind::{Bound, ccoctl, common, volumes};
use crate::bindings::Bindings;
use crate::model::ClusterKind;

pub(in crate::bind) fn bind(cluster: &Cluster, config: &InstallConfig, release: Release, may_mint: bool) -> Bound {
    let config = &*config.as_read_by(release);
    let install = Install::new(cluster, config, release, may_mint);
    Bound {
        unused_if: Some("the installer uses this permission; upstream lists it, but no call was found"),
        simulates: install.simulates(),
        assumptions: install.assumptions(),
        ..Bound::new(ClusterKind::Standalone, install.bindings(), install.actors())
    }
}

impl Install<'_> {
    fn assumptions(&self) -> Vec<String> {
        let release = self.release;
        let modelled = (Release::OLDEST..=Release::NEWEST).contains(&release);
        let known = self
            .cluster
            .snapshot()
            .entities
            .iter()
            .any(|entity| Some(&entity.arn) == self.control_plane_role().as_ref());
        [
            (
                self.cluster.chosen_release.is_none(),
                format!("the release is {release}; choose another with `--release`"),
            ),
            (
                !modelled,
                format!(
                    "{release} behaves as the nearest release that was read, {} to {}",
                    Release::OLDEST,
                    Release::NEWEST
                ),
            ),
            (
                self.infra.contains(ID),
                format!(
                    "the infra id is `{}`, its end being random; `--infra-id` or `metadata.json` fixes it",
                    self.infra
                ),
            ),
            (
                self.cluster.is_followed && self.config.is_a_stand_in(),
                format!("what the installer made has no tags of yours but those in the {}", self.config.kind()),
            ),
            (
                !self.config.is_a_stand_in() && self.config.pools.iter().any(|pool| pool.machine.instance_type.is_none()),
                "a pool without a `type` gets the installer's first choice".into(),
            ),
            (
                !known && self.mode != CredentialsMode::Passthrough,
                "the cluster's own roles and users hold what upstream, or a CredentialsRequest that is given, asks for them".into(),
            ),
        ]
        .into_iter()
        .filter_map(|(holds, sentence)| holds.then_some(sentence))
        .collect()
    }

    fn bindings(&self) -> Bindings {
        let (config, infra, place) = (self.config, self.infra.as_str(), self.config.place("aws"));
        let propagated = self.propagated_tags();
        let bindings = common::bindings(place, self.cluster, self.release, infra, &config.domain(), &propagated)
            .set("hosted", false)
            .set("user", &self.user_tags())
            .set("capi", &common::cluster_api_tags(infra))
            .set("unnamed", &self.unnamed_tags())
            .set("made", &self.tags_named(ID))
            // The provider of 4.10 makes most things bare, and tags them afterwards.
            .set("born", &if self.is_from(11) { self.tags_named(ID) } else { Tags::default() })
            .set("nodeGroupTags", &self.given_tags())
            .set("bestEffortDeleteIgnition", config.keeps_ignition)
            .set("bucketAcl", (self.release != Release::four(11)).then_some("private"))
            .set("objectAcl", (!self.is_from(14)).then_some("private"));
        let balancing = Balancing {
            cluster: self.cluster,
            release: self.release,
            infra,
            propagated: &propagated,
            router: Some(config.place("lbType")),
            nlb: config.nlb || config.is_dual_stack(),
            internal: (!config.is_a_stand_in()).then_some(config.internal),
            subnets: self.subnets_for("IngressControllerLB"),
        };
        let bindings = self.bind_credentials(self.bind_machines(self.bind_identities(self.bind_network(bindings))));
        let key = config.default_key.as_ref().filter(|_| self.is_from(13));
        volumes::bind(
            balancing.bind(ccoctl::bind(
                bindings,
                self.cluster,
                unrequested(self.cluster).map(|each| (each.namespace, each.secret)),
            )),
            self.cluster,
            self.cluster.capabilities.enable("Storage", self.release).then_some(place),
            key,
        )
    }
}
