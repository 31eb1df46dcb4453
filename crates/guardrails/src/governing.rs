//! The documents by which Azure and GCP are governed, as their CLIs and their APIs print them.

use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::Value as Json;
use tightship_call::{Cloud, Reply};
use tightship_source::{Field, Node, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Governs {
    /// Of a policy, or of an initiative.
    Definition,
    Assignment,
    Exemption,
    OrganisationPolicy,
    CustomConstraint,
    DenyPolicy,
    /// One that is bound to the project, or above it.
    Tag,
}

#[derive(Clone, Debug)]
pub struct Governing {
    pub kind: Governs,
    /// What tells it from others of its kind. Azure's are in lower case.
    pub id: String,
    /// Azure's `properties` stand at its top, as the CLI has them.
    pub body: Json,
    pub span: Span,
}

/// A member of an object, in any case, as Azure takes it.
pub(crate) fn member<'j>(object: &'j Json, name: &str) -> Option<&'j Json> {
    let found = object.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value).filter(|value| !value.is_null())
}

pub(crate) fn text<'j>(object: &'j Json, name: &str) -> &'j str {
    member(object, name).and_then(Json::as_str).unwrap_or_default()
}

pub(crate) fn list<'j>(object: &'j Json, name: &str) -> &'j [Json] {
    member(object, name).and_then(Json::as_array).map_or(&[], Vec::as_slice)
}

/// The texts of a list, or the one that stands in its place.
pub(crate) fn texts<'j>(object: &'j Json, name: &str) -> Vec<&'j str> {
    list(object, name).iter().chain(member(object, name)).filter_map(Json::as_str).collect()
}

pub(crate) fn is_set(object: &Json, name: &str) -> bool {
    member(object, name)
        .is_some_and(|value| value == true || value.as_str().is_some_and(|it| it.eq_ignore_ascii_case("true")))
}

pub(crate) fn flattened(resource: &Json) -> Json {
    let [outer, inner] = [Some(resource), member(resource, "properties")].map(|it| it.and_then(Json::as_object));
    let members = outer.into_iter().chain(inner).flatten().filter(|(key, _)| !key.eq_ignore_ascii_case("properties"));
    Json::Object(members.map(|(key, value)| (key.clone(), value.clone())).collect())
}

/// GCP takes a field's name in both spellings, and Terraform and hand-written files use the other.
fn in_camel_case(value: &Json) -> Json {
    let name = |key: &str| {
        let capital = |word: &str| word.split_at_checked(1).map_or(word.to_owned(), |(a, b)| a.to_uppercase() + b);
        key.split('_').enumerate().map(|(at, word)| if at == 0 { word.to_owned() } else { capital(word) }).collect()
    };
    match value {
        Json::Array(items) => items.iter().map(in_camel_case).collect(),
        Json::Object(members) => Json::Object(members.iter().map(|(key, it)| (name(key), in_camel_case(it))).collect()),
        other => other.clone(),
    }
}

/// Whether an organisation policy is in one of GCP's two forms, so that no restriction is passed over.
fn is_well_formed(policy: &Json) -> bool {
    let only = |object: Option<&Json>, keys: &str| {
        let is_known = |key: &String| keys.split(' ').any(|it| it.eq_ignore_ascii_case(key));
        object.is_none_or(|it| it.as_object().is_some_and(|it| it.keys().all(is_known)))
    };
    let is_a_rule = |rule: &Json| {
        only(Some(rule), "values allowAll denyAll enforce condition parameters")
            && only(member(rule, "values"), "allowedValues deniedValues")
    };
    let (spec, old) = (member(policy, "spec"), member(policy, "listPolicy"));
    let rules = spec.and_then(|spec| member(spec, "rules"));
    only(spec, "rules inheritFromParent reset etag updateTime")
        && rules.is_none_or(|rules| rules.as_array().is_some_and(|all| all.iter().all(is_a_rule)))
        && only(old, "allowedValues deniedValues allValues suggestedValue inheritFromParent")
        && only(member(policy, "booleanPolicy"), "enforced")
}

