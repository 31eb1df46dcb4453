//! Binds the model to an install-config for AWS.

use std::sync::Arc;

use tightship_call::{Actor, Credentials, Param, Release, Tags, Target, params};
use tightship_iam::Arn;
use tightship_iam::text::{ANY, ID};
use tightship_inputs::{Cluster, CredentialsMode, Given, InstallConfig, Pool, tags};
use tightship_source::Span;

use super::operators::{self, OPERATORS, Operator};
use super::{Bound, common};
use crate::bindings::Bindings;
use crate::model::ClusterKind;

struct Install<'a> {
    cluster: &'a Cluster,
    config: &'a InstallConfig,
    release: Release,
    target: &'a Target,
    /// The infra id; its random end is a hole until the installer has chosen it.
    infra: String,
}

pub(super) fn bind(cluster: &Cluster, config: &InstallConfig, release: Release) -> Bound {
    let config = &*config.as_read_by(release);
    let infra = cluster
        .infra_id
        .as_ref()
        .map_or_else(|| format!("{}-{ID}", infra_prefix(&config.name.value)), |id| id.value.clone());
    let install = Install { cluster, config, release, target: &cluster.target, infra };
    let unused_if = "the installer uses this permission; upstream lists it, but no call was found";
    Bound {
        // With no mode, the installer's pre-check asks for every permission that it lists.
        unused_if: (config.mode != CredentialsMode::Unset).then_some(unused_if),
        assumptions: install.assumptions(),
        ..Bound::new(ClusterKind::Standalone, install.bindings(), install.actors())
    }
}

fn cut(text: &str, length: usize) -> String {
    text.chars().take(length).collect()
}

