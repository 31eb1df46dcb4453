//! What IAM lets nobody change, whatever their policies allow.

use serde_json::json;

use crate::Policy;

/// From the IAM user guide on managed policies and service-linked roles, and AWS's article on protected roles.
pub(crate) fn protected() -> Option<Policy> {
    let deny = |sid: &str, actions: &str, resource: &str| {
        let actions: Vec<_> = actions.split_whitespace().map(|action| format!("iam:{action}")).collect();
        json!({"Sid": sid, "Effect": "Deny", "Action": actions, "Resource": format!("arn:*:iam::{resource}/*")})
    };
    let of_policies = "CreatePolicy CreatePolicyVersion DeletePolicy DeletePolicyVersion SetDefaultPolicyVersion TagPolicy UntagPolicy";
    let of_roles = "CreateRole DeleteRole AttachRolePolicy DetachRolePolicy PutRolePolicy DeleteRolePolicy \
                    PutRolePermissionsBoundary DeleteRolePermissionsBoundary UpdateAssumeRolePolicy";
    let of_reserved = format!("{of_roles} UpdateRole UpdateRoleDescription TagRole UntagRole");
    let statements = [
        deny("AwsManagedPoliciesCannotChange", of_policies, "aws:policy"),
        deny("ReservedRolesCannotChange", &of_reserved, "*:role/aws-reserved"),
        deny("ServiceLinkedRolesCannotChange", of_roles, "*:role/aws-service-role"),
    ];
    Policy::from_json("IAM's own rules", &json!({"Version": "2012-10-17", "Statement": statements})).ok()
}
