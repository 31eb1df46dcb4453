//! Reads keys, subnets, endpoints and the account's own settings into a snapshot document. What cannot be read is noted.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};
use tightship_call::{Call, Param, Reply, Seen, Target, Vpc, params};

use crate::survey::document;
use crate::{Allowance, Defaults, KmsKey, Quota, RegionalDefaults, WayOut};

const BALANCING_ROLE: &str = "AWSServiceRoleForElasticLoadBalancing";

pub struct ResourceSurvey<'r, 'a> {
    read: &'r mut dyn FnMut(Call) -> Seen<'a>,
    keys: BTreeMap<String, Json>,
    subnets: Map<String, Json>,
    endpoints: Map<String, Json>,
    defaults: Defaults,
    unread: Map<String, Json>,
}

fn filter(name: &str, values: impl IntoIterator<Item = impl Into<Param>>) -> Param {
    params! {"Filters": [params! {"Name": name, "Values": Param::list(values)}]}
}

fn way_out(subnet: &str, tables: &[Json]) -> Option<WayOut> {
    let with =
        |field, value| tables.iter().find(|it| it.list("Associations").iter().any(|each| each.text(field) == value));
    let routes = with("SubnetId", subnet).or_else(|| with("Main", "true"))?.list("Routes");
    let is_direct =
        |route: &Json| !route.text("NatGatewayId").is_empty() || route.text("GatewayId").starts_with("igw-");
    let stays = |route: &Json| ["local", "vpce-"].iter().any(|start| route.text("GatewayId").starts_with(start));
    // Another network may have endpoints that serve this one.
    let is_default = |route: &&Json| route.text("DestinationCidrBlock") == "0.0.0.0/0";
    let elsewhere = routes.iter().any(|route| !is_direct(route) && !stays(route));
    Some(match routes.iter().find(is_default) {
        Some(route) if !elsewhere && is_direct(route) => WayOut::Direct,
        None if !elsewhere => WayOut::Closed,
        _ => WayOut::Transit,
    })
}

/// Whether the account's public access block stops a public bucket policy, from the reply to [`block_call`].
pub fn blocks_public_policies(seen: Seen<'_>) -> Option<bool> {
    let is_on = |name| seen.found().is_some_and(|reply| reply.text(name) == "true");
    seen.is_answered().then(|| is_on("BlockPublicPolicy") || is_on("RestrictPublicBuckets"))
}

pub fn block_call(target: &Target) -> Call {
    target.call("s3control:GetPublicAccessBlock", params! {"AccountId": &target.account})
}

impl<'r, 'a> ResourceSurvey<'r, 'a> {
    pub fn new(read: &'r mut dyn FnMut(Call) -> Seen<'a>) -> ResourceSurvey<'r, 'a> {
        let (subnets, endpoints, unread) = (Map::new(), Map::new(), Map::new());
        ResourceSurvey { read, keys: BTreeMap::new(), subnets, endpoints, defaults: Defaults::default(), unread }
    }

    /// Adds what was read to a snapshot's `document`.
    pub fn add_to(self, document: &mut Json) {
        let Some(all) = document.as_object_mut() else { return };
        all.get_mut("unread").and_then(Json::as_object_mut).into_iter().for_each(|own| own.extend(self.unread.clone()));
        let parts = [
            ("keys", self.keys.into_values().collect()),
            ("subnets", self.subnets.into()),
            ("endpoints", self.endpoints.into()),
        ];
        all.extend(
            parts.into_iter().chain([("settings", json!(self.defaults))]).map(|(name, part)| (name.to_owned(), part)),
        );
    }

