//! Settings: what upstream's files cannot say.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::{JsonSchema, Schema};
use serde_json::{Value as Json, json};
use tightship_guardrails::StatedFact;
use tightship_iam::text::like;
use tightship_iam::{Arn, Truth, Variables};
use tightship_source::{Field, Finding, Problems, Rule, Span};

use crate::programs::Programs;
use crate::tags::{self, GivenTag};
use crate::{Given, is_spelt_with};

/// What upstream's files cannot say.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(title = "tightship Settings", deny_unknown_fields, transform = with_header)]
pub struct Settings {
    #[schemars(skip)]
    pub span: Span,
    #[schemars(with = "Option<Roles>")]
    pub roles: Roles,
    /// Put on everything that is made.
    #[schemars(with = "Option<BTreeMap<String, Option<TagValue>>>")]
    pub tags: Vec<GivenTag>,
    /// The issuer of service account tokens, if no other input gives one.
    #[schemars(rename = "issuerURL", regex(pattern = "^(https://.*)?$"))]
    pub issuer: Option<Given>,
    #[schemars(with = "Option<Azure>")]
    pub azure: Azure,
    #[schemars(with = "Option<Programs>")]
    pub programs: Programs,
    pub tls: Option<tightship_tls::Policy>,
    #[schemars(with = "Option<Rbac>")]
    pub rbac: Rbac,
    /// Values for the blanks of guardrails' templates, as `--var` gives them.
    #[schemars(with = "Option<BTreeMap<String, TagValue>>")]
    pub variables: Variables,
    /// Condition keys that only you can know.
    #[schemars(with = "Option<Vec<StatedFact>>")]
    pub facts: Vec<StatedFact>,
    /// Findings that `check` and the operator do not report.
    #[schemars(with = "Option<Vec<Silence>>")]
    pub silence: Vec<Silence>,
}

/// YAML reads a value without quotes as a number or a truth value, and a tag takes it as it is written.
#[derive(JsonSchema)]
#[schemars(extend("type" = ["string", "number", "boolean"]))]
struct TagValue;

/// Adds the keys that every document has, of which nothing is kept.
fn with_header(schema: &mut Schema) {
    if let Some(Json::Object(properties)) = schema.get_mut("properties") {
        properties.shift_insert(0, "apiVersion".into(), json!({"const": "tightship/v1"}));
        properties.shift_insert(1, "kind".into(), json!({"const": "Settings"}));
        properties.shift_insert(2, "metadata".into(), json!({"description": "Not read."}));
    }
    schema.insert("required".into(), json!(["apiVersion", "kind"]));
}

#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Azure {
    /// The resource group of the identities that are made.
    #[schemars(rename = "identityResourceGroup", length(max = 90))]
    pub identity_group: Option<Given>,
}

#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Rbac {
    /// The first entry that fits an object counts.
    #[schemars(rename = "createdBy", with = "Option<Vec<Creator>>")]
    pub creators: Vec<Creator>,
}

/// Who writes the Kubernetes objects that fit some patterns, for files that cannot be annotated.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Creator {
    /// A pattern for the object's kind, in which `*` stands for any text.
    kind: Option<String>,
    /// A pattern for the object's namespace, in which `*` stands for any text.
    namespace: Option<String>,
    /// A pattern for the object's name, in which `*` stands for any text.
    name: Option<String>,
    /// Who writes them.
    pub user: String,
}

impl Creator {
    fn read(field: Field<'_>) -> Creator {
        field.only(&["kind", "namespace", "name", "user"]);
        let [kind, namespace, name] =
            ["kind", "namespace", "name"].map(|key| field.at(key).set_text().map(str::to_owned));
        Creator { kind, namespace, name, user: field.at("user").required_text().to_owned() }
    }

    pub fn writes(&self, [kind, namespace, name]: [&str; 3]) -> bool {
        let parts = [(&self.kind, kind), (&self.namespace, namespace), (&self.name, name)];
        parts.iter().all(|(pattern, part)| pattern.as_ref().is_none_or(|pattern| like(pattern, part) == Truth::Yes))
    }
}

