//! Binds the model to one install-config.

use tightship_iam::Arn;
use tightship_iam::text::{ANY, ID};
use tightship_source::{Finding, Span};

use super::cast::Cast;
use super::model::{self, Expected, INSTALLER, LISTS, OPERATORS};
use super::scope::Scope;
use super::{Release, common};
use crate::aws::Actor;
use crate::input::install_config::CredentialsMode;
use crate::input::{Given, InstallConfig, Pool, tags};
use crate::job::{Cluster, Work};
use crate::owner::Tags;
use crate::{Param, Target, rules};

/// Each operator, its CredentialsRequest, and that request's secret as `<namespace>-<name>`.
const REQUESTS: [(&str, &str, &str); 5] = [
    ("machine-api", "openshift-machine-api-aws", "openshift-machine-api-aws-cloud-credentials"),
    ("ingress-operator", "openshift-ingress", "openshift-ingress-operator-cloud-credentials"),
    ("storage-operator", "aws-ebs-csi-driver-operator", "openshift-cluster-csi-drivers-ebs-cloud-credentials"),
    ("registry-operator", "openshift-image-registry", "openshift-image-registry-installer-cloud-credentials"),
    (
        "network-operator",
        "openshift-cloud-network-config-controller-aws",
        "openshift-cloud-network-config-controller-cloud-credentials",
    ),
];

pub(super) struct Install<'a> {
    pub(super) work: &'a Work<'a>,
    pub(super) config: &'a InstallConfig,
    pub(super) caller: &'a Actor,
    pub(super) release: Release,
    chosen: Option<Release>,
    cluster: &'a Cluster<'a>,
    target: &'a Target,
    /// The infra id; its random end is a hole until the installer has chosen it.
    infra: String,
}

fn cut(text: &str, length: usize) -> String {
    text.chars().take(length).collect()
}

/// The part of an infra id that comes from the cluster's name.
fn infra_prefix(name: &str) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    cut(&words.join("-"), 21).trim_end_matches('-').to_owned()
}

