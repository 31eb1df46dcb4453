//! Remedies on Azure and GCP: the field of the install-config behind what a policy tested, or an exemption.

use serde_json::{Value as Json, json};
use tightship_call::{Avoidable, Cloud};
use tightship_guardrails::azure::tag_of;
use tightship_guardrails::{Hit, Refusal, Ruling, Tested};
use tightship_inputs::Cluster;
use tightship_inputs::settings::OPEN_VALUE;

use super::setting::{POOLS, Setting, sample};
use crate::{Exception, Remedy, judge};

/// The step that gives the cluster's resource group a name. Where one of the `refusals` is of the group itself, the name
/// is one under which that can be made.
pub(crate) fn naming_the_group<'r>(cluster: &Cluster, refusals: impl IntoIterator<Item = &'r Refusal>) -> Remedy {
    let hits = Vec::from_iter(refusals.into_iter().flat_map(|it| &it.hits).filter(|hit| makes_the_group(hit)));
    let patterns = hits.iter().flat_map(|hit| &hit.tested).filter(|it| it.field.eq_ignore_ascii_case("name"));
    let usual = format!("{}-rg", cluster.name());
    let names = patterns.flat_map(|it| &it.named).map(|pattern| sample(&pattern.replace('*', cluster.name())));
    let can_be_made = |name: &String| {
        let renamed = |hit: &&Hit| {
            let mut expected = (*hit.expected).clone();
            let subscription = hit.resource.rsplit_once('/').map_or("", |(start, _)| start);
            expected.call.params = expected.call.params.with("scope", format!("{subscription}/{name}"));
            expected
        };
        !judge(&Vec::from_iter(hits.iter().map(renamed)), &cluster.accounts).refusals.iter().any(|it| it.is_certain)
    };
    let (name, rest) = match [usual.clone()].into_iter().chain(names).find(can_be_made) {
        Some(name) => (name, ", and have that group made, empty, before the install"),
        None => (usual, ", or another name that the policies take, and have their owners make that group, empty"),
    };
    Remedy::Configure(Setting::of(cluster, [(".resourceGroupName", name.into())]).and(rest))
}

fn makes_the_group(hit: &Hit) -> bool {
    hit.action.ends_with("/resourceGroups/write")
}

/// Azure also lists geographies, `global` and its own test regions among the locations.
fn is_a_region(location: &str) -> bool {
    ["north", "south", "east", "west", "central"].iter().any(|side| location.contains(side))
        && location != "southafrica"
        && !["stage", "stg", "euap"].iter().any(|end| location.ends_with(end))
}

fn pooled(path: &str) -> String {
    format!(".{POOLS}.{path}")
}

fn on_azure(cluster: &Cluster, Tested { field, named, .. }: &Tested) -> Option<Setting> {
    let one = |path: &str, value: Json| Setting::of(cluster, [(path, value)]);
    let choosing = |path: &str| one(path, Json::Null).among(named.iter().cloned());
    if let Some(tag) = tag_of(field) {
        let mut setting = choosing(".userTags").free();
        setting.fields.iter_mut().for_each(|(path, _)| path.push(tag.to_owned()));
        setting.choices.push(OPEN_VALUE.into());
        setting
            .choices
            .retain(|value| !value.is_empty() && (value != OPEN_VALUE || named.iter().all(String::is_empty)));
        return Some(setting);
    }
    let lower = field.to_lowercase();
    let has = |part: &str| lower.contains(part);
    Some(match () {
        () if lower == "location" => one(".region", Json::Null)
            .among(named.iter().map(|it| it.to_lowercase()).filter(|it| is_a_region(it)))
            .free(),
        () if has("virtualmachines/sku.name") || has("vmsize") => {
            choosing(&pooled("type")).and("; a control plane needs 4 cores and 16 GB")
        }
        () if has("encryptionathost") => one(&pooled("encryptionAtHost"), true.into()).free(),
        () if has("storageaccounttype") => choosing(&pooled("osDisk.diskType")),
        () if has("diskencryptionset") => {
            one(&pooled("osDisk.diskEncryptionSet"), json!({"resourceGroup": OPEN_VALUE, "name": OPEN_VALUE}))
        }
        () if has("securitytype") || has("uefisettings") => {
            let firmware = json!({"secureBoot": "Enabled", "virtualizedTrustedPlatformModule": "Enabled"});
            one(
                &pooled("settings"),
                json!({"securityType": "TrustedLaunch", "trustedLaunch": {"uefiSettings": firmware}}),
            )
        }
        () if has("allowsharedkeyaccess") => one(".allowSharedKeyAccess", false.into()),
        () if has("encryption.keysource") => one(".customerManagedKey", json!({"keyVault": {"keyName": OPEN_VALUE}})),
        () => return None,
    })
}

