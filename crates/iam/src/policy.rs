//! Policy documents: reading them, and whether one statement applies to a request.

use compact_str::CompactString;
use tightship_source::{Field, Finding, Node, Problems, Sources, Span, limits, nearest};

use crate::condition::{Condition, Operator};
use crate::principal::Principals;
use crate::{Context, Principal, Truth, blank, text};

#[derive(Clone, Debug)]
pub struct Policy {
    /// What a person knows it by: a file's name, or its name in the account.
    pub name: String,
    pub statements: Vec<Statement>,
    pub span: Span,
    /// Its length without white space, which is what AWS limits.
    pub length: usize,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub sid: Option<CompactString>,
    pub allows: bool,
    pub span: Span,
    pub(crate) actions: Patterns,
    pub(crate) resources: Option<Patterns>,
    pub(crate) principals: Option<Principals>,
    pub(crate) conditions: Vec<Condition>,
    /// Only the 2012 language has variables.
    variables: bool,
    /// Whether it is from a template, and some of that is not filled in.
    pub(crate) has_blanks: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Patterns {
    pub(crate) negated: bool,
    pub(crate) items: Vec<CompactString>,
}

impl Policy {
    /// Reads a policy. Faults go to the field's problems, and the result must then not be used.
    pub fn read(name: &str, document: Field<'_>) -> Policy {
        Policy::read_as(name, document, false)
    }

    /// Reads a policy from the user's own files, which may still have blanks.
    pub fn read_template(name: &str, document: Field<'_>) -> Policy {
        Policy::read_as(name, document, true)
    }

    fn read_as(name: &str, document: Field<'_>, is_template: bool) -> Policy {
        if document.node().is_some_and(|node| node.text().is_some()) {
            document.reject("a policy must be a map with a `Statement`, and this is plain text");
            return Policy::empty(name);
        }
        document.only(&["Version", "Id", "Statement"]);
        let variables = document.at("Version").one_of(&["2012-10-17", "2008-10-17"]) == Some("2012-10-17");
        let statements = document.at("Statement").required().one_or_many();
        let statements = statements.map(|statement| Statement::read(statement, variables, is_template)).collect();
        let length = document.node().map_or(0, Node::minified_length);
        Policy { name: name.to_owned(), statements, span: document.span(), length }
    }

    /// Reads a policy that an API returned as text.
    pub fn from_text(name: &str, text: &str) -> Result<Policy, String> {
        let mut sources = Sources::default();
        let file = sources.add(name, text);
        let documents = tightship_source::parse(&mut sources, file).map_err(|finding| finding.message.clone())?;
        Policy::from_json(name, &documents.first().ok_or("it is empty")?.root.to_json())
    }

    pub fn from_json(name: &str, json: &serde_json::Value) -> Result<Policy, String> {
        let problems = Problems::default();
        let node = tightship_source::Node::from_json(json, Span::NOWHERE);
        let policy = Policy::read(name, Field::new(&node, &problems));
        problems.take().first().map_or(Ok(policy), |finding| Err(finding.message.clone()))
    }

    /// AWS's `FullAWSAccess`.
    pub fn allow_all(name: &str) -> Policy {
        let everything = || Patterns { negated: false, items: vec!["*".into()] };
        let statement = Statement {
            sid: None,
            allows: true,
            span: Span::NOWHERE,
            actions: everything(),
            resources: Some(everything()),
            principals: None,
            conditions: Vec::new(),
            variables: false,
            has_blanks: false,
        };
        Policy { statements: vec![statement], ..Policy::empty(name) }
    }

    /// A policy that allows nothing.
    pub fn empty(name: &str) -> Policy {
        Policy { name: name.to_owned(), statements: Vec::new(), span: Span::NOWHERE, length: 0 }
    }
}

/// The element `name` or its opposite, and whether it is the opposite.
fn either<'a>(statement: Field<'a>, name: &'a str, opposite: &'a str) -> Option<(Field<'a>, bool)> {
    let (plain, negated) = (statement.at(name), statement.at(opposite));
    if plain.exists() && negated.exists() {
        negated.reject(format!("a statement cannot have both `{name}` and `{opposite}`"));
    }
    [(plain, false), (negated, true)].into_iter().find(|(field, _)| field.exists())
}

