//! Roles, bindings and ConfigMaps, from manifests, dumps and OLM's ClusterServiceVersions.

use std::collections::BTreeMap;
use std::fmt;

use compact_str::CompactString as Text;
use serde_json::{Value as Json, json};
use tightship_source::{Document, Field, Key as Step, Locator, Problems, Span};

use crate::user::Subject;
use crate::{PolicyRule, User};

pub(crate) const GROUP: &str = "rbac.authorization.k8s.io";
/// The annotation that names the user who writes an object.
pub const CREATED_BY: &str = "tightship/created-by";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Role,
    ClusterRole,
    RoleBinding,
    ClusterRoleBinding,
    ConfigMap,
}

impl Kind {
    pub const RBAC: [Kind; 4] = [Kind::Role, Kind::ClusterRole, Kind::RoleBinding, Kind::ClusterRoleBinding];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Role => "Role",
            Kind::ClusterRole => "ClusterRole",
            Kind::RoleBinding => "RoleBinding",
            Kind::ClusterRoleBinding => "ClusterRoleBinding",
            Kind::ConfigMap => "ConfigMap",
        }
    }

    pub fn resource(self) -> &'static str {
        match self {
            Kind::Role => "roles",
            Kind::ClusterRole => "clusterroles",
            Kind::RoleBinding => "rolebindings",
            Kind::ClusterRoleBinding => "clusterrolebindings",
            Kind::ConfigMap => "configmaps",
        }
    }

    pub fn group(self) -> &'static str {
        if self == Kind::ConfigMap { "" } else { GROUP }
    }

    pub fn is_role(self) -> bool {
        matches!(self, Kind::Role | Kind::ClusterRole)
    }

    fn is_namespaced(self) -> bool {
        !matches!(self, Kind::ClusterRole | Kind::ClusterRoleBinding)
    }
}

/// What names an object. The namespace of one that has none is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    pub namespace: Text,
    pub name: Text,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} `{}{slash}{}`", self.kind.name(), self.namespace, self.name)
    }
}

/// One of a label selector's requirements.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Requirement {
    key: Text,
    /// None for any value.
    values: Option<Vec<String>>,
    negated: bool,
}

pub(crate) type Pairs = BTreeMap<Text, Text>;

#[derive(Clone, Debug)]
pub struct Object {
    pub key: Key,
    pub span: Span,
    pub labels: Pairs,
    pub annotations: Pairs,
    pub rules: Vec<PolicyRule>,
    pub(crate) selectors: Vec<Vec<Requirement>>,
    /// The role that a binding grants, and the line that names it.
    pub role: Option<(Key, Span)>,
    pub(crate) subjects: Vec<Subject>,
    /// The other fields, as they would be sent.
    pub(crate) rest: Vec<(&'static str, Json)>,
    /// Who writes it, if that is not the user whom the run is about.
    pub creator: Option<Text>,
    /// Its document, and the way from there to its rules.
    pub(crate) place: (Locator, Vec<Step>),
    /// Whether OLM makes it from a ClusterServiceVersion, so that it is not for us to write.
    pub is_derived: bool,
}

fn pairs(map: Field<'_>) -> Pairs {
    map.entries().map(|each| (each.name().into(), each.text().unwrap_or_default().into())).collect()
}

fn pairs_json(pairs: &Pairs) -> Json {
    pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
}

/// The objects in a document, or nothing if it is of another kind. `namespace` is for those that name none.
pub fn read(document: &Document, namespace: &str, problems: &Problems) -> Option<Vec<Object>> {
    let root = document.field(problems);
    if (document.group(), document.kind()) == ("operators.coreos.com", "ClusterServiceVersion") {
        return Some(from_service_version(document, root, namespace));
    }
    // OpenShift's older group has the same kinds, with the same meaning.
    let group = if document.group() == "authorization.openshift.io" { GROUP } else { document.group() };
    let kind = Kind::RBAC
        .into_iter()
        .chain([Kind::ConfigMap])
        .find(|kind| kind.name() == document.kind() && kind.group() == group);
    if kind.is_none() && document.group() == GROUP {
        root.at("kind").one_of(&Kind::RBAC.map(Kind::name));
    }
    Some(vec![Object::read(kind?, root, namespace, document.locator())])
}

impl Object {
    pub(crate) fn new(key: Key, span: Span, place: Locator) -> Object {
        Object {
            key,
            span,
            labels: Pairs::new(),
            annotations: Pairs::new(),
            rules: Vec::new(),
            selectors: Vec::new(),
            role: None,
            subjects: Vec::new(),
            rest: Vec::new(),
            creator: None,
            place: (place, Vec::new()),
            is_derived: false,
        }
    }