fn on_gcp(cluster: &Cluster, Tested { field, named, .. }: &Tested) -> Option<Setting> {
    let one = |path: &str, value: Json| Setting::of(cluster, [(path, value)]);
    let choosing = |path: &str, choice: fn(&str) -> Option<String>| {
        one(path, Json::Null).among(named.iter().filter_map(|it| choice(it)))
    };
    let project =
        |value: &str| Some(value.split_once("projects/")?.1.to_owned()).filter(|id| id.parse::<u64>().is_err());
    // A condition may name a whole type, or only its family.
    let size = |value: &str| match Vec::from_iter(value.rsplit('/').next()?.split('-').filter(|it| !it.is_empty()))[..]
    {
        [family] if family.contains(|c: char| c.is_ascii_digit()) => Some(format!("{family}-standard-4")),
        [family, class] => Some(format!("{family}-{class}-4")),
        [family, class, cores] => Some(format!("{family}-{class}-{cores}")),
        _ => None,
    };
    Some(match field.rsplit('.').next()? {
        "resourceLocations" => choosing(".region", |region| Some(region.to_owned())).free(),
        "requireShieldedVm" | "shieldedInstanceConfig" => one(&pooled("secureBoot"), "Enabled".into()).free(),
        "trustedImageProjects" => {
            choosing(&pooled("osImage.project"), project).and(", with a copy of the image there under `osImage.name`")
        }
        "restrictNonCmekServices" => {
            one(&pooled("osDisk.encryptionKey.kmsKey"), json!({"keyRing": OPEN_VALUE, "name": OPEN_VALUE}))
        }
        "restrictNonConfidentialComputing" | "confidentialInstanceConfig" => {
            one(&pooled("confidentialCompute"), "Enabled".into())
                .and(", on an `n2d` type with `onHostMaintenance: Terminate`")
        }
        "machineType" => choosing(&pooled("type"), size),
        "labels" => {
            one(".userLabels", json!({"key": named.first()?, "value": named.get(1).map_or(OPEN_VALUE, String::as_str)}))
                .free()
        }
        _ => return None,
    })
}

/// The changes to the config that may get the calls past a policy. None has been tried yet.
fn settings(refusal: &Refusal, cluster: &Cluster) -> Vec<Remedy> {
    let is_azure = cluster.target.cloud == Cloud::Azure;
    let tested = refusal.hits.iter().flat_map(|hit| &hit.tested);
    let of_fields =
        tested.filter_map(|tested| if is_azure { on_azure(cluster, tested) } else { on_gcp(cluster, tested) });
    let network = (if is_azure { ".virtualNetwork" } else { ".network" }, Json::from(OPEN_VALUE));
    let internal = ("publish", Json::from("Internal"));
    let routed = [internal.clone(), (".outboundType", "UserDefinedRouting".into()), network.clone()];
    let private =
        if is_azure { Setting::of(cluster, routed) } else { Setting::of(cluster, [internal, network.clone()]) };
    let is_of_the_network = refusal.calls().all(|each| each.avoidable == Some(Avoidable::Network));
    let whole = if is_of_the_network { Setting::of(cluster, [network]) } else { private };
    let mut all = Vec::new();
    for setting in of_fields.chain([whole.and(", with your own subnets beside it")]) {
        let setting = Remedy::Configure(Setting { is_for_volumes: refusal.actor == "storage-operator", ..setting });
        all.extend((!all.contains(&setting)).then_some(setting));
    }
    all.extend(refusal.hits.iter().all(makes_the_group).then(|| naming_the_group(cluster, [refusal])));
    all.extend((refusal.actor == "registry-operator").then_some(Remedy::DropCapability("ImageRegistry")));
    all
}

/// `avoidable` is what the cluster could do without so that none of the calls is made.
pub(super) fn remedies(
    refusal: &Refusal,
    ruling: &Ruling,
    cluster: &Cluster,
    avoidable: Option<Avoidable>,
) -> Vec<Remedy> {
    let is_ours = refusal.calls().all(|each| each.provenance.is_none());
    let ask = Remedy::Ask;
    vec![match (avoidable, ruling) {
        (Some(Avoidable::Minting), _) => Remedy::StopMinting(cluster.target.cloud),
        (Some(Avoidable::Identities), _) if refusal.is_certain && !matches!(ruling, Ruling::AzurePolicy { .. }) => {
            Remedy::ApplyIdentities
        }
        (_, Ruling::Unread(_)) => Remedy::GiveSnapshot,
        (_, Ruling::NoRole { .. } | Ruling::NoPermission { .. }) if is_ours => {
            ask(Exception::AssignRole(cluster.target.cloud))
        }
        (_, Ruling::NoRole { .. } | Ruling::NoPermission { .. }) => ask(Exception::AddToRole),
        (_, Ruling::DenyAssignment { is_certain: true, .. } | Ruling::DenyPolicy { doubt: None, .. }) => {
            ask(Exception::Exclude)
        }
        (_, Ruling::DenyAssignment { .. } | Ruling::ConditionalRole(_)) => Remedy::VerifyAgainstPlan,
        (
            _,
            Ruling::AzurePolicy { doubt: Some(_), .. }
            | Ruling::Constraint { doubt: Some(_), .. }
            | Ruling::DenyPolicy { .. },
        ) => Remedy::SettleDoubt,
        (_, Ruling::Lock(_)) => ask(Exception::LiftLock),
        (_, Ruling::Constraint { .. }) if is_ours => Remedy::BringAccounts,
        (_, Ruling::AzurePolicy { .. } | Ruling::Constraint { .. }) => {
            let own = if is_ours { Vec::new() } else { settings(refusal, cluster) };
            return own.into_iter().chain([ask(Exception::Waive(cluster.target.cloud))]).collect();
        }
        (_, Ruling::LimitedGrants) => Remedy::VerifyGrants,
    }]
}
