//! Binds the model to an install-config for GCP.

use tightship_call::{Actor, Credentials, Param, Release, params};
use tightship_iam::text::ID;
use tightship_inputs::{Cluster, CredentialsMode, Given, InstallConfig, Pool};
use tightship_plan::gcp::Account;

use super::Bound;
use super::written::{Written, map};
use crate::bindings::Bindings;
use crate::model::ClusterKind;

const OPERATORS: [&str; 4] = ["machine-api", "ingress-operator", "registry-operator", "storage-operator"];

/// The disk's key, from the parts that are written under `osDisk.encryptionKey.kmsKey`.
fn key<'t>(cluster: &Cluster, part: impl Fn(&str) -> Option<&'t str>) -> Option<Param> {
    let part = |name| part(&format!("osDisk.encryptionKey.kmsKey.{name}"));
    let (project, location) =
        (part("projectID").unwrap_or(&cluster.target.account), part("location").unwrap_or(&cluster.target.region));
    let name =
        format!("projects/{project}/locations/{location}/keyRings/{}/cryptoKeys/{}", part("keyRing")?, part("name")?);
    Some(params! {"kmsKeyName": name})
}

fn machine(cluster: &Cluster, written: Written<'_>, pool: &Pool) -> Bindings {
    let text = |path: &str| written.of_pool(pool, path);
    // Cluster API takes any value for a yes.
    let is_secure = text("secureBoot").is_some_and(|it| it == "Enabled" || pool.is_control_plane());
    let shield =
        params! {"enableSecureBoot": is_secure.then_some(true), "enableVtpm": true, "enableIntegrityMonitoring": true};
    let image = format!("projects/{}/global/images/", text("osImage.project").unwrap_or("rhcos-cloud"));
    let confidential = text("confidentialCompute").filter(|it| *it != "Disabled").map(|policy| {
        let kind = match policy {
            "AMDEncryptedVirtualization" => Some("SEV"),
            "AMDEncryptedVirtualizationNestedPaging" => Some("SEV_SNP"),
            "IntelTrustedDomainExtensions" => Some("TDX"),
            _ => None,
        };
        params! {"enableConfidentialCompute": true, "confidentialInstanceType": kind}
    });
    let (id, letter) = (written.id(cluster), if pool.is_control_plane() { 'm' } else { 'w' });
    let brought = pool.identities.iter().flatten().next().map(|given| given.value.clone());
    Bindings::at(pool.span)
        .set("size", text("type").unwrap_or(if pool.machine.arm { "t2a-standard-4" } else { "n2-standard-4" }))
        .set("image", image + &text("osImage.name").map_or(format!("rhcos-{ID}"), str::to_owned))
        .set("diskType", text("osDisk.diskType").unwrap_or("pd-ssd"))
        .set(
            "diskSize",
            text("osDisk.diskSizeGB").and_then(|it| it.parse().ok()).filter(|it| *it != 0).unwrap_or(128_i64),
        )
        .set("diskKey", key(cluster, text))
        .set("shield", (is_secure || !pool.is_control_plane()).then_some(shield))
        .set("confidential", confidential)
        .set("scheduling", params! {"onHostMaintenance": text("onHostMaintenance").map(str::to_uppercase)})
        .set(
            "serviceAccount",
            brought.unwrap_or(format!("{id}-{letter}@{}.iam.gserviceaccount.com", cluster.target.account)),
        )
}

