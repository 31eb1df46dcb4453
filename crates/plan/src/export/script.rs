//! A plan as a bash script that makes the same calls with the AWS CLI.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;
use tightship_call::{Late, Param, Session, StepId};
use tightship_iam::text::ACCOUNT;

use super::common::{assumed_roles, comment, reasons, role_number, secrets, variables, words};
use crate::Step;

const PRELUDE: &str = r#"#!/usr/bin/env bash
# Written by tightship. What this makes is tagged as exported, so tightship will verify it and never change it.
# It needs the AWS CLI, and stops at the first call that fails.
# shellcheck disable=SC2016
set -euo pipefail
export AWS_PAGER=
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Makes a call, and again for a minute while something just made cannot be seen yet.
call() {
  for _ in {1..12}; do
    aws "$@" 2>"$scratch/error" && return
    grep -qE 'NoSuch|NotFound|InvalidServiceName|Invalid ?[Pp]rincipal|Invalid IAM Instance Profile' "$scratch/error" || break
    sleep 5
  done
  cat "$scratch/error" >&2
  return 1
}

# Stops unless the variable is set to ids, ARNs or ranges, which are safe inside JSON.
need() {
  [[ ${!1:-} =~ ^[A-Za-z0-9:/._\ -]+$ ]] || { echo "set $1 to $2" >&2; exit 2; }
}

# Prints each word of the third argument between the other two, separated by commas.
each() {
  local word separator=
  for word in $3; do
    printf '%s%s%s%s' "$separator" "$1" "$word" "$2"
    separator=,
  done
}
"#;

/// Marks, in JSON text, a piece of shell that goes between quotes. JSON itself escapes this character.
const SHELL: char = '\u{1}';

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn variable(late: &Late) -> String {
    match late.from {
        Some((step, path)) => {
            format!("step{}_{}", step.0 + 1, words(path.rsplit('/').next().unwrap_or_default()).concat())
        }
        None => words(&late.what).join("_").to_uppercase(),
    }
}

/// A value as JSON text, with pieces of shell between marks.
fn json(param: &Param) -> String {
    match param {
        Param::Late(late) => format!("\"{SHELL}${{{}}}{SHELL}\"", variable(late)),
        Param::Text(text) => {
            Json::from(text.as_str()).to_string().replace(ACCOUNT, &format!("{SHELL}${{account}}{SHELL}"))
        }
        Param::Map(entries) => {
            let entries: Vec<_> =
                entries.iter().map(|(name, value)| format!("{}:{}", Json::from(name.as_str()), json(value))).collect();
            format!("{{{}}}", entries.join(","))
        }
        Param::List(items) => format!("[{}]", items.iter().map(item).collect::<Vec<_>>().join(",")),
        other => other.to_json().to_string(),
    }
}

/// A list's item, which is repeated if it directly holds a value that stands for several.
fn item(param: &Param) -> String {
    let text = json(param);
    let own = std::iter::once(param).chain(param.entries().iter().map(|(_, value)| value));
    let many = own
        .filter_map(|value| if let Param::Late(late) = value { late.many.then(|| variable(late)) } else { None })
        .next();
    let repeated = many.and_then(|name| {
        let (before, after) = text.split_once(&format!("{SHELL}${{{name}}}{SHELL}"))?;
        Some(format!("{SHELL}$(each {} {} \"${name}\"){SHELL}", word(before), word(after)))
    });
    repeated.unwrap_or(text)
}

/// One shell word: the text quoted, and its pieces of shell expanded.
fn word(text: &str) -> String {
    text.split(SHELL)
        .zip([false, true].into_iter().cycle())
        .map(|(part, shell)| if shell { format!("\"{part}\"") } else { quoted(part) })
        .collect()
}

fn kebab(operation: &str) -> String {
    let operation = operation.replace("OpenID", "OpenId").replace("ClientID", "ClientId");
    let letters = operation
        .chars()
        .enumerate()
        .flat_map(|(index, c)| (index > 0 && c.is_uppercase()).then_some('-').into_iter().chain(c.to_lowercase()));
    letters.collect()
}

