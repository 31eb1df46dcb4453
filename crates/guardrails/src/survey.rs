//! Reads principals and guardrails from an account into a snapshot document. What cannot be read is noted in it.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value as Json, json};
use tightship_call::{Call, Fact, Param, Reply, Seen, Tags, Target, params};
use tightship_iam::text::{ANY, ID};
use tightship_iam::{Arn, Policy};

use crate::Snapshot;

/// Levels from an account to its organisation's root: AWS nests units five deep.
const MOST_LEVELS: usize = 7;

/// Builds a snapshot from reads made through `read`.
pub struct Survey<'r, 'a> {
    target: &'r Target,
    read: &'r mut dyn FnMut(Call) -> Seen<'a>,
    principals: Vec<Json>,
    profiles: Map<String, Json>,
    policies: Map<String, Json>,
    absent: Vec<String>,
    unread: Map<String, Json>,
    organization: Option<Json>,
    /// The account and what is above it, if that could be read.
    lineage: Option<Vec<String>>,
}

/// One layer's policies as they are gathered.
#[derive(Default)]
struct Gathered {
    policies: Vec<Json>,
    unread: Option<String>,
}

impl Gathered {
    fn note(&mut self, seen: Seen<'_>, what: &str) {
        match seen {
            Seen::Found(_) => {}
            Seen::Refused(reason) => self.unread = Some(format!("{what} could not be read ({reason})")),
            Seen::Missing | Seen::Unknown => self.unread = Some(format!("{what} could not be read")),
        }
    }

    fn add(&mut self, name: &str, seen: Seen<'_>) {
        self.note(seen, &format!("policy `{name}`"));
        match seen.found().map(|text| document(text.text(""))) {
            Some(Ok(document)) => self.policies.push(json!({"name": name, "document": document})),
            Some(Err(error)) => self.unread = Some(format!("policy `{name}` is not understood: {error}")),
            None => {}
        }
    }

    fn into_json(self, mut fields: Json) -> Json {
        if let Some(map) = fields.as_object_mut() {
            map.insert("policies".into(), self.policies.into());
            map.insert("unread".into(), self.unread.into());
            map.retain(|_, value| !value.is_null());
        }
        fields
    }
}

/// A policy from a reply. IAM percent-encodes them.
pub fn document(text: &str) -> Result<Json, String> {
    let text =
        if text.trim_start().starts_with('{') { text.into() } else { percent_decode_str(text).decode_utf8_lossy() };
    Policy::from_text("", &text)?;
    serde_json::from_str(&text).map_err(|error| error.to_string())
}

impl<'r, 'a> Survey<'r, 'a> {
    pub fn new(target: &'r Target, read: &'r mut dyn FnMut(Call) -> Seen<'a>) -> Survey<'r, 'a> {
        let (profiles, policies) = (Map::new(), Map::new());
        Survey {
            target,
            read,
            principals: Vec::new(),
            profiles,
            policies,
            absent: Vec::new(),
            unread: Map::new(),
            organization: None,
            lineage: None,
        }
    }

    pub fn document(&self, caller: Option<&Arn>) -> Json {
        let mut document = json!({
            "apiVersion": "tightship/v1", "kind": "Snapshot", "account": self.target.account,
            "caller": caller.map(Arn::as_str), "principals": self.principals, "profiles": self.profiles,
            "policies": self.policies, "absent": self.absent, "unread": self.unread, "organization": self.organization,
        });
        if let Some(map) = document.as_object_mut() {
            map.retain(|_, value| !value.is_null());
        }
        document
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::from_survey(&self.document(None))
    }

