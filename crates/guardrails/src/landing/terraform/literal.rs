//! Statements that are written out in a `.tf` file, and others in their place.

use std::ops::Range;

use hcl::edit::Span as _;
use hcl::edit::visit::{self, Visit};
use hcl::edit::{expr, structure};
use hcl::eval::{Context, Evaluate};
use hcl::{Block, Expression};
use serde_json::Value as Json;

use super::functions::{is_shallow, json, value, word};
use super::{files, policy_document};

#[derive(Debug)]
pub(crate) enum Form {
    /// An object in a list, as `jsonencode` takes it.
    Object(Json),
    /// A `statement` block of `aws_iam_policy_document`.
    Block(Json),
    /// The text of a heredoc, which may be a policy in JSON.
    Heredoc,
}

#[derive(Default)]
struct Finder(Vec<(Range<usize>, Form)>);

impl Visit for Finder {
    fn visit_array(&mut self, node: &expr::Array) {
        for item in node.iter().filter(|item| item.is_object()) {
            let known = Expression::from(item.clone()).evaluate(&Context::new()).ok();
            self.0.extend(item.span().zip(known.map(|known| Form::Object(json(&known)))));
        }
        visit::visit_array(self, node);
    }

    fn visit_block(&mut self, node: &structure::Block) {
        let known = || files::nested(Block::from(node.clone()).body(), &Context::new()).ok();
        let statement =
            node.has_ident("statement").then(known).flatten().map(|block| policy_document::statement(&block));
        self.0.extend(node.span().zip(statement.map(Form::Block)));
        visit::visit_block(self, node);
    }

    fn visit_heredoc_template(&mut self, node: &hcl::edit::template::HeredocTemplate) {
        self.0.extend(node.span().map(|span| (span, Form::Heredoc)));
    }
}

/// The places in a file's `text` that need nothing else to be evaluated, and may be a statement or hold some.
pub(crate) fn find(text: &str) -> Vec<(Range<usize>, Form)> {
    let mut finder = Finder::default();
    is_shallow(text)
        .then(|| hcl::edit::parser::parse_body(text).ok())
        .flatten()
        .inspect(|body| finder.visit_body(body));
    let inside = |(place, form): (Range<usize>, Form)| match form {
        Form::Heredoc => {
            let whole = text.get(place.clone())?;
            Some((place.start + whole.find('\n')? + 1..place.start + whole.rfind('\n')?, form))
        }
        _ => Some((place, form)),
    };
    finder.0.into_iter().filter_map(inside).collect()
}

/// The provider takes `&{…}` for IAM's `${…}`.
fn list(values: &Json) -> Vec<String> {
    let items = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
    items.iter().map(|item| word(item).replace("${", "&{")).collect()
}

fn block(statement: &Json) -> Block {
    let entries = |of: &Json| Vec::from_iter(of.as_object().cloned().into_iter().flatten());
    entries(statement)
        .into_iter()
        .fold(Block::builder("statement"), |block, (element, content)| {
            let name = element.replace("Not", "not_").to_lowercase();
            match element.trim_start_matches("Not") {
                "Sid" | "Effect" => block.add_attribute((name, word(&content))),
                "Principal" => {
                    let kinds = if content.is_object() { entries(&content) } else { vec![("*".into(), content)] };
                    block.add_blocks(kinds.into_iter().map(|(kind, names)| {
                        let principals = Block::builder(format!("{name}s")).add_attribute(("type", kind));
                        principals.add_attribute(("identifiers", list(&names))).build()
                    }))
                }
                "Condition" => block.add_blocks(entries(&content).into_iter().flat_map(|(test, keys)| {
                    entries(&keys).into_iter().map(move |(key, values)| {
                        let condition = Block::builder("condition").add_attribute(("test", test.clone()));
                        condition.add_attribute(("variable", key)).add_attribute(("values", list(&values))).build()
                    })
                })),
                _ => block.add_attribute((format!("{name}s"), list(&content))),
            }
        })
        .build()
}

/// The statements in the same `form`, one after another, and not indented.
pub(crate) fn written(statements: &[Json], form: &Form) -> Option<String> {
    let text = |statement: &Json| {
        let mut formatter = hcl::format::Formatter::builder().prefer_ident_keys(true).build_vec();
        let written = match form {
            Form::Block(_) => hcl::format::Format::format_string(&block(statement), &mut formatter),
            _ => hcl::format::Format::format_string(&value(statement), &mut formatter),
        };
        Some(written.ok()?.trim_end().to_owned())
    };
    let all: Vec<_> = statements.iter().map(text).collect::<Option<_>>()?;
    Some(all.join(if matches!(form, Form::Block(_)) { "\n\n" } else { ",\n" }))
}
