//! Binds the model to an install-config for Azure.

use tightship_call::{Actor, Credentials, Param, Release, params};
use tightship_iam::text::ID;
use tightship_inputs::{Cluster, CredentialsMode, Given, InstallConfig, Pool};
use tightship_plan::azure::Identity;

use super::Bound;
use super::written::{Written, map};
use crate::bindings::Bindings;
use crate::model::ClusterKind;

const OPERATORS: [&str; 5] =
    ["machine-api", "cloud-controller", "ingress-operator", "registry-operator", "storage-operator"];
const CLUSTER_API: &str = "sigs.k8s.io_cluster-api-provider-azure";

struct Site<'a> {
    written: Written<'a>,
    release: Release,
    subscription: String,
    id: String,
    /// The scope of the cluster's resource group.
    group: String,
}

impl Site<'_> {
    fn scope(&self, group: Option<&str>) -> String {
        group.map_or(self.group.clone(), |name| format!("/subscriptions/{}/resourceGroups/{name}", self.subscription))
    }

    /// The user's tags, after those that the program adds.
    fn tags(&self, own: &[(String, &str)]) -> Param {
        let users = self.written.0.user_tags.iter().map(|tag| (tag.key.as_str(), tag.value.as_str()));
        map(own.iter().map(|(key, value)| (key.as_str(), *value)).chain(users))
    }

    /// The id of the disk encryption set that is written under a path.
    fn encryption_set<'t>(&self, part: impl Fn(&str) -> Option<&'t str>) -> Option<String> {
        let (subscription, group) = (part("subscriptionId").unwrap_or(&self.subscription), part("resourceGroup")?);
        Some(format!(
            "/subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.Compute/diskEncryptionSets/{}",
            part("name")?
        ))
    }

    fn has_gallery(&self, pool: &Pool) -> bool {
        self.release < Release::four(21) || self.written.of_pool(pool, "settings.securityType").is_some()
    }

    fn image(&self, pool: &Pool) -> Param {
        let part = |name| self.written.of_pool(pool, &format!("osImage.{name}"));
        let gallery =
            format!("{}/providers/Microsoft.Compute/galleries/gallery_{}", self.group, self.id.replace('-', "_"));
        match part("publisher") {
            Some(publisher) => {
                params! {"publisher": publisher, "offer": part("offer"), "sku": part("sku"), "version": part("version")}
            }
            None if self.has_gallery(pool) => params! {"id": format!("{gallery}/images/{}-gen2", self.id)},
            None => {
                params! {"publisher": "azureopenshift", "offer": "aro4", "sku": format!("aro_{ID}"), "version": ID.to_string()}
            }
        }
    }

    fn machine(&self, pool: &Pool) -> Bindings {
        let (text, is_control_plane) = (|path: &str| self.written.of_pool(pool, path), pool.is_control_plane());
        let size = format!(
            "Standard_D{}{}",
            if is_control_plane { 8 } else { 4 },
            if pool.machine.arm { "ps_v5" } else { "s_v3" }
        );
        let kind = text("settings.securityType");
        let block = if kind == Some("ConfidentialVM") { "confidentialVM" } else { "trustedLaunch" };
        let firmware = |name| text(&format!("settings.{block}.uefiSettings.{name}")) == Some("Enabled");
        let firmware = params! {"secureBootEnabled": firmware("secureBoot"), "vTpmEnabled": firmware("virtualizedTrustedPlatformModule")};
        let at_host = text("encryptionAtHost") == Some("true") && !(is_control_plane && kind == Some("ConfidentialVM"));
        let set = self.encryption_set(|part| text(&format!("osDisk.diskEncryptionSet.{part}")));
        let guest_set = self.encryption_set(|part| text(&format!("osDisk.securityProfile.diskEncryptionSet.{part}")));
        let guest = text("osDisk.securityProfile.securityEncryptionType")
            .map(|kind| params! {"securityEncryptionType": kind, "diskEncryptionSet": guest_set.map(|id| params! {"id": id})});
        let disk = params! {"storageAccountType": text("osDisk.diskType").unwrap_or("Premium_LRS"), "diskEncryptionSet": set.map(|id| params! {"id": id}), "securityProfile": guest};
        let made =
            format!("{}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{}-identity", self.group, self.id);
        let identities =
            pool.identities.as_ref().map_or(vec![made], |all| all.iter().map(|it| it.value.clone()).collect());
        let diagnostics = text("bootDiagnostics.type").map_or(is_control_plane, |it| it != "Disabled");
        let has_plan = text("osImage.publisher").is_some() && text("osImage.plan") != Some("NoPurchasePlan");
        let plan = params! {"publisher": text("osImage.publisher"), "product": text("osImage.offer"), "name": text("osImage.sku")};
        Bindings::at(pool.span)
            .set("size", text("type").map_or(size, str::to_owned))
            .set("image", self.image(pool))
            .set("plan", has_plan.then_some(plan))
            .set("managedDisk", disk)
            .set("diskSize", text("osDisk.diskSizeGB").and_then(|it| it.parse().ok()).filter(|it| *it != 0).unwrap_or(if is_control_plane { 1024_i64 } else { 128 }))
            .set("security", params! {"encryptionAtHost": at_host.then_some(true), "securityType": kind, "uefiSettings": kind.map(|_| firmware)})
            .set("machineIdentity", (!identities.is_empty()).then(|| params! {"type": "UserAssigned", "userAssignedIdentities": map(identities.iter().map(|id| (id, params! {})))}))
            .set("diagnostics", diagnostics)
            .set("workerDiagnostics", diagnostics.then(|| params! {"bootDiagnostics": params! {"enabled": true}}))
            .set("ultraDisks", text("ultraSSDCapability").map(|it| params! {"ultraSSDEnabled": it == "Enabled"}))
            .set("accelerated", text("vmNetworkingType") != Some("Basic"))
    }

    fn storage(&self, bindings: Bindings) -> Bindings {
        let key = self.written.text("customerManagedKey.keyVault.keyName");
        let encryption = key.map(|name| {
            let service = params! {"enabled": true, "keyType": "Account"};
            params! {"keySource": "Microsoft.Keyvault", "keyvaultproperties": params! {"keyname": name}, "services": params! {"blob": &service, "file": &service}}
        });
        let set = self.encryption_set(|part| {
            self.written.text(&format!("defaultMachinePlatform.osDisk.diskEncryptionSet.{part}"))
        });
        let is_closed = self.release >= Release::four(21);
        bindings
            .set("accountName", format!("{}sa", self.id.replace('-', "")))
            .set("accountSku", if key.is_some() { "Premium_LRS" } else { "Standard_LRS" })
            .set("publicBlobs", key.is_some())
            .set("accountEncryption", encryption)
            .set(
                "leastTls",
                if self.written.text("cloudName") == Some("AzureChinaCloud") { "TLS1_0" } else { "TLS1_2" },
            )
            .set(
                "sharedKeys",
                self.release < Release::four(22) || self.written.text("allowSharedKeyAccess") != Some("false"),
            )
            .set(
                "volumeEncryption",
                set.map(|id| params! {"diskEncryptionSetId": id, "type": "EncryptionAtRestWithCustomerKey"}),
            )
            .set("volumeNetwork", is_closed.then_some("Disabled"))
            .set("volumeAccess", is_closed.then_some("DenyAll"))
    }

    fn network(&self, bindings: Bindings) -> Bindings {
        let (brought, outbound) =
            (self.written.text("virtualNetwork"), self.written.text("outboundType").unwrap_or_default());
        let scope = self.scope(self.written.text("networkResourceGroupName"));
        let network = format!(
            "{scope}/providers/Microsoft.Network/virtualNetworks/{}",
            brought.map_or(format!("{}-vnet", self.id), str::to_owned)
        );
        let subnet = |field, role: &str, made: &str| {
            let listed = self
                .written
                .node("subnets")
                .into_iter()
                .flat_map(|all| all.items())
                .find(|it| it.text_at("role") == Some(role));
            let name = self.written.text(field).or(listed.and_then(|it| it.text_at("name")));
            format!("{network}/subnets/{}", name.map_or(format!("{}-{made}-subnet", self.id), str::to_owned))
        };
        let source = self
            .written
            .0
            .machine_ranges
            .first()
            .filter(|_| self.written.0.internal)
            .map_or("*".into(), |it| it.value.to_string());
        let (has_nat, is_late) = (outbound.to_lowercase().starts_with("natgateway"), self.release >= Release::four(21));
        let gateway = format!("{}/providers/Microsoft.Network/natGateways/{}-natgw", self.group, self.id);
        let held = |(kind, is_made): (&str, bool)| {
            let body = params! {"location": &self.written.0.region.value, "tags": self.tags(&[])};
            is_made.then(|| params! {"type": format!("Microsoft.Network/{kind}"), "name": ID.to_string(), "body": body})
        };
        let optional = [
            ("virtualNetworks", brought.is_none()),
            ("routeTables", brought.is_none()),
            ("natGateways", has_nat),
            ("publicIPAddresses", outbound != "UserDefinedRouting"),
            ("privateDnsZones", self.written.text("userProvisionedDNS") != Some("Enabled")),
        ];
        bindings
            .set("heldIfMade", Param::list(optional.into_iter().filter_map(held)))
            .set("natGateway", has_nat.then(|| params! {"id": gateway}))
            .set("newNetwork", brought.is_none())
            .set("controlPlaneSubnet", subnet("controlPlaneSubnet", "control-plane", "master"))
            .set("workerSubnet", subnet("computeSubnet", "node", "worker"))
            .set("network", network)
            .set("networkGroup", scope)
            .set("dnsGroup", self.scope(self.written.text("baseDomainResourceGroupName")))
            .set("ownRouting", outbound == "UserDefinedRouting")
            .set("nat", has_nat)
            .set("apiSource", source)
            .set("sshInGroup", is_late)
            .set(
                "unlessSshInGroup",
                is_late.then_some("this installer still forwards SSH to the bootstrap machine by itself"),
            )
    }
}