    fn ask(&mut self, api: &str, params: Param) -> Seen<'a> {
        (self.read)(self.target.call(api, params))
    }

    /// The text at `inner` in each item of a list; if the list is unknown, one `shape`, so that the reads
    /// which would follow are named and can be proved.
    fn each(&self, seen: Seen<'_>, list: &str, inner: &str, shape: String) -> Vec<String> {
        match seen {
            Seen::Unknown => vec![shape],
            _ => seen.found().map(|reply| reply.texts(list, inner)).unwrap_or_default(),
        }
    }

    fn managed(&mut self, arn: &str) -> Seen<'a> {
        let policy = self.ask("iam:GetPolicy", params! {"PolicyArn": arn});
        let version = policy.found().map_or(ID.to_string(), |policy| policy.text("Policy/DefaultVersionId").to_owned());
        let document = self.ask("iam:GetPolicyVersion", params! {"PolicyArn": arn, "VersionId": version});
        if policy.found().is_some() { document.at("PolicyVersion/Document") } else { policy }
    }

    /// Reads a managed policy, such as the boundary that new roles are to get.
    pub fn policy(&mut self, arn: &str) {
        match self.managed(arn) {
            Seen::Found(text) => {
                self.policies.extend(document(text.text("")).map(|document| (arn.to_owned(), document)))
            }
            Seen::Missing => self.absent.push(arn.to_owned()),
            Seen::Refused(_) | Seen::Unknown => {}
        }
    }

    /// Gathers the inline and attached policies of a `Role`, `User` or `Group`.
    fn held(&mut self, noun: &str, name: &str, fact: &Fact, into: &mut Gathered) {
        let (list, get, attached) = match noun {
            "Role" => ("iam:ListRolePolicies", "iam:GetRolePolicy", "iam:ListAttachedRolePolicies"),
            "User" => ("iam:ListUserPolicies", "iam:GetUserPolicy", "iam:ListAttachedUserPolicies"),
            _ => ("iam:ListGroupPolicies", "iam:GetGroupPolicy", "iam:ListAttachedGroupPolicies"),
        };
        let who = params! {}.with(&format!("{noun}Name"), name);
        let what = format!("the policies of `{name}`");
        let inline = (self.read)(self.target.call(list, who.clone()).about(fact));
        into.note(inline, &what);
        for policy in self.each(inline, "PolicyNames", "", ID.to_string()) {
            let seen = (self.read)(self.target.call(get, who.clone().with("PolicyName", &policy)).about(fact));
            into.add(&policy, seen.at("PolicyDocument"));
        }
        let attached = (self.read)(self.target.call(attached, who).about(fact));
        into.note(attached, &what);
        let any_policy = Arn::iam(self.target.partition().name, &ID.to_string(), "policy", "/", &ANY.to_string());
        for arn in self.each(attached, "AttachedPolicies", "PolicyArn", any_policy.to_string()) {
            let seen = self.managed(&arn);
            into.add(&arn, seen);
        }
    }

    /// Reads a role, of which `expected` says what is known so far. The reply says whether it exists.
    pub fn role(&mut self, name: &str, expected: &Fact) -> Seen<'a> {
        self.entity("Role", name, expected)
    }

    /// Reads the user or role that `arn` is, or is a session of.
    pub fn principal(&mut self, arn: &Arn) -> Seen<'a> {
        match arn.kind() {
            "user" => self.entity("User", arn.name(), &Fact::of("user").named(arn)),
            "role" => self.role(arn.name(), &Fact::of("role").named(arn)),
            "assumed-role" => self.role(arn.name(), &Fact::of("role")),
            _ => {
                self.absent.push(format!("{}/{}", arn.kind(), arn.name()));
                Seen::Missing
            }
        }
    }

    fn entity(&mut self, noun: &str, name: &str, expected: &Fact) -> Seen<'a> {
        let get = if noun == "Role" { "iam:GetRole" } else { "iam:GetUser" };
        let get = self.target.call(get, params! {}.with(&format!("{noun}Name"), name));
        let seen = (self.read)(get.about(expected)).at(noun);
        let mut fact = expected.clone();
        match seen {
            Seen::Found(entity) => fact = fact.named(entity.text("Arn")).tagged(&Tags::from_reply(entity.list("Tags"))),
            Seen::Missing => {
                self.absent.push(format!("{}/{name}", expected.kind));
                return seen;
            }
            Seen::Refused(reason) => {
                self.unread.insert(format!("{}/{name}", expected.kind), reason.into());
                return seen;
            }
            Seen::Unknown => {}
        }
        let mut held = Gathered::default();
        self.held(noun, name, &fact, &mut held);
        if noun == "User" {
            let groups =
                (self.read)(self.target.call("iam:ListGroupsForUser", params! {"UserName": name}).about(&fact));
            held.note(groups, &format!("the groups of `{name}`"));
            for group in self.each(groups, "Groups", "GroupName", ID.to_string()) {
                self.held("Group", &group, &Fact::of("group"), &mut held);
            }
        }
        let Some(entity) = seen.found() else { return seen };
        let boundary = Some(entity.text("PermissionsBoundary/PermissionsBoundaryArn")).filter(|arn| !arn.is_empty());
        let boundary = boundary.map(|arn| {
            let mut gathered = Gathered::default();
            gathered.add(arn, self.managed(arn));
            gathered.into_json(json!({"arn": arn}))
        });
        let trust = document(entity.text("AssumeRolePolicyDocument")).ok();
        let fields = json!({"arn": entity.text("Arn"), "tags": fact.tags.0, "trust": trust, "boundary": boundary});
        self.principals.push(held.into_json(fields));
        seen
    }

    /// Makes every read that a proof about `caller` could need. An unknown caller may be any role or user.
    pub fn everything_about(&mut self, caller: Option<&Arn>) {
        let anyone = ["role", "user"].map(|kind| self.target.iam_arn(kind, "/", &ANY.to_string()));
        for arn in caller.map_or(anyone.as_slice(), std::slice::from_ref) {
            self.principal(arn);
        }
        self.organization(&self.target.account.clone());
    }

    /// Reads which role an instance profile holds.
    pub fn profile(&mut self, name: &str) -> Option<String> {
        let seen = self.ask("iam:GetInstanceProfile", params! {"InstanceProfileName": name});
        let role = seen.list("InstanceProfile/Roles").first().map(|role| role.text("RoleName").to_owned());
        match seen {
            Seen::Found(_) => drop(self.profiles.insert(name.to_owned(), role.clone().into())),
            Seen::Missing => self.absent.push(format!("instance-profile/{name}")),
            Seen::Refused(_) | Seen::Unknown => {}
        }
        role
    }

    /// Reads the SCPs and RCPs over `account`, level by level.
    pub fn organization(&mut self, account: &str) {
        let described = self.ask("organizations:DescribeOrganization", params! {}).at("Organization");
        if matches!(described, Seen::Missing) {
            self.organization = Some(json!({"scps": [], "rcps": []}));
            return;
        }
        let mut lineage = Gathered::default();
        let (mut levels, mut is_refused) = (vec![account.to_owned()], false);
        while let Some(child) = levels.last().filter(|level| !level.starts_with("r-") && levels.len() < MOST_LEVELS) {
            let parents = self.ask("organizations:ListParents", params! {"ChildId": child}).pick("Parents", |_| true);
            lineage.note(parents, "the organisation's guardrails");
            is_refused = matches!(parents, Seen::Refused(_));
            let Some(parent) = parents.found() else { break };
            levels.push(parent.text("Id").to_owned());
        }
        let mut read = |filter: &str| -> Vec<Json> {
            match (&lineage.unread, described) {
                (Some(reason), Seen::Found(_) | Seen::Refused(_)) => vec![json!({"unread": reason})],
                _ => levels.iter().rev().filter_map(|level| self.level(level, filter)).collect(),
            }
        };
        let (scps, rcps) = (read("SERVICE_CONTROL_POLICY"), read("RESOURCE_CONTROL_POLICY"));
        let field = |name| described.found().map(|organization| organization.text(name));
        self.organization =
            Some(json!({"id": field("Id"), "managementAccount": field("MasterAccountId"), "scps": scps, "rcps": rcps}));
        self.lineage = (!is_refused).then_some(levels);
    }

    /// Adds the account's effective tag policy and EC2 policy to its [`Survey::organization`].
    pub fn effective_policies(&mut self, account: &str) {
        let mut effective = Map::new();
        let lineage = self.lineage.clone();
        let is_in_one = self.organization.as_ref().is_some_and(|known| known.get("id").is_some_and(Json::is_string));
        for kind in ["TAG_POLICY", "DECLARATIVE_POLICY_EC2"].into_iter().filter(|_| is_in_one) {
            let mut may_have_one = |level: &String| match self
                .ask("organizations:ListPoliciesForTarget", params! {"TargetId": level, "Filter": kind})
            {
                Seen::Refused(why) => !why.starts_with("InvalidInput"),
                listed => !listed.list("Policies").is_empty(),
            };
            // A member may read its effective policies, although not what is attached.
            if lineage.as_ref().is_some_and(|levels| levels.iter().filter(|level| may_have_one(level)).count() == 0) {
                continue;
            }
            let seen =
                self.ask("organizations:DescribeEffectivePolicy", params! {"PolicyType": kind, "TargetId": account});
            let content =
                seen.found().and_then(|reply| reply.text("EffectivePolicy/PolicyContent").parse::<Json>().ok());
            if !matches!(seen, Seen::Missing) {
                effective.insert(kind.into(), content.unwrap_or_default());
            }
        }
        if let Some(known) = self.organization.as_mut().and_then(Json::as_object_mut) {
            known.insert("effective".into(), effective.into());
        }
    }

    /// Nothing if the level has no policy of the type, which happens only while the type is turned off.
    fn level(&mut self, level: &str, filter: &str) -> Option<Json> {
        let mut gathered = Gathered::default();
        let listed = self.ask("organizations:ListPoliciesForTarget", params! {"TargetId": level, "Filter": filter});
        // Where RCPs do not exist at all, asking for them is invalid.
        let unsupported =
            filter.starts_with("RESOURCE") && matches!(listed, Seen::Refused(why) if why.starts_with("InvalidInput"));
        if !unsupported {
            gathered.note(listed, &format!("the policies of `{level}`"));
        }
        for id in self.each(listed, "Policies", "Id", ID.to_string()) {
            let policy = self.ask("organizations:DescribePolicy", params! {"PolicyId": &id}).at("Policy");
            gathered.add(policy.found().map_or(&id, |policy| policy.text("PolicySummary/Name")), policy.at("Content"));
        }
        (gathered.unread.is_some() || !gathered.policies.is_empty())
            .then(|| gathered.into_json(json!({"level": level})))
    }
}
