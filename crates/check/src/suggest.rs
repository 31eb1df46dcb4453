//! The Settings that some guardrails call for.
//!
//! Whatever a statement names is only a candidate, since it may name it to forbid it. A candidate is kept if sample
//! calls meet fewer refusals with it.

use std::collections::{BTreeMap, BTreeSet};

use tightship_call::{Actor, Call, Credentials, Demand, Param, Session, Tags, Target, params};
use tightship_guardrails::{Account, Principal, Refusal, Refusals};
use tightship_iam::Statement;
use tightship_iam::text::has_holes;
use tightship_inputs::settings::OPEN_VALUE;
use tightship_source::{Finding, Rule, Severity, Span};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suggestion {
    pub path: Option<String>,
    /// A pattern for roles' names, with one `*`.
    pub name: Option<String>,
    /// It may be a pattern.
    pub boundary: Option<String>,
    pub tags: BTreeMap<String, String>,
}

impl Suggestion {
    fn samples(&self, target: &Target) -> Vec<Call> {
        let tags = &Tags(self.tags.clone());
        let tagged =
            |kinds: &[&str]| Param::list(kinds.iter().map(|kind| params! {"ResourceType": *kind, "Tags": tags}));
        let (path, name) =
            (self.path.as_deref().unwrap_or("/"), self.name.as_deref().unwrap_or("*").replace('*', "sample"));
        let ec2 = [
            ("ec2:CreateSecurityGroup", &["security-group"][..]),
            ("ec2:RunInstances", &["instance", "volume", "network-interface"]),
            ("ec2:CreateVolume", &["volume"]),
            ("ec2:CreateVpc", &["vpc"]),
            ("ec2:CreateSubnet", &["subnet"]),
            ("ec2:CreateVpcEndpoint", &["vpc-endpoint"]),
            ("ec2:CreateVpcEndpointServiceConfiguration", &["vpc-endpoint-service"]),
            ("ec2:CreateInternetGateway", &["internet-gateway"]),
            ("ec2:CreateNatGateway", &["natgateway"]),
            ("ec2:CreateRouteTable", &["route-table"]),
            ("ec2:AllocateAddress", &["elastic-ip"]),
        ];
        let others = [
            (
                "iam:CreateRole",
                params! {"RoleName": name, "Path": path, "PermissionsBoundary": self.boundary.as_ref(), "Tags": tags},
            ),
            ("iam:CreateInstanceProfile", params! {"InstanceProfileName": "sample", "Path": path, "Tags": tags}),
            ("iam:CreateOpenIDConnectProvider", params! {"Url": "https://sample", "Tags": tags}),
            ("elbv2:CreateTargetGroup", params! {"Name": "sample", "Tags": tags}),
            ("elbv2:CreateLoadBalancer", params! {"Name": "sample", "Type": "network", "Tags": tags}),
            ("s3:CreateBucket", params! {"Bucket": "sample", "CreateBucketConfiguration": params! {"Tags": tags}}),
        ];
        let ec2 = ec2.map(|(api, kinds)| (api, params! {"TagSpecifications": tagged(kinds)}));
        ec2.into_iter().chain(others).map(|(api, params)| target.call(api, params)).collect()
    }

    fn refusals(&self, caller: &Principal, target: &Target) -> Vec<Refusal> {
        // A statement counts once for a call, however many authorisations the call's tags add.
        let against = |call| Refusals::of(caller, Demand::Call, [(call, Span::NOWHERE)]);
        self.samples(target).into_iter().flat_map(against).collect()
    }

    /// A warning for each statement about tags, a boundary or a role's name that would still refuse something.
    fn unmet(&self, caller: &Principal, target: &Target) -> Vec<Finding> {
        let mut findings = BTreeMap::new();
        for refusal in self.refusals(caller, target).iter().filter(|refusal| refusal.is_certain) {
            let (actions, tags) = (refusal.actions(), refusal.tested_tags());
            if let Some(ground) =
                refusal.policy().filter(|_| !tags.is_empty() || actions.iter().any(|action| action.starts_with("iam:")))
            {
                let message = format!("no Settings were found that satisfy {}", ground.source());
                let finding = Finding::new(Rule::CallDenied, &message, ground.span).severity(Severity::Warning);
                let finding = finding
                    .note(format!("it refuses {}", refusal.what()))
                    .help("`tightship check` says more, given your config");
                findings.entry(message).or_insert_with(|| refusal.with_fields(finding));
            }
        }
        findings.into_values().collect()
    }

    /// The first of this and the `others` that meets the fewest refusals.
    fn or_better(self, others: impl Iterator<Item = Suggestion>, caller: &Principal, target: &Target) -> Suggestion {
        let others: Vec<_> = others.filter(|other| *other != self).collect();
        if others.is_empty() {
            return self;
        }
        std::iter::once(self).chain(others).min_by_key(|each| each.refusals(caller, target).len()).unwrap_or_default()
    }
}

/// Candidates of one kind. A policy that names more is no rule for one team.
const MOST: usize = 20;