    pub fn read(kind: Kind, root: Field<'_>, default_namespace: &str, place: Locator) -> Object {
        let metadata = root.at("metadata");
        let namespace =
            if kind.is_namespaced() { metadata.at("namespace").set_text().unwrap_or(default_namespace) } else { "" };
        let name = metadata.at("name").or(metadata.at("generateName"));
        let key = Key { kind, namespace: namespace.into(), name: name.required_text().into() };
        if [&key.name, &key.namespace]
            .iter()
            .any(|text| text.contains(['/', '%']) || matches!(text.as_str(), "." | ".."))
        {
            name.reject("a name may not be `.` or `..`, or hold `/` or `%`");
        }
        let mut object = Object::new(key, name.span(), place);
        (object.labels, object.annotations) = (pairs(metadata.at("labels")), pairs(metadata.at("annotations")));
        object.creator = object.annotations.get(CREATED_BY).filter(|name| !name.is_empty()).cloned();
        match kind {
            Kind::Role | Kind::ClusterRole => {
                object.read_role(root.only(&["apiVersion", "kind", "metadata", "rules", "aggregationRule"]))
            }
            Kind::RoleBinding | Kind::ClusterRoleBinding => object.read_binding(root),
            Kind::ConfigMap => {
                object.rest.extend(["data", "binaryData"].map(|name| (name, pairs_json(&pairs(root.at(name))))));
                object.rest.extend(root.at("immutable").flag().map(|flag| ("immutable", flag.into())));
            }
        }
        object
    }

    fn read_role(&mut self, root: Field<'_>) {
        self.rules = root.at("rules").items().map(PolicyRule::read).collect();
        let expression = |each: Field<'_>| {
            let operator =
                each.at("operator").required().one_of(&["In", "NotIn", "Exists", "DoesNotExist"]).unwrap_or_default();
            let values = operator.ends_with("In").then(|| each.at("values").texts());
            Requirement { key: each.at("key").required_text().into(), values, negated: operator.contains("Not") }
        };
        let mut sent = Vec::new();
        for selector in root.path("aggregationRule.clusterRoleSelectors").items() {
            let (labels, expressions) = (pairs(selector.at("matchLabels")), selector.at("matchExpressions"));
            sent.push(json!({"matchLabels": pairs_json(&labels), "matchExpressions": expressions.node().map_or(json!([]), |node| node.to_json())}));
            let exact = labels.into_iter().map(|(key, value)| Requirement {
                key,
                values: Some(vec![value.into()]),
                negated: false,
            });
            self.selectors.push(exact.chain(expressions.items().map(expression)).collect());
        }
        self.rest.extend((!sent.is_empty()).then(|| ("aggregationRule", json!({"clusterRoleSelectors": sent}))));
    }

