//! A security group that we make. Its tags go in the call that creates it.

use tightship_call::{Fact, Param, Reply, Seen, StepId, Tags, params};
use tightship_iam::text::ID;
use tightship_source::Span;

use super::group_rule::{self, GroupRule};
use super::network::{Vpc, interfaces_in};
use super::{Handle, filter};
use crate::owner::{Claim, Site};
use crate::{Holders, Planner};

#[derive(Clone, Debug)]
pub(crate) struct SecurityGroup {
    pub name: String,
    pub description: String,
    pub rules: Vec<GroupRule>,
    pub origin: Span,
}

impl SecurityGroup {
    /// The groups of this name, in any VPC.
    fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("security group {}", self.name), self.origin);
        cx.read(
            site.target.call("ec2:DescribeSecurityGroups", params! {"Filters": [filter("group-name", [&self.name])]}),
        )
    }

    fn fact(site: &Site, vpc: &Param, tags: &Tags) -> Fact {
        let vpc = vpc.text().map(|id| site.target.arn("ec2", &format!("vpc/{id}")));
        Fact::of("security-group").tagged(tags).key("ec2:Vpc", vpc)
    }

    /// Nothing if a group of this name is not ours.
    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, vpc: &Vpc) -> Option<Handle> {
        let (handle, actual) = self.make(cx, site, vpc)?;
        group_rule::reconcile(cx, site, &handle, (&actual?, &self.rules), |_| true);
        Some(handle)
    }

    /// The group and, unless it is an exported one that must stay as it is, the rules that it has.
    pub(crate) fn make(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        vpc: &Vpc,
    ) -> Option<(Handle, Option<Vec<GroupRule>>)> {
        let seen = self.observe(cx, site).pick("SecurityGroups", |group| vpc.id == group.text("VpcId").into());
        let fact = SecurityGroup::fact(site, &vpc.id, &site.tags_of(seen));
        let handle = match seen.found() {
            Some(group) if !site.owner.owns(cx, &fact.tags) => {
                let is_exported = site.owner.claim(&fact.tags) == Claim::Exported;
                return is_exported
                    .then(|| (Handle { id: group.text("GroupId").into(), fact, ready: Vec::new() }, None));
            }
            Some(group) => {
                let id = group.text("GroupId");
                site.mend_tags(cx, fact.clone(), &fact.tags, "ec2:CreateTags", params! {"Resources": [id]});
                Handle { id: id.into(), fact, ready: Vec::new() }
            }
            None => {
                let params = params! {
                    "GroupName": &self.name,
                    "Description": &self.description,
                    "VpcId": &vpc.id,
                    "TagSpecifications": site.tags.specification("security-group"),
                };
                let step = cx.create(site.target.call("ec2:CreateSecurityGroup", params).about(&vpc.fact), &[]);
                Handle { id: cx.result(step, "GroupId", "id", format!("sg-{ID}")), fact, ready: vec![step] }
            }
        };
        Some((handle, Some(seen.found().map(GroupRule::of).unwrap_or_default())))
    }

    /// Our groups of this name, of which there may be one in each VPC.
    pub(crate) fn find(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Vec<Handle> {
        self.find_with_rules(cx, site, |_| true).into_iter().map(|(handle, _)| handle).collect()
    }

    /// Those in the VPCs that are `meant`, with their rules if they are known.
    pub(crate) fn find_with_rules(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        meant: impl Fn(&str) -> bool,
    ) -> Vec<(Handle, Option<Vec<GroupRule>>)> {
        let all = self.observe(cx, site).list("SecurityGroups").iter().filter(|group| meant(group.text("VpcId")));
        let is_ours = |seen: &Seen<'_>| site.owner.claim(&site.tags_of(*seen)) == Claim::Ours;
        let (mut chosen, others): (Vec<_>, Vec<_>) = all.map(Seen::Found).partition(is_ours);
        if chosen.is_empty() {
            chosen.extend(others.first().copied().or((!cx.is_live()).then_some(Seen::Unknown)));
        }
        let found = |seen| {
            let fact =
                SecurityGroup::fact(site, &cx.known(seen, "VpcId", "VPC", format!("vpc-{ID}")), &site.tags_of(seen));
            site.owner.owns(cx, &fact.tags).then_some(())?;
            let id = cx.known(seen, "GroupId", "id", format!("sg-{ID}"));
            Some((Handle { id, fact, ready: Vec::new() }, seen.found().map(GroupRule::of)))
        };
        chosen.into_iter().filter_map(found).collect()
    }

    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, group: &Handle, after: &[StepId]) -> StepId {
        cx.on(format!("security group {}", self.name), self.origin);
        let call = site.target.call("ec2:DeleteSecurityGroup", params! {"GroupId": &group.id});
        let step = cx.delete(call.about(&group.fact), after);
        let holders = |api, params, list, noun, label| Holders {
            call: site.target.call(api, params),
            list,
            mention: group.id.text().unwrap_or_default(),
            noun,
            label,
        };
        let naming = params! {"Filters": [filter("ip-permission.group-id", [&group.id])]};
        let holders = vec![
            interfaces_in(site, "group-id", &group.id),
            holders("ec2:DescribeSecurityGroups", naming, "SecurityGroups", "a rule of", &["GroupId", "GroupName"]),
            holders(
                "elb:DescribeLoadBalancers",
                params! {},
                "LoadBalancerDescriptions",
                "load balancer",
                &["LoadBalancerName"],
            ),
            holders("elbv2:DescribeLoadBalancers", params! {}, "LoadBalancers", "load balancer", &["LoadBalancerName"]),
        ];
        cx.amend(step, |step| step.holders = holders);
        step
    }
}