fn strings(field: Field<'_>) -> Vec<CompactString> {
    field.one_or_many().filter_map(|item| item.required().text()).map(CompactString::from).collect()
}

/// PowerShell's `ConvertTo-Json` joins a list that lies too deep with spaces.
fn is_one_arn(text: &str) -> bool {
    (text.starts_with("arn:") || text.starts_with("${")) && !text.contains(" arn:")
}

fn is_too_long(node: &Node) -> bool {
    node.text().is_some_and(|text| text.chars().nth(limits::POLICY_TEXT).is_some())
        || node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)).any(is_too_long)
}

impl Patterns {
    fn read((field, negated): (Field<'_>, bool), what: &str, shaped: impl Fn(&str) -> bool) -> Patterns {
        let items = strings(field);
        if items.is_empty() {
            field.reject(format!("`{}` is empty", field.name()));
        }
        for item in items.iter().filter(|item| *item != "*" && !shaped(item)) {
            field.reject(format!("`{item}` is not {what}"));
        }
        Patterns { negated, items }
    }

    fn cover(&self, matches: impl Fn(&str) -> Truth) -> Truth {
        let any = Truth::any(self.items.iter().map(|item| matches(item)));
        if self.negated { !any } else { any }
    }
}

impl Statement {
    fn read(field: Field<'_>, variables: bool, is_template: bool) -> Statement {
        let is_open = |text: &str| is_template && !blank::find(text).is_empty();
        const ELEMENTS: &[&str] = &[
            "Sid",
            "Effect",
            "Action",
            "NotAction",
            "Resource",
            "NotResource",
            "Principal",
            "NotPrincipal",
            "Condition",
        ];
        field.required().only(ELEMENTS);
        if field.node().is_some_and(is_too_long) {
            field.reject(format!("a value is longer than the limit of {} characters", limits::POLICY_TEXT));
        }
        let actions = either(field, "Action", "NotAction").map(|element| {
            Patterns::read(element, "an action such as `ec2:RunInstances`", |a| {
                is_open(a) || (a.contains(':') && !a.contains(char::is_whitespace))
            })
        });
        let resources = either(field, "Resource", "NotResource")
            .map(|element| Patterns::read(element, "an ARN or `*`", |arn| is_open(arn) || is_one_arn(arn)));
        let principals = either(field, "Principal", "NotPrincipal").map(read_principals);
        if actions.is_none() {
            field.reject("a statement needs `Action` or `NotAction`");
        }
        if resources.is_none() && principals.is_none() {
            field.reject("a statement needs `Resource` or `NotResource`");
        }
        let (sid, effect) = (field.at("Sid"), field.at("Effect").required());
        let allows = effect.one_of(&["Allow", "Deny"]) == Some("Allow");
        let mut statement = Statement {
            sid: sid.set_text().map(CompactString::from),
            allows,
            span: sid.or(effect).span(),
            actions: actions.unwrap_or(Patterns { negated: false, items: Vec::new() }),
            resources,
            principals,
            conditions: read_conditions(field.at("Condition"), !allows),
            variables,
            has_blanks: is_template,
        };
        statement.has_blanks = !statement.blanks().is_empty();
        statement
    }

    /// Another statement in the same policy and at the same place.
    pub(crate) fn beside(&self, node: &Node) -> Statement {
        Statement { span: self.span, ..Statement::read(Field::new(node, &Problems::default()), self.variables, true) }
    }

    /// What a match with `pattern` comes to if that has a blank: never a sure yes.
    fn through_blank(&self, pattern: &str, text: &str) -> Option<Truth> {
        let wide = self.has_blanks.then(|| blank::widened(pattern))??;
        Some(text::like(&wide.to_lowercase(), &text.to_lowercase()).and(Truth::Unknown))
    }

    fn action_fits(&self, action: &str) -> Truth {
        let fits = |pattern: &str| {
            self.through_blank(pattern, action).unwrap_or_else(|| text::like_action(pattern, action).into())
        };
        self.actions.cover(fits)
    }

