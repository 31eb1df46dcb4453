//! EC2's condition keys that come from a call's parameters.

use tightship_iam::text::ANY;

use super::rows::Row;
use crate::{Call, Param};

/// What is not sent comes from the image, the subnet or the account's defaults, and so stays unknown.
fn offer(row: &mut Row<'_>, key: &str, param: &Param) {
    if let Some(value) = param.text() {
        row.offer(key, Some(&value));
    }
}

/// The keys that every resource of the call has.
pub(super) fn of_request(row: &mut Row<'_>, call: &Call) {
    let params = &call.params;
    if !call.partial && *params.at("LaunchTemplate") == Param::Null {
        row.unsent("ec2:LaunchTemplate");
        row.offer("ec2:IsLaunchTemplateResource", Some("false"));
    }
    for (name, value) in params.entries().iter().filter(|_| call.operation.starts_with("Modify")) {
        offer(row, &format!("ec2:Attribute/{name}"), value.at("Value"));
    }
}

/// The keys of a resource that the call makes.
pub(super) fn of_new(row: &mut Row<'_>, kind: &str, call: &Call) {
    let params = &call.params;
    let first = |list: &str, path: &str| params.at(list).items().first().map_or(&Param::Null, |item| item.at(path));
    row.unsent("ec2:ManagedResourceOperator ec2:AuthorizedService");
    offer(row, "ec2:AvailabilityZone", params.at("Placement/AvailabilityZone"));
    offer(row, "ec2:AvailabilityZone", params.at("AvailabilityZone"));
    match (call.operation.as_str(), kind) {
        ("RunInstances", "instance") => of_instance(row, call),
        ("RunInstances", "network-interface") => {
            offer(row, "ec2:AssociatePublicIpAddress", first("NetworkInterfaces", "AssociatePublicIpAddress"));
        }
        ("RunInstances" | "CreateVolume", "volume") => {
            let volume = if call.operation == "CreateVolume" { params } else { first("BlockDeviceMappings", "Ebs") };
            for (key, name) in [
                ("ec2:Encrypted", "Encrypted"),
                ("ec2:VolumeSize", "VolumeSize"),
                ("ec2:VolumeType", "VolumeType"),
                ("ec2:VolumeIops", "Iops"),
                ("ec2:VolumeThroughput", "Throughput"),
                ("ec2:KmsKeyId", "KmsKeyId"),
            ] {
                offer(row, key, volume.at(name));
            }
        }
        ("CreateVpc" | "CreateSubnet", _) => {
            row.sent("ec2:Ipv4IpamPoolId", params.at("Ipv4IpamPoolId"));
            row.sent("ec2:Ipv6IpamPoolId", params.at("Ipv6IpamPoolId"));
        }
        ("CreateVpcEndpoint", _) => {
            offer(row, "ec2:VpceServiceName", params.at("ServiceName"));
            let is_amazons = |name: String| name.starts_with("com.amazonaws.") && !name.contains(".vpce.");
            if params.at("ServiceName").text().is_some_and(is_amazons) {
                row.offer("ec2:VpceServiceOwner", Some("amazon"));
            }
        }
        ("CreateVpcEndpointServiceConfiguration", _) => {
            row.sent("ec2:VpceServicePrivateDnsName", params.at("PrivateDnsName"))
        }
        _ => {}
    }
}

fn of_instance(row: &mut Row<'_>, call: &Call) {
    let params = &call.params;
    for (key, path) in [
        ("ec2:InstanceType", "InstanceType"),
        ("ec2:MetadataHttpTokens", "MetadataOptions/HttpTokens"),
        ("ec2:MetadataHttpEndpoint", "MetadataOptions/HttpEndpoint"),
        ("ec2:MetadataHttpPutResponseHopLimit", "MetadataOptions/HttpPutResponseHopLimit"),
        ("ec2:InstanceMetadataTags", "MetadataOptions/InstanceMetadataTags"),
        ("ec2:Tenancy", "Placement/Tenancy"),
        ("ec2:EbsOptimized", "EbsOptimized"),
    ] {
        offer(row, key, params.at(path));
    }
    if let Some(name) = params.at("IamInstanceProfile/Name").text() {
        let profile = call.target.iam_arn("instance-profile", &format!("/{ANY}"), &name);
        row.offer("ec2:InstanceProfile", Some(profile.as_str()));
    }
    let market = params.at("InstanceMarketOptions/MarketType").text().or((!call.partial).then(|| "on-demand".into()));
    market.iter().for_each(|market| row.offer("ec2:InstanceMarketType", Some(market)));
    if ["GroupName", "GroupId"].iter().all(|name| *params.at("Placement").at(name) == Param::Null) {
        row.unsent("ec2:PlacementGroup");
    }
}
