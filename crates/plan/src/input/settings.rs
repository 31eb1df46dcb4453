//! Settings: what upstream's files cannot say.

use tightship_iam::text::like;
use tightship_iam::{Arn, Truth};
use tightship_source::{Field, Finding, Rule, Span, nearest};

use super::tags::{self, GivenTag};
use super::{Given, is_spelt_with};

#[derive(Clone, Debug)]
pub struct Settings {
    pub span: Span,
    pub roles: Roles,
    pub tags: Vec<GivenTag>,
    pub tls: Option<tightship_tls::Policy>,
    pub silence: Vec<Silence>,
    pub creators: Vec<Creator>,
    /// The issuer that the roles of CredentialsRequests trust.
    pub issuer: Option<Given>,
    /// The resource group of the identities that are made on Azure.
    pub identity_group: Option<Given>,
}

/// Who writes the Kubernetes objects that fit some patterns, for files that cannot be annotated.
#[derive(Clone, Debug)]
pub struct Creator {
    /// For the kind, the namespace and the name.
    patterns: [String; 3],
    pub user: String,
}

impl Creator {
    fn read(field: Field<'_>) -> Creator {
        field.only(&["kind", "namespace", "name", "user"]);
        let patterns = ["kind", "namespace", "name"].map(|key| field.at(key).set_text().unwrap_or("*").to_owned());
        Creator { patterns, user: field.at("user").required_text().to_owned() }
    }

    pub fn writes(&self, key: &tightship_rbac::Key) -> bool {
        let parts = [key.kind.name(), &key.namespace, &key.name];
        self.patterns
            .iter()
            .zip(parts)
            .all(|(pattern, part)| tightship_iam::text::like(pattern, part) == tightship_iam::Truth::Yes)
    }
}

/// Findings that `check` is not to report, and why.
#[derive(Clone, Debug)]
pub struct Silence {
    rule: Option<Rule>,
    /// JSON fields of the finding that must have these values.
    fields: Vec<(String, String)>,
    pub reason: String,
}

impl Silence {
    fn read(field: Field<'_>) -> Silence {
        field.only(&["rule", "reason", "sid", "actor"]);
        let name = field.at("rule").required_text();
        let rules = || Rule::ALL.iter().copied().filter(|rule| ![Rule::InvalidInput, Rule::CallFailed].contains(rule));
        let rule = rules().find(|rule| rule.name() == name);
        if rule.is_none() && !name.is_empty() {
            let mut finding =
                Finding::input(format!("`{name}` is not a rule that can be silenced"), field.at("rule").span());
            finding.help = nearest(name, rules().map(Rule::name)).map(|right| format!("did you mean `{right}`?"));
            field.problems().push(finding);
        }
        let fields =
            ["sid", "actor"].into_iter().filter_map(|key| Some((key.to_owned(), field.at(key).set_text()?.to_owned())));
        Silence { rule, fields: fields.collect(), reason: field.at("reason").required_text().to_owned() }
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.rule == Some(finding.rule)
            && self.fields.iter().all(|(key, value)| finding.fields.get(key).is_some_and(|own| own == value))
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
            creators: Vec::new(),
            issuer: None,
            identity_group: None,
        }
    }
}

/// The company's rules for roles.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// A template with `{cluster}` and `{role}`.
    pub name: Option<Given>,
    /// A template too.
    pub description: Option<String>,
    pub path: Option<Given>,
    pub boundary: Option<Given<Arn>>,
    /// The name of an existing role for the bootstrap machine.
    pub bootstrap: Option<Given>,
}

impl Settings {
    pub(crate) fn read(root: Field<'_>) -> Settings {
        root.only(&["apiVersion", "kind", "metadata", "roles", "tags", "tls", "silence", "issuerURL", "rbac", "azure"]);
        root.at("apiVersion").required().one_of(&["tightship/v1"]);
        root.at("kind").required().one_of(&["Settings"]);
        for open in root
            .at("tags")
            .entries()
            .filter(|tag| tag.node().and_then(|node| node.text()) == Some(crate::suggest::OPEN_VALUE))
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
            tags: tags::read(root.at("tags")),
            silence: root.at("silence").items().map(Silence::read).collect(),
            tls: tightship_tls::Policy::read(root.at("tls")),
            creators: root.at("rbac").only(&["createdBy"]).at("createdBy").items().map(Creator::read).collect(),
            issuer: super::hosted_cluster::issuer(root.at("issuerURL")),
            identity_group: super::platform::group(
                root.at("azure").only(&["identityResourceGroup"]).at("identityResourceGroup"),
            ),
        }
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
    pub(crate) fn unmet_by(&self, name: &str, clusters: &[String], fold: fn(&str) -> String) -> Option<&Given> {
        let fits =
            |template: &str, cluster: &str| like(&fold(&fill(template, cluster, "?*")), &fold(name)) == Truth::Yes;
        self.name.as_ref().filter(|template| !clusters.iter().any(|cluster| fits(&template.value, cluster)))
    }
}

fn fill(template: &str, cluster: &str, role: &str) -> String {
    template.replace("{cluster}", cluster).replace("{role}", role)
}