pub(super) fn render(steps: &[Step]) -> String {
    let mut out = format!("{PRELUDE}\n");
    for (name, late) in variables(steps.iter().map(|step| &step.call.params)) {
        let what = format!("{}{}", late.what, if late.many { ", separated by spaces" } else { "" });
        out.push_str(&format!("need {} {}\n", name.to_uppercase(), quoted(&what)));
    }
    if !secrets(steps.iter().map(|step| &step.call.params)).is_empty() {
        out.push_str(": \"${IGNITION_DIR:?set it to the folder of the Ignition configs}\"\n");
    }
    if steps.iter().any(|step| step.call.target.session == Session::Management) {
        out.push_str("need MANAGEMENT_PROFILE 'the AWS profile of the management account'\n");
    }
    for (role, number) in assumed_roles(steps).into_iter().zip(1..) {
        out.push_str(&format!(
            "need SHARED_PROFILE_{number} {}\n",
            quoted(&format!("an AWS profile that assumes {role}"))
        ));
    }
    let mut taken = BTreeMap::<_, BTreeSet<_>>::new();
    for leaf in steps.iter().flat_map(|step| step.call.params.leaves()) {
        if let Param::Late(late) = leaf
            && let Some((source, path)) = late.from
        {
            taken.entry(source).or_default().insert((variable(late), path));
        }
    }
    let calls: String = steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.is_write())
        .map(|(index, step)| call(step, role_number(steps, step), taken.remove(&StepId(index)).unwrap_or_default()))
        .collect();
    if calls.contains("${account}") {
        let region = quoted(steps.first().map_or("us-east-1", |step| &step.call.target.region));
        out.push_str(&format!(
            "account=$(aws sts get-caller-identity --region {region} --query Account --output text)\n"
        ));
    }
    out + &calls
}

/// `taken` is the variables that later calls take from its reply, each with its path there.
fn call(step: &Step, role: Option<usize>, taken: BTreeSet<(String, &str)>) -> String {
    let (call, mut params) = (&step.call, step.call.params.clone());
    let mut out = format!("\n{}{}", comment(&format!("{}: {}", step.subject, call.action())), reasons(step));
    let service = if call.service == "s3" { "s3api" } else { &call.service };
    let mut command = format!("call {service} {} --region {}", kebab(&call.operation), quoted(&call.target.region));
    if call.target.session == Session::Management {
        command.push_str(" --profile \"$MANAGEMENT_PROFILE\"");
    }
    command.extend(role.map(|number| format!(" --profile \"$SHARED_PROFILE_{number}\"")));
    if let Param::Secret(secret) = params.at("UserData") {
        command.push_str(&format!(" --user-data \"file://$IGNITION_DIR/{}\"", secret.name));
        params = params.with("UserData", Param::Null);
    }
    // The CLI takes an object's content only from a file, and its tags as a query string.
    if let Some(body) = params.at("Body").text() {
        if let Param::Secret(secret) = params.at("Body") {
            command.push_str(&format!(" --body \"$IGNITION_DIR/{}\"", secret.name));
        } else {
            out.push_str(&format!("printf %s {} >\"$scratch/body\"\n", quoted(&body)));
            command.push_str(" --body \"$scratch/body\"");
        }
        let escape = |tag: &Param, part| {
            utf8_percent_encode(&tag.at(part).text().unwrap_or_default(), NON_ALPHANUMERIC).to_string()
        };
        let tags: Vec<_> = params
            .at("Tagging")
            .items()
            .iter()
            .map(|tag| format!("{}={}", escape(tag, "Key"), escape(tag, "Value")))
            .collect();
        params = params.with("Body", Param::Null).with("Tagging", tags.join("&"));
    }
    command.push_str(&format!(" \\\n  --cli-input-json {}", word(&json(&params))));
    let (names, paths): (Vec<_>, Vec<_>) =
        taken.into_iter().map(|(name, path)| (name, path.replace("/0", "[0]").replace('/', "."))).unzip();
    if names.is_empty() {
        return format!("{out}{command} >/dev/null\n");
    }
    format!(
        "{out}reply=$({command} \\\n  --query '[{}]' --output text)\nread -r {} <<<\"${{reply#/hostedzone/}}\"\n",
        paths.join(", "),
        names.join(" ")
    )
}
