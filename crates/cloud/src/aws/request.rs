//! A call as an HTTP request, and a response's body as a reply.

use base64::Engine;
use reqwest::Method;
use serde_json::Value as Json;
use tightship_call::{Call, Param};

use super::endpoint::{Protocol, Service};
use super::wire::{Request, escape};
use super::xml;

/// EC2's parameters whose name on the wire is not the one in its API reference.
const EC2_NAMES: &[(&str, &str)] = &[
    ("AddSecurityGroupIds", "AddSecurityGroupId"),
    ("AddSubnetIds", "AddSubnetId"),
    ("AddRouteTableIds", "AddRouteTableId"),
    ("AllocationIds", "AllocationId"),
    ("GroupIds", "GroupId"),
    ("InternetGatewayIds", "InternetGatewayId"),
    ("VpcIds", "VpcId"),
    ("BlockDeviceMappings", "BlockDeviceMapping"),
    ("Groups", "SecurityGroupId"),
    ("InstanceIds", "InstanceId"),
    ("NatGatewayIds", "NatGatewayId"),
    ("NetworkInterfaces", "NetworkInterface"),
    ("RouteTableIds", "RouteTableId"),
    ("Filters", "Filter"),
    ("NetworkLoadBalancerArns", "NetworkLoadBalancerArn"),
    ("RemoveSubnetIds", "RemoveSubnetId"),
    ("SecurityGroupIds", "SecurityGroupId"),
    ("ServiceIds", "ServiceId"),
    ("SubnetIds", "SubnetId"),
    ("VpcEndpointIds", "VpcEndpointId"),
    ("Resources", "ResourceId"),
    ("TagSpecifications", "TagSpecification"),
    ("Tags", "Tag"),
    ("UserIdGroupPairs", "Groups"),
    ("Values", "Value"),
];

impl Request {
    pub(super) fn encode(service: Service, call: &Call) -> Option<Request> {
        let post = |headers, body: String| {
            Some(Request { method: Method::POST, path: "/".into(), headers, body: body.into_bytes() })
        };
        match service.protocol {
            Protocol::Query | Protocol::Ec2 => {
                let mut pairs = vec![format!("Action={}", call.operation), format!("Version={}", service.version)];
                flatten(call, service.protocol, "", &call.params, &mut pairs);
                post(vec![("content-type", "application/x-www-form-urlencoded; charset=utf-8".into())], pairs.join("&"))
            }
            Protocol::Rest => super::rest::encode(call),
            Protocol::Json { target } => {
                let headers = vec![
                    ("content-type", "application/x-amz-json-1.1".into()),
                    ("x-amz-target", format!("{target}.{}", call.operation)),
                ];
                post(headers, call.params.to_json().to_string())
            }
        }
    }
}

fn ec2_name<'a>(operation: &str, name: &'a str) -> &'a str {
    match (operation, name) {
        ("CreateSecurityGroup", "Description") => "GroupDescription",
        ("ModifyInstanceAttribute", "Groups") => "GroupId",
        _ => EC2_NAMES.iter().find(|(documented, _)| *documented == name).map_or(name, |(_, sent)| sent),
    }
}

fn flatten(call: &Call, protocol: Protocol, prefix: &str, param: &Param, pairs: &mut Vec<String>) {
    let ec2 = protocol == Protocol::Ec2;
    match param {
        Param::Map(entries) => {
            for (name, value) in entries {
                let name = if ec2 { ec2_name(&call.operation, name) } else { name };
                flatten(
                    call,
                    protocol,
                    &if prefix.is_empty() { name.to_owned() } else { format!("{prefix}.{name}") },
                    value,
                    pairs,
                );
            }
        }
        Param::List(items) if items.is_empty() && !ec2 => pairs.push(format!("{prefix}=")),
        Param::List(items) => {
            for (number, item) in (1..).zip(items) {
                flatten(call, protocol, &format!("{prefix}{}.{number}", if ec2 { "" } else { ".member" }), item, pairs);
            }
        }
        leaf => {
            // As AWS's own clients do, this takes user data as text.
            let encoded =
                |text| if prefix == "UserData" { base64::engine::general_purpose::STANDARD.encode(text) } else { text };
            pairs.extend(leaf.revealed().map(|text| format!("{prefix}={}", escape(&encoded(text)))));
        }
    }
}

impl Service {
    /// The result or the error in a response's body.
    pub(super) fn decode(self, body: &[u8], call: &Call, succeeded: bool) -> Option<Json> {
        if self.protocol == Protocol::Rest && succeeded {
            if matches!(call.operation.as_str(), "GetObject" | "GetBucketPolicy") {
                return Some(match str::from_utf8(body) {
                    Ok(text) => serde_json::json!({"Body": text}),
                    Err(_) => serde_json::json!({"Base64": base64::engine::general_purpose::STANDARD.encode(body)}),
                });
            } else if body.is_empty() {
                return Some(Json::Null);
            }
        }
        if let Protocol::Json { .. } = self.protocol {
            return serde_json::from_slice(body).ok();
        }
        let (root, mut reply) = xml::parse(std::str::from_utf8(body).ok()?, self.protocol == Protocol::Ec2)?;
        // A proxy's page of HTML must not pass for an empty list.
        (!root.eq_ignore_ascii_case("html") && (self.protocol == Protocol::Rest || root.ends_with("Response")))
            .then_some(())?;
        Some(reply.get_mut(format!("{}Result", call.operation)).map(Json::take).unwrap_or(reply))
    }
}
