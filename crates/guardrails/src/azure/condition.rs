//! Evaluates a policy's conditions and expressions on one resource.

use std::cell::{Cell, RefCell};

use serde_json::{Value as Json, json};
use tightship_iam::Truth;
use tightship_iam::text::has_holes;

use super::comparison::{compare, spelt};
use super::expression::Expression;
use super::field::{Path, known, open};
use super::functions;
use super::known::{Known, all, any, decided};
use super::resource::Resource;
use super::scope::{group_of, subscription_of};
use crate::Tested;
use crate::governing::{member, text};

/// How many conditions one rule may come to, with those in its counts. Azure's own limits allow fewer.
const MOST_STEPS: usize = 100_000;

/// What a rule can ask about.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) resource: &'a Resource,
    /// The body of its resource group, if that is known.
    pub(super) group: Option<&'a Json>,
    pub(super) api_version: &'a str,
}

/// The item that a `count` is at.
enum Current {
    OfField(Path, Json),
    Named(String, Json),
}

pub(super) struct Evaluation<'a> {
    setting: Option<Setting<'a>>,
    parameters: &'a Json,
    current: RefCell<Vec<Current>>,
    steps: Cell<usize>,
    /// The fields that were tested, but for the type.
    pub(super) tested: RefCell<Vec<Tested>>,
    pub(super) has_tested_the_type: Cell<bool>,
    /// An alias that it met of another resource type.
    pub(super) foreign: RefCell<Option<String>>,
}