    fn ask(&mut self, what: &str, call: Call) -> Seen<'a> {
        let action = call.action();
        let seen = (self.read)(call);
        if let Seen::Refused(why) = seen {
            self.unread.insert(what.to_owned(), format!("it takes `{action}`: {why}").into());
        }
        seen
    }

    /// Reads a key by its ARN, its id or an alias. Returns whether it is one that AWS manages.
    pub fn key(&mut self, name: &str, target: &Target) -> bool {
        let (what, mut place) = (format!("key/{name}"), name.split(':').skip(3));
        let target = Target { region: place.next().unwrap_or(&target.region).to_owned(), ..target.clone() };
        if let Some(owner) = place.next().filter(|owner| *owner != target.account) {
            self.unread
                .insert(what, format!("it is in account {owner}; take a snapshot there too, and give both").into());
            return false;
        }
        let seen = self.ask(&what, target.call("kms:DescribeKey", params! {"KeyId": name})).at("KeyMetadata");
        let entry = match seen {
            Seen::Found(key) if key.text("KeyManager") == "AWS" => return true,
            Seen::Found(key) => json!({"state": key.text("KeyState"), "spec": key.get("KeySpec")}),
            Seen::Missing => json!({"state": KmsKey::ABSENT}),
            Seen::Refused(_) | Seen::Unknown => json!({}),
        };
        let arn = seen.found().map_or(name, |key| key.text("Arn"));
        let call = target.call("kms:GetKeyPolicy", params! {"KeyId": arn, "PolicyName": "default"});
        let text = (!matches!(seen, Seen::Missing) && !arn.contains("alias/"))
            .then(|| self.ask(&what, call).found())
            .flatten();
        let mut names = vec![arn, name];
        names.dedup();
        let policy = text.and_then(|reply| document(reply.text("Policy")).ok());
        let fields = [("names".into(), json!(names)), ("policy".into(), json!(policy))];
        let fields = fields.into_iter().chain(entry.as_object().cloned().into_iter().flatten());
        self.keys.insert(name.to_owned(), fields.filter(|(_, value)| !value.is_null()).collect::<Map<_, _>>().into());
        false
    }

    /// Reads a brought VPC's subnets and, if it is this account's, its endpoints.
    pub fn network(&mut self, vpc: &Vpc, target: &Target) {
        let call = match (vpc.subnets.as_slice(), &vpc.id) {
            ([], None) => return,
            ([], Some(id)) => filter("vpc-id", [id]),
            (subnets, _) => filter("subnet-id", subnets),
        };
        for subnet in self.ask("subnets", target.call("ec2:DescribeSubnets", call)).list("Subnets") {
            let [id, vpc, owner] = ["SubnetId", "VpcId", "OwnerId"].map(|name| subnet.text(name));
            let tables =
                self.ask(&format!("routes/{vpc}"), target.call("ec2:DescribeRouteTables", filter("vpc-id", [vpc])));
            let way_out = way_out(id, tables.list("RouteTables")).map(WayOut::name);
            self.subnets.insert(id.to_owned(), json!({"vpc": vpc, "owner": owner, "wayOut": way_out}));
            let what = format!("endpoints/{vpc}");
            if owner != target.account {
                self.unread.insert(
                    what,
                    format!("the VPC is account {owner}'s; take a snapshot there too, and give both").into(),
                );
            } else if let Some(reply) =
                self.ask(&what, target.call("ec2:DescribeVpcEndpoints", filter("vpc-id", [vpc]))).found()
            {
                let usable =
                    reply.list("VpcEndpoints").iter().filter(|it| it.text("State").eq_ignore_ascii_case("available"));
                let endpoint = |each: &Json| {
                    let policy = document(each.text("PolicyDocument")).ok();
                    json!({"id": each.text("VpcEndpointId"), "service": each.text("ServiceName"), "policy": policy})
                };
                self.endpoints.insert(vpc.to_owned(), usable.map(endpoint).collect());
            }
        }
    }

    fn allowance(&mut self, quota: Quota, target: &Target) -> Option<(String, Allowance)> {
        let what = format!("quota/{}", quota.code);
        let mut ask = |api, params| self.ask(&what, target.call(api, params));
        let mut count = |api, list, params, each: fn(&Json) -> u64| {
            Some(ask(api, params).found()?.list(list).iter().map(each).sum())
        };
        let used = match quota {
            Quota::VPCS => count("ec2:DescribeVpcs", "Vpcs", filter("owner-id", [&target.account]), |_| 1),
            Quota::ADDRESSES => count("ec2:DescribeAddresses", "Addresses", params! {}, |it| {
                ["", "amazon"].contains(&it.text("PublicIpv4Pool")).into()
            }),
            Quota::PROCESSORS => count(
                "ec2:DescribeInstances",
                "Reservations",
                filter("instance-state-name", ["pending", "running"]),
                |it| {
                    let on_demand =
                        it.list("Instances").iter().filter(|each| each.text("InstanceLifecycle").is_empty());
                    on_demand.map(|each| Quota::processors(each.text("InstanceType"))).sum()
                },
            ),
            _ => count("elbv2:DescribeLoadBalancers", "LoadBalancers", params! {}, |it| {
                (it.text("Type") == "network").into()
            }),
        };
        let which = params! {"ServiceCode": quota.service, "QuotaCode": quota.code};
        let limit = match ask("servicequotas:GetServiceQuota", which.clone()) {
            Seen::Missing => ask("servicequotas:GetAWSDefaultServiceQuota", which),
            applied => applied,
        };
        let limit = format!("{:.0}", limit.found()?.at("Quota/Value").as_f64()?).parse().ok()?;
        Some((quota.code.to_owned(), Allowance { limit, used: used? }))
    }

    /// Reads the account's own settings, with those of the target's region.
    pub fn settings(&mut self, target: &Target) {
        self.defaults.blocks_public_policies =
            blocks_public_policies(self.ask("public-access-block", block_call(target)));
        let role = self.ask("service-linked-role", target.call("iam:GetRole", params! {"RoleName": BALANCING_ROLE}));
        self.defaults.has_balancing_role = role.is_answered().then(|| role.found().is_some());
        let mut text =
            |what, api, path| Some(self.ask(what, target.call(api, params! {})).found()?.text(path).to_owned());
        let key = text("ebs-default-key", "ec2:GetEbsDefaultKmsKeyId", "KmsKeyId");
        let encrypts = text("ebs-encryption", "ec2:GetEbsEncryptionByDefault", "EbsEncryptionByDefault");
        let [tokens, enforced] = ["AccountLevel/HttpTokens", "AccountLevel/HttpTokensEnforced"]
            .map(|path| text("metadata-defaults", "ec2:GetInstanceMetadataDefaults", path));
        let quotas = [Quota::VPCS, Quota::ADDRESSES, Quota::PROCESSORS, Quota::BALANCERS];
        let own = RegionalDefaults {
            ebs_key: key.map(|key| {
                if key.is_empty() || key.contains("alias/aws/") || self.key(&key, target) {
                    "alias/aws/ebs".into()
                } else {
                    key
                }
            }),
            encrypts_ebs: encrypts.map(|text| text == "true"),
            http_tokens: tokens.map(|text| if text.is_empty() { "no-preference".into() } else { text }),
            enforces_tokens: enforced.map(|text| text == "enabled"),
            quotas: quotas.into_iter().filter_map(|quota| self.allowance(quota, target)).collect(),
        };
        self.defaults.regions.insert(target.region.clone(), own);
    }
}
