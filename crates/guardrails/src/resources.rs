//! What a company brings beside its organisation's policies: KMS keys, VPC endpoints and subnets.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;
use tightship_iam::Policy;
use tightship_iam::text::has_holes;
use tightship_source::{Field, Node, Problems, Span};

#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub keys: Vec<KmsKey>,
    pub endpoints: Vec<VpcEndpoint>,
    pub subnets: BTreeMap<String, Subnet>,
    /// The VPCs of which every endpoint is here.
    pub listed_vpcs: Vec<String>,
}

/// What one source says of a key. Several may speak of the same one.
#[derive(Clone, Debug)]
pub struct KmsKey {
    /// Its ARN and its aliases, as far as they are known.
    pub names: Vec<String>,
    /// As KMS spells it, or [`KmsKey::ABSENT`].
    pub state: Option<String>,
    pub spec: Option<String>,
    pub policy: Option<Arc<Policy>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct VpcEndpoint {
    pub id: Option<String>,
    pub vpc: Option<String>,
    /// As an action's prefix: `s3`, `ec2`, `sts`.
    pub service: String,
    pub region: Option<String>,
    /// Without one it allows everything.
    pub policy: Option<Arc<Policy>>,
    /// Whether the user has said that it is the cluster's, whatever its VPC.
    pub is_the_clusters: bool,
}

#[derive(Clone, Debug)]
pub struct Subnet {
    pub vpc: String,
    pub owner: String,
    pub way_out: Option<WayOut>,
}

/// Where a subnet's default route leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WayOut {
    /// To a NAT or an internet gateway of its own VPC.
    Direct,
    /// To another network, which may have endpoints of its own.
    Transit,
    Closed,
}

impl WayOut {
    const ALL: [WayOut; 3] = [WayOut::Direct, WayOut::Transit, WayOut::Closed];

    pub(crate) fn name(self) -> &'static str {
        match self {
            WayOut::Direct => "direct",
            WayOut::Transit => "transit",
            WayOut::Closed => "none",
        }
    }
}

/// The part of a key's or an alias's ARN after the account. Anything else is such a part already, or a bare id.
fn short(name: &str) -> &str {
    let resource = name.splitn(6, ':').last().unwrap_or(name);
    resource.strip_prefix("key/").unwrap_or(resource)
}

impl KmsKey {
    pub const ABSENT: &str = "NotFound";

    pub(crate) fn named(names: Vec<String>, span: Span) -> KmsKey {
        KmsKey { names, state: None, spec: None, policy: None, span }
    }

    /// What KMS gives a key that is made without a policy.
    pub(crate) fn default_policy(&self) -> Option<Arc<Policy>> {
        let owner = json!({"AWS": "arn:${PARTITION}:iam::${account_id}:root"});
        let text = json!({"Statement": {"Effect": "Allow", "Principal": owner, "Action": "kms:*", "Resource": "*"}});
        let (node, problems) = (Node::from_json(&text, self.span), Problems::default());
        Some(Policy::read_template("the default key policy", Field::new(&node, &problems)).into())
    }

    pub fn arn(&self) -> Option<&str> {
        self.names.iter().map(String::as_str).find(|name| name.starts_with("arn:") && name.contains(":key/"))
    }

    /// Whether `name`, as used in `account` and `region`, is this key.
    pub(crate) fn is(&self, name: &str, (account, region): (&str, &str)) -> bool {
        let place = |arn: &'_ str| {
            let mut parts = arn.split(':').skip(3);
            parts.next().zip(parts.next()).map(|(region, account)| (account.to_owned(), region.to_owned()))
        };
        let wanted = place(name).unwrap_or((account.to_owned(), region.to_owned()));
        let is_there =
            |(account, region): (String, String)| region == wanted.1 && (account == wanted.0 || has_holes(&wanted.0));
        let fits =
            |own: &String| short(own) == short(name) && place(own).or(self.arn().and_then(place)).is_none_or(is_there);
        self.names.iter().any(fits)
    }
}

impl VpcEndpoint {
    /// One for a service that is named as EC2 names it, such as `com.amazonaws.eu-west-2.s3`, or by its last part alone.
    /// Nothing for a service that is not AWS's own.
    pub(crate) fn to(service: &str) -> Option<VpcEndpoint> {
        let labels = Vec::from_iter(service.trim_end_matches(".cn").split('.'));
        let (last, before) = labels.split_last().filter(|_| !service.contains(".vpce."))?;
        let is_a_region = |label: &&&str| label.ends_with(|c: char| c.is_ascii_digit()) && label.contains('-');
        Some(VpcEndpoint {
            id: None,
            vpc: None,
            service: match last.trim_end_matches("-fips") {
                "tagging" => "tag",
                "elb" => "elasticloadbalancing",
                other => other,
            }
            .to_lowercase(),
            region: before.last().filter(is_a_region).map(|region| (*region).to_owned()),
            policy: None,
            is_the_clusters: false,
        })
    }
}

