//! Remedies in words, as the help of a finding. No code reads them back.

use tightship_call::Cloud;
use tightship_guardrails::{PolicyGround, Refusal};
use tightship_iam::text::shown;
use tightship_iam::{Holder, LayerKind};
use tightship_inputs::NodePool;
use tightship_inputs::settings::OPEN_VALUE;
use tightship_source::{Finding, Rule, Severity, emit, listed};

use super::kinds::WantedTags;
use super::rosa;
use crate::{Anonymity, Exception, Remedy};

/// A refusal's finding, placed where its first remedy applies.
pub(crate) fn finding(refusal: &Refusal, remedies: &[Remedy]) -> Finding {
    let mut finding = refusal.finding();
    finding.help = Some(help(remedies, refusal)).filter(|help| !help.is_empty());
    let first = remedies.first().map(|first| if let Remedy::Partly(whole, _) = first { whole } else { first });
    let (place, edits) = match first {
        // A release's own request suits its operator, so the fault may as well lie with the release that was assumed.
        Some(Remedy::AmendRequest) if refusal.is_certain => {
            let mut finding = finding
                .severity(Severity::Warning)
                .note("it matters unless the request is the release's own, unchanged");
            finding.rule = Rule::CallUnknown;
            return finding;
        }
        Some(Remedy::Region { place, .. }) => (Some(*place), &[][..]),
        Some(Remedy::PoolField { place, .. }) => (*place, &[][..]),
        Some(Remedy::UserTags { place, edits, .. }) => (Some(*place), edits.as_slice()),
        Some(Remedy::RequireTokens { edits }) => (None, edits.as_slice()),
        _ => return finding,
    };
    let mut finding = finding.fix(edits.iter().cloned());
    if let Some(place) = place {
        finding.span = place;
        finding.label.clear();
        finding.related.retain(|(span, _)| span.file != place.file);
    }
    finding
}

fn help(remedies: &[Remedy], refusal: &Refusal) -> String {
    let before_next = |remedy: &Remedy| match remedy {
        Remedy::HandOverRoles => ", or ",
        Remedy::VerifyStatement => "; if it applies, ",
        Remedy::Partly(..) if matches!(remedies, [_, Remedy::Ask(_)]) => "\nfor those, ",
        _ => "\nor ",
    };
    let joints = std::iter::once("").chain(remedies.iter().map(before_next));
    // `request` takes a remedy that costs nothing in the exemption's place.
    let is_enough = |remedy: &Remedy| remedy.costs_nothing() && !matches!(remedy, Remedy::Partly(..));
    let is_asked = matches!(remedies, [.., Remedy::Ask(Exception::Exempt(_) | Exception::Allow)])
        && refusal.holder().is_some()
        && !remedies.iter().any(is_enough);
    let pointer = (is_asked && refusal.is_certain).then(|| "; `tightship request` writes the change".to_owned());
    joints.zip(remedies).map(|(joint, remedy)| joint.to_owned() + &sentence(remedy, refusal)).chain(pointer).collect()
}

/// What to do, in words. It has several lines only where it shows Settings, and never for a line break in a name.
pub fn sentence(remedy: &Remedy, refusal: &Refusal) -> String {
    let text = spelt_out(remedy, refusal);
    if matches!(remedy, Remedy::StateFacts(_)) { text } else { text.replace('\n', "\\n") }
}

