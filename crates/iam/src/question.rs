//! The questions of `simulate iam`: one request with all of its policies.

use serde_json::{Value as Json, json};
use tightship_source::{Field, Value};

use crate::{Context, Layer, Policies, Policy, Principal, Request, Why};

/// The answer to a question, or nothing after its faults have gone to the field's problems.
pub fn answer(question: Field<'_>) -> Option<Json> {
    question.only(&["id", "request", "identity", "boundary", "session", "resourcePolicy", "scps", "rcps", "expect"]);
    let request = question.at("request").required();
    request.only(&["principal", "action", "resource", "resourceAccount", "context", "unknownKeys"]);
    let principal = request.at("principal");
    let principal = Principal::parse(principal.required_text()).map_err(|error| principal.reject(error)).ok();
    let (action, resource) = (request.at("action").required_text(), request.at("resource").required_text());
    let context = context(request);
    let policies = Policies {
        endpoints: Vec::new(),
        identity: layer(question.at("identity")),
        boundary: optional(question.at("boundary")),
        session: optional(question.at("session")),
        resource: optional(question.at("resourcePolicy")),
        scps: levels(question.at("scps")),
        rcps: levels(question.at("rcps")),
        managed: Vec::new(),
        management_account: None,
    };
    let principal = principal?;
    let own_account = match &principal {
        Principal::Aws(arn) | Principal::Federated(arn) => arn.account(),
        Principal::Service(_) => "",
    };
    let in_arn = resource.split(':').nth(4).filter(|account| !matches!(*account, "" | "aws"));
    let resource_account = request.at("resourceAccount").set_text().or(in_arn).unwrap_or(own_account);
    if question.problems().has_errors() {
        return None;
    }

    let outcome =
        policies.evaluate(Request { principal: &principal, action, resource, resource_account, context: &context });
    let id = question.at("id").node().map(|node| node.to_json());
    let mut answer = json!({"id": id, "decision": outcome.decision.name()});
    if let (Some(cause), Some(answer)) = (outcome.causes.first(), answer.as_object_mut()) {
        answer.insert("layer".into(), cause.kind.name().into());
        if !cause.layer.name.is_empty() {
            answer.insert("level".into(), cause.layer.name.as_str().into());
        }
        if let Some((policy, index, statement)) = cause.statement.filter(|_| cause.why != Why::LacksAllow) {
            answer.insert("policy".into(), policy.name.as_str().into());
            answer.insert("statement".into(), index.into());
            answer.insert("sid".into(), statement.sid.as_deref().into());
        }
    }
    Some(answer)
}

fn context(request: Field<'_>) -> Context {
    let mut context = Context::default();
    for key in request.at("context").entries() {
        match key.node().map(|node| &node.value) {
            None => {}
            Some(Value::List(_)) => context.set_many(key.name(), key.items().filter_map(Field::text)),
            Some(_) => context.set(key.name(), key.text().unwrap_or_default()),
        }
    }
    request.at("unknownKeys").items().filter_map(Field::text).for_each(|key| context.set_unknown(key));
    context
}

fn layer(field: Field<'_>) -> Layer {
    let read = |(index, policy)| Policy::read(&format!("{}[{index}]", field.name()), policy);
    Layer::of(field.one_or_many().enumerate().map(read))
}

fn optional(field: Field<'_>) -> Option<Layer> {
    field.exists().then(|| layer(field))
}

fn levels(field: Field<'_>) -> Vec<Layer> {
    field.items().enumerate().map(|(depth, level)| Layer { name: depth.to_string(), ..layer(level) }).collect()
}
