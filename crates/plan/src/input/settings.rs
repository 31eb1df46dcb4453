//! Settings: what upstream's files cannot say.

use tightship_iam::Arn;
use tightship_source::{Field, Finding, Span};

use super::tags::{self, GivenTag};
use super::{Given, is_spelt_with};

#[derive(Clone, Debug)]
pub struct Settings {
    pub span: Span,
    pub roles: Roles,
    pub tags: Vec<GivenTag>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { span: Span::NOWHERE, roles: Roles::default(), tags: Vec::new() }
    }
}

/// The company's rules for roles.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// A template with `{cluster}` and `{role}`.
    pub name: Option<Given>,
    pub path: Option<Given>,
    pub boundary: Option<Given<Arn>>,
    /// The name of an existing role for the bootstrap machine.
    pub bootstrap: Option<Given>,
}

impl Settings {
    pub(crate) fn read(root: Field<'_>) -> Settings {
        root.only(&["apiVersion", "kind", "metadata", "roles", "tags", "tls"]);
        root.at("apiVersion").required().one_of(&["tightship/v1"]);
        root.at("kind").required().one_of(&["Settings"]);
        Settings {
            span: root.at("kind").span(),
            roles: Roles::read(root.at("roles")),
            tags: tags::read(root.at("tags")),
        }
    }
}

impl Roles {
    fn read(field: Field<'_>) -> Roles {
        field.only(&["name", "path", "permissionsBoundary", "bootstrap"]);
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
        Roles { name, path, boundary, bootstrap: Given::text(field.at("bootstrap")) }
    }

    pub fn path(&self) -> &str {
        self.path.as_ref().map_or("/", |path| &path.value)
    }

    /// The name that the template gives a role, if there is a template.
    pub fn name_for(&self, cluster: &str, role: &str) -> Option<String> {
        self.name.as_ref().map(|template| fill(&template.value, cluster, role))
    }
}

fn fill(template: &str, cluster: &str, role: &str) -> String {
    template.replace("{cluster}", cluster).replace("{role}", role)
}