/// Findings that `check` is not to report, and why.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Silence {
    /// The rule's name.
    pub rule: Given,
    /// Why it is safe to leave out. It is required.
    pub reason: String,
    /// Only for this statement.
    sid: Option<String>,
    /// Only for this actor.
    actor: Option<String>,
    /// Only for this subject of the report's coverage.
    subject: Option<String>,
}

impl Silence {
    fn read(field: Field<'_>) -> Silence {
        field.only(&["rule", "reason", "sid", "actor", "subject"]);
        let [sid, actor, subject] = ["sid", "actor", "subject"].map(|key| field.at(key).set_text().map(str::to_owned));
        Silence {
            rule: Given::required(field.at("rule")),
            sid,
            actor,
            subject,
            reason: field.at("reason").required_text().to_owned(),
        }
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        let fits = |key: &str, wanted: &Option<String>| {
            wanted.as_ref().is_none_or(|wanted| finding.fields.get(key).is_some_and(|own| own == wanted))
        };
        let unjudged = finding.unjudged.as_ref();
        (self.rule.value == finding.rule.name() || (self.rule.value == Rule::NotJudged.name() && unjudged.is_some()))
            && fits("sid", &self.sid)
            && (fits("actor", &self.actor) || fits("credentialsRequest", &self.actor))
            && self.subject.as_ref().is_none_or(|subject| unjudged.is_some_and(|own| own.subject == *subject))
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            span: Span::NOWHERE,
            roles: Roles::default(),
            tags: Vec::new(),
            tls: None,
            silence: Vec::new(),
            variables: Variables::new(),
            facts: Vec::new(),
            rbac: Rbac::default(),
            issuer: None,
            azure: Azure::default(),
            programs: Programs::default(),
        }
    }
}

/// The company's rules for roles.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Roles {
    /// The name of each identity that is made. `{cluster}` is the infra id, and `{role}` is `master`, `worker` and so on.
    #[schemars(regex(pattern = r"^([^{}]|\{cluster\}|\{role\})*$"))]
    pub name: Option<Given>,
    /// Its description, with the same placeholders.
    #[schemars(length(max = 800))]
    pub description: Option<String>,
    /// The path of roles and instance profiles on AWS.
    #[schemars(regex(pattern = "^(/([A-Za-z0-9/_+=,.@-]*/)?)?$"), length(max = 512))]
    pub path: Option<Given>,
    /// The boundary of every role on AWS.
    #[schemars(rename = "permissionsBoundary", regex(pattern = r"^(arn:[a-z-]+:iam::(\d{12}|aws):policy/.+)?$"))]
    pub boundary: Option<Given<Arn>>,
    /// An existing identity for the bootstrap machine.
    pub bootstrap: Option<Given>,
}

impl Settings {
    pub(crate) fn read(root: Field<'_>) -> Settings {
        root.only(&[
            "apiVersion",
            "kind",
            "metadata",
            "roles",
            "tags",
            "tls",
            "silence",
            "issuerURL",
            "rbac",
            "azure",
            "programs",
            "variables",
            "facts",
        ]);
        root.at("apiVersion").required().one_of(&["tightship/v1"]);
        root.at("kind").required().one_of(&["Settings"]);
        for open in root.at("tags").entries().filter(|tag| tag.node().and_then(|node| node.text()) == Some(OPEN_VALUE))
        {
            let finding = tightship_source::Finding::new(
                Rule::TagInvalid,
                format!("the tag `{}` has yet to be filled in", open.name()),
                open.span(),
            );
            root.problems().push(finding.severity(tightship_source::Severity::Warning));
        }
        Settings {
            span: root.at("kind").span(),
            roles: Roles::read(root.at("roles")),
            programs: Programs::read(root.at("programs")),
            tags: tags::read(root.at("tags")),
            variables: root
                .at("variables")
                .entries()
                .map(|each| (each.name().into(), each.required_text().into()))
                .collect(),
            facts: root.at("facts").items().map(StatedFact::read).collect(),
            silence: root.at("silence").items().map(Silence::read).collect(),
            tls: tightship_tls::Policy::read(root.at("tls")),
            rbac: Rbac {
                creators: root.at("rbac").only(&["createdBy"]).at("createdBy").items().map(Creator::read).collect(),
            },
            issuer: crate::hosted_cluster::issuer(root.at("issuerURL")),
            azure: Azure {
                identity_group: crate::platform::group(
                    root.at("azure").only(&["identityResourceGroup"]).at("identityResourceGroup"),
                ),
            },
        }
    }

