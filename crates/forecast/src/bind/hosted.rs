//! Binds the model to a HostedCluster.

use tightship_call::{Actor, Credentials, Demand, Evidence, Param, Provenance, Release, Tags, params};
use tightship_iam::text::{ANY, ID};
use tightship_inputs::hosted_cluster::NodePool;
use tightship_inputs::{Cluster, tags};
use tightship_plan::job::Hosted;

use super::{Bound, common, roles};
use crate::bindings::Bindings;
use crate::model::ClusterKind;

pub(super) fn bind(cluster: &Cluster, hosted: &Hosted<'_>, release: Release) -> Bound {
    let actors = vec![common::token_exchange(&cluster.target)];
    let mut bound = Bound::new(ClusterKind::Hosted, bindings(cluster, hosted, release), actors);
    let source = "openshift/hypershift cmd/infra/aws/iam.go @3ee9615";
    let provenance = Provenance { id: "list-role", source, evidence: Evidence::Read };
    for each in hosted.operator_roles() {
        let credentials = if each.brought.is_some() {
            Credentials::Principal(each.arn)
        } else {
            roles::planned(&each.role, each.arn)
        };
        let actor = bound.actors.push_mut(Actor::new(each.operator.actor, credentials));
        bound.listed.extend(roles::permissions(actor, &each.role, Demand::Listed, provenance, &cluster.target));
    }
    bound.unused_if = Some("the operator uses this permission, which upstream gives it");
    bound.assumptions.push(format!("the release of `{}` is {release}", cluster.name()));
    if cluster.node_pools.is_empty() {
        bound.assumptions.push("no machines are launched; give the NodePools to have that checked".into());
    }
    bound
}

fn node_pool(
    cluster: &Cluster,
    hosted: &Hosted<'_>,
    release: Release,
    pool: &NodePool,
    cluster_tags: &Tags,
) -> Bindings {
    let infra = cluster.id_or_name();
    let profile = pool.profile.as_ref().map_or_else(|| hosted.profile_name(), |given| given.value.clone());
    let disk = params! {"Encrypted": pool.encrypted, "VolumeSize": pool.disk_size, "VolumeType": pool.disk_type.as_ref(), "KmsKeyId": pool.key.as_ref()};
    let tokens = if pool.requires_tokens && release >= Release::four(16) { "required" } else { "optional" };
    let launch = params! {
        "InstanceType": pool.instance_type.as_ref(),
        "MetadataOptions": params! {"HttpTokens": tokens, "HttpPutResponseHopLimit": 2},
        "BlockDeviceMappings": [params! {"Ebs": disk}],
        "NetworkInterfaces": [params! {"AssociatePublicIpAddress": hosted.spec.public_addresses.then_some(true)}],
        "IamInstanceProfile": params! {"Name": &profile},
    };
    let tags = tags::combine(&[&pool.tags])
        .0
        .and(cluster_tags)
        .and(&common::owned(infra))
        .and(&common::cluster_api_tags(infra));
    Bindings::at(pool.name.span)
        .set("launch", launch)
        .set("key", pool.key.as_ref())
        .set("role", params! {"arns": [&hosted.role_in(&profile)]})
        .set("poolTags", &tags.with("Name", ANY).with("MachineName", ANY))
}

fn bindings(cluster: &Cluster, hosted: &Hosted<'_>, release: Release) -> Bindings {
    let (spec, infra) = (hosted.spec, cluster.id_or_name());
    let tags = tags::combine(&[&spec.tags]).0;
    let router = common::Router { nlb: true, internal: spec.is_only_private, origin: spec.name.span };
    let zone = |id: &String| Bindings::at(spec.name.span).set("zone", id);
    common::bindings(spec.name.span, &cluster.target, infra, &cluster.spec.domain(), &tags)
        .set("name", &spec.name.value)
        .set("private", spec.private.is_some())
        .set("vpcId", spec.vpc.clone().unwrap_or(format!("vpc-{ID}")))
        .set("vpc", params! {})
        .set("subnets", [format!("subnet-{ID}")])
        .set("nodeGroupTags", &common::owned(infra))
        .set("dns", true)
        .set("webIdentity", true)
        .set("registry", true)
        .set("hostedZoneRole", Param::Null)
        .place("endpointAccess", spec.private.unwrap_or(spec.name.span))
        .list(
            "zones",
            spec.zones
                .iter()
                .map(zone)
                .chain(spec.zones.is_empty().then(|| Bindings::at(spec.name.span).set("zone", Param::Null))),
        )
        .list("nodePools", cluster.node_pools.iter().map(|pool| node_pool(cluster, hosted, release, pool, &tags)))
        .list("services", common::services(cluster, infra, &tags, router))
        .list("volumeClasses", common::volume_classes(cluster, Some(spec.name.span)))
}