    fn read_binding(&mut self, root: Field<'_>) {
        root.only(&["apiVersion", "kind", "metadata", "roleRef", "subjects", "userNames", "groupNames"]);
        let reference = root.at("roleRef").required();
        let kinds: &[_] = if self.key.kind == Kind::RoleBinding { &["Role", "ClusterRole"] } else { &["ClusterRole"] };
        let local =
            reference.at("kind").one_of(kinds).map_or(reference.at("namespace").exists(), |kind| kind == "Role");
        let (kind, namespace) =
            if local { (Kind::Role, self.key.namespace.clone()) } else { (Kind::ClusterRole, Text::default()) };
        self.role = Some((
            Key { kind, namespace, name: reference.at("name").required_text().into() },
            reference.at("name").span(),
        ));
        for subject in root.at("subjects").items() {
            let name = subject.at("name").required_text();
            let subject = match subject.at("kind").required().one_of(&[
                "User",
                "Group",
                "ServiceAccount",
                "SystemUser",
                "SystemGroup",
            ]) {
                Some("ServiceAccount") => {
                    let namespace = subject.at("namespace").set_text().unwrap_or(&self.key.namespace);
                    if namespace.is_empty() {
                        subject.reject("in a ClusterRoleBinding, a service account needs its `namespace`");
                    }
                    Subject::User(format!("system:serviceaccount:{namespace}:{name}").into())
                }
                Some("Group" | "SystemGroup") => Subject::Group(name.into()),
                _ => Subject::User(name.into()),
            };
            self.subjects.push(subject);
        }
        let sent = |subject: Field<'_>| -> Json {
            let group = (subject.at("kind").text() != Some("ServiceAccount")).then_some(("apiGroup", GROUP));
            ["kind", "name", "namespace"]
                .into_iter()
                .filter_map(|key| Some((key, subject.at(key).set_text()?)))
                // Kubernetes knows OpenShift's `SystemUser` and `SystemGroup` as plain users and groups.
                .map(|(key, text)| (key, if key == "kind" { text.trim_start_matches("System") } else { text }))
                .chain(group)
                .collect()
        };
        self.rest.push(("subjects", root.at("subjects").items().map(sent).collect()));
    }

    /// Who writes it: its creator, or else `user`.
    pub fn author(&self, user: Option<&User>) -> Option<User> {
        User::author(self.creator.as_deref(), user)
    }

    /// Whether it can only be meant for OpenShift.
    pub fn is_for_openshift(&self) -> bool {
        let is_its_own = |name: &str| {
            ["system:openshift:", "system:image-", "registry-"].iter().any(|start| name.starts_with(start))
                || ["cluster-reader", "self-provisioner", "basic-user", "storage-admin", "sudoer"].contains(&name)
        };
        self.rules.iter().flat_map(|rule| &rule.groups).any(|group| group.ends_with(".openshift.io"))
            || self.role.as_ref().is_some_and(|(role, _)| role.kind == Kind::ClusterRole && is_its_own(&role.name))
    }

    /// A binding of `role` to one user.
    pub(crate) fn binding_of(role: &Object, user: &str) -> Object {
        let kind = if role.key.kind == Kind::Role { Kind::RoleBinding } else { Kind::ClusterRoleBinding };
        let subject = match user.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':')) {
            Some((namespace, name)) => json!({"kind": "ServiceAccount", "name": name, "namespace": namespace}),
            None => json!({"kind": "User", "name": user, "apiGroup": GROUP}),
        };
        Object {
            key: Key { kind, ..role.key.clone() },
            rules: Vec::new(),
            role: Some((role.key.clone(), role.span)),
            subjects: vec![Subject::User(user.into())],
            rest: vec![("subjects", json!([subject]))],
            ..role.clone()
        }
    }

    /// For each selector, the key of a label without which it takes no role.
    pub(crate) fn demanded_labels(&self) -> impl Iterator<Item = Option<Text>> {
        self.selectors.iter().map(|selector| selector.iter().find(|each| !each.negated).map(|each| each.key.clone()))
    }

    /// Whether this role's aggregation rule takes in `other`.
    pub(crate) fn selects(&self, other: &Object) -> bool {
        let holds = |each: &Requirement| {
            let found = other
                .labels
                .get(&each.key)
                .is_some_and(|value| each.values.as_ref().is_none_or(|values| values.iter().any(|v| v == value)));
            found != each.negated
        };
        other.key.kind == Kind::ClusterRole
            && other.key != self.key
            && self.selectors.iter().any(|selector| selector.iter().all(holds))
    }

    /// The object as it is sent to the server. An aggregated role's rules are the controller's to write.
    pub fn manifest(&self) -> Json {
        let Key { kind, namespace, name } = &self.key;
        let is_set = |(_, value): &(&str, Json)| *value != json!("") && *value != json!({}) && *value != json!([]);
        let metadata = [
            ("name", json!(name.as_str())),
            ("namespace", json!(namespace.as_str())),
            ("labels", pairs_json(&self.labels)),
            ("annotations", pairs_json(&self.annotations)),
        ];
        let version = if *kind == Kind::ConfigMap { "v1".to_owned() } else { format!("{GROUP}/v1") };
        let head = [
            ("apiVersion", json!(version)),
            ("kind", json!(kind.name())),
            ("metadata", metadata.into_iter().filter(is_set).collect()),
        ];
        let rules = self.selectors.is_empty().then(|| ("rules", self.rules.iter().map(PolicyRule::to_json).collect()));
        let role = self.role.as_ref().map(|(role, _)| {
            ("roleRef", json!({"apiGroup": GROUP, "kind": role.kind.name(), "name": role.name.as_str()}))
        });
        head.into_iter().chain(rules).chain(role).chain(self.rest.iter().cloned()).filter(is_set).collect()
    }

    /// Whether `stored` says all that this object does. Labels, annotations and data that others added do not count.
    pub fn is_met_by(&self, stored: &Object) -> bool {
        let within = |own: &Pairs, all: &Pairs| own.iter().all(|(key, value)| all.get(key) == Some(value));
        let is_stored = |(field, own): &(&str, Json)| {
            let all = stored.rest.iter().find(|(name, _)| name == field).map_or(&Json::Null, |(_, all)| all);
            own.as_object().map_or(own == all, |own| own.iter().all(|(key, value)| all.get(key) == Some(value)))
        };
        let same_body = match self.key.kind {
            Kind::ConfigMap => self.rest.iter().all(is_stored),
            _ => {
                let relabelled =
                    Object { labels: stored.labels.clone(), annotations: stored.annotations.clone(), ..self.clone() };
                relabelled.manifest() == stored.manifest()
            }
        };
        within(&self.labels, &stored.labels) && within(&self.annotations, &stored.annotations) && same_body
    }
}