/// `host` is the project of a shared VPC, in which the control plane gets roles too.
pub(super) fn bind(cluster: &Cluster, config: &InstallConfig, host: Option<&Given>, release: Release) -> Bound {
    let (written, project) = (Written(config), &cluster.target.account);
    let brought = |given: &Given| {
        let project = Account { email: given.value.clone(), origin: given.span }.project(&cluster.target);
        Bindings::at(given.span).set("account", params! {"project": project, "account": &given.value})
    };
    let made = |pool: &Pool| {
        Bindings::at(pool.span).set("hostProject", host.filter(|_| pool.name != "worker").map(|host| &host.value))
    };
    let (id, network_project) = (written.id(cluster), host.map_or(project, |host| &host.value));
    let listed = |field| written.node(field).into_iter().flat_map(|all| all.items());
    let labels =
        listed("userLabels").filter_map(|each| Some((each.text_at("key")?.to_owned(), each.text_at("value")?)));
    let labels = map(labels.chain([(format!("kubernetes-io-cluster-{id}"), "owned")]));
    let tags = listed("userTags")
        .map(|each| ["parentID", "key", "value"].map(|key| each.text_at(key).unwrap_or_default()).join("/"));
    let subnet = |field, made: &str| {
        let name = written.text(field).map_or(format!("{id}-{made}-subnet"), str::to_owned);
        format!("projects/{network_project}/regions/{}/subnetworks/{name}", config.region.value)
    };
    let management = written.text("firewallRulesManagement").filter(|_| release >= Release::four(21));
    let on_host = |case: &'static str| host.map(|_| case);
    let bindings = written
        .bindings(cluster, release)
        .set("project", project)
        .set("networkProject", network_project)
        .set("newNetwork", written.text("network").is_none())
        .set("sharedNetwork", host.is_some())
        .set("controlPlaneSubnet", subnet("controlPlaneSubnet", "master"))
        .set("workerSubnet", subnet("computeSubnet", "worker"))
        .set("unlessOnSubnets", on_host("the permission is not granted on the shared subnets themselves"))
        .set("unlessZoneExists", on_host("the shared VPC has no private zone for the cluster yet"))
        .set("firewalls", management.is_none_or(|it| it == "Managed"))
        .set("firewallRight", on_host("compute.firewalls.create").filter(|_| management.is_none()))
        .set("publicProbes", (!config.internal).then(|| Param::list(["209.85.152.0/22", "209.85.204.0/22"])))
        .set(
            "publicSource",
            (!config.internal)
                .then_some("0.0.0.0/0")
                .map(str::to_owned)
                .or(config.machine_ranges.first().map(|it| it.value.to_string())),
        )
        .set("clusterApiLabels", labels.clone().with(&format!("capg-cluster-{id}"), "owned"))
        .set("labels", labels)
        .set("tags", Param::list(tags))
        .set("forwards", (release == Release::four(17)).then_some(true))
        .set(
            "bootstrapAddress",
            (!config.internal).then(|| Param::list([params! {"type": "ONE_TO_ONE_NAT", "name": "External NAT"}])),
        )
        .set("volumeKey", key(cluster, |path| written.text(&format!("defaultMachinePlatform.{path}"))))
        .set("manual", config.mode == CredentialsMode::Manual)
        .set("mint", config.mode == CredentialsMode::Mint)
        .set("modeUnset", config.mode == CredentialsMode::Unset)
        .place("credentialsMode", config.place("credentialsMode"))
        .list("broughtAccounts", config.pools.iter().flat_map(|pool| pool.identities.iter().flatten()).map(brought))
        .list("madeAccounts", config.pools.iter().filter(|pool| pool.identities.is_none()).map(made));
    let start = format!("{}-", config.region.value);
    let bindings = written.with_machines(bindings, &start, |pool| machine(cluster, written, pool));
    let credentials =
        || if config.mode == CredentialsMode::Passthrough { Credentials::Caller } else { Credentials::Unnamed };
    let others = [
        ("installer", Credentials::Caller),
        ("credentials-operator", Credentials::Unnamed),
        ("cloud-controller", Credentials::Unnamed),
        ("ccoctl", Credentials::Unnamed),
    ];
    let actors = OPERATORS
        .map(|name| (name, credentials()))
        .into_iter()
        .chain(others)
        .map(|(name, credentials)| Actor::new(name, credentials));
    let bound = Bound::new(ClusterKind::Gcp, bindings, actors.collect());
    Bound { unmodelled: written.unmodelled(&["endpoint", "serviceEndpoints", "privateZone"]), ..bound }
}
