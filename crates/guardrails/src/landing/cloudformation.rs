//! An organisation's resources, KMS keys and VPC endpoints in a CloudFormation template.

use tightship_iam::Variables;
use tightship_source::{Document, Entry, Field, Node, Problems, Sources, Span, Value, parse};

use super::organisation::{Landing, ROOT, unread};
use crate::{KmsKey, VpcEndpoint, described};

const KINDS: [&str; 5] = [
    "Organizations::Policy",
    "Organizations::OrganizationalUnit",
    "Organizations::Account",
    "KMS::Key",
    "EC2::VPCEndpoint",
];

/// How deep conditions may refer to one another.
const DEPTH: usize = 20;

struct Template<'a> {
    root: &'a Node,
    variables: &'a Variables,
}

fn text(text: &str, span: Span) -> Node {
    Node::from_json(&text.into(), span)
}

fn texts(node: &Node) -> Vec<String> {
    std::iter::once(node).chain(node.items()).filter_map(Node::text).map(str::to_owned).collect()
}

impl Template<'_> {
    /// What a name stands for. One that has no value becomes a blank.
    fn reference(&self, name: &str, span: Span) -> Node {
        let (head, attribute) = name.split_once('.').unwrap_or((name, ""));
        let parameter = self.root.get("Parameters").and_then(|all| all.get(name));
        let given = self.variables.get(name).map(String::as_str).or(parameter.and_then(|it| it.text_at("Default")));
        match (given, parameter.and_then(|it| it.text_at("Type")).is_some_and(|kind| kind.contains("List"))) {
            (Some(given), true) => Node::from_json(&given.split(',').map(str::trim).collect(), span),
            (Some(given), false) => text(given, span),
            _ if name == "AWS::NoValue" => Node { span, value: Value::Null },
            _ if attribute == "RootId" => text(ROOT, span),
            _ if self.root.get("Resources").is_some_and(|all| all.get(head).is_some())
                && !attribute.contains("Arn") =>
            {
                text(head, span)
            }
            _ => text(&format!("${{{name}}}"), span),
        }
    }

    fn substituted(&self, mut rest: &str, own: Option<&Node>, span: Span) -> String {
        let mut result = String::new();
        while let Some((before, (name, after))) = rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            let value = match name.strip_prefix('!') {
                Some(literal) => format!("${{{literal}}}"),
                None => {
                    texts(&own.and_then(|own| own.get(name)).cloned().unwrap_or_else(|| self.reference(name, span)))
                        .join(",")
                }
            };
            result.extend([before, &value]);
            rest = after;
        }
        result + rest
    }

    fn holds(&self, name: &str, depth: usize) -> Result<bool, String> {
        let condition = self.root.get("Conditions").and_then(|all| all.get(name)).filter(|_| depth < DEPTH);
        Ok(self.evaluate(condition.ok_or(format!("the condition `{name}` is not known"))?, depth + 1)?.text()
            == Some("true"))
    }

    fn call(&self, function: &str, raw: &Node, span: Span, depth: usize) -> Result<Node, String> {
        if let ("Fn::If", [name, yes, no]) = (function, raw.items()) {
            return self.evaluate(if self.holds(name.text().unwrap_or_default(), depth)? { yes } else { no }, depth);
        }
        let (argument, truth) = (self.evaluate(raw, depth)?, |is: bool| text(if is { "true" } else { "false" }, span));
        let (words, is_true) = (texts(&argument), |node: &Node| node.text() == Some("true"));
        let first = words.first().map_or("", String::as_str);
        Ok(match (function, argument.items()) {
            ("Ref" | "Fn::GetAtt", _) => self.reference(&words.join("."), span),
            ("Fn::Sub", items) => text(&self.substituted(first, items.get(1), span), span),
            ("Fn::Join", [_, parts]) => text(&texts(parts).join(first), span),
            ("Fn::Split", [_, whole]) => {
                Node::from_json(&whole.text().unwrap_or_default().split(first).collect(), span)
            }
            ("Fn::Select", [_, list]) => first
                .parse()
                .ok()
                .and_then(|at: usize| list.items().get(at))
                .ok_or("`Fn::Select` has no such item")?
                .clone(),
            ("Fn::FindInMap", _) => {
                let found = words.iter().try_fold(self.root.get("Mappings").unwrap_or(raw), |map, key| map.get(key));
                found.ok_or("`Fn::FindInMap` finds nothing")?.clone()
            }
            ("Fn::ToJsonString", _) => argument,
            ("Fn::Equals", [a, b]) if !words.concat().contains("${") => truth(a.text() == b.text()),
            ("Fn::Not", [only]) => truth(!is_true(only)),
            ("Fn::And", all) => truth(all.iter().all(is_true)),
            ("Fn::Or", all) => truth(all.iter().any(is_true)),
            ("Condition", _) => truth(self.holds(first, depth)?),
            _ => return Err(format!("`{function}` could not be evaluated")),
        })
    }

    fn evaluate(&self, node: &Node, depth: usize) -> Result<Node, String> {
        let is_call = |only: &Entry| {
            only.key == "Ref"
                || only.key.starts_with("Fn::")
                || (only.key == "Condition" && only.value.text().is_some())
        };
        let is_kept = |node: &Node| !matches!(node.value, Value::Null);
        let value = match (&node.value, node.entries()) {
            (_, [only]) if is_call(only) => return self.call(&only.key, &only.value, node.span, depth),
            (Value::List(items), _) => {
                let items: Result<Vec<_>, _> = items.iter().map(|item| self.evaluate(item, depth)).collect();
                Value::List(items?.into_iter().filter(is_kept).collect())
            }
            (Value::Map(entries), _) => {
                let each = |entry: &Entry| {
                    Ok(Entry {
                        key: entry.key.clone(),
                        key_span: entry.key_span,
                        value: self.evaluate(&entry.value, depth)?,
                    })
                };
                let entries: Result<Vec<_>, String> = entries.iter().map(each).collect();
                Value::Map(entries?.into_iter().filter(|entry| is_kept(&entry.value)).collect())
            }
            (other, _) => other.clone(),
        };
        Ok(Node { span: node.span, value })
    }

    fn aliases_of(&self, key: &str) -> Vec<String> {
        let alias = |each: &Entry| {
            let text = |name| Some(texts(&self.evaluate(each.value.get("Properties")?.get(name)?, 0).ok()?).concat());
            let is_its_own = [key.to_owned(), format!("${{{key}.Arn}}")].contains(&text("TargetKeyId")?);
            text("AliasName").filter(|_| is_its_own)
        };
        self.root.get("Resources").into_iter().flat_map(Node::entries).filter_map(alias).collect()
    }

    fn add(
        &self,
        resource: &Entry,
        kind: &str,
        landing: &mut Landing,
        sources: &mut Sources,
        problems: &Problems,
    ) -> Result<(), String> {
        if !resource.value.text_at("Condition").map_or(Ok(true), |name| self.holds(name, 0))? {
            return Ok(());
        }
        let (id, properties) = (resource.key.as_str(), resource.value.get("Properties"));
        let property = |name| properties.and_then(|all| all.get(name)).map(|node| self.evaluate(node, 0)).transpose();
        let list = |name| Ok::<_, String>(property(name)?.as_ref().map(texts).unwrap_or_default());
        let mut policy = |name| {
            let node = property(name)?;
            Ok::<_, String>(node.and_then(|node| described::policy(id, Field::new(&node, problems), sources)))
        };
        let (resources, span) = (&mut landing.resources, resource.key_span);
        match kind {
            "KMS::Key" => {
                let key = KmsKey::named([vec![id.to_owned()], self.aliases_of(id)].concat(), span);
                let state = list("Enabled").is_ok_and(|it| it == ["false"]).then(|| "Disabled".to_owned());
                let spec = list("KeySpec").unwrap_or_default().pop();
                resources.keys.push(KmsKey { policy: policy("KeyPolicy")?, state, spec, ..key });
                return Ok(());
            }
            "EC2::VPCEndpoint" => {
                let (vpc, policy) =
                    (list("VpcId").into_iter().flatten().find(|id| id.starts_with("vpc-")), policy("PolicyDocument")?);
                resources.endpoints.extend(VpcEndpoint::to(&list("ServiceName")?.concat()).map(|it| VpcEndpoint {
                    vpc,
                    policy,
                    ..it
                }));
                return Ok(());
            }
            _ => {}
        }
        let name = [list("Name")?, list("AccountName")?].concat().pop().unwrap_or(id.to_owned());
        if kind != "Organizations::Policy" {
            let parent = [list("ParentId")?, list("ParentIds")?].concat().pop();
            landing.parents.insert(id.to_owned(), parent.unwrap_or(ROOT.into()));
            landing.aliases.insert(name, id.to_owned());
            return Ok(());
        }
        let mut content = property("Content")?.ok_or("it has no `Content`")?;
        if let Some(json) = content.text() {
            let inner = sources.add_from(content.span, &format!("{} ({id})", sources.name(content.span.file)), json);
            content = parse(sources, inner)
                .map_err(|error| error.message.clone())?
                .pop()
                .ok_or("its `Content` is empty")?
                .root;
        }
        let targets =
            Some(list("TargetIds")?).filter(|targets| !targets.is_empty()).ok_or("nothing here attaches it")?;
        landing.add((&name, &list("Type")?.concat()), &content, targets, resource.key_span, problems);
        Ok(())
    }
}

/// Nothing for a document that is no template with any of those.
pub fn read(document: &Document, variables: &Variables, sources: &mut Sources, problems: &Problems) -> Option<Landing> {
    let (template, mut landing) = (Template { root: &document.root, variables }, None);
    for resource in document.root.get("Resources")?.entries() {
        let kind = resource.value.text_at("Type").and_then(|kind| kind.strip_prefix("AWS::"));
        if let Some(kind) = kind.filter(|kind| KINDS.contains(kind))
            && let Err(why) = template.add(resource, kind, landing.get_or_insert_default(), sources, problems)
        {
            let give = "give its parameters with `--var`, the policy itself with `--scp`, or a snapshot";
            problems.push(unread(&resource.key, why, give, resource.key_span));
        }
    }
    landing
}
