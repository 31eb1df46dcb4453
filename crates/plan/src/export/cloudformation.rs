//! Declared resources as a CloudFormation template for each account.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json, json};
use tightship_call::{Late, Param, Session};
use tightship_iam::text::ACCOUNT;
use tightship_source::{Finding, Rule};

use super::Export;
use super::common::{assumed_roles, secrets, variables, words};
use super::declare::{Declared, Language, Resource};
use crate::Step;

fn logical(words: &[String]) -> String {
    words
        .iter()
        .flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)))
        .take(255)
        .collect()
}

pub(super) fn export(steps: &[Step]) -> Export {
    let declared = Declared::new(steps, Language::CloudFormation);
    let mut export = Export { findings: declared.omissions.clone(), ..Export::default() };
    for step in steps {
        // CloudFormation would replace such text with a stored parameter or secret, and has no escape for it.
        if step.call.params.leaves().iter().any(|leaf| leaf.text().is_some_and(|text| text.contains("{{resolve:"))) {
            export
                .findings
                .push(Finding::input("CloudFormation cannot take text that holds `{{resolve:`", step.origin));
        }
    }
    let owners = BTreeSet::from_iter(assumed_roles(steps).into_iter().map(|role| role.account()));
    let shared = owners.iter().map(|owner| (Session::Main, Some(*owner), format!("account-{owner}-template.json")));
    let own =
        [(Session::Main, None, "template.json".into()), (Session::Management, None, "management-template.json".into())];
    for (session, owner, name) in own.into_iter().chain(shared) {
        let stack = Stack { declared: &declared, session, owner };
        if stack.resources().next().is_some() {
            export.files.push((name, format!("{:#}\n", stack.template())));
        }
    }
    if export.files.len() > 1 {
        let message = match owners.is_empty() {
            true => "a stack is in one account, so there are two templates; deploy the management account's first",
            false => "a stack is in one account, so there is a template for each; deploy those of the VPC's owner last",
        };
        export.findings.push(Finding::new(Rule::ExportIncomplete, message, tightship_source::Span::NOWHERE));
    }
    export
}

struct Stack<'a> {
    declared: &'a Declared<'a>,
    session: Session,
    /// The account of the roles that its resources are made as, if any.
    owner: Option<&'a str>,
}

impl<'a> Stack<'a> {
    fn holds(&self, resource: &Resource<'_>) -> bool {
        let target = &resource.step.call.target;
        (target.session, target.role.as_ref().map(|role| role.account())) == (self.session, self.owner)
    }

    fn resources(&self) -> impl Iterator<Item = &'a Resource<'a>> {
        self.declared.resources.iter().filter(|resource| self.holds(resource))
    }

    /// A resource's properties, in which what the other stack gives is a parameter of this one.
    fn properties(&self, resource: &Resource<'_>) -> Param {
        let elsewhere = |late: &Late| {
            self.declared.source(late).filter(|(source, _)| !self.holds(source)).map(|_| Param::unknown(&late.what, ""))
        };
        resource.properties.resolve(&elsewhere)
    }

    fn template(&self) -> Json {
        let all: Vec<_> = self.resources().map(|resource| (resource, self.properties(resource))).collect();
        let parameter = |late: &Late| json!({"Type": if late.many { "CommaDelimitedList" } else { "String" }, "Description": late.what});
        let mut parameters: Map<_, _> = variables(all.iter().map(|(_, properties)| properties))
            .into_values()
            .map(|late| (logical(&words(&late.what)), parameter(late)))
            .collect();
        for name in secrets(all.iter().map(|(_, properties)| properties)) {
            parameters.insert(
                logical(&words(name)),
                json!({"Type": "String", "NoEcho": true, "Description": format!("The content of {name}")}),
            );
        }
        let resource = |(resource, properties): &(&Resource<'_>, Param)| {
            let earlier = self.declared.unreferenced(resource).into_iter().filter(|other| self.holds(other));
            let earlier: Vec<_> = earlier.map(|other| logical(&other.name)).collect();
            let reasons = (!resource.step.reasons.is_empty()).then(|| json!({"Reasons": resource.step.reasons}));
            let entry = json!({"Type": resource.kind, "Metadata": reasons, "DependsOn": earlier, "Properties": self.value(properties)});
            (logical(&resource.name), without_empty(entry))
        };
        let omitted: Vec<_> = self.declared.omissions.iter().map(|omission| &omission.message).collect();
        without_empty(json!({
            "AWSTemplateFormatVersion": "2010-09-09",
            "Description": "Written by tightship, which will verify what this makes and never change it.",
            "Metadata": without_empty(json!({"NotExpressed": omitted})),
            "Parameters": parameters,
            "Resources": all.iter().map(resource).collect::<Map<_, _>>(),
        }))
    }

    fn value(&self, param: &Param) -> Json {
        match param {
            Param::List(items) => match items.as_slice() {
                [only @ Param::Late(late)] if late.many => self.value(only),
                _ => items.iter().map(|item| self.value(item)).collect(),
            },
            Param::Map(entries) => entries.iter().map(|(name, item)| (name.clone(), self.value(item))).collect(),
            Param::Text(text) => literal(text),
            Param::Secret(secret) => json!({"Ref": logical(&words(&secret.name))}),
            Param::Late(late) => {
                match self.declared.source(late).map(|(resource, attribute)| (logical(&resource.name), attribute)) {
                    None => json!({"Ref": logical(&words(&late.what))}),
                    Some((name, "Ref")) => json!({"Ref": name}),
                    // An entry is `<zone id>:<name>`.
                    Some((name, "first DNS entry")) => {
                        json!({"Fn::Select": [1, {"Fn::Split": [":", {"Fn::Select": [0, {"Fn::GetAtt": [name, "DnsEntries"]}]}]}]})
                    }
                    Some((name, text)) if text.contains('@') => json!({"Fn::Sub": text.replace('@', &name)}),
                    Some((name, attribute)) => json!({"Fn::GetAtt": [name, attribute]}),
                }
            }
            other => other.to_json(),
        }
    }
}

/// Text in which nothing is substituted but the account. `${!` is how `Fn::Sub` spells a plain `${`.
fn literal(text: &str) -> Json {
    let escaped = text.replace("${", "${!");
    if text.contains(ACCOUNT) {
        json!({"Fn::Sub": escaped.replace(ACCOUNT, "${AWS::AccountId}")})
    } else if text.contains("${") {
        // Left whole, cfn-lint takes it for a substitution that was forgotten.
        json!({"Fn::Join": ["$", text.split('$').collect::<Vec<_>>()]})
    } else {
        text.into()
    }
}

fn without_empty(mut object: Json) -> Json {
    if let Some(map) = object.as_object_mut() {
        map.retain(|_, value| !(value.is_null() || *value == json!([]) || *value == json!({})));
    }
    object
}
