//! Binds the model to one HostedCluster, and forecasts the roles of CredentialsRequests.

use tightship_iam::text::{ANY, ID};
use tightship_iam::{Arn, Layer, Policy};
use tightship_source::{Finding, Span, listed};

use super::advice::{self, Remedy};
use super::cast::Cast;
use super::model::{self, Expected, HOSTED, OPERATORS};
use super::scope::Scope;
use super::{Release, common};
use crate::Target;
use crate::aws::resource::role::Role;
use crate::aws::{Actor, Objection, Snapshot};
use crate::input::hosted_cluster::NodePool;
use crate::input::tags;
use crate::job::{Hosted, Work};
use crate::owner::Tags;

/// Casts a role. One that is still to be made holds the policy and the boundary that we would give it.
pub(super) fn cast_role(cast: &mut Cast, name: &str, arn: &Arn, made: Option<&Role>, caller: &Actor, known: &Snapshot) {
    let actor = cast.as_principal(name, arn, caller, known);
    let Some(role) = made.filter(|_| known.entity(arn).is_none()) else { return };
    if let Ok(policy) = Policy::from_json(&role.policy_name, &role.needs.policy()) {
        // Its own ARNs have a hole for the account if that is unknown, and a policy cannot be matched with holes in it.
        if !tightship_iam::text::has_holes(arn.as_str()) {
            actor.policies.identity = Layer::of([policy]);
        }
    }
    actor.policies.boundary = role
        .boundary
        .as_ref()
        .and_then(|arn| known.policies.get(arn.as_str()))
        .map(|policy| Layer::of([policy.clone()]));
}

/// A role's permissions as calls of which only the action is known.
pub(super) fn permissions(actor: &str, role: &Role, target: &Target) -> Vec<Expected> {
    let calls = role.needs.statements.iter().flat_map(|statement| statement.calls(target));
    calls
        .map(|call| Expected {
            actor: actor.to_owned(),
            phase: "running",
            call,
            origin: role.origin,
            only_if: None,
            listed: false,
            avoid: "",
        })
        .collect()
}

pub(super) struct HostedForecast<'a> {
    pub(super) work: &'a Work<'a>,
    pub(super) hosted: &'a Hosted<'a>,
    pub(super) release: Release,
}