/// The paths and name patterns that the statements' ARNs of roles and profiles speak of.
fn places(statements: &[&Statement]) -> BTreeSet<(Option<String>, Option<String>)> {
    let place = |arn: &str| {
        let (_, rest) = arn.split_once(":role/").or_else(|| arn.split_once(":instance-profile/"))?;
        let (path, name) = rest.rsplit_once('/').unwrap_or(("", rest));
        // These two paths are AWS's own.
        let is_usable =
            !path.starts_with("aws-service-role") && !path.starts_with("aws-reserved") && !rest.contains(['$', '?']);
        let path = (!path.is_empty()).then(|| format!("/{}/", path.replace('*', "openshift")));
        (is_usable && name.matches('*').count() == 1).then(|| (path, (name != "*").then(|| name.to_owned())))
    };
    statements.iter().flat_map(|each| each.resource_patterns()).filter_map(place).chain([(None, None)]).collect()
}

/// The Settings that an account's guardrails call for, and a warning for each statement that none can satisfy.
pub fn suggest(account: Account, region: &str) -> (Suggestion, Vec<Finding>) {
    /// Stands in where nothing names the account, so that a policy's variables have a value.
    const ANY_ACCOUNT: &str = "000000000000";
    let account = if has_holes(&account.id) { Account { id: ANY_ACCOUNT.into(), ..account } } else { account };
    let target = Target::aws(Session::Main, &account.id, region);
    let caller =
        account.principal(&Actor::new("caller", Credentials::Caller), target.partition().name, &mut BTreeSet::new());
    let (found, target) = search(&caller, &target);
    let unmet = found.unmet(&caller, &target);
    (Suggestion { boundary: found.boundary.map(|arn| arn.replace(ANY_ACCOUNT, "*")), ..found }, unmet)
}

/// Returns the suggestion, and the target in the region that it was tried in.
fn search(caller: &Principal, target: &Target) -> (Suggestion, Target) {
    let policies = &caller.policies;
    let layers = policies.scps.iter().chain(&policies.boundary).chain([&policies.identity]);
    let statements: Vec<&Statement> =
        layers.flat_map(|layer| &layer.policies).flat_map(|policy| &policy.statements).collect();
    let values = |key: &str| -> BTreeSet<String> {
        statements.iter().flat_map(|each| each.values_for(key).map(str::to_owned).collect::<Vec<_>>()).collect()
    };
    // A region that is refused outright would hide what else is wanted.
    let in_region = |region: String| Target { region, ..target.clone() };
    let regions =
        std::iter::once(target.clone()).chain(values("aws:RequestedRegion").into_iter().take(MOST).map(in_region));
    let refused_there = |each: &Target| {
        let refusals = Suggestion::default().refusals(caller, each);
        refusals.iter().filter(|refusal| refusal.demands("aws:RequestedRegion").next().is_some()).count()
    };
    let target = &regions.min_by_key(refused_there).unwrap_or_else(|| target.clone());
    let keys = statements.iter().flat_map(|each| each.keys()).filter_map(|key| key.split_once('/'));
    let keys = keys.filter(|(family, _)| family.eq_ignore_ascii_case("aws:RequestTag")).map(|(_, key)| key.to_owned());
    let listed = values("aws:TagKeys").into_iter().filter(|key| !key.contains(['*', '?', '$']));
    let keys: BTreeSet<_> = keys.chain(listed).collect::<BTreeSet<_>>().into_iter().take(50).collect();

    // One statement may want several things at once, so everything is given first and what is not needed taken away.
    let choices =
        |key: &str| [OPEN_VALUE.to_owned()].into_iter().chain(values(&format!("aws:RequestTag/{key}"))).take(MOST);
    let mut best = Suggestion {
        tags: keys.iter().map(|key| (key.clone(), OPEN_VALUE.to_owned())).collect(),
        ..Suggestion::default()
    };
    let boundaries = values("iam:PermissionsBoundary").into_iter().chain(["arn:aws:iam::*:policy/*".to_owned()]);
    let boundaries = boundaries
        .map(|arn| arn.replace("${aws:PrincipalAccount}", "*").replace("::*:", &format!("::{}:", target.account)));
    let boundaries: Vec<_> =
        [None].into_iter().chain(boundaries.filter(|arn| arn.contains(":policy/")).map(Some)).take(MOST).collect();
    let with = |suggestion: &Suggestion, key: &str, value: Option<String>| {
        let mut changed = suggestion.clone();
        changed.tags.remove(key);
        changed.tags.extend(value.map(|value| (key.to_owned(), value)));
        changed
    };
    let places = places(&statements);
    for _ in 0..2 {
        let start = &best.clone();
        let roles = places.iter().take(MOST).flat_map(|(path, name)| {
            boundaries.iter().map(move |boundary| Suggestion {
                path: path.clone(),
                name: name.clone(),
                boundary: boundary.clone(),
                ..start.clone()
            })
        });
        best = best.or_better(roles, caller, target);
        for key in &keys {
            let start = best.clone();
            best = best.or_better(choices(key).map(|value| with(&start, key, Some(value))), caller, target);
        }
    }
    let spared = |best, key: &String| with(&best, key, None).or_better([best].into_iter(), caller, target);
    (keys.iter().fold(best, spared), target.clone())
}
