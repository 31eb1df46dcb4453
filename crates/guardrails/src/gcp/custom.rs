//! Custom constraints, whose conditions are CEL over the resource.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{Expr, LiteralValue};
use cel::extractors::This;
use cel::{Context, ExecutionError, IdedExpr, Program, Value};
use serde_json::Value as Json;
use tightship_iam::text::{ID, has_holes};
use tightship_source::load;

use crate::governing::{text, texts};

/// GCP takes 1,000 characters. Anything much longer is not one of its conditions.
const LONGEST: usize = 2000;
const DEEPEST: i32 = 8;
const LONGEST_CHAIN: usize = 40;
/// Unlike values for the open part of a name: a random end, a zone's letter or a machine's number. An answer that differs
/// for them is not known.
const SAMPLES: [&str; 10] = ["b2c4d", "zx9wv", "a", "b", "c", "d", "f", "0", "1", "2"];

static DEFAULTS: LazyLock<BTreeMap<String, Json>> =
    LazyLock::new(|| load::built_in("defaults", include_str!("../../data/gcp-defaults.yaml")));

thread_local! {
    /// Parsing costs far more than evaluating, and each condition meets many calls.
    static COMPILED: RefCell<BTreeMap<String, Option<Rc<Program>>>> = RefCell::default();
}

pub(super) fn compile(source: &str) -> Option<Rc<Program>> {
    COMPILED.with_borrow_mut(|all| all.entry(source.to_owned()).or_insert_with(|| parse(source).map(Rc::new)).clone())
}

fn parse(source: &str) -> Option<Program> {
    // The parser goes down many frames for each bracket, and the evaluator some for each operator of a chain.
    let depths = source.chars().scan(0, |depth, c| {
        *depth = (*depth + i32::from("([{?".contains(c)) - i32::from(")]}".contains(c))).max(0);
        Some(*depth)
    });
    let links = |term: &str| {
        term.matches(['+', '-', '*', '/', '%', '!', '<', '>', '=', '.', '[']).count() + term.matches(" in ").count()
    };
    let is_short = source.split(['&', '|', ',']).all(|term| links(term) <= LONGEST_CHAIN);
    (source.len() <= LONGEST && depths.max() <= Some(DEEPEST) && is_short).then(|| Program::compile(source).ok())?
}

pub(super) fn text_of(expression: &IdedExpr) -> Option<String> {
    if let Expr::Literal(LiteralValue::String(text)) = &expression.expr { Some(text.inner().to_owned()) } else { None }
}

/// `sent` with the `defaults` of what it leaves out.
fn filled(sent: Option<&Json>, defaults: &Json) -> Json {
    match (sent, defaults) {
        (Some(Json::Array(items)), Json::Array(each)) => {
            items.iter().map(|item| filled(Some(item), each.first().unwrap_or(&Json::Null))).collect()
        }
        (None, Json::Array(_)) => Json::Array(Vec::new()),
        (None | Some(Json::Object(_)), Json::Object(defaults)) => {
            let mut whole = sent.and_then(Json::as_object).cloned().unwrap_or_default();
            whole.extend(
                defaults.iter().map(|(key, default)| (key.clone(), filled(sent.and_then(|it| it.get(key)), default))),
            );
            whole.into()
        }
        _ => sent.unwrap_or(defaults).clone(),
    }
}

/// The first field that a condition asks for with `has`, and that `is_modelled` does not know.
fn unmodelled<'e>(expression: &'e IdedExpr, is_modelled: &impl Fn(&str) -> bool) -> Option<&'e str> {
    let inner: Vec<&IdedExpr> = match &expression.expr {
        Expr::Select(select) => {
            let is_a_label = matches!(&select.operand.expr, Expr::Select(outer) if outer.field == "labels");
            if select.test && !is_a_label && !is_modelled(&select.field) {
                return Some(&select.field);
            }
            vec![&select.operand]
        }
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(each) => vec![&each.iter_range, &each.loop_step],
        Expr::List(list) => list.elements.iter().collect(),
        _ => Vec::new(),
    };
    inner.into_iter().find_map(|each| unmodelled(each, is_modelled))
}

fn has_field(value: &Json, name: &str) -> bool {
    match value {
        Json::Array(items) => items.iter().any(|item| has_field(item, name)),
        Json::Object(members) => members.iter().any(|(key, inner)| key == name || has_field(inner, name)),
        _ => false,
    }
}

/// Whether a firewall rule's `allowed` or `denied` takes in a protocol's port.
fn contains_port(entries: &Value, protocol: &str, port: &str) -> bool {
    let (Value::List(entries), Ok(port)) = (entries, port.parse::<u16>()) else { return false };
    let holds = |range: &Value| {
        let Value::String(range) = range else { return false };
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        low.parse().is_ok_and(|low: u16| low <= port) && high.parse().is_ok_and(|high: u16| port <= high)
    };
    entries.iter().any(|entry| {
        let Value::Map(entry) = entry else { return false };
        let field = |name: &str| entry.map.get(&cel::objects::Key::from(name));
        let is_of_it = matches!(field("IPProtocol"), Some(Value::String(own)) if **own == "all" || own.eq_ignore_ascii_case(protocol));
        is_of_it && !matches!(field("ports"), Some(Value::List(ports)) if !ports.is_empty() && !ports.iter().any(holds))
    })
}