impl<'a> Evaluation<'a> {
    pub(super) fn new(parameters: &'a Json, setting: Option<Setting<'a>>) -> Evaluation<'a> {
        let (current, steps, tested, has_tested_the_type, foreign) = Default::default();
        Evaluation { setting, parameters, current, steps, tested, has_tested_the_type, foreign }
    }

    fn setting(&self) -> Known<Setting<'a>> {
        self.setting.ok_or_else(|| "the resource".to_owned())
    }

    /// The values of a field, and whether it is one of many.
    fn field(&self, name: &str) -> Known<(Vec<Json>, bool)> {
        let resource = self.setting()?.resource;
        self.has_tested_the_type.update(|has| has || name.eq_ignore_ascii_case("type"));
        let Some(path) = Path::of(name, &resource.kind) else {
            self.foreign.replace(Some(name.to_owned()));
            return Ok(if name.contains("[*]") { (Vec::new(), true) } else { (vec![Json::Null], false) });
        };
        let current = self.current.borrow();
        let inner = current.iter().rev().find_map(|each| match each {
            Current::OfField(outer, item) => Some((path.within(outer)?, item)),
            Current::Named(..) => None,
        });
        let values = inner.as_ref().map_or_else(|| path.values(&resource.body), |(rest, item)| rest.values(item))?;
        let values = values.ok_or_else(|| format!("the alias `{name}`, which is not modelled"))?;
        Ok((values.into_iter().cloned().collect(), path.is_many()))
    }

    fn current(&self, name: &str) -> Known<Json> {
        let named = self.current.borrow().iter().rev().find_map(|each| match each {
            Current::Named(own, item) if name.is_empty() || own.eq_ignore_ascii_case(name) => Some(item.clone()),
            Current::OfField(_, item) if name.is_empty() => Some(item.clone()),
            _ => None,
        });
        named.map_or_else(
            || self.field(name).map(|(mut all, _)| if all.len() == 1 { all.remove(0) } else { all.into() }),
            Ok,
        )
    }

    fn call(&self, name: &str, arguments: &[Expression]) -> Known<Json> {
        if let ("if", [condition, then, otherwise]) = (name, arguments) {
            return self.expression(if self.expression(condition)? == true { then } else { otherwise });
        }
        let arguments: Vec<_> = arguments.iter().map(|each| self.expression(each)).collect::<Known<_>>()?;
        let first = arguments.first().and_then(Json::as_str).unwrap_or_default();
        let scope = |of: fn(&str) -> &str| Ok::<_, String>(of(&self.setting()?.resource.id));
        let last = |scope: &str| scope.rsplit('/').next().unwrap_or_default().to_owned();
        match name {
            "parameters" => known(
                member(self.parameters, first).ok_or_else(|| format!("the parameter `{first}`, which has no value"))?,
            )
            .cloned(),
            "current" => self.current(first),
            "field" => Ok(match self.field(first)? {
                (all, true) => all.into(),
                (mut one, false) => one.pop().filter(|value| !value.is_null()).unwrap_or("".into()),
            }),
            "requestcontext" => {
                Ok(json!({"apiVersion": self.setting()?.api_version, "identity": open("who the caller is")}))
            }
            "subscription" => Ok(
                json!({"id": scope(subscription_of)?, "subscriptionId": last(scope(subscription_of)?), "tags": open("the subscription's tags")}),
            ),
            "resourcegroup" => {
                let (group, unread) =
                    (self.setting()?.group, open("the tags and the location of a resource group that exists already"));
                let own = |key, otherwise| {
                    group.map_or(unread.clone(), |body| member(body, key).cloned().unwrap_or(otherwise))
                };
                Ok(
                    json!({"id": scope(group_of)?, "name": last(scope(group_of)?), "location": own("location", unread.clone()), "tags": own("tags", json!({})), "managedBy": own("managedBy", "".into())}),
                )
            }
            _ => functions::apply(name, &arguments)
                .ok_or_else(|| format!("the function `{name}`, which is not modelled for its arguments")),
        }
    }

    fn expression(&self, expression: &Expression) -> Known<Json> {
        match expression {
            Expression::Literal(value) => Ok(value.clone()),
            Expression::Call(name, arguments) => self.call(name, arguments),
            Expression::Member(outer, key) => {
                let is_a_tag =
                    matches!(&**outer, Expression::Member(_, name) if **name == Expression::Literal("tags".into()));
                let (outer, key) = (self.expression(outer)?, self.expression(key)?);
                let item = key.as_u64().and_then(|place| outer.get(usize::try_from(place).ok()?));
                match item.or_else(|| member(&outer, key.as_str()?)) {
                    Some(value) => known(value).cloned(),
                    None if is_a_tag => Ok("".into()),
                    None => Err(format!("the member `{}` of a value that lacks it", spelt(&key))),
                }
            }
        }
    }

    /// A value of the rule, with each expression in it evaluated.
    pub(super) fn value(&self, written: &Json) -> Known<Json> {
        match written {
            Json::String(text) => self.expression(&Expression::parse(text).ok_or("an expression that cannot be read")?),
            Json::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Json::Object(members) => members.iter().map(|(key, value)| Ok((key.clone(), self.value(value)?))).collect(),
            other => Ok(other.clone()),
        }
    }

    /// The least and the most that a `count` may come to, and why they differ.
    fn count(&self, count: &Json) -> Known<(std::ops::RangeInclusive<usize>, String)> {
        let items: Vec<_> = match member(count, "field") {
            Some(field) => {
                let field = spelt(&self.value(field)?);
                let (items, path) = (self.field(&field)?.0, Path::of(&field, &self.setting()?.resource.kind));
                items.into_iter().filter_map(|item| Some(Current::OfField(path.clone()?, item))).collect()
            }
            None => {
                let items = self.value(member(count, "value").unwrap_or(&Json::Null))?;
                let items = items.as_array().ok_or("a count of something that is no array")?;
                items.iter().map(|item| Current::Named(text(count, "name").to_owned(), item.clone())).collect()
            }
        };
        let (mut least, mut most, mut why) = (0, 0, String::new());
        for item in items.into_iter().take_while(|_| self.steps.get() <= MOST_STEPS) {
            self.current.borrow_mut().push(item);
            let holds = member(count, "where").map_or(Ok(true), |condition| self.condition(condition));
            self.current.borrow_mut().pop();
            (least, most) = (least + usize::from(holds == Ok(true)), most + usize::from(holds != Ok(false)));
            why = holds.err().unwrap_or(why);
        }
        self.step().map(|()| (least..=most, why))
    }

    fn step(&self) -> Known<()> {
        self.steps.update(|steps| steps + 1);
        if self.steps.get() > MOST_STEPS { Err(format!("more than {MOST_STEPS} conditions")) } else { Ok(()) }
    }

    fn leaf(&self, condition: &Json) -> Known<bool> {
        let is_an_operator =
            |key: &&String| !["field", "value", "count", "source"].contains(&key.to_lowercase().as_str());
        let operator = condition
            .as_object()
            .and_then(|it| it.keys().find(is_an_operator))
            .ok_or("a condition without an operator")?;
        let operand = self.value(condition.get(operator).unwrap_or(&Json::Null))?;
        let test = |value: &Json, operand: &Json| {
            compare(&operator.to_lowercase(), value, operand)
                .ok_or_else(|| format!("the operator `{operator}`, which is not modelled for its operand"))
        };
        if let Some(count) = member(condition, "count") {
            let (range, why) = self.count(count)?;
            let each: Vec<_> = range.map(|number| test(&number.into(), &operand)).collect::<Known<_>>()?;
            return decided(
                each.iter().copied().reduce(|a, b| if a == b { a } else { Truth::Unknown }).unwrap_or(Truth::Unknown),
                why,
            );
        }
        let Some(field) = member(condition, "field") else {
            let written =
                condition.as_object().and_then(|it| it.iter().find(|(key, _)| key.eq_ignore_ascii_case("value")));
            let written = written.ok_or("a condition on the request's action, which is not modelled")?.1;
            return decided(test(&self.value(written)?, &operand)?, format!("the value of `{}`", spelt(written)));
        };
        let field = spelt(&self.value(field)?);
        // "East US" is `eastus`.
        let operand = match field.eq_ignore_ascii_case("location") {
            true => operand.to_string().replace(' ', "").parse().unwrap_or(operand),
            false => operand,
        };
        let values = self.field(&field)?.0;
        let truth = Truth::all(values.iter().map(|value| test(value, &operand)).collect::<Known<Vec<_>>>()?);
        if !field.eq_ignore_ascii_case("type") && Path::of(&field, &self.setting()?.resource.kind).is_some() {
            let named = operand.as_array().map_or(std::slice::from_ref(&operand), Vec::as_slice).iter().map(spelt);
            let named = named.filter(|_| !operator.eq_ignore_ascii_case("exists")).collect();
            let sent = values.iter().find(|value| !value.is_null()).map(spelt);
            self.tested.borrow_mut().push(Tested { field: field.clone(), named, sent });
        }
        let is_made_up = values.iter().any(|value| has_holes(&spelt(value)));
        decided(
            truth,
            format!(
                "`{field}`, which {}",
                if is_made_up { "is not known whole before the install" } else { "the request leaves out" }
            ),
        )
    }

    pub(super) fn condition<'c>(&self, condition: &'c Json) -> Known<bool> {
        self.step()?;
        let each = |parts: &'c Json| {
            let parts = parts.as_array().ok_or("a list of conditions that is no list")?;
            Ok::<_, String>(parts.iter().map(|part| self.condition(part)))
        };
        match ["not", "allOf", "anyOf"].map(|key| member(condition, key)) {
            [Some(inner), ..] => self.condition(inner).map(|holds| !holds),
            [_, Some(parts), _] => all(each(parts)?),
            [.., Some(parts)] => any(each(parts)?),
            _ => self.leaf(condition),
        }
    }
}