fn kind_of(node: &Node) -> Option<Governs> {
    let inner = node.entries().iter().filter(|entry| entry.key.eq_ignore_ascii_case("properties"));
    let entries = Vec::from_iter(node.entries().iter().chain(inner.flat_map(|entry| entry.value.entries())));
    let has = |name: &str| entries.iter().any(|entry| entry.key.replace('_', "").eq_ignore_ascii_case(name));
    let named = |part: &str| node.text_at("name").is_some_and(|name| name.contains(part));
    let is_a_denial = |rule: &Node| rule.get("denyRule").or(rule.get("deny_rule")).is_some();
    let is_old = node.text_at("constraint").is_some()
        && ["listPolicy", "booleanPolicy", "restoreDefault", "etag"].into_iter().any(has);
    [
        (has("policyRule") || has("policyDefinitions"), Governs::Definition),
        (has("policyAssignmentId") && has("exemptionCategory"), Governs::Exemption),
        (has("policyDefinitionId") && !has("policyAssignmentId"), Governs::Assignment),
        (named("/customConstraints/"), Governs::CustomConstraint),
        (
            named("/denypolicies/") || node.get("rules").is_some_and(|it| it.items().iter().any(is_a_denial)),
            Governs::DenyPolicy,
        ),
        (
            (named("/policies/") && (has("spec") || has("dryRunSpec") || has("etag"))) || is_old,
            Governs::OrganisationPolicy,
        ),
        (has("namespacedTagValue"), Governs::Tag),
    ]
    .into_iter()
    .find_map(|(fits, kind)| fits.then_some(kind))
}

impl Governing {
    /// What a document is, or what it lists under `value` or `policies`. Nothing if it is none of these.
    pub fn read_all(root: Field<'_>) -> Option<Vec<Governing>> {
        let node = root.node()?;
        let wrapper = ["value", "policies", "customConstraints", "effectiveTags"]
            .into_iter()
            .find(|key| node.get(key).and_then(|list| list.items().first()).and_then(kind_of).is_some());
        let all = wrapper.map_or(vec![root], |key| root.at(key).items().collect());
        let read = Vec::from_iter(all.into_iter().filter_map(|field| {
            let kind = kind_of(field.node()?);
            wrapper
                .filter(|_| kind.is_none())
                .inspect(|_| field.reject("this is not a policy, as the others of its list are"));
            Some(Governing::read(kind?, field))
        }));
        (!read.is_empty()).then_some(read)
    }

    fn read(kind: Governs, field: Field<'_>) -> Governing {
        let span = field
            .node()
            .and_then(|node| node.entry("name").or(node.entries().first()))
            .map_or(field.span(), |it| it.key_span.to(it.value.span));
        let read = Governing::of(kind, &field.node().map_or(Json::Null, Node::to_json), span);
        let lacks = |name| member(&read.body, name).is_none();
        let fault = match kind {
            Governs::Definition if read.id.is_empty() => {
                "a definition needs its `id` or its `name`, by which it is assigned"
            }
            Governs::Assignment | Governs::Exemption if read.scope().is_empty() => "this needs its `scope` or its `id`",
            Governs::OrganisationPolicy
                if ["listPolicy", "booleanPolicy"].iter().any(|it| read.body.at(it).is_string()) =>
            {
                "`gcloud org-policies list` leaves the rules out; give what `describe --effective` prints for this constraint"
            }
            Governs::OrganisationPolicy if !is_well_formed(&read.body) => {
                "this policy has a field or a shape that GCP's have not; give what `gcloud org-policies describe` prints"
            }
            Governs::Exemption if read.expiry().is_err() => "`expiresOn` must be a time, such as 2026-03-04T09:00:00Z",
            Governs::CustomConstraint if lacks("condition") => "a custom constraint needs its `condition`",
            Governs::DenyPolicy if lacks("rules") => {
                "a listing leaves the rules out; give what `gcloud iam policies get` prints"
            }
            _ => return read,
        };
        field.problems().push(tightship_source::Finding::input(fault, span));
        read
    }

