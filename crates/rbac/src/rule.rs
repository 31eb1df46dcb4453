//! Policy rules: what they allow, and what they cover.

use compact_str::CompactString as Text;
use serde_json::{Value as Json, json};
use tightship_source::{Field, Span};

/// Single permissions in one rule. Past it, a rule is refused and not expanded.
const MOST_ATOMS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct PolicyRule {
    pub groups: Vec<Text>,
    pub resources: Vec<Text>,
    pub names: Vec<Text>,
    pub urls: Vec<Text>,
    pub verbs: Vec<Text>,
    pub span: Span,
}

/// One permission. The order is the one in which missing ones are listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    Resource { group: Text, resource: Text, name: Option<Text>, verb: Text },
    Url { url: Text, verb: Text },
}

/// A request, as the authorizer sees it. What it lacks is the empty text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    pub subresource: &'a str,
    pub name: &'a str,
    pub namespace: &'a str,
    pub url: Option<&'a str>,
}

fn has(list: &[Text], wanted: &str) -> bool {
    list.iter().any(|item| item == "*" || item == wanted)
}

impl PolicyRule {
    pub(crate) fn read(field: Field<'_>) -> PolicyRule {
        // Old dumps of OpenShift have `attributeRestrictions`, which Kubernetes ignores.
        field.only(&["apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs", "attributeRestrictions"]);

        // As for Go, a null in a list of strings is the empty string.
        let list = |name| field.at(name).items().map(|item| item.text().unwrap_or_default().into()).collect();
        let rule = PolicyRule {
            groups: list("apiGroups"),
            resources: list("resources"),
            names: list("resourceNames"),
            urls: list("nonResourceURLs"),
            verbs: list("verbs"),
            span: field.at("resources").or(field.at("nonResourceURLs")).span(),
        };
        let sizes = [&rule.groups, &rule.resources, &rule.names, &rule.urls, &rule.verbs].map(|list| list.len().max(1));
        if sizes.into_iter().fold(1, usize::saturating_mul) > MOST_ATOMS {
            field.reject(format!("this rule stands for more than the limit of {MOST_ATOMS} permissions"));
        }
        rule
    }

    pub fn to_json(&self) -> Json {
        let lists = [
            ("apiGroups", &self.groups),
            ("resources", &self.resources),
            ("resourceNames", &self.names),
            ("nonResourceURLs", &self.urls),
            ("verbs", &self.verbs),
        ];
        let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
        lists.map(|(name, list)| (name, list.iter().map(Text::as_str).collect::<Json>())).collect()
    }

    fn has_url(&self, url: &str) -> bool {
        self.urls.iter().any(|own| own == url || (own.ends_with('*') && url.starts_with(own.trim_end_matches('*'))))
    }

    fn has_subresource(&self, subresource: &str) -> bool {
        self.resources.iter().any(|own| own.strip_prefix("*/") == Some(subresource))
    }

    pub(crate) fn allows(&self, access: Access<'_>) -> bool {
        let Access { verb, group, resource, subresource, name, url, .. } = access;
        let has_resource = || match subresource {
            "" => has(&self.resources, resource),
            _ => has(&self.resources, &format!("{resource}/{subresource}")) || self.has_subresource(subresource),
        };
        let on_resource = || {
            has(&self.groups, group)
                && has_resource()
                && (self.names.is_empty() || self.names.iter().any(|own| own == name))
        };
        has(&self.verbs, verb) && url.map_or_else(on_resource, |url| self.has_url(url))
    }

    /// Whether holding this rule is enough to grant `atom`. Unlike in a request, its `*` is covered only by a `*`.
    pub(crate) fn covers(&self, atom: &Atom) -> bool {
        match atom {
            Atom::Url { url, verb } => has(&self.verbs, verb) && self.has_url(url) && self.names.is_empty(),
            Atom::Resource { group, resource, name, verb } => {
                has(&self.verbs, verb)
                    && has(&self.groups, group)
                    && (has(&self.resources, resource)
                        || resource.split_once('/').is_some_and(|(_, sub)| self.has_subresource(sub)))
                    && (self.names.is_empty() || name.as_ref().is_some_and(|name| self.names.contains(name)))
            }
        }
    }

    pub(crate) fn atoms(&self) -> Vec<Atom> {
        let mut atoms = Vec::new();
        for verb in &self.verbs {
            for (group, resource) in
                self.groups.iter().flat_map(|group| self.resources.iter().map(move |resource| (group, resource)))
            {
                let names = self.names.iter().cloned().map(Some).chain(self.names.is_empty().then_some(None));
                atoms.extend(names.map(|name| Atom::Resource {
                    group: group.clone(),
                    resource: resource.clone(),
                    name,
                    verb: verb.clone(),
                }));
            }
            atoms.extend(self.urls.iter().map(|url| Atom::Url { url: url.clone(), verb: verb.clone() }));
        }
        atoms
    }
}

impl Atom {
    pub(crate) fn group(&self) -> Option<&str> {
        if let Atom::Resource { group, .. } = self { Some(group) } else { None }
    }

    pub(crate) fn to_rule(&self) -> PolicyRule {
        let one = |text: &Text| vec![text.clone()];
        let none = PolicyRule {
            groups: vec![],
            resources: vec![],
            names: vec![],
            urls: vec![],
            verbs: vec![],
            span: Span::NOWHERE,
        };
        match self {
            Atom::Url { url, verb } => PolicyRule { urls: one(url), verbs: one(verb), ..none },
            Atom::Resource { group, resource, name, verb } => PolicyRule {
                groups: one(group),
                resources: one(resource),
                names: Vec::from_iter(name.clone()),
                verbs: one(verb),
                ..none
            },
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Atom::Url { url, verb } => json!({"nonResourceURL": url.as_str(), "verb": verb.as_str()}),
            Atom::Resource { group, resource, name, verb } => {
                let parts = [
                    ("apiGroup", Some(group)),
                    ("resource", Some(resource)),
                    ("resourceName", name.as_ref()),
                    ("verb", Some(verb)),
                ];
                parts.into_iter().filter_map(|(key, value)| Some((key, value?.as_str()))).collect()
            }
        }
    }
}