impl<'a> Install<'a> {
    pub(super) fn new(
        work: &'a Work<'a>,
        cluster: &'a Cluster<'a>,
        caller: &'a Actor,
        chosen: Option<Release>,
    ) -> Install<'a> {
        let config = cluster.config;
        let infra = if cluster.has_infra_id {
            cluster.owner.cluster.clone()
        } else {
            format!("{}-{ID}", infra_prefix(&config.name.value))
        };
        let release = chosen.unwrap_or(Release::DEFAULT);
        Install { work, config, caller, release, chosen, cluster, target: &cluster.target, infra }
    }

    fn is_selected(&self) -> bool {
        self.cluster.is_selected(self.work.options)
    }

    pub(super) fn static_findings(&self) -> Vec<Finding> {
        if self.is_selected() { rules::check_install_config(self.config, self.chosen) } else { Vec::new() }
    }

    pub(super) fn assumptions(&self) -> Vec<String> {
        let release = self.release;
        let modelled = (Release::OLDEST..=Release::NEWEST).contains(&release);
        let known = self
            .work
            .inputs
            .snapshot
            .entities
            .iter()
            .any(|entity| Some(&entity.arn) == self.control_plane_role().as_ref());
        [
            (self.chosen.is_none(), format!("the release is {release}; choose another with `--release`")),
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

    pub(super) fn expected(&self) -> Vec<Expected> {
        let scope = self.scope();
        let expect = |file| model::expect(file, &scope, self.release, self.target);
        let mut all = [expect(&INSTALLER), expect(&OPERATORS)].concat();
        let cast = self.cast();
        let mut listed =
            model::unused(expect(&LISTS), all.iter().filter(|each| cast.uses_callers_credentials(&each.actor)));
        for each in listed.iter_mut().filter(|_| self.config.mode != CredentialsMode::Unset) {
            each.only_if = Some("the installer uses this permission; upstream lists it, but no call was found".into());
        }
        all.extend(listed);
        let services = self.work.services();
        all.retain(|each| self.is_selected() || services.iter().any(|service| service.span == each.origin));
        all
    }

    /// The profile that a pool brings, in a release that knows the field.
    fn profile_of<'p>(&self, pool: &'p Pool) -> Option<&'p Given> {
        pool.profile.as_ref().filter(|_| self.release >= Release::four(17))
    }

    fn brought_role(&self, pool: &Pool) -> Option<Given> {
        pool.role.clone().filter(|_| self.profile_of(pool).is_none())
    }

    /// The name that the installer gives a pool's role or profile.
    fn made_name(&self, pool: &Pool, what: &str) -> String {
        format!("{}-{}-{what}", self.infra, if pool.is_control_plane() { "master" } else { "worker" })
    }

    /// The ARNs that an entity of this name may have: the snapshot's, or else any path.
    fn brought_arns(&self, kind: &str, name: &str) -> Vec<Arn> {
        let known =
            self.work.inputs.snapshot.role(name).filter(|_| kind == "role").map(|entity| vec![entity.arn.clone()]);
        let path = if kind == "role" { self.work.inputs.settings.roles.path() } else { "/" };
        known.unwrap_or_else(|| {
            [path.to_owned(), format!("{path}{ANY}/")].map(|path| self.target.iam_arn(kind, &path, name)).to_vec()
        })
    }

    fn role_arns(&self, pool: &Pool) -> Vec<Arn> {
        match (self.profile_of(pool), self.brought_role(pool)) {
            (Some(profile), _) => {
                let held = self.work.inputs.snapshot.profiles.get(&profile.value).cloned().flatten();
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

    pub(super) fn cast(&self) -> Cast {
        let (mut cast, known) = (Cast::default(), &self.work.inputs.snapshot);
        cast.as_caller("installer", self.caller);
        cast.add_token_exchange(self.caller, self.target);
        cast.as_caller("credentials-operator", self.caller);
        if let Some(role) = self.control_plane_role() {
            cast.as_principal("cloud-controller", &role, self.caller, known);
        }
        for (operator, request, secret) in REQUESTS {
            if self.config.mode == CredentialsMode::Passthrough {
                cast.as_caller(operator, self.caller);
            } else if self.mints() {
                let user = self.target.iam_arn("user", "/", &self.minted_user(request));
                cast.as_principal(operator, &user, self.caller, known)
                    .policies
                    .boundary
                    .clone_from(&self.caller.policies.boundary);
            } else {
                // Under ccoctl's naming, which cuts a name at 64 characters.
                let role = self.target.iam_arn("role", &format!("/{ANY}"), &format!("{ID}-{}{ANY}", cut(secret, 35)));
                cast.as_principal(operator, &role, self.caller, known);
            }
        }
        cast
    }

    fn user_tags(&self) -> Tags {
        tags::combine(&[&self.config.user_tags]).0
    }

    pub(super) fn propagates(&self) -> bool {
        self.config.propagate_legacy.is_some() || (self.config.propagate && self.release >= Release::four(12))
    }

    fn identity(&self, pool: &Pool) -> Scope {
        let own_tags = Param::from(&self.user_tags().with(format!("kubernetes.io/cluster/{}", self.infra), "owned"));
        let is_made = self.profile_of(pool).is_none() && pool.role.is_none();
        let arns = Param::list(&self.role_arns(pool));
        let role = if is_made {
            params! {"arns": arns, "tags": &own_tags, "keys": params! {"iam:PermissionsBoundary": ""}}
        } else {
            params! {"arns": arns}
        };
        let name =
            self.profile_of(pool).map_or_else(|| self.made_name(pool, "profile"), |profile| profile.value.clone());
        let profile = match self.profile_of(pool) {
            Some(_) => params! {"arns": Param::list(&self.brought_arns("instance-profile", &name))},
            None => {
                params! {"arns": [&self.target.iam_arn("instance-profile", "/", &name)], "tags": (self.release >= Release::four(15)).then_some(own_tags)}
            }
        };
        let origin = self.profile_of(pool).or(pool.role.as_ref()).map_or(pool.span, |given| given.span);
        Scope::at(origin)
            .set("role", role)
            .set("roleName", self.made_name(pool, "role"))
            .set("profile", profile)
            .set("profileName", name)
    }

    fn machine(&self, pool: &Pool, bootstrap: bool) -> Scope {
        let machine = &pool.machine;
        let terraform = self.release < Release::four(16);
        let honoured = self.release >= Release::four(if bootstrap { 14 } else { 11 });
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
            "IamInstanceProfile": params! {"Name": self.profile_of(pool).map_or_else(|| self.made_name(pool, "profile"), |given| given.value.clone())},
        };
        self.identity(pool).place(super::scope::HERE, pool.span).set("launch", launch)
    }

    fn api_balancer(&self, suffix: &str, scheme: &str) -> Scope {
        let name = format!("{}-{suffix}", self.infra);
        let arn = self.target.arn("elasticloadbalancing", &format!("loadbalancer/net/{name}/{ID}"));
        Scope::at(self.config.place("publish")).set("name", name).set("arn", arn).set("scheme", scheme)
    }

    fn scope(&self) -> Scope {
        let (config, infra) = (self.config, &self.infra);
        let capi = self.release >= Release::four(16);
        let (user, new_vpc) = (self.user_tags(), config.subnets.is_empty());
        let propagated = if self.propagates() { user.clone() } else { Tags::default() };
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
        let keys = |pools: &[&Pool]| -> Vec<Scope> {
            pools
                .iter()
                .filter_map(|pool| pool.machine.key.as_ref())
                .map(|key| Scope::at(key.span).set("key", &key.value))
                .collect()
        };
        let balancers = [
            Some(self.api_balancer("int", "internal")),
            (!config.internal).then(|| self.api_balancer("ext", "internet-facing")),
        ];
        let minted = REQUESTS
            .iter()
            .map(|(_, request, _)| *request)
            .chain(["cloud-credential-operator-iam-ro"])
            .filter(|_| self.mints());
        let edge = config.pools.iter().find(|pool| pool.name == "edge");
        let partition = self.target.partition().name;
        let any_pool = |fits: fn(&Pool) -> bool| config.pools.iter().any(fits);
        let router = common::Router { nlb: config.nlb, internal: config.internal, origin: config.place("lbType") };

        common::scope(config.place("aws"), self.target, infra, &config.domain(), &propagated)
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
            .set("dualStack", config.aws_text("ipFamily").is_some_and(|family| family.starts_with("DualStack")))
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
            .set("webIdentity", config.mode == CredentialsMode::Manual)
            .set("passthrough", config.mode == CredentialsMode::Passthrough)
            .set("mintedPrefix", self.minted_prefix())
            .set("callerBoundary", self.caller.boundary_arn())
            .set("registry", config.enables("ImageRegistry"))
            .place("publish", config.place("publish"))
            .place("hostedZone", config.place("hostedZone"))
            .place("credentialsMode", config.place("credentialsMode"))
            .place("subnets", config.subnets.first().map_or(Span::NOWHERE, |subnet| subnet.id.span))
            .place("controlPlane", control.first().map_or(Span::NOWHERE, |pool| pool.span))
            .list("zones", [Scope::at(config.place("aws")).set("zone", Param::Null)])
            .list("apiBalancers", balancers.into_iter().flatten())
            .list("madeRoles", pools(&|pool| self.profile_of(pool).is_none() && pool.role.is_none()))
            .list("madeProfiles", pools(&|pool| self.profile_of(pool).is_none()))
            .list("broughtRoles", pools(&|pool| self.brought_role(pool).is_some()))
            .list("broughtProfiles", pools(&|pool| self.profile_of(pool).is_some()))
            .list(
                "controlMachines",
                control.iter().flat_map(|pool| [true, false].map(|bootstrap| self.machine(pool, bootstrap))),
            )
            .list("computeMachines", compute.iter().map(|pool| self.machine(pool, false)))
            .list("controlKeys", keys(&control))
            .list("computeKeys", keys(&compute))
            .list("mintedUsers", minted.map(|request| Scope::default().set("userName", self.minted_user(request))))
            .list("services", common::services(self.work, self.target, infra, &propagated, router))
            .list(
                "volumeClasses",
                common::volume_classes(self.work, config.enables("Storage").then_some(config.place("aws"))),
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Inputs;
    use crate::job::Options;

    #[test]
    fn every_entry_of_the_model_is_well_formed() {
        let config = serde_json::json!({
            "baseDomain": "example.com", "metadata": {"name": "a"},
            "platform": {"aws": {"region": "us-east-1", "defaultMachinePlatform": {"rootVolume": {"kmsKeyARN": "k"}}}},
        });
        let (mut inputs, options) = (Inputs::default(), Options::default());
        inputs.take(&tightship_source::Document::from_json(&config), &Default::default());
        let work = Work::new(&inputs, &options).unwrap();
        let scope = Install::new(&work, &work.clusters[0], &Actor::anyone("installer", "aws", ""), None).scope();
        [&*INSTALLER, &*LISTS, &*OPERATORS].into_iter().for_each(|file| model::tests::check(file, &scope));
    }

    #[test]
    fn the_infra_id_begins_as_the_installers_does() {
        assert_eq!(infra_prefix("my.very--long.cluster-name"), "my-very-long-cluster");
    }
}