    pub fn of(kind: Governs, document: &Json, span: Span) -> Governing {
        let mut own = Governing { kind, id: String::new(), body: flattened(document), span };
        if own.cloud() == Cloud::Gcp {
            own.body = in_camel_case(document);
        }
        let keys = ["id", "name", "constraint", "namespacedTagValue"];
        let id = keys.into_iter().map(|key| text(&own.body, key)).find(|id| !id.is_empty()).unwrap_or_default();
        own.id = if own.cloud() == Cloud::Azure { id.to_lowercase() } else { id.to_owned() };
        own
    }

    pub fn cloud(&self) -> Cloud {
        if self.kind <= Governs::Exemption { Cloud::Azure } else { Cloud::Gcp }
    }

    /// The end of its id, which for GCP's policies is their constraint.
    pub fn short_id(&self) -> &str {
        self.id.rsplit('/').next().unwrap_or_default()
    }

    /// What a person knows it by.
    pub fn title(&self) -> &str {
        let names = ["displayName", "name"].map(|key| text(&self.body, key));
        names.into_iter().find(|name| !name.is_empty() && !name.contains("/policies/")).unwrap_or(self.short_id())
    }

    /// Where an assignment or an exemption of Azure is, in lower case.
    pub fn scope(&self) -> String {
        let of_id = self.id.rsplit_once("/providers/microsoft.authorization/").map(|(scope, _)| scope.to_owned());
        Some(text(&self.body, "scope").to_lowercase()).filter(|scope| !scope.is_empty()).or(of_id).unwrap_or_default()
    }

    pub fn subscription(&self) -> Option<String> {
        let scope = Some(self.scope()).filter(|_| self.kind == Governs::Assignment)?;
        Some(scope.strip_prefix("/subscriptions/")?.split('/').next()?.to_owned())
    }

    /// When an exemption ends. A time without an offset is in UTC.
    pub(crate) fn expiry(&self) -> Result<Option<Timestamp>, jiff::Error> {
        let Some(written) = member(&self.body, "expiresOn").filter(|it| *it != "") else { return Ok(None) };
        let written = written.as_str().unwrap_or_default();
        written.parse().or_else(|_| Offset::UTC.to_timestamp(written.parse()?)).map(Some)
    }

    /// The project, folder or organisation that one of GCP's policies is set on. The first form does not say.
    pub fn holder(&self) -> Option<String> {
        match self.kind {
            Governs::DenyPolicy => {
                let point = self.id.split("/denypolicies/").next()?.replace("%2F", "/").replace("%2f", "/");
                Some(point.split_once(".googleapis.com/")?.1.to_owned())
            }
            Governs::OrganisationPolicy => Some(self.id.split_once("/policies/")?.0.to_owned()),
            _ => None,
        }
    }

    pub fn is_policy_for(&self, constraint: &str) -> bool {
        self.kind == Governs::OrganisationPolicy && self.short_id() == constraint
    }

    /// Whether the two describe one thing.
    pub fn is_same(&self, other: &Governing) -> bool {
        (self.kind, &self.id) == (other.kind, &other.id) && !self.id.is_empty() && self.scope() == other.scope()
    }

    pub fn noun(&self) -> &'static str {
        match self.kind {
            Governs::Definition => "policy definition",
            Governs::Assignment => "policy assignment",
            Governs::Exemption => "policy exemption",
            Governs::OrganisationPolicy => "organisation policy",
            Governs::CustomConstraint => "custom constraint",
            Governs::DenyPolicy => "deny policy",
            Governs::Tag => "tag",
        }
    }
}
