//! The output of `aws iam get-account-authorization-details`, as a snapshot.

use std::collections::BTreeMap;

use tightship_call::Tags;
use tightship_iam::{Layer, Policy};
use tightship_source::Field;

use crate::{Entity, Snapshot, survey};

/// The CLI prints a policy as JSON, and other clients as the percent-encoded text that IAM returns.
fn policy(name: &str, field: Field<'_>) -> Result<Policy, String> {
    let Some(node) = field.node() else { return Err("it has no document".into()) };
    // A dump holds every policy in the account. One that is not understood matters only to those who hold it.
    let json = node.text().map_or_else(|| Ok(node.to_json()), survey::document)?;
    let unplaced = Policy::from_json(name, &json)?;
    Ok(if node.text().is_some() { unplaced } else { Policy::read(name, field) })
}

type Managed<'a> = BTreeMap<&'a str, Result<Policy, String>>;

fn add(layer: &mut Layer, name: &str, policy: Option<Result<Policy, String>>) {
    match policy {
        Some(Ok(policy)) => layer.policies.push(policy.into()),
        Some(Err(error)) => layer.unread = Some(format!("policy `{name}` is not understood: {error}")),
        None => layer.unread = Some(format!("`{name}` is not in the authorization details")),
    }
}

/// Adds the inline policies under `inline`, and the attached ones.
fn gather(holder: Field<'_>, inline: &'static str, managed: &Managed<'_>, into: &mut Layer) {
    for each in holder.at(inline).items() {
        let name = each.at("PolicyName").text().unwrap_or_default();
        add(into, name, Some(policy(name, each.at("PolicyDocument"))));
    }
    for arn in holder.at("AttachedManagedPolicies").items().map(|each| each.at("PolicyArn").required_text()) {
        add(into, arn, managed.get(arn).cloned());
    }
}

fn entity(field: Field<'_>, identity: Layer, managed: &Managed<'_>) -> Option<Entity> {
    let boundary_arn = field.path("PermissionsBoundary.PermissionsBoundaryArn").set_text();
    let boundary = boundary_arn.map(|arn| {
        let mut layer = Layer::default();
        add(&mut layer, arn, managed.get(arn).cloned());
        layer
    });
    let tag = |tag: Field<'_>| {
        (tag.at("Key").required_text().to_owned(), tag.at("Value").text().unwrap_or_default().to_owned())
    };
    Some(Entity {
        arn: field.at("Arn").required().parse("an ARN")?,
        tags: Tags(field.at("Tags").items().map(tag).collect()),
        trust: policy("trust policy", field.at("AssumeRolePolicyDocument")).ok().map(Into::into),
        identity,
        boundary_arn: boundary_arn.map(str::to_owned),
        boundary,
    })
}

pub fn read(root: Field<'_>) -> Snapshot {
    let mut managed = Managed::new();
    for each in root.at("Policies").items() {
        let arn = each.at("Arn").required_text();
        let current =
            each.at("PolicyVersionList").items().find(|version| version.at("IsDefaultVersion").flag() == Some(true));
        managed.extend(current.map(|version| (arn, policy(arn, version.at("Document")))));
    }
    let mut snapshot = Snapshot::default();
    for role in root.at("RoleDetailList").items() {
        let mut identity = Layer::default();
        gather(role, "RolePolicyList", &managed, &mut identity);
        snapshot.entities.extend(entity(role, identity, &managed));
        for profile in role.at("InstanceProfileList").items() {
            let name = profile.at("InstanceProfileName").required_text().to_owned();
            snapshot.profiles.insert(name, role.at("RoleName").text().map(str::to_owned));
        }
    }
    let truncated = root.at("IsTruncated").flag() == Some(true) || root.at("NextToken").exists();
    snapshot.has_every_role = !snapshot.entities.is_empty() && !truncated;
    for user in root.at("UserDetailList").items() {
        let mut identity = Layer::default();
        gather(user, "UserPolicyList", &managed, &mut identity);
        for name in user.at("GroupList").texts() {
            match root.at("GroupDetailList").items().find(|group| group.at("GroupName").text() == Some(&name)) {
                Some(group) => gather(group, "GroupPolicyList", &managed, &mut identity),
                None => add(&mut identity, &name, None),
            }
        }
        snapshot.entities.extend(entity(user, identity, &managed));
    }
    snapshot.policies =
        managed.into_iter().filter_map(|(arn, policy)| Some((arn.to_owned(), policy.ok()?.into()))).collect();
    snapshot.account = snapshot.entities.first().map(|entity| entity.arn.account().to_owned());
    snapshot
}