    /// The identity providers that its `Principal` names.
    pub fn federated(&self) -> impl Iterator<Item = &str> {
        let names = self.principals.iter().flat_map(|principals| &principals.names);
        names.filter(|(kind, _)| kind == "Federated").map(|(_, name)| name.as_str())
    }

    /// The users, roles and accounts that its `Principal` names.
    pub fn aws_principals(&self) -> impl Iterator<Item = &str> {
        let names = self.principals.iter().flat_map(|principals| &principals.names);
        names.filter(|(kind, _)| kind == "AWS").map(|(_, name)| name.as_str())
    }

    pub(crate) fn may_name(&self, caller: &Principal) -> Truth {
        self.principals.as_ref().filter(|each| !each.negated).map_or(Truth::No, |each| each.may_mention(caller))
    }

    pub fn names_principals(&self) -> bool {
        self.principals.is_some()
    }

    pub fn covers_action(&self, action: &str) -> bool {
        self.action_fits(action) == Truth::Yes
    }

    pub(crate) fn covers_resource(&self, resource: &str, context: &Context) -> Truth {
        let matches =
            |pattern: &str| match if self.variables { context.substitute(pattern) } else { Ok(pattern.into()) } {
                Ok(pattern) => text::like_arn(&pattern, resource, true),
                Err(truth) => truth,
            };
        self.resources.as_ref().map_or(Truth::Yes, |resources| {
            resources.cover(|pattern| self.through_blank(pattern, resource).unwrap_or_else(|| matches(pattern)))
        })
    }

    /// Whether the action, the resource and the conditions all fit. The principal is not considered.
    pub(crate) fn applies(&self, action: &str, resource: &str, context: &Context) -> Truth {
        let fits = self.action_fits(action);
        if fits == Truth::No {
            return Truth::No;
        }
        let conditions =
            self.conditions.iter().map(|condition| condition.holds(context, self.variables, self.has_blanks));
        Truth::all([fits, self.covers_resource(resource, context)].into_iter().chain(conditions))
    }

    /// The keys that the conditions test.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.conditions.iter().map(|condition| condition.key.as_str())
    }

    /// The values that the conditions compare `key` with.
    pub fn values_for<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let conditions = self.conditions.iter().filter(move |condition| condition.key.eq_ignore_ascii_case(key));
        conditions.flat_map(|condition| &condition.values).map(CompactString::as_str)
    }

    /// The patterns under `Resource` or `NotResource`.
    pub fn resource_patterns(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().flat_map(|resources| &resources.items).map(CompactString::as_str)
    }

    /// The keys whose conditions come to `truth`.
    pub fn keys_that_are(&self, truth: Truth, context: &Context) -> Vec<String> {
        let conditions = self
            .conditions
            .iter()
            .filter(|condition| condition.holds(context, self.variables, self.has_blanks) == truth);
        conditions.map(|condition| condition.key.to_string()).collect()
    }
}

fn read_principals((field, negated): (Field<'_>, bool)) -> Principals {
    let names = match field.node().and_then(|node| node.text()) {
        Some("*") => vec![("AWS".into(), "*".into())],
        _ => {
            let kinds = field.only(&["AWS", "Service", "Federated", "CanonicalUser"]).entries();
            kinds.flat_map(|kind| strings(kind).into_iter().map(move |name| (kind.name().into(), name))).collect()
        }
    };
    Principals { negated, names }
}

fn read_conditions(field: Field<'_>, in_deny: bool) -> Vec<Condition> {
    let mut conditions = Vec::new();
    for block in field.entries() {
        let Some(operator) = Operator::parse(block.name()) else {
            let mut finding = Finding::input(format!("unknown condition operator `{}`", block.name()), block.span());
            finding.help = nearest(block.name(), Operator::names()).map(|right| format!("did you mean `{right}`?"));
            field.problems().push(finding);
            continue;
        };
        let read =
            |key: Field<'_>| Condition { operator, key: key.name().into(), values: strings(key.required()), in_deny };
        conditions.extend(block.entries().map(read));
    }
    conditions
}