fn evaluate(program: &Program, resource: &str, own_tags: Option<&[String]>) -> Result<bool, String> {
    type Text = Arc<String>;
    let (resource, mut context): (Json, _) = (resource.parse().unwrap_or_default(), Context::default());
    context.add_variable("resource", resource).map_err(|error| error.to_string())?;
    let contains = |This(entries): This<Value>, protocol: Text, port: Text| contains_port(&entries, &protocol, &port);
    context.add_function("containsFirewallPort", contains).map_err(|error| error.to_string())?;
    if let Some(tags) = own_tags.map(<[String]>::to_vec) {
        let has = move |This(_): This<Value>, key: Text| tags.iter().any(|tag| tag.starts_with(&format!("{key}/")));
        context.add_function("hasDirectTagKey", has).map_err(|error| error.to_string())?;
    }
    match program.execute(&context) {
        Ok(Value::Bool(holds)) => Ok(holds),
        Err(ExecutionError::NoSuchKey(field)) => Err(format!("the field `{field}`, which is not modelled")),
        Err(ExecutionError::UndeclaredReference(name)) => Err(format!("`{name}`, which is not modelled")),
        _ => Err("a condition that does not come to true or false".into()),
    }
}

/// Whether a constraint is about the making of resources of this type. A grant changes a policy that exists.
pub(super) fn is_about(constraint: &Json, kind: &str) -> bool {
    let applies = |method: &&str| {
        ["CREATE", "GOVERN_TAGS"].contains(method) || (*method == "UPDATE" && kind.ends_with("/AllowPolicy"))
    };
    texts(constraint, "resourceTypes").contains(&kind) && texts(constraint, "methodTypes").iter().any(applies)
}

/// Whether the constraint refuses a resource, or what that turns on. `own_tags` are those that it is made with, if known.
pub(super) fn refuses(constraint: &Json, kind: &str, body: &Json, own_tags: Option<&[String]>) -> Result<bool, String> {
    let source = text(constraint, "condition");
    if body.is_null() {
        return Err(format!("the fields of a `{kind}` that the forecast does not describe"));
    }
    let program = compile(source).ok_or("a condition that cannot be read")?;
    let defaults = DEFAULTS.get(kind).unwrap_or(&Json::Null);
    if let Some(field) = unmodelled(program.expression(), &|name| has_field(body, name) || has_field(defaults, name)) {
        return Err(format!("the field `{field}`, which is not modelled"));
    }
    // `has` tells a field that is left out from its default, so with it the defaults cannot be filled in.
    let whole = if source.contains("has(") { body.to_string() } else { filled(Some(body), defaults).to_string() };
    let samples = SAMPLES.iter().take(if has_holes(&whole) { SAMPLES.len() } else { 1 });
    let outcomes = samples.map(|sample| evaluate(&program, &whole.replace(ID, sample), own_tags));
    let open = || Err("a part of a name or a zone that is chosen during the install".to_owned());
    let holds = outcomes.reduce(|one, other| if one == other { one } else { open() }).unwrap_or_else(open)?;
    match text(constraint, "actionType") {
        "DENY" => Ok(holds),
        "ALLOW" => Ok(!holds),
        _ => Err("its `actionType`, which is neither ALLOW nor DENY".into()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn allow_and_deny_are_opposites_on_any_condition(
            words in prop::collection::vec(prop::sample::select(vec![
                "resource.name", "resource.x", "'a'", "==", "!=", "&&", "||", "!", "(", ")", "[", "]", "1", "true", ".size()", "in", "/", "0", "\"",
            ]), 0..9),
        ) {
            let [deny, allow] = ["DENY", "ALLOW"].map(|how| {
                refuses(&json!({"condition": words.join(" "), "actionType": how}), "", &json!({"name": "a"}), None)
            });
            prop_assert_eq!(deny, allow.map(|refuses| !refuses));
        }
    }

    #[test]
    fn what_is_within_the_limits_fits_the_stack_and_the_rest_is_refused() {
        let outcome =
            |condition: String| refuses(&json!({"condition": condition, "actionType": "DENY"}), "", &json!({}), None);
        let nested = |depth: usize, inner: &str| format!("{}{inner}{}", "(".repeat(depth), ")".repeat(depth));
        let chain = |length: usize| format!("1{} > 0", "+1".repeat(length));
        assert_eq!(outcome(nested(8, &chain(39))), Ok(true));
        assert_eq!(outcome(["false"; 250].join("||")), Ok(false));
        for condition in
            [nested(150, "true"), nested(3000, "true"), chain(900), format!("{}true", "true?true:".repeat(150))]
        {
            assert!(outcome(condition).is_err());
        }
    }
}