fn spelt_out(remedy: &Remedy, refusal: &Refusal) -> String {
    let keys = |tags: &WantedTags| listed(tags.iter().map(|(key, _)| key));
    let values = |tags: &WantedTags| {
        let named = |(key, value): &(String, String)| {
            let tested = format!("aws:RequestTag/{key}");
            let all = listed(refusal.demands(&tested).filter(|it| !["true", "false"].contains(it)).take(6));
            (value != OPEN_VALUE).then(|| format!(" (for `{key}` the statement names {all})"))
        };
        tags.iter().filter_map(named).collect::<String>()
    };
    let with = |network: &Option<&str>| {
        network.map_or(String::new(), |field| format!(", with your own subnets under `{field}`"))
    };
    const APPLY: &str =
        "`tightship apply --out DIR` makes the roles and profiles, and writes a config that needs none made";
    match remedy {
        Remedy::Region { accepted, has_places, .. } => {
            let places = if *has_places { ", with its own zones and subnets" } else { "" };
            format!("use a region that the statement accepts, such as {}{places}", listed(accepted))
        }
        Remedy::PublishInternally(network) => format!("set `publish: Internal`{}, and make each Service and IngressController internal", with(network)),
        Remedy::EncryptStorageClass => "set `encrypted: \"true\"` among the StorageClass's parameters".into(),
        Remedy::ReleaseWithTokens => {
            "use 4.12 or later with `metadataService.authentication: Required`; before it the bootstrap machine ignores that".into()
        }
        Remedy::RequireTokens { .. } => "set `metadataService.authentication: Required` under the pool's `platform.aws`, or for all under `platform.aws.defaultMachinePlatform`".into(),
        Remedy::PoolField { field, accepted, pools, .. } => {
            format!("set `{field}` of {} to a value that the statement accepts, such as {}", listed(pools), listed(accepted))
        }
        Remedy::ServiceTags(tags) => format!("add {} to the Service's `additional-resource-tags` annotation{}", keys(tags), values(tags)),
        Remedy::UserTags { tags, lacks_keys, flag, .. } => match (lacks_keys, flag) {
            (true, Some(flag)) => format!("add {} to `platform.aws.userTags`{}, and set `{flag}: true` beside it", keys(tags), values(tags)),
            (true, None) => format!("add {} to `platform.aws.userTags`{}", keys(tags), values(tags)),
            (false, Some(flag)) => format!("set `{flag}: true`, so that the operators get the tags too"),
            (false, None) => format!("give {} a value that the statement accepts{}", keys(tags), values(tags)),
        },
        Remedy::MachineSetTokens => "require tokens in the machines' set: `metadataServiceOptions.authentication: Required`, or `metadataService` in a MachinePool".into(),
        Remedy::MachineSetEncryption => "set `ebs.encrypted: true` on each of the set's `blockDevices`".into(),
        Remedy::MachineSetType(accepted) => format!("give the machines' set an instance type that the statement accepts, such as {}", listed(accepted)),
        Remedy::MachineSetTags(tags) => format!("give {} an accepted value in the `tags` of the machines' set{}", keys(tags), values(tags)),
        Remedy::StorageClassTags(tags) => format!("give {} an accepted value in a `tagSpecification` of the StorageClass{}", keys(tags), values(tags)),
        Remedy::GiveMachineSets => "give the cluster's MachineSets, which say how its machines are launched".into(),
        Remedy::NodePoolTokens => format!("annotate the NodePool with `{}: required`", NodePool::TOKENS),
        Remedy::NodePoolEncryption => "set `rootVolume.encrypted: true` in the NodePool".into(),
        Remedy::NodePoolType(accepted) => format!("set the NodePool's `instanceType` to one that the statement accepts, such as {}", listed(accepted)),
        Remedy::ResourceTags(tags) => format!("give {} an accepted value in the HostedCluster's `resourceTags`{}", keys(tags), values(tags)),
        Remedy::Rosa { name, change, anew } => rosa::sentence(name, change, *anew, |tags| [keys(tags), values(tags)]),
        Remedy::HandOverRosaRoles => "have the roles and the provider made by someone who may; `--mode manual` prints the commands for them".into(),
        Remedy::SayRosaIsEnabled => "have ROSA enabled from the management account; if it is already, set `programs.rosa.enabled: true` in Settings".into(),
        Remedy::BringNetwork(field) => format!("bring an existing network, by listing its subnets under `{field}`"),
        Remedy::BringZone(network) => format!("bring an existing private zone with `platform.aws.hostedZone`{}", with(network)),
        Remedy::RegistryKey(key) => {
            let key = key.as_ref().map_or("a KMS key's ARN".into(), |key| format!("`{key}`"));
            format!("in the registry's Config, set `spec.storage.s3.keyID` to {key}, and `encrypt: true` beside it")
        }
        Remedy::BringBucket => {
            "bring a bucket: in the registry's Config, set `spec.storage.s3.bucket`, and `spec.storage.managementState: Unmanaged`".into()
        }
        Remedy::RemoveRegistry => "set `spec.managementState: Removed` in the registry's Config, or give it other storage than S3".into(),
        Remedy::DropCapability(name) => format!("leave `{name}` out of the cluster's `capabilities`"),
        Remedy::ReleaseWithTags => "use 4.12 or later, whose controller tags as it creates".into(),
        Remedy::Partly(whole, left) => format!("{}, which clears all but {}", sentence(whole, refusal), listed(left)),
        Remedy::BringRoles { takes_profiles } => {
            let fields = if *takes_profiles { "`iamRole` or `iamProfile`" } else { "`iamRole`" };
            format!("have the roles made by someone who may, and name them with {fields} in each pool")
        }
        Remedy::BringAccounts => "bring existing service accounts, or ask for an exception".into(),
        Remedy::StopMinting(Cloud::Aws) => {
            "set `credentialsMode: Manual` and give the operators roles; `tightship apply` makes them from CredentialsRequests".into()
        }
        Remedy::StopMinting(_) => "set `credentialsMode` to Manual or Passthrough".into(),
        Remedy::SkipPrecheck(modes) => format!("set `credentialsMode` to {}, which skips the simulation", modes.join(" or ")),
        Remedy::AmendRequest => "allow it in the CredentialsRequest's `statementEntries`, or give the request of the release that you install".into(),
        Remedy::KeepIgnition(field) => format!("set `platform.aws.{field}: true`, so that the install goes on without deleting the bootstrap ignition"),
        Remedy::ApplyRoles { obstacles } if obstacles.is_empty() => APPLY.into(),
        Remedy::ApplyRoles { obstacles } => {
            format!("{}; then {APPLY}", Vec::from_iter(obstacles.iter().map(|ways| help(ways, refusal))).join(", and "))
        }
        Remedy::ApplyIdentities => {
            "`tightship apply --out DIR`, run by someone who may, makes the identities and a config that needs none made".into()
        }
        Remedy::ApplyBalancer { .. } => "let `tightship apply` make the Service's load balancer, with credentials that may".into(),
        Remedy::ApplyLink => "let `tightship apply` make the private link from the AWSEndpointService, with credentials that may".into(),
        Remedy::MakeLinkedRole => {
            "have `aws iam create-service-linked-role --aws-service-name elasticloadbalancing.amazonaws.com` run first".into()
        }
        Remedy::SettingsBoundary(boundary) => format!("set `roles.permissionsBoundary: {boundary}` in Settings"),
        Remedy::SettingsPath(path) => format!("set `roles.path` in Settings to suit the statement, which names `{path}`"),
        Remedy::SettingsTags(tags) => format!("give {} an accepted value under `tags` in Settings{}", keys(tags), values(tags)),
        Remedy::HandOverRoles => "bring existing roles, hand them to the team that may make them with `tightship export`".into(),
        Remedy::GivePolicies if refusal.policy().is_some_and(|ground| ground.kind == LayerKind::Key) => {
            "give it with `--key-policy ARN=FILE`, or a snapshot of the key's account".into()
        }
        Remedy::GivePolicies => "give the policies with `--policy`, `--boundary` and `--scp`, or as a snapshot".into(),
        Remedy::Fill(names) => {
            let flags = names.iter().map(|name| format!("--var {name}=VALUE"));
            format!("fill it in with {}, or under `variables` in Settings", listed(flags))
        }
        Remedy::StateFacts(keys) => {
            let line = |key| format!("\n- {{key: {}, value: VALUE, actor: {}}}", emit::inline(&String::clone(key).into()), refusal.actor);
            format!("say what it is in Settings, or that it is `absent: true`:\nfacts:{}", keys.iter().map(line).collect::<String>())
        }
        Remedy::GiveSnapshot => "run live or give a snapshot, with the rights that `policy --with-proof` prints".into(),
        Remedy::VerifyStatement => "check the statement against how the calls will be made".into(),
        Remedy::Configure(setting) => setting.sentence(),
        Remedy::SettleDoubt => "give what it turns on, or hold the policy to the calls that `forecast` lists and silence this in Settings".into(),
        Remedy::VerifyAgainstPlan => "check it against the calls that `plan --verbose` shows".into(),
        Remedy::VerifyGrants => "check its `modifiedGrantsByRole` against the roles that `plan --verbose` shows".into(),
        Remedy::Ask(exception) => request(exception, refusal),
    }
}

