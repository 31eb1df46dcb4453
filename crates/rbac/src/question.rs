//! The questions of `simulate rbac`: some objects, a user, and a write or an access.

use serde_json::{Value as Json, json};
use tightship_source::{Document, Field};

use crate::{Access, Atom, Cluster, Decision, Object, User, Verb};

fn objects(field: Field<'_>) -> Vec<Object> {
    let read = field.node().and_then(|node| crate::read(&Document::alone(node.clone()), "default", field.problems()));
    if read.is_none() {
        field.reject("expected a role, a binding or a ConfigMap");
    }
    read.unwrap_or_default()
}

/// The answer to a question, or nothing after its faults have gone to the field's problems.
pub fn answer(question: Field<'_>) -> Option<Json> {
    question.only(&["id", "objects", "user", "groups", "write", "access", "expect"]);
    let mut cluster = Cluster::with_defaults();
    question.at("objects").items().flat_map(objects).for_each(|object| cluster.insert(object.into()));
    let user = User { name: question.at("user").required_text().to_owned(), groups: question.at("groups").texts() };
    let (write, access) = (question.at("write"), question.at("access"));
    let decision = if access.exists() {
        access.only(&["verb", "apiGroup", "resource", "subresource", "name", "namespace", "nonResourceURL"]);
        let text = |name| access.at(name).text().unwrap_or_default();
        let (verb, url) = (access.at("verb").required_text(), access.at("nonResourceURL").text());
        let namespace = if url.is_some() { "" } else { text("namespace") };
        let access = Access {
            verb,
            group: text("apiGroup"),
            resource: text("resource"),
            subresource: text("subresource"),
            name: text("name"),
            namespace,
            url,
        };
        if cluster.allows(&user, access) { Decision::Allowed } else { Decision::Forbidden("") }
    } else {
        let verb = match write.required().at("verb").required().one_of(&["create", "update", "apply", "delete"])? {
            "create" => Verb::Create,
            "update" => Verb::Update,
            "apply" => Verb::Apply,
            _ => Verb::Delete,
        };
        cluster.judge(&user, verb, objects(write.at("object")).first()?)
    };
    let id = question.at("id").node().map(|node| node.to_json());
    (!question.problems().has_errors()).then(|| match decision {
        Decision::Allowed => json!({"id": id, "decision": "allowed"}),
        Decision::Forbidden(_) => json!({"id": id, "decision": "forbidden"}),
        Decision::MissingRole => json!({"id": id, "decision": "missingRole"}),
        Decision::NeedsEverything => json!({"id": id, "decision": "escalation", "missing": []}),
        Decision::Escalation(missing) => {
            json!({"id": id, "decision": "escalation", "missing": missing.iter().map(Atom::to_json).collect::<Json>()})
        }
    })
}
