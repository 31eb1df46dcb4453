//! HyperShift's NodePool.

use tightship_source::Field;

use crate::hosted_cluster::{namespace, resource_tags};
use crate::tags::GivenTag;
use crate::{Given, dns_name};

#[derive(Clone, Debug)]
pub struct NodePool {
    pub name: Given,
    pub namespace: String,
    pub cluster: String,
    pub instance_type: Option<String>,
    pub profile: Option<Given>,
    pub requires_tokens: bool,
    pub encrypted: Option<bool>,
    pub key: Option<String>,
    pub disk_size: Option<i64>,
    pub disk_type: Option<String>,
    pub tags: Vec<GivenTag>,
    pub image: Option<String>,
    /// A subnet or a group that is chosen by filters has no id here.
    pub subnet: Option<String>,
    pub groups: Vec<Option<String>>,
    pub tenancy: Option<String>,
    pub reservation: Option<String>,
    /// `spot` or `capacity-block`, as EC2 spells them.
    pub market: Option<&'static str>,
}

fn market(placement: Field<'_>) -> Option<&'static str> {
    let reservation = placement.at("capacityReservation");
    let is_on_host = placement.at("tenancy").text() == Some("host");
    match placement.at("marketType").or(reservation.at("marketType")).set_text() {
        Some("Spot") => Some("spot"),
        Some("CapacityBlocks") => Some("capacity-block"),
        None if reservation.at("id").exists() && !is_on_host => Some("capacity-block"),
        _ => None,
    }
}

impl NodePool {
    pub const TOKENS: &str = "hypershift.openshift.io/ec2-instance-metadata-http-tokens";

    /// Nothing, if it is for another platform.
    pub(crate) fn read(root: Field<'_>) -> Option<NodePool> {
        let aws = root.path("spec.platform.aws").without_slips(&[
            "instanceType",
            "instanceProfile",
            "rootVolume",
            "resourceTags",
        ]);
        let (disk, text) = (aws.at("rootVolume"), |field: Field<'_>| field.set_text().map(str::to_owned));
        aws.exists().then(|| NodePool {
            name: dns_name(root.path("metadata.name")),
            namespace: namespace(root),
            cluster: root.path("spec.clusterName").required_text().to_owned(),
            instance_type: text(aws.at("instanceType")),
            profile: Given::text(aws.at("instanceProfile")),
            requires_tokens: root.path("metadata.annotations").at(NodePool::TOKENS).text() == Some("required"),
            encrypted: disk.at("encryptionKey").set_text().map(|_| true).or(disk.at("encrypted").flag()),
            key: text(disk.at("encryptionKey")),
            disk_size: disk.at("size").parse("a number"),
            disk_type: text(disk.at("type")).or(disk.exists().then(|| "gp3".into())),
            tags: resource_tags(aws.at("resourceTags")),
            image: text(aws.at("ami")),
            subnet: text(aws.path("subnet.id")),
            groups: aws.at("securityGroups").items().map(|group| text(group.at("id"))).collect(),
            tenancy: text(aws.path("placement.tenancy")),
            reservation: text(aws.path("placement.capacityReservation.id")),
            market: market(aws.at("placement")),
        })
    }
}