fn request(exception: &Exception, refusal: &Refusal) -> String {
    let who = refusal.holder().map_or(format!("the {}", refusal.actor), |holder| format!("`{}`", holder.value));
    let these = if refusal.actions().len() == 1 { "this action" } else { "these actions" };
    match exception {
        Exception::Narrow { resource } => {
            format!("ask for the statement's `Resource` to be narrowed so that it leaves out `{}`", shown(resource))
        }
        Exception::Grant if refusal.calls().any(|each| each.actor.is_of_rosa) => format!("allow {these} to {who}"),
        Exception::Grant => format!("allow {these} to {who}; `tightship policy` prints what is needed"),
        Exception::RestoreRosasPolicy => {
            format!("give {who} ROSA's current policy for it, as `rosa upgrade roles` does")
        }
        Exception::Allow => format!(
            "ask for {} to allow {these}",
            refusal.policy().map_or("the guardrail".into(), PolicyGround::source)
        ),
        Exception::Exempt(Holder { key, .. }) if key != Holder::ARN => {
            format!("ask for the cluster's own tokens, which alone have `{key}`, to be exempted")
        }
        Exception::Exempt(_) => format!("ask for {who} to be exempted from the statement for {these}"),
        Exception::Unnamed(why) => format!("to ask for an exemption, {}", naming(why, &refusal.actor)),
        Exception::AssignRole(Cloud::Azure) => "assign it a role that does; `tightship policy` prints one".into(),
        Exception::AssignRole(_) => "grant it a role that does; `tightship policy` prints one".into(),
        Exception::Amend => {
            format!("ask for {} to be changed", refusal.policy().map_or("the guardrail".into(), PolicyGround::source))
        }
        Exception::AddToRole => "give the installer's principal a role with these actions there".into(),
        Exception::Waive(Cloud::Azure) if refusal.is_in_an_unnamed_account() => {
            "ask for an exemption from this one definition in the cluster's resource group; `tightship request --account SUBSCRIPTION` writes it".into()
        }
        Exception::Waive(Cloud::Azure) => {
            "ask for an exemption from this one definition in the cluster's resource group; `tightship request` writes it".into()
        }
        Exception::Waive(_) => "ask for a policy that lifts this one constraint in the project; `tightship request` writes it".into(),
        Exception::Exclude => "ask to be excluded from it".into(),
        Exception::LiftLock => "ask for the lock to be lifted".into(),
    }
}