    /// Takes the place of the defaults. Nothing says how two would combine, so a second is an error.
    pub(crate) fn replace(self: &Arc<Self>, place: &mut Arc<Settings>, problems: &Problems) {
        if place.span != Span::NOWHERE {
            let finding = Finding::input("there is more than one Settings document", self.span);
            problems.push(finding.related(place.span, "the first is here"));
        }
        *place = Arc::clone(self);
    }
}

impl Roles {
    fn read(field: Field<'_>) -> Roles {
        field.only(&["name", "description", "path", "permissionsBoundary", "bootstrap"]);
        let reject = |given: &Given, message: &str, help: &str| {
            field.problems().push(Finding::input(message, given.span).help(help))
        };
        let name = Given::text(field.at("name"));
        if let Some(name) = name.as_ref().filter(|name| fill(&name.value, "", "").contains(['{', '}'])) {
            reject(name, "the role name has an unknown placeholder", "the placeholders are `{cluster}` and `{role}`");
        }
        let path = Given::text(field.at("path"));
        let is_path = |path: &str| path.starts_with('/') && path.ends_with('/') && is_spelt_with(path, "/_+=,.@-", 512);
        if let Some(path) = path.as_ref().filter(|path| !is_path(&path.value)) {
            let help = "write it like `/platform/`, in at most 512 letters, digits and `/_+=,.@-`";
            reject(path, "a path must begin and end with `/`", help);
        }
        let boundary = Given::text(field.at("permissionsBoundary")).and_then(|given| {
            let arn = given.value.parse::<Arn>().ok().filter(|arn| arn.is("policy"));
            if arn.is_none() {
                reject(
                    &given,
                    "the boundary is not a policy's ARN",
                    "write it like `arn:aws:iam::111122223333:policy/NAME`",
                );
            }
            Some(Given { value: arn?, span: given.span })
        });
        let description = field.at("description").set_text();
        if description
            .is_some_and(|text| text.len() > 800 || !text.chars().all(|c| matches!(c, ' '..='~' | '\u{a1}'..='\u{ff}')))
        {
            field.at("description").reject("a description takes at most 800 printable Latin-1 characters");
        }
        Roles {
            name,
            description: description.map(str::to_owned),
            path,
            boundary,
            bootstrap: Given::text(field.at("bootstrap")),
        }
    }

    pub fn path(&self) -> &str {
        self.path.as_ref().map_or("/", |path| &path.value)
    }

    pub fn description_for(&self, cluster: &str, role: &str) -> Option<String> {
        self.description.as_ref().map(|template| fill(template, cluster, role))
    }

    /// The name that the template gives a role, if there is a template.
    pub fn name_for(&self, cluster: &str, role: &str) -> Option<String> {
        self.name.as_ref().map(|template| fill(&template.value, cluster, role))
    }

    /// The template, if a brought `name` fits it for none of the `clusters`. Both are compared as `fold` leaves them.
    pub fn unmet_by(&self, name: &str, clusters: &[String], fold: fn(&str) -> String) -> Option<&Given> {
        let fits =
            |template: &str, cluster: &str| like(&fold(&fill(template, cluster, "?*")), &fold(name)) == Truth::Yes;
        self.name.as_ref().filter(|template| !clusters.iter().any(|cluster| fits(&template.value, cluster)))
    }
}

fn fill(template: &str, cluster: &str, role: &str) -> String {
    template.replace("{cluster}", cluster).replace("{role}", role)
}

/// Stands where a guardrail wants a tag and leaves its value open.
pub const OPEN_VALUE: &str = "CHANGE-ME";