/// The roles and bindings that OLM makes for an operator's service accounts.
fn from_service_version(document: &Document, root: Field<'_>, default_namespace: &str) -> Vec<Object> {
    // Bundles are published with this word in place of a namespace.
    let namespace =
        root.path("metadata.namespace").set_text().filter(|name| *name != "placeholder").unwrap_or(default_namespace);
    let version = root.path("metadata.name").required_text();
    let mut objects = Vec::new();
    for (list, kind, scope) in [("permissions", Kind::Role, namespace), ("clusterPermissions", Kind::ClusterRole, "")] {
        for (index, entry) in root.path("spec.install.spec").at(list).items().enumerate() {
            let account = entry.at("serviceAccountName");
            let key = Key {
                kind,
                namespace: scope.into(),
                name: format!("{version}-{}-{index}", account.required_text()).into(),
            };
            let mut role = Object::new(key, account.span(), document.locator());
            role.rules = entry.at("rules").items().map(PolicyRule::read).collect();
            role.place.1 = vec!["spec".into(), "install".into(), "spec".into(), list.into(), index.into()];
            role.creator = root.path("metadata.annotations").at(CREATED_BY).set_text().map(Text::from);
            role.is_derived = true;
            let binding =
                Object::binding_of(&role, &format!("system:serviceaccount:{namespace}:{}", account.required_text()));
            objects.extend([role, binding]);
        }
    }
    objects
}
