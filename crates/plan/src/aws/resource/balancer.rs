//! What both kinds of load balancer are made from.

use tightship_call::{Fact, Param, Seen, Tags, params};
use tightship_source::{Rule, Span};

use crate::Planner;
use crate::owner::Site;

/// A load balancer. A Service's has no name until the cluster has given the Service its uid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Balancer<'a> {
    pub name: &'a str,
    /// The name of the Service that it is for.
    pub only: Option<&'a str>,
    pub internal: bool,
    /// Whether the caller is meant to make the service-linked role, if the account has none.
    pub may_link_role: bool,
    pub origin: Span,
}

/// What a load balancer is attached to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attachments<'a> {
    pub vpc: &'a Param,
    pub subnets: &'a [Param],
    pub groups: &'a [Param],
    pub nodes: &'a [Param],
}

pub(crate) fn number(value: u16) -> Param {
    i64::from(value).into()
}

/// A port on the nodes.
pub(crate) fn node_port(port: Option<u16>) -> Param {
    port.map_or_else(|| Param::unknown("a node port", tightship_iam::text::ID), number)
}

impl Balancer<'_> {
    pub(super) fn begin(&self, cx: &mut Planner<'_, '_>) {
        cx.on(format!("load balancer {}", self.name), self.origin);
    }

    pub(super) fn scheme(&self) -> &'static str {
        if self.internal { "internal" } else { "internet-facing" }
    }

    /// Reports something about the load balancer that cannot be changed in place.
    pub(crate) fn needs_replacing(&self, cx: &mut Planner<'_, '_>, difference: &str) {
        let finding = cx.finding(
            Rule::ReplacementNeeded,
            format!("load balancer {} {difference}, and AWS cannot change that", self.name),
        );
        let only = self.only.map(|name| format!(" --only Service/{name}")).unwrap_or_default();
        let help = format!("run `destroy{only}` and apply again; its DNS name will change");
        cx.report(finding.help(help));
    }

    /// Whether the account has the role that its first load balancer would make.
    pub(super) fn service_linked_role(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Fact {
        const NAME: &str = "AWSServiceRoleForElasticLoadBalancing";
        let exists = match cx.peek(&site.target.call("iam:GetRole", params! {"RoleName": NAME})) {
            Seen::Found(_) => Some(true),
            Seen::Refused(_) => None,
            // A cluster that is running has load balancers, and so the role.
            Seen::Missing if !self.may_link_role => None,
            Seen::Missing => Some(false),
            Seen::Unknown => {
                cx.assume(format!("the account has no `{NAME}` yet, so the first load balancer makes it"));
                Some(false)
            }
        };
        Fact { exists, ..Fact::of("service-linked-role") }
    }
}

/// The tags of a load balancer or target group, which take a read of their own. Offline, those that we would give.
///
/// Nothing if they could not be read, so that nothing is changed on a guess.
pub(super) fn tags(cx: &mut Planner<'_, '_>, site: &Site, api: &str, params: Param) -> Option<Tags> {
    let seen = cx.read(site.target.call(api, params));
    (seen.found().is_some() || !cx.is_live()).then(|| site.tags_of(seen.at("TagDescriptions/0")))
}
