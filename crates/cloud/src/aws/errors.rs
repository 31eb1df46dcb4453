//! What AWS's error codes mean for the executor.

use serde_json::Value as Json;
use tightship_call::Reply;

use crate::{Failure, FailureKind};

const THROTTLED: &[&str] = &[
    "ConcurrentModification",
    "DependencyThrottle",
    "EC2ThrottledException",
    "OperationAborted",
    "RequestThrottledException",
    "ThrottledException",
    "PriorRequestNotComplete",
    "RequestLimitExceeded",
    "RequestThrottled",
    "SlowDown",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
];
const DENIED: &[&str] = &["AccessDenied", "AccessDeniedException", "UnauthorizedOperation"];
const ABSENT: &[&str] = &[
    "AWSOrganizationsNotInUseException",
    "Gateway.NotAttached",
    "InvalidInstance",
    "InvalidPrincipal",
    "OpenIdIdpCommunicationError",
    "InvalidServiceName",
    "InvalidSecurityGroup",
    "InvalidTarget",
];
const BUSY: &[&str] = &[
    "DependencyViolation",
    "ExistingVpcEndpointConnections",
    "IncorrectInstanceState",
    "IncorrectState",
    "InvalidGroup.InUse",
    "InvalidNetworkInterface.InUse",
    "InvalidState",
    "InvalidIPAddress.InUse",
    "ResourceInUse",
];
const CONFLICT: &[&str] = &[
    "BucketAlreadyOwnedByYou",
    "ConflictingDomainExists",
    "DeleteConflict",
    "EntityAlreadyExists",
    "HostedZoneNotEmpty",
    "InvalidChangeBatch",
    "InvalidSubnet.Conflict",
    "Resource.AlreadyAssociated",
    "RouteAlreadyExists",
    "BucketNotEmpty",
];

/// A failure from a response's status and decoded body.
pub(super) fn classify(status: u16, body: &Json) -> Failure {
    let error =
        ["Error", "Errors/Error", "Errors"].into_iter().find_map(|path| body.list(path).first()).unwrap_or(body);
    let first = |names: [&str; 2]| {
        names.into_iter().map(|name| error.text(name)).find(|text| !text.is_empty()).unwrap_or_default()
    };
    let (code, message) = (first(["Code", "__type"]), first(["Message", "message"]));
    // Route 53 may refuse a batch with a list of messages and no code.
    let listed = body.texts("Messages", "").join("; ");
    let (code, message) = if listed.is_empty() { (code, message) } else { ("InvalidChangeBatch", listed.as_str()) };
    let code = code.rsplit('#').next().unwrap_or_default();
    let says = |words: &str| message.contains(words);
    let kind = if THROTTLED.contains(&code) || status == 429 {
        FailureKind::Throttled
    } else if status >= 500 || status == 408 || code == "RequestTimeout" {
        FailureKind::Lost
    } else if DENIED.contains(&code) {
        FailureKind::Denied
    } else if ABSENT.contains(&code) || code.contains("NotFound") || code.starts_with("NoSuch") {
        FailureKind::Absent
    } else if ["IdempotentParameterMismatch", "HostedZoneAlreadyExists"].contains(&code) {
        FailureKind::Spent
    } else if code == "IdempotentInstanceTerminated" {
        FailureKind::Outlived
    } else if BUSY.contains(&code) {
        FailureKind::Busy
    } else if (code == "AuthFailure" && says("permission to access the specified resource"))
        || (code == "OperationNotPermitted" && says("currently associated with another service"))
        || (code == "InvalidParameterValue" && says("currently in use"))
    {
        // These last while a NAT gateway lets go of its address, a service of its load balancer, or that of an interface.
        FailureKind::Busy
    } else if CONFLICT.contains(&code)
        || code.contains("Duplicate") && code != "DuplicateSubnetsInSameZone"
        || says("InstanceSessionsPerInstanceProfile")
        || says("already associated with another VPC Endpoint Service")
        || says("already has an internet gateway attached")
    {
        FailureKind::Conflict
    } else if says("Invalid principal in policy")
        || says("Invalid IAM Instance Profile")
        || says("has no associated IAM Roles")
    {
        // IAM and EC2 answer so for some seconds after the principal or the profile is made.
        FailureKind::Absent
    } else if code.ends_with("LimitExceeded") || code.starts_with("TooMany") {
        FailureKind::Full
    } else {
        FailureKind::Rejected
    };
    // What follows is an opaque blob of a kilobyte. A bad signature's message goes on to quote the session token.
    let cuts = [" Encoded authorization failure message", "The Canonical String"];
    let message = cuts.iter().fold(message, |message, cut| message.split(cut).next().unwrap_or_default()).trim();
    Failure::answered(kind, status, code, message)
}
