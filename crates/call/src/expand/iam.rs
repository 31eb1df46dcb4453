//! IAM's authorisations, with the tagging and role passing that its calls imply.

use tightship_iam::text::{ANY, ID};

use super::Need;
use super::rows::{Rows, implies_tagging};
use crate::Tags;

/// Each resource type, the parameter that names it, and its name in an action.
const ENTITIES: [(&str, &str, &str); 6] = [
    ("instance-profile", "InstanceProfileName", "InstanceProfile"),
    ("role", "RoleName", "Role"),
    ("user", "UserName", "User"),
    ("group", "GroupName", "Group"),
    ("oidc-provider", "OpenIDConnectProviderArn", "OpenIDConnectProvider"),
    ("policy", "PolicyArn", "Policy"),
];

pub(super) fn expand(rows: &mut Rows<'_>) {
    let call = rows.call;
    let kinds: Vec<_> = rows.reference().into_iter().flat_map(|action| action.resources()).map(|r| r.kind).collect();
    let Some((kind, parameter, noun)) = ENTITIES.into_iter().find(|(kind, ..)| kinds.contains(kind)) else {
        rows.own_unplaced();
        return;
    };
    let creates = call.operation.strip_prefix("Create") == Some(noun);
    let resources = rows.arns(kind, || entity(rows, kind, parameter, creates));
    let tags = call.params.at("Tags");

    let mut row = rows.own(kind, resources.clone());
    row.request_tags(tags);
    if creates || call.operation.starts_with("Put") && call.operation.ends_with("PermissionsBoundary") {
        row.sent("iam:PermissionsBoundary", call.params.at("PermissionsBoundary"));
    }
    for (key, name) in [("iam:PolicyARN", "PolicyArn"), ("iam:AWSServiceName", "AWSServiceName")] {
        if let Some(value) = call.params.at(name).text() {
            row.offer(key, Some(&value));
        }
    }
    if creates && implies_tagging(call, tags) {
        let mut row = rows.add(&format!("iam:Tag{noun}"), kind, resources);
        row.tagging(tags);
        row.resource_tags(&Tags::default(), false);
    }
    if call.operation == "AddRoleToInstanceProfile" {
        let instances = format!("arn:{}:ec2:*:{}:instance/*", call.target.partition().name, call.target.account);
        pass_role(rows, &instances);
    }
    // Asked about a name that does not exist, IAM knows no path, and authorises against the bare name.
    let reads = call.operation.starts_with("Get") || call.operation.starts_with("List");
    if let Some(name) = rows.text(parameter).filter(|_| reads && parameter.ends_with("Name")) {
        rows.own(kind, vec![call.target.iam_arn(kind, "/", &name).to_string()]).authorisation.need = Need::Welcome;
    }
}

/// The ARNs that an entity may have, going by the parameters alone.
fn entity(rows: &Rows<'_>, kind: &str, parameter: &str, creates: bool) -> Vec<String> {
    let arn = |path: &str, name: &str| rows.call.target.iam_arn(kind, path, name).to_string();
    let given = rows.text(parameter);
    if parameter.ends_with("Arn") {
        let url = rows.text("Url").map(|url| arn("/", url.trim_start_matches("https://")));
        return vec![given.or(url).unwrap_or_else(|| arn("/", &ANY.to_string()))];
    }
    if let Some(service) = rows.text("AWSServiceName") {
        return vec![arn(&format!("/aws-service-role/{service}/"), &ID.to_string())];
    }
    let name = given.unwrap_or_else(|| ID.to_string());
    match rows.text("Path") {
        Some(path) => vec![arn(&path, &name)],
        None if creates && !rows.call.partial => vec![arn("/", &name)],
        None => vec![arn("/", &name), arn(&format!("/{ANY}/"), &name)],
    }
}

/// Adds the right to hand a role to EC2.
pub(super) fn pass_role(rows: &mut Rows<'_>, instances: &str) {
    let target = &rows.call.target;
    let role = rows.arns("role", || entity(rows, "role", "RoleName", false));
    let mut row = rows.add("iam:PassRole", "role", role);
    // AWS warns that a role's tags are not reliably present when it is passed.
    row.context().forget_family("aws:ResourceTag/");
    row.context().forget_family("iam:ResourceTag/");
    row.context().set("iam:PassedToService", &target.partition().ec2_principal());
    row.context().set("iam:AssociatedResourceArn", instances);
}