impl Resources {
    /// From a snapshot.
    pub(crate) fn read(root: Field<'_>) -> Resources {
        let text = |field: Field<'_>| field.set_text().map(str::to_owned);
        let policy =
            |name: &str, of: Field<'_>| of.at("policy").exists().then(|| Policy::read(name, of.at("policy")).into());
        let key = |each: Field<'_>| {
            let names = each.only(&["names", "state", "spec", "policy"]).at("names").required().texts();
            let policy = policy(names.first().map_or("", String::as_str), each);
            KmsKey {
                state: text(each.at("state")),
                spec: text(each.at("spec")),
                policy,
                ..KmsKey::named(names, each.span())
            }
        };
        let subnet = |each: Field<'_>| {
            let way_out = each.only(&["vpc", "owner", "wayOut"]).at("wayOut").one_of(&WayOut::ALL.map(WayOut::name));
            let [vpc, owner] = ["vpc", "owner"].map(|name| each.at(name).required_text().to_owned());
            (
                each.name().to_owned(),
                Subnet { vpc, owner, way_out: WayOut::ALL.into_iter().find(|it| Some(it.name()) == way_out) },
            )
        };
        let endpoint = |(vpc, each): (Field<'_>, Field<'_>)| {
            let id = each.only(&["id", "service", "policy"]).at("id").required_text();
            let (vpc, policy) = (Some(vpc.name().to_owned()), policy(id, each));
            Some(VpcEndpoint {
                id: Some(id.to_owned()),
                vpc,
                policy,
                ..VpcEndpoint::to(each.at("service").required_text())?
            })
        };
        let vpcs = || root.at("endpoints").entries();
        Resources {
            keys: root.at("keys").items().map(key).collect(),
            endpoints: vpcs().flat_map(|vpc| vpc.items().map(move |each| (vpc, each))).filter_map(endpoint).collect(),
            subnets: root.at("subnets").entries().map(subnet).collect(),
            listed_vpcs: vpcs().map(|vpc| vpc.name().to_owned()).collect(),
        }
    }

    pub(crate) fn extend(&mut self, other: &Resources) {
        self.keys.extend(other.keys.iter().cloned());
        self.endpoints.extend(other.endpoints.iter().cloned());
        self.subnets = other.subnets.clone().into_iter().chain(std::mem::take(&mut self.subnets)).collect();
        self.listed_vpcs.extend(other.listed_vpcs.iter().cloned());
    }

    /// Fills the blanks by which a template speaks of its own account, which is a key's own or else `account`.
    pub(crate) fn fill(&mut self, account: &str, partition: &str) {
        for key in &mut self.keys {
            let owner = key.names.iter().find_map(|name| name.split(':').nth(4)).unwrap_or(account);
            let own =
                ["account_id", "AWS::AccountId"].map(|name| (name, owner)).into_iter().filter(|_| !has_holes(owner));
            let values = own.chain(["PARTITION", "AWS::Partition"].map(|name| (name, partition)));
            let variables = values.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
            key.policy = key.policy.as_ref().map(|policy| policy.filled(&variables).into());
        }
        let variables = ["PARTITION", "AWS::Partition"].map(|name| (name.to_owned(), partition.to_owned())).into();
        self.endpoints
            .iter_mut()
            .flat_map(|each| &mut each.policy)
            .for_each(|policy| *policy = policy.filled(&variables).into());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.endpoints.is_empty() && self.subnets.is_empty() && self.listed_vpcs.is_empty()
    }

    pub(crate) fn policies_mut(&mut self) -> impl Iterator<Item = &mut Arc<Policy>> {
        let of_keys = self.keys.iter_mut().map(|key| &mut key.policy);
        of_keys.chain(self.endpoints.iter_mut().map(|endpoint| &mut endpoint.policy)).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_known_by_its_arn_its_id_and_its_aliases_in_its_own_place() {
        let arn = "arn:aws:kms:eu-west-2:111122223333:key/k";
        let key = KmsKey::named(vec![arn.into(), "alias/ebs".into()], Span::NOWHERE);
        let alias = "arn:aws:kms:eu-west-2:111122223333:alias/ebs";
        assert!([arn, "k", "alias/ebs", alias].iter().all(|name| key.is(name, ("111122223333", "eu-west-2"))));
        let elsewhere = [arn, alias, "alias/ebs", "k"].map(|name| key.is(name, ("444455556666", "eu-west-2")));
        assert_eq!(elsewhere, [true, true, false, false]);
        assert!(!key.is(&arn.replace("eu-west-2", "eu-west-1"), ("111122223333", "eu-west-2")));
    }

    #[test]
    fn a_service_is_read_from_each_form_of_its_name() {
        let read = |name| VpcEndpoint::to(name).map(|it| format!("{} {}", it.service, it.region.unwrap_or_default()));
        let names =
            ["s3", "com.amazonaws.eu-west-2.ec2-fips", "cn.com.amazonaws.cn-north-1.ec2.cn", "com.amazonaws.iam"];
        assert_eq!(names.map(|name| read(name).unwrap()), ["s3 ", "ec2 eu-west-2", "ec2 cn-north-1", "iam "]);
        assert_eq!(read("com.amazonaws.vpce.eu-west-2.vpce-svc-1"), None);
    }
}
