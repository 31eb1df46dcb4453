//! Remedies in words, as the help of a finding. No code reads them back.

use tightship_call::Cloud;
use tightship_guardrails::{PolicyGround, Refusal};
use tightship_iam::text::{has_holes, shown};
use tightship_inputs::NodePool;
use tightship_source::{Finding, Rule, Severity, emit, listed};

use crate::{Exception, Remedy};

/// A refusal's finding, placed where its first remedy applies.
pub(crate) fn finding(refusal: &Refusal, remedies: &[Remedy]) -> Finding {
    let finding = refusal.finding().help(help(remedies, refusal));
    let (place, edits) = match remedies.first() {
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
        _ => "\nor ",
    };
    let joints = std::iter::once("").chain(remedies.iter().map(before_next));
    joints.zip(remedies).map(|(joint, remedy)| joint.to_owned() + &sentence(remedy, refusal)).collect()
}

fn sentence(remedy: &Remedy, refusal: &Refusal) -> String {
    const APPLY: &str =
        "`tightship apply --out DIR` makes the roles and profiles, and writes a config that needs none made";
    match remedy {
        Remedy::Region { accepted, .. } => format!("use a region that the statement accepts; it names {}", listed(accepted)),
        Remedy::PublishInternally => "set `publish: Internal`, and make each Service and IngressController internal".into(),
        Remedy::EncryptStorageClass => "set `encrypted: \"true\"` among the StorageClass's parameters".into(),
        Remedy::ReleaseWithTokens => {
            "use 4.12 or later with `metadataService.authentication: Required`; before it the bootstrap machine ignores that".into()
        }
        Remedy::RequireTokens { .. } => "set `metadataService.authentication: Required` under the pool's `platform.aws`".into(),
        Remedy::PoolField { field, accepted, .. } => {
            format!("set `{field}` to a value that the statement accepts; it names {}", listed(accepted))
        }
        Remedy::ServiceTags(keys) => format!("add {} to the Service's `additional-resource-tags` annotation", listed(keys)),
        Remedy::UserTags { keys, lacks_keys, lacks_flag, .. } => match (lacks_keys, lacks_flag) {
            (true, true) => format!("add {} to `platform.aws.userTags`, and set `propagateUserTags: true` beside it", listed(keys)),
            (true, false) => format!("add {} to `platform.aws.userTags`", listed(keys)),
            (false, true) => "set `propagateUserTags: true`, so that the operators get the tags too".into(),
            (false, false) => format!("give {} a value that the statement accepts", listed(keys)),
        },
        Remedy::NodePoolTokens => format!("annotate the NodePool with `{}: required`", NodePool::TOKENS),
        Remedy::NodePoolEncryption => "set `rootVolume.encrypted: true` in the NodePool".into(),
        Remedy::NodePoolType => "set the NodePool's `instanceType` to one that the statement accepts".into(),
        Remedy::ResourceTags(keys) => format!("give {} an accepted value in the HostedCluster's `resourceTags`", listed(keys)),
        Remedy::BringNetwork(field) => format!("bring an existing network, by listing its subnets under `{field}`"),
        Remedy::BringZone => "bring an existing private zone with `platform.aws.hostedZone`".into(),
        Remedy::BringRoles { takes_profiles } => {
            let fields = if *takes_profiles { "`iamRole` or `iamProfile`" } else { "`iamRole`" };
            format!("have the roles made by someone who may, and name them with {fields} in each pool")
        }
        Remedy::BringAccounts => "bring existing service accounts, or ask for an exception".into(),
        Remedy::StopMinting(Cloud::Aws) => {
            "set `credentialsMode: Manual` and give the operators roles; `tightship apply` makes them from CredentialsRequests".into()
        }
        Remedy::StopMinting(_) => "set `credentialsMode` to Manual or Passthrough".into(),
        Remedy::SkipPrecheck => "set `credentialsMode` to Mint, Passthrough or Manual, which skips the simulation".into(),
        Remedy::AmendRequest => "allow it in the CredentialsRequest's `statementEntries`, or give the request of the release that you install".into(),
        Remedy::KeepIgnition(field) => format!("set `platform.aws.{field}: true`, so that the install goes on without deleting the bootstrap ignition"),
        Remedy::ApplyRoles { obstacles } if obstacles.is_empty() => APPLY.into(),
        Remedy::ApplyRoles { obstacles } => {
            format!("{}; then {APPLY}", Vec::from_iter(obstacles.iter().map(|ways| help(ways, refusal))).join(", and "))
        }
        Remedy::ApplyIdentities => {
            "`tightship apply --out DIR`, run by someone who may, makes the identities and a config that needs none made".into()
        }
        Remedy::ApplyBalancer { or_upgrade } => {
            let newer = if *or_upgrade { "use 4.12 or later, whose controller tags as it creates, or " } else { "" };
            format!("{newer}let `tightship apply` make the Service's load balancer, with credentials that may")
        }
        Remedy::ApplyLink => "let `tightship apply` make the private link from the AWSEndpointService, with credentials that may".into(),
        Remedy::SettingsBoundary(boundary) => format!("set `roles.permissionsBoundary: {boundary}` in Settings"),
        Remedy::SettingsPath(path) => format!("set `roles.path` in Settings to suit the statement, which names `{path}`"),
        Remedy::SettingsTags(keys) => format!("give {} an accepted value under `tags` in Settings", listed(keys)),
        Remedy::HandOverRoles => "bring existing roles, hand them to the team that may make them with `tightship export`".into(),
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
        Remedy::VerifyAgainstPlan => "check it against the calls that `plan --verbose` shows".into(),
        Remedy::VerifyGrants => "check its `modifiedGrantsByRole` against the roles that `plan --verbose` shows".into(),
        Remedy::Ask(exception) => request(exception, refusal),
    }
}

fn request(exception: &Exception, refusal: &Refusal) -> String {
    // A pattern without a letter of the name would exempt everyone.
    let is_named = |arn: &&String| {
        !has_holes(arn) || arn.rsplit_once('/').is_some_and(|(_, name)| name.contains(char::is_alphanumeric))
    };
    let who = match refusal.policy().map(|ground| &ground.principal).filter(is_named) {
        Some(arn) => format!("`{}`", shown(arn).replace("……", "…").replace('…', "*")),
        None => format!("the {}'s ARN", refusal.actor),
    };
    let these = if refusal.actions().len() == 1 { "this action" } else { "these actions" };
    match exception {
        Exception::Narrow { resource } => {
            format!("ask for the statement's `Resource` to be narrowed so that it leaves out `{}`", shown(resource))
        }
        Exception::Grant => format!("allow {these} to {who}; `tightship policy` prints what is needed"),
        Exception::Allow => format!(
            "ask for {} to allow {these}",
            refusal.policy().map_or("the guardrail".into(), PolicyGround::source)
        ),
        Exception::Exempt => {
            format!("ask for {who} to be exempted from the statement for {these} (`ArnNotLike` on `aws:PrincipalArn`)")
        }
        Exception::AssignRole(Cloud::Azure) => "assign it a role that does; `tightship policy` prints one".into(),
        Exception::AssignRole(_) => "grant it a role that does; `tightship policy` prints one".into(),
        Exception::Amend => {
            format!("ask for {} to be changed", refusal.policy().map_or("the guardrail".into(), PolicyGround::source))
        }
        Exception::Exclude => "ask to be excluded from it".into(),
        Exception::LiftLock => "ask for the lock to be lifted".into(),
    }
}