impl HostedForecast<'_> {
    pub(super) fn cast(&self, caller: &Actor) -> Cast {
        let mut cast = Cast::default();
        cast.add_token_exchange(caller, &self.hosted.target);
        for each in self.hosted.operator_roles() {
            cast_role(
                &mut cast,
                each.operator.actor,
                &each.arn,
                each.brought.is_none().then_some(&each.role),
                caller,
                &self.work.inputs.snapshot,
            );
        }
        cast
    }

    pub(super) fn expected(&self) -> Vec<Expected> {
        let (scope, target) = (self.scope(), &self.hosted.target);
        let mut all = [&HOSTED, &OPERATORS].map(|file| model::expect(file, &scope, self.release, target)).concat();
        for role in self.hosted.operator_roles() {
            let actor = role.operator.actor;
            let mut listed =
                model::unused(permissions(actor, &role.role, target), all.iter().filter(|each| each.actor == actor));
            for each in &mut listed {
                each.listed = true;
                each.only_if = Some("the operator uses this permission, which upstream gives it".into());
            }
            all.extend(listed);
        }
        let is_selected =
            |pool: &&&NodePool| self.work.options.selects("NodePool", &self.hosted.spec.namespace, &pool.name.value);
        let pools = self.hosted.pools.iter().filter(is_selected).map(|pool| pool.name.span);
        let places: Vec<Span> = pools.chain(self.work.services().iter().map(|service| service.span)).collect();
        all.retain(|each| self.work.selects_hosted(self.hosted) || places.contains(&each.origin));
        all
    }

    fn pool(&self, pool: &NodePool, cluster_tags: &Tags) -> Scope {
        let infra = &self.hosted.owner.cluster;
        let profile = pool.profile.as_ref().map_or_else(|| self.hosted.profile_name(), |given| given.value.clone());
        let disk = params! {"Encrypted": pool.encrypted, "VolumeSize": pool.disk_size, "VolumeType": pool.disk_type.as_ref(), "KmsKeyId": pool.key.as_ref()};
        let tokens = if pool.requires_tokens && self.release >= Release::four(16) { "required" } else { "optional" };
        let launch = params! {
            "InstanceType": pool.instance_type.as_ref(),
            "MetadataOptions": params! {"HttpTokens": tokens, "HttpPutResponseHopLimit": 2},
            "BlockDeviceMappings": [params! {"Ebs": disk}],
            "NetworkInterfaces": [params! {"AssociatePublicIpAddress": self.hosted.spec.public_addresses.then_some(true)}],
            "IamInstanceProfile": params! {"Name": &profile},
        };
        let tags = tags::combine(&[&pool.tags])
            .0
            .and(cluster_tags)
            .and(&common::owned(infra))
            .and(&common::cluster_api_tags(infra));
        Scope::at(pool.name.span)
            .set("launch", launch)
            .set("key", pool.key.as_ref())
            .set("role", params! {"arns": [&self.hosted.role_in(&profile)]})
            .set("poolTags", &tags.with("Name", ANY).with("MachineName", ANY))
    }

    pub(super) fn scope(&self) -> Scope {
        let Hosted { spec, owner, target, pools, .. } = self.hosted;
        let tags = tags::combine(&[&spec.tags]).0;
        let router = common::Router { nlb: true, internal: spec.is_only_private, origin: spec.name.span };
        let zone = |id: &String| Scope::at(spec.name.span).set("zone", id);
        common::scope(spec.name.span, target, &owner.cluster, &owner.domain, &tags)
            .set("name", &spec.name.value)
            .set("private", spec.private.is_some())
            .set("vpcId", spec.vpc.clone().unwrap_or(format!("vpc-{ID}")))
            .set("vpc", params! {})
            .set("subnets", [format!("subnet-{ID}")])
            .set("nodeGroupTags", &common::owned(&owner.cluster))
            .set("dns", true)
            .set("webIdentity", true)
            .set("registry", true)
            .place("endpointAccess", spec.private.unwrap_or(spec.name.span))
            .list("zones", spec.zones.iter().map(zone).chain(spec.zones.is_empty().then(|| Scope::at(spec.name.span))))
            .list("nodePools", pools.iter().map(|pool| self.pool(pool, &tags)))
            .list("services", common::services(self.work, target, &owner.cluster, &tags, router))
            .list("volumeClasses", common::volume_classes(self.work, Some(spec.name.span)))
    }

    pub(super) fn advise(&self, objection: &Objection, expected: &[Expected]) -> Finding {
        let tests = |key| objection.demands(key).next().is_some();
        let wanted = objection.tested_tags();
        let text = match objection.actor.as_str() {
            "node-pool" if tests("ec2:MetadataHttpTokens") => {
                Some(format!("annotate the NodePool with `{}: required`", NodePool::TOKENS))
            }
            "node-pool" if tests("ec2:Encrypted") => Some("set `rootVolume.encrypted: true` in the NodePool".into()),
            "node-pool" if tests("ec2:InstanceType") => {
                Some("set the NodePool's `instanceType` to one that the statement accepts".into())
            }
            _ if !wanted.is_empty() && objection.hits.iter().any(|hit| hit.carries_tags) => {
                Some(format!("give {} an accepted value in the HostedCluster's `resourceTags`", listed(wanted)))
            }
            _ => advice::shared_avoidance(objection, expected).filter(|text| text.contains(' ')).map(str::to_owned),
        };
        advice::finding(
            objection,
            advice::region(objection, expected, &self.hosted.spec.region).or(text.map(Remedy::from)),
        )
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::input::Inputs;
    use crate::job::Options;

    #[test]
    fn every_entry_of_the_model_is_well_formed() {
        let spec = json!({"clusterName": "a", "dns": {"baseDomain": "example.com"}, "platform": {"aws": {"region": "us-east-1"}}});
        let (mut inputs, options) = (Inputs::default(), Options::default());
        for kind in ["HostedCluster", "NodePool"] {
            let object = json!({"apiVersion": "hypershift.openshift.io/v1beta1", "kind": kind, "metadata": {"name": "a"}, "spec": spec});
            inputs.take(&tightship_source::Document::from_json(&object), &Default::default());
        }
        let work = Work::new(&inputs, &options).unwrap();
        model::tests::check(
            &HOSTED,
            &HostedForecast { work: &work, hosted: &work.hosted[0], release: Release::DEFAULT }.scope(),
        );
    }
}
