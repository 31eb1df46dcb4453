//! What the accounts know of a cluster's VPC, and so of the way that a call takes from there.

use tightship_call::{Call, Vpc};

use crate::passage::NEW_VPC;
use crate::{Accounts, Passage, VpcEndpoint, WayOut};

impl Accounts {
    /// The id of a VPC that is brought, if it or one of its subnets tells it.
    pub fn id_of(&self, vpc: &Vpc) -> Option<String> {
        vpc.id.clone().or_else(|| vpc.subnets.iter().find_map(|id| Some(self.subnet(id)?.vpc.clone())))
    }

    /// Whether every endpoint of the VPC is known.
    pub fn lists_endpoints_of(&self, vpc: &Vpc) -> bool {
        self.id_of(vpc).is_some_and(|id| self.resources(Some(&id)).any(|each| each.listed_vpcs.contains(&id)))
    }

    pub fn passage(&self, vpc: &Vpc, call: &Call) -> Passage<'_> {
        let (action, id) = (call.action(), self.id_of(vpc));
        let service = action.split(':').next().unwrap_or_default();
        let is_global = ["iam", "route53"].contains(&service);
        let serves = |each: &&VpcEndpoint| {
            let is_in_it = !vpc.is_new() && each.vpc.as_ref().zip(id.as_ref()).is_none_or(|(own, id)| own == id);
            let region = each.region.as_ref().unwrap_or(&vpc.region);
            each.service == service
                && (each.is_the_clusters || is_in_it)
                && (is_global || *region == call.target.region)
        };
        let mut endpoints: Vec<_> =
            self.resources(id.as_deref()).flat_map(|each| &each.endpoints).filter(serves).collect();
        // A policy that is given by its flag stands in for the one that a snapshot has.
        let known = endpoints.iter().find(|each| each.id.is_some()).copied();
        if endpoints.iter().any(|each| each.is_the_clusters) {
            endpoints.retain(|each| each.is_the_clusters);
        }
        let ways = || vpc.subnets.iter().map(|id| self.subnet(id).and_then(|subnet| subnet.way_out));
        let is_all =
            |way| self.lists_endpoints_of(vpc) && ways().next().is_some() && ways().all(|own| own == Some(way));
        match () {
            _ if vpc.has_proxy => Passage::Unknown,
            _ if !endpoints.is_empty() || (vpc.is_new() && service == "s3" && call.target.region == vpc.region) => {
                let vpc = if vpc.is_new() { Some(NEW_VPC.into()) } else { id.or(known.and_then(|it| it.vpc.clone())) };
                Passage::Endpoint { vpc, endpoints }
            }
            _ if vpc.is_new() || is_all(WayOut::Direct) => Passage::Internet,
            _ if is_all(WayOut::Closed) => Passage::Closed,
            _ => Passage::Unknown,
        }
    }
}