/// How an actor comes by an ARN that an exemption can name.
fn naming(why: &Anonymity, actor: &str) -> String {
    const UNSAFE: &str = "since any pattern for a generated name could be matched by whoever may create";
    match why {
        Anonymity::Caller => format!("say with `--caller` who the {actor} is"),
        Anonymity::Account => "say with `--caller` or `--account` which account this is".into(),
        Anonymity::Issuer => "name the issuer of the cluster's tokens, as `issuerURL` in Settings".into(),
        Anonymity::Path => format!("give a snapshot, since the path of the {actor}'s role is not known"),
        Anonymity::Profile => {
            format!("give a snapshot, since nothing says which role the {actor}'s instance profile holds")
        }
        Anonymity::Role => {
            format!("give the {actor}'s CredentialsRequest or Secret, since nothing says which role it has")
        }
        Anonymity::RosaRole => {
            format!(
                "first name the cluster's account roles and its prefix for operator roles, since the {actor}'s role is not known"
            )
        }
        Anonymity::NodeRole(Some(role)) => {
            format!("first have `tightship apply --out DIR` make the {actor}'s role as `{role}`, {UNSAFE} roles")
        }
        Anonymity::NodeRole(None) => {
            format!("first bring a named role for the control plane with `iamRole`, {UNSAFE} roles")
        }
        Anonymity::MintedUser => {
            format!("first set `credentialsMode: Manual` and give the {actor} a named role, {UNSAFE} users")
        }
    }
}