/// `group` is the cluster's resource group, if the config names one.
pub(super) fn bind(cluster: &Cluster, config: &InstallConfig, group: Option<&Given>, release: Release) -> Bound {
    let (written, subscription) = (Written(config), cluster.target.account.clone());
    let id = written.id(cluster);
    let name = group.map_or(format!("{id}-rg"), |given| given.value.clone());
    let site = Site {
        written,
        release,
        group: format!("/subscriptions/{subscription}/resourceGroups/{name}"),
        subscription,
        id,
    };
    let brought = |Identity { subscription, group, name, origin }| {
        let scope = format!("/subscriptions/{subscription}/resourceGroups/{group}");
        Bindings::at(origin)
            .set("identity", params! {"scope": scope, "subscription": subscription, "group": group, "name": name})
    };
    let identities = config.pools.iter().flat_map(|pool| pool.identities.iter().flatten());
    // The pools share the one identity that the installer makes.
    let made = config.pools.iter().find(|pool| pool.identities.is_none()).map(|pool| Bindings::at(pool.span));
    let (owned, any) = ((format!("kubernetes.io_cluster.{}", site.id), "owned"), ID.to_string());
    let of_cluster_api = [(format!("{CLUSTER_API}_cluster_{}", site.id), "owned"), ("Name".into(), any.as_str())];
    let (own_tags, shared_tags) = (site.tags(std::slice::from_ref(&owned)), site.tags(&of_cluster_api));
    let is_made_by_installer = release < Release::four(19);
    let made_group =
        params! {"location": &config.region.value, "tags": if is_made_by_installer { &own_tags } else { &shared_tags }};
    let bindings = written
        .bindings(cluster, release)
        .set("subscription", &site.subscription)
        .set("groupName", name)
        .set("group", &site.group)
        .set("madeGroup", (group.is_none() || is_made_by_installer).then_some(made_group))
        .set("broughtGroup", group.is_some())
        .set("ownTags", own_tags)
        .set("clusterApiTags", shared_tags)
        .set("machineTags", site.tags(&[of_cluster_api.as_slice(), &[owned]].concat()))
        .set("gallery", config.pools.iter().any(|pool| site.has_gallery(pool)))
        .list(
            "broughtIdentities",
            identities.filter_map(|given| Identity::parse(&given.value, given.span)).map(brought),
        )
        .list("madeIdentities", made);
    // Unless they have identities of their own, the operators get the installer's.
    let credentials =
        || if config.mode == CredentialsMode::Manual { Credentials::Unnamed } else { Credentials::Caller };
    let actors = OPERATORS
        .map(|name| Actor::new(name, credentials()))
        .into_iter()
        .chain([Actor::new("installer", Credentials::Caller)]);
    let bindings = written.with_machines(bindings, "", |pool| site.machine(pool));
    let bound = Bound::new(ClusterKind::Azure, site.storage(site.network(bindings)), actors.collect());
    let is_brought = group.is_some() || written.text("virtualNetwork").is_some();
    let assumed = is_brought.then(|| {
        "a group or a network that is brought complies with Azure Policy when the installer tags it".to_owned()
    });
    Bound {
        assumptions: Vec::from_iter(assumed),
        unmodelled: written.unmodelled(&["dataDisks", "ipFamily", "diskSetup"]),
        ..bound
    }
}