/// The part of an infra id that comes from the cluster's name.
fn infra_prefix(name: &str) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    cut(&words.join("-"), 21).trim_end_matches('-').to_owned()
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
                self.config.pools.iter().any(|pool| pool.machine.instance_type.is_none()),
                "a pool without a `type` gets the installer's first choice".into(),
            ),
            (
                self.config.pools.iter().any(|pool| pool.machine.key.is_some()),
                "the policy of each KMS key lets this account's own policies decide".into(),
            ),
            (
                !known && self.config.mode != CredentialsMode::Passthrough,
                "the cluster's own roles and users hold what upstream asks for them".into(),
            ),
        ]
        .into_iter()
        .filter_map(|(holds, sentence)| holds.then_some(sentence))
        .collect()
    }

    fn brought_role(&self, pool: &Pool) -> Option<Given> {
        pool.role.clone().filter(|_| pool.profile.is_none())
    }

    /// The name that the installer gives a pool's role or profile.
    fn made_name(&self, pool: &Pool, what: &str) -> String {
        format!("{}-{}-{what}", self.infra, if pool.is_control_plane() { "master" } else { "worker" })
    }

    /// The ARNs that an entity of this name may have: the snapshot's, or else any path.
    fn brought_arns(&self, kind: &str, name: &str) -> Vec<Arn> {
        let known =
            self.cluster.snapshot().role(name).filter(|_| kind == "role").map(|entity| vec![entity.arn.clone()]);
        let path = if kind == "role" { self.cluster.settings.roles.path() } else { "/" };
        known.unwrap_or_else(|| {
            [path.to_owned(), format!("{path}{ANY}/")].map(|path| self.target.iam_arn(kind, &path, name)).to_vec()
        })
    }

    fn role_arns(&self, pool: &Pool) -> Vec<Arn> {
        match (pool.profile.as_ref(), self.brought_role(pool)) {
            (Some(profile), _) => {
                let held = self.cluster.snapshot().profiles.get(&profile.value).cloned().flatten();
                self.brought_arns("role", &held.unwrap_or(ID.to_string()))
            }
            (None, Some(role)) => self.brought_arns("role", &role.value),
            (None, None) => vec![self.target.iam_arn("role", "/", &self.made_name(pool, "role"))],
        }
    }

    fn control_plane_role(&self) -> Option<Arn> {
        match self.role_arns(self.config.pools.first()?).as_slice() {
            [only] => Some(only.clone()),
            [first, ..] => Some(self.target.iam_arn("role", &format!("{}{ANY}", first.path()), first.name())),
            [] => None,
        }
    }

    fn minted_user(&self, request: &str) -> String {
        format!("{}-{}-{ID}", self.minted_prefix(), cut(request, 37))
    }

    fn minted_prefix(&self) -> String {
        cut(&self.infra, 20)
    }

    fn mints(&self) -> bool {
        matches!(self.config.mode, CredentialsMode::Unset | CredentialsMode::Mint)
    }

    fn actors(&self) -> Vec<Arc<Actor>> {
        let controller = self.control_plane_role().map_or(Credentials::Unnamed, Credentials::Principal);
        let own = [
            ("installer", Credentials::Caller),
            ("credentials-operator", Credentials::Caller),
            ("cloud-controller", controller),
        ];
        let own = own.into_iter().map(|(name, credentials)| Actor::new(name, credentials));
        let operator = |operator: &Operator| {
            let request = operator.request_in(self.cluster).map(|request| request.name.value.clone());
            let credentials = match self.config.mode {
                CredentialsMode::Passthrough => Credentials::Caller,
                CredentialsMode::Unset | CredentialsMode::Mint => {
                    let name = self.minted_user(request.as_deref().unwrap_or(operator.request));
                    Credentials::Minted(self.target.iam_arn("user", "/", &name))
                }
                CredentialsMode::Manual => operator.manual_credentials(self.cluster).unwrap_or_else(|| {
 Credentials::Principal(self.target.iam_arn("role", &format!("/{ANY}"), &ID.to_string()))
}),
            };
            Arc::new(Actor { name: operator.actor.to_owned(), credentials, request })
        };
        own.chain(OPERATORS.iter().map(operator)).chain([common::token_exchange(self.target)]).collect()
    }

    fn user_tags(&self) -> Tags {
        tags::combine(&[&self.config.user_tags]).0
    }

    fn identity(&self, pool: &Pool) -> Bindings {
        let own_tags = Param::from(&self.user_tags().with(format!("kubernetes.io/cluster/{}", self.infra), "owned"));
        let is_made = pool.profile.is_none() && pool.role.is_none();
        let arns = Param::list(&self.role_arns(pool));
        let role = if is_made {
            params! {"arns": arns, "tags": &own_tags, "keys": params! {"iam:PermissionsBoundary": ""}}
        } else {
            params! {"arns": arns}
        };
        let name =
            pool.profile.as_ref().map_or_else(|| self.made_name(pool, "profile"), |profile| profile.value.clone());
        let profile = match pool.profile.as_ref() {
            Some(_) => params! {"arns": Param::list(&self.brought_arns("instance-profile", &name))},
            None => {
                params! {"arns": [&self.target.iam_arn("instance-profile", "/", &name)], "tags": (self.release >= Release::four(15)).then_some(own_tags)}
            }
        };
        let origin = pool.profile.as_ref().or(pool.role.as_ref()).map_or(pool.span, |given| given.span);
        Bindings::at(origin)
            .set("role", role)
            .set("roleName", self.made_name(pool, "role"))
            .set("profile", profile)
            .set("profileName", name)
    }

    fn machine(&self, pool: &Pool, bootstrap: bool) -> Bindings {
        let machine = &pool.machine;
        let terraform = self.release < Release::four(16);
        let honoured = !bootstrap || self.release >= Release::four(14);
        let tokens = machine.tokens.as_ref().filter(|_| honoured).map(|given| given.value.to_lowercase());
        let tokens =
            tokens.or((pool.is_control_plane() && self.release >= Release::four(11)).then(|| "optional".into()));

        let default_type = if pool.name == "edge" { ID.to_string() } else { pool.default_type() };
        let own_disk = !(bootstrap && terraform);
        let disk = params! {
            "Encrypted": true,
            "VolumeSize": own_disk.then(|| machine.disk_size.unwrap_or(120)),
            "VolumeType": own_disk.then(|| machine.disk_type.as_deref().unwrap_or(if pool.name == "edge" { "gp2" } else { "gp3" })),
            "KmsKeyId": machine.key.as_ref().map(|key| &key.value),
        };
        // Where it is not sent, the subnet decides, and the installer's private subnets give no public address.
        let private = (pool.is_control_plane() || self.config.subnets.is_empty()).then_some(false);
        let public =
            if bootstrap { Some(!self.config.internal && !self.config.has("publicIpv4Pool")) } else { private };
        let launch = params! {
            "ImageId": machine.image.clone().unwrap_or(format!("ami-{ID}")),
            "InstanceType": machine.instance_type.as_ref().map_or(default_type, |given| given.value.clone()),
            "MetadataOptions": params! {"HttpTokens": tokens, "HttpPutResponseHopLimit": (pool.is_control_plane() && !terraform).then_some(1)},
            "BlockDeviceMappings": [params! {"Ebs": disk}],
            "NetworkInterfaces": [params! {"AssociatePublicIpAddress": public}],
            "IamInstanceProfile": params! {"Name": pool.profile.as_ref().map_or_else(|| self.made_name(pool, "profile"), |given| given.value.clone())},
        };
        self.identity(pool).moved_to(pool.span).set("launch", launch)
    }

    fn api_balancer(&self, suffix: &str, scheme: &str) -> Bindings {
        let name = format!("{}-{suffix}", self.infra);
        let arn = self.target.arn("elasticloadbalancing", &format!("loadbalancer/net/{name}/{ID}"));
        Bindings::at(self.config.place("publish")).set("name", name).set("arn", arn).set("scheme", scheme)
    }

    fn bindings(&self) -> Bindings {
        let (config, infra) = (self.config, &self.infra);
        let capi = self.release >= Release::four(16);
        let (user, new_vpc) = (self.user_tags(), config.subnets.is_empty());
        let propagated = if config.propagates_tags() { user.clone() } else { Tags::default() };
        let capi_tags = if capi { common::cluster_api_tags(infra) } else { Tags::default() };
        let made = user
            .clone()
            .with(format!("kubernetes.io/cluster/{infra}"), "owned")
            .with("Name", format!("{infra}-{ID}"))
            .and(&capi_tags);
        let of_network = |known: &str| params! {}.with(known, new_vpc.then_some(&made));
        let subnets =
            config.subnets.iter().map(|subnet| subnet.id.value.clone()).chain(new_vpc.then(|| format!("subnet-{ID}")));

        let pools = |keep: &dyn Fn(&Pool) -> bool| {
            config.pools.iter().filter(|pool| keep(pool)).map(|pool| self.identity(pool)).collect::<Vec<_>>()
        };
        let (control, compute): (Vec<_>, Vec<_>) = config.pools.iter().partition(|pool| pool.is_control_plane());
        let keys = |pools: &[&Pool]| -> Vec<Bindings> {
            pools
                .iter()
                .filter_map(|pool| pool.machine.key.as_ref())
                .map(|key| Bindings::at(key.span).set("key", &key.value))
                .collect()
        };
        let balancers = [
            Some(self.api_balancer("int", "internal")),
            (!config.internal).then(|| self.api_balancer("ext", "internet-facing")),
        ];
        let minted = OPERATORS
            .iter()
            .map(|operator| operator.request)
            .chain(["cloud-credential-operator-iam-ro"])
            .filter(|_| self.mints());
        let edge = config.pools.iter().find(|pool| pool.name == "edge");
        let partition = self.target.partition().name;
        let any_pool = |fits: fn(&Pool) -> bool| config.pools.iter().any(fits);
        let router = common::Router { nlb: config.nlb, internal: config.internal, origin: config.place("lbType") };

        common::bindings(config.place("aws"), self.target, infra, &config.domain(), &propagated)
            .set("user", &user)
            .set("nodeGroupTags", &user.with(format!("kubernetes.io/cluster/{infra}"), "owned"))
            .set("capi", &capi_tags)
            .set("made", &made)
            .set("shared", &Tags::default().with(format!("kubernetes.io/cluster/{infra}"), "shared"))
            .set("vpc", of_network("tags"))
            .set("subnet", of_network("some"))
            .set("subnets", Param::list(subnets))
            .set("balancerGroups", capi.then(|| [format!("sg-{ID}")]))
            .set("newVpc", new_vpc)
            .set("dualStack", config.is_dual_stack())
            .set("dns", config.aws_text("userProvisionedDNS") != Some("Enabled"))
            .set("hostedZone", config.aws_text("hostedZone"))
            .set("hostedZoneRole", config.aws_text("hostedZoneRole"))
            .set("publicIpv4Pool", config.has("publicIpv4Pool"))
            .set("bestEffortDeleteIgnition", config.keeps_ignition)
            .set("ignitionBucket", if capi { format!("openshift-bootstrap-data-{infra}") } else { ID.to_string() })
            .set("searchesGlobally", matches!(partition, "aws" | "aws-us-gov"))
            .set(
                "copiesImage",
                partition == "aws"
                    && any_pool(|pool| pool.machine.image.is_none())
                    && !common::has_image(&config.region.value),
            )
            .set("anyType", any_pool(|pool| pool.machine.instance_type.is_some()))
            .set("anyZones", any_pool(|pool| !pool.machine.zones.is_empty()))
            .set("kmsKeys", any_pool(|pool| pool.machine.key.is_some()))
            .set("dedicatedHosts", any_pool(|pool| pool.name == "worker" && pool.machine.on_dedicated_host))
            .set("wavelength", edge.is_some_and(|pool| pool.machine.zones.iter().any(|zone| zone.contains("-wlz"))))
            .set("untypedEdge", edge.is_some_and(|pool| pool.machine.instance_type.is_none()))
            .set("precheck", config.mode == CredentialsMode::Unset)
            .set("mint", self.mints())
            .set("webIdentity", config.mode == CredentialsMode::Manual && !operators::all_have_keys(self.cluster))
            .set("passthrough", config.mode == CredentialsMode::Passthrough)
            .set("mintedPrefix", self.minted_prefix())
            .set("callerBoundary", self.cluster.account().caller_boundary())
            .set("registry", config.enables("ImageRegistry"))
            .place("publish", config.place("publish"))
            .place("hostedZone", config.place("hostedZone"))
            .place("credentialsMode", config.place("credentialsMode"))
            .place("subnets", config.subnets.first().map_or(Span::NOWHERE, |subnet| subnet.id.span))
            .place("controlPlane", control.first().map_or(Span::NOWHERE, |pool| pool.span))
            .list("zones", [Bindings::at(config.place("aws")).set("zone", Param::Null)])
            .list("apiBalancers", balancers.into_iter().flatten())
            .list("madeRoles", pools(&|pool| pool.profile.is_none() && pool.role.is_none()))
            .list("madeProfiles", pools(&|pool| pool.profile.is_none()))
            .list("broughtRoles", pools(&|pool| self.brought_role(pool).is_some()))
            .list("broughtProfiles", pools(&|pool| pool.profile.is_some()))
            .list(
                "controlMachines",
                control.iter().flat_map(|pool| [true, false].map(|bootstrap| self.machine(pool, bootstrap))),
            )
            .list("computeMachines", compute.iter().map(|pool| self.machine(pool, false)))
            .list("controlKeys", keys(&control))
            .list("computeKeys", keys(&compute))
            .list(
                "mintedUsers",
                minted.map(|request| {
                    Bindings::at(config.place("credentialsMode")).set("userName", self.minted_user(request))
                }),
            )
            .list("services", common::services(self.cluster, infra, &propagated, router))
            .list(
                "volumeClasses",
                common::volume_classes(self.cluster, config.enables("Storage").then_some(config.place("aws"))),
            )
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
