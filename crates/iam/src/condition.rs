//! The `Condition` element: every operator, with `IfExists` and the set prefixes.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::net::IpAddr;

use compact_str::CompactString;
use ipnet::IpNet;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::context::Value;
use crate::text::{self, has_holes};
use crate::{Context, Truth, blank};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Test {
    Equals,
    EqualsIgnoreCase,
    Like,
    Arn,
    Number(&'static [Ordering]),
    Date(&'static [Ordering]),
    Bool,
    Binary,
    Address,
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Quantifier {
    Single,
    All,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operator {
    /// Its place in [`OPERATORS`].
    number: u8,
    test: Test,
    negated: bool,
    if_exists: bool,
    quantifier: Quantifier,
}

const EQUAL: &[Ordering] = &[Ordering::Equal];
const LESS: &[Ordering] = &[Ordering::Less];
const AT_MOST: &[Ordering] = &[Ordering::Less, Ordering::Equal];
const GREATER: &[Ordering] = &[Ordering::Greater];
const AT_LEAST: &[Ordering] = &[Ordering::Greater, Ordering::Equal];

const OPERATORS: [(&str, Test, bool); 27] = [
    ("StringEquals", Test::Equals, false),
    ("StringNotEquals", Test::Equals, true),
    ("StringEqualsIgnoreCase", Test::EqualsIgnoreCase, false),
    ("StringNotEqualsIgnoreCase", Test::EqualsIgnoreCase, true),
    ("StringLike", Test::Like, false),
    ("StringNotLike", Test::Like, true),
    ("ArnEquals", Test::Arn, false),
    ("ArnNotEquals", Test::Arn, true),
    ("ArnLike", Test::Arn, false),
    ("ArnNotLike", Test::Arn, true),
    ("NumericEquals", Test::Number(EQUAL), false),
    ("NumericNotEquals", Test::Number(EQUAL), true),
    ("NumericLessThan", Test::Number(LESS), false),
    ("NumericLessThanEquals", Test::Number(AT_MOST), false),
    ("NumericGreaterThan", Test::Number(GREATER), false),
    ("NumericGreaterThanEquals", Test::Number(AT_LEAST), false),
    ("DateEquals", Test::Date(EQUAL), false),
    ("DateNotEquals", Test::Date(EQUAL), true),
    ("DateLessThan", Test::Date(LESS), false),
    ("DateLessThanEquals", Test::Date(AT_MOST), false),
    ("DateGreaterThan", Test::Date(GREATER), false),
    ("DateGreaterThanEquals", Test::Date(AT_LEAST), false),
    ("Bool", Test::Bool, false),
    ("BinaryEquals", Test::Binary, false),
    ("IpAddress", Test::Address, false),
    ("NotIpAddress", Test::Address, true),
    ("Null", Test::Null, false),
];

impl Operator {
    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        OPERATORS.iter().map(|(name, ..)| *name)
    }

    pub(crate) fn parse(name: &str) -> Option<Operator> {
        let (quantifier, name) = match name.split_once(':') {
            None => (Quantifier::Single, name),
            Some((prefix, name)) if prefix.eq_ignore_ascii_case("ForAllValues") => (Quantifier::All, name),
            Some((prefix, name)) if prefix.eq_ignore_ascii_case("ForAnyValue") => (Quantifier::Any, name),
            Some(_) => return None,
        };
        let base = name.strip_suffix("IfExists");
        let ((_, test, negated), number) =
            OPERATORS.into_iter().zip(0..).find(|((known, ..), _)| known.eq_ignore_ascii_case(base.unwrap_or(name)))?;
        let if_exists = base.is_some();
        (!(if_exists && test == Test::Null)).then_some(Operator { number, test, negated, if_exists, quantifier })
    }

    pub(crate) fn name(self) -> String {
        let prefix = match self.quantifier {
            Quantifier::Single => "",
            Quantifier::All => "ForAllValues:",
            Quantifier::Any => "ForAnyValue:",
        };
        let base = Operator::names().nth(self.number.into()).unwrap_or_default();
        [prefix, base, if self.if_exists { "IfExists" } else { "" }].concat()
    }
}

/// One key under one operator.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub(crate) operator: Operator,
    pub(crate) key: CompactString,
    pub(crate) values: Vec<CompactString>,
    pub(crate) in_deny: bool,
}

impl Condition {
    /// Whether `wanted` exempts from a Deny some other name than `caller`'s, of whom only the path is unknown.
    /// A path could be contrived to fit such a pattern; discounting that errs only towards a denial.
    fn exempts_another(&self, wanted: &str, caller: &str) -> bool {
        let names = || Some((wanted.rsplit_once('/')?.1, caller.rsplit_once(text::ANY)?.1));
        let differ = |(pattern, name): (&str, &str)| {
            !name.is_empty() && !pattern.contains('$') && text::like(pattern, name) == Truth::No
        };
        self.in_deny
            && self.operator.negated
            && self.key.eq_ignore_ascii_case("aws:PrincipalArn")
            && names().is_some_and(differ)
    }

    pub(crate) fn holds(&self, context: &Context, variables: bool, has_blanks: bool) -> Truth {
        let with = |value: &Value| self.holds_for(value, context, variables, has_blanks);
        match context.get(&self.key) {
            _ if has_blanks && !blank::find(&self.key).is_empty() => Truth::Unknown,
            Value::OneOf(choices) => choices
                .iter()
                .map(with)
                .reduce(|a, b| if a == b { a } else { Truth::Unknown })
                .unwrap_or(Truth::Unknown),
            value => with(value),
        }
    }

    fn holds_for(&self, value: &Value, context: &Context, variables: bool, has_blanks: bool) -> Truth {
        let Operator { test, negated, if_exists, quantifier, .. } = self.operator;
        let members = match value {
            Value::Unknown | Value::OneOf(_) => return Truth::Unknown,
            Value::Absent => &[][..],
            Value::One(one) if one.is_empty() && quantifier != Quantifier::Single => &[],
            Value::One(one) => std::slice::from_ref(one),
            Value::Many(many) => many,
        };
        if test == Test::Null {
            let wanted = if members.is_empty() { "true" } else { "false" };
            return self.values.iter().any(|value| value.eq_ignore_ascii_case(wanted)).into();
        }
        if if_exists && *value == Value::Absent {
            return Truth::Yes;
        }
        let matches = |member: &CompactString| {
            Truth::any(self.values.iter().filter(|wanted| !self.exempts_another(wanted, member)).map(|wanted| {
                match has_blanks.then(|| blank::widened(wanted)).flatten() {
                    Some(wide) => {
                        text::like(&wide.to_lowercase(), &member.to_lowercase()).or(test.is_typed()).and(Truth::Unknown)
                    }
                    None => test.compare(wanted, member, context, variables),
                }
            }))
        };
        let signed = |truth: Truth| if negated { !truth } else { truth };
        match quantifier {
            Quantifier::All => Truth::all(members.iter().map(matches).map(signed)),
            Quantifier::Any => Truth::any(members.iter().map(matches).map(signed)),
            Quantifier::Single => {
                let truth = signed(Truth::any(members.iter().map(matches)));
                match value {
                    // AWS leaves a multivalued key without a set prefix undefined. The reference simulator never
                    // matches it; about a real request, that is too little to go on.
                    Value::Many(_) if context.is_partial() => truth.and(Truth::Unknown),
                    Value::Many(many) if !many.is_empty() => Truth::No,
                    _ => truth,
                }
            }
        }
    }
}

impl Test {
    /// Whether it compares numbers, times or addresses, so that texts which differ can match.
    fn is_typed(self) -> Truth {
        matches!(self, Test::Number(_) | Test::Date(_) | Test::Address).into()
    }

    fn compare(self, wanted: &str, given: &str, context: &Context, variables: bool) -> Truth {
        let takes_variables =
            matches!(self, Test::Equals | Test::EqualsIgnoreCase | Test::Like | Test::Arn | Test::Bool);
        // The account and its organisation are the same wherever they stand, even if it is not known which they are.
        let same = wanted.strip_prefix("${").and_then(|rest| context.value(rest.strip_suffix('}')?));
        if variables
            && takes_variables
            && same == Some(given)
            && !given.contains([text::ANY, text::ID])
            && has_holes(given)
        {
            return Truth::Yes;
        }
        let wanted = match if variables && takes_variables { context.substitute(wanted) } else { Ok(wanted.into()) } {
            Ok(wanted) => wanted,
            Err(truth) => return truth,
        };
        let spelt = || if wanted.is_ascii() { Cow::Borrowed(&*wanted) } else { Cow::Owned(text::spelt(&wanted)) };
        match self {
            Test::Equals | Test::Binary => text::equals(&spelt(), given),
            Test::EqualsIgnoreCase | Test::Bool => text::equals(&spelt().to_lowercase(), &given.to_lowercase()),
            Test::Like => text::like(&wanted, given),
            Test::Arn => text::like_arn(&wanted, given, false),
            _ if has_holes(given) => Truth::Unknown,
            Test::Number(orders) => typed(decimal(&wanted), decimal(given), |w, g| orders.contains(&g.cmp(&w))),
            Test::Date(orders) => typed(instant(&wanted), instant(given), |w, g| orders.contains(&g.cmp(&w))),
            Test::Address => typed(network(&wanted), given.parse::<IpAddr>().ok(), |w, g| w.contains(&g)),
            Test::Null => Truth::Unknown,
        }
    }
}

/// A request's value of the wrong type matches nothing. A policy's leaves the answer open.
fn typed<W, G>(wanted: Option<W>, given: Option<G>, test: impl Fn(W, G) -> bool) -> Truth {
    wanted.map_or(Truth::Unknown, |wanted| given.is_some_and(|given| test(wanted, given)).into())
}

/// A decimal in units of 10^-18, so that no comparison is rounded.
fn decimal(text: &str) -> Option<i128> {
    let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
    let digits = text.bytes().any(|byte| byte.is_ascii_digit());
    (digits && fraction.len() <= 18).then(|| format!("{whole}{fraction:0<18}").parse().ok())?
}

fn instant(text: &str) -> Option<Timestamp> {
    if let Some(scaled) = decimal(text) {
        return Timestamp::from_nanosecond(scaled / 1_000_000_000).ok();
    }
    let civil = || text.parse::<jiff::civil::DateTime>().or_else(|_| format!("{text}-01").parse());
    text.parse().or_else(|_| TimeZone::UTC.to_timestamp(civil()?)).ok()
}

fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
