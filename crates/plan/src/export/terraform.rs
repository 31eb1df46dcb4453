//! Declared resources as Terraform's HCL.

use tightship_call::{Cloud, Param, Session};
use tightship_iam::text::ACCOUNT;

use super::Export;
use super::common::{assumed_roles, comment, reasons, role_number, secrets, variables, words};
use super::declare::{Declared, Language, Resource};
use crate::Step;

pub(super) fn export(steps: &[Step]) -> Export {
    let declared = Declared::new(steps, Language::Terraform);
    let mut out = comment(
        "Written by tightship. What this makes is tagged as exported, so tightship will verify it and never change it.",
    );
    out.extend(declared.omissions.iter().map(|omission| comment(&omission.message)));
    // IAM's calls go to the partition's home region, so any other call says better where the cluster is.
    let regional = steps.iter().find(|step| !matches!(step.call.service.as_str(), "iam" | "route53")).or(steps.first());
    let (cloud, region) =
        regional.map_or((Cloud::Aws, "us-east-1"), |step| (step.call.target.cloud, &step.call.target.region));
    let subscription = regional.map(|step| &step.call.target.account).filter(|account| !account.contains(ACCOUNT));
    let (provider, version, settings) = match cloud {
        Cloud::Azure => {
            let known = subscription.map(|id| format!("  subscription_id = {}\n", string(id))).unwrap_or_default();
            ("azurerm", "4.0", format!("  features {{}}\n  resource_provider_registrations = \"none\"\n{known}"))
        }
        Cloud::Gcp => ("google", "6.0", String::new()),
        Cloud::Aws | Cloud::Kubernetes => ("aws", "6.0", format!("  region = {}\n", string(region))),
    };
    let source = format!("{provider} = {{ source = \"hashicorp/{provider}\", version = \">= {version}\" }}");
    out.push_str(&format!(
        "\nterraform {{\n  required_providers {{\n    {source}\n  }}\n}}\n\nprovider \"{provider}\" {{\n{settings}}}\n"
    ));
    if steps.iter().any(|step| step.call.target.session == Session::Management) {
        out.push_str("\nvariable \"management_profile\" {\n  description = \"The AWS profile of the management account\"\n  type = string\n}\n");
        out.push_str(&format!(
            "\nprovider \"aws\" {{\n  alias = \"management\"\n  region = {}\n  profile = var.management_profile\n}}\n",
            string(region)
        ));
    }
    for (role, number) in assumed_roles(steps).into_iter().zip(1..) {
        let assume = format!("  assume_role {{\n    role_arn = {}\n  }}\n", string(role.as_str()));
        out.push_str(&format!(
            "\nprovider \"aws\" {{\n  alias = \"shared_{number}\"\n  region = {}\n{assume}}}\n",
            string(region)
        ));
    }
    for (name, late) in variables(declared.resources.iter().map(|resource| &resource.properties)) {
        let kind = if late.many { "list(string)" } else { "string" };
        out.push_str(&format!(
            "\nvariable \"{name}\" {{\n  description = {}\n  type = {kind}\n}}\n",
            string(&late.what)
        ));
    }
    if !secrets(declared.resources.iter().map(|resource| &resource.properties)).is_empty() {
        out.push_str("\nvariable \"ignition_dir\" {\n  description = \"The folder of the Ignition configs\"\n  type = string\n}\n");
    }
    let resources: String = declared
        .resources
        .iter()
        .map(|resource| block(&declared, resource, role_number(steps, resource.step)))
        .collect();
    let (data, attribute) = if cloud == Cloud::Azure {
        ("azurerm_client_config", "subscription_id")
    } else {
        ("aws_caller_identity", "account_id")
    };
    if resources.contains(ACCOUNT) {
        out.push_str(&format!("\ndata \"{data}\" \"current\" {{}}\n"));
    }
    let resources = resources.replace(ACCOUNT, &format!("${{data.{data}.current.{attribute}}}"));
    Export { files: vec![("main.tf".into(), out + &resources)], findings: declared.omissions }
}

fn address(resource: &Resource<'_>) -> String {
    format!("{}.{}", resource.kind, resource.name.join("_"))
}

fn block(declared: &Declared<'_>, resource: &Resource<'_>, role: Option<usize>) -> String {
    let mut body = attributes(declared, &resource.properties, "  ");
    if resource.step.call.target.session == Session::Management {
        body.push_str("  provider = aws.management\n");
    }
    body.extend(role.map(|number| format!("  provider = aws.shared_{number}\n")));
    let earlier: Vec<_> = declared.unreferenced(resource).into_iter().map(address).collect();
    if !earlier.is_empty() {
        body.push_str(&format!("  depends_on = [{}]\n", earlier.join(", ")));
    }
    format!("\n{}resource \"{}\" \"{}\" {{\n{body}}}\n", reasons(resource.step), resource.kind, resource.name.join("_"))
}

fn attributes(declared: &Declared<'_>, properties: &Param, indent: &str) -> String {
    let inner = format!("{indent}  ");
    let attribute = |(name, param): &(String, Param)| match name.strip_prefix('@') {
        Some(name) => param
            .items()
            .iter()
            .map(|item| format!("{indent}{name} {{\n{}{indent}}}\n", attributes(declared, item, &inner)))
            .collect(),
        None if let Param::Secret(secret) = param => {
            let path = format!("\"${{var.ignition_dir}}/{}\"", secret.name);
            format!("{indent}{name} = {}\n", if name == "source" { path } else { format!("sensitive(file({path}))") })
        }
        None => {
            // A policy reads better as a value than as one long string.
            let policy = param
                .text()
                .filter(|_| name.ends_with("policy"))
                .and_then(|text| text.parse::<serde_json::Value>().ok());
            let encoded = policy.map(|policy| format!("jsonencode({})", value(declared, &(&policy).into(), indent)));
            format!("{indent}{name} = {}\n", encoded.unwrap_or_else(|| value(declared, param, indent)))
        }
    };
    properties.entries().iter().map(attribute).collect()
}

fn value(declared: &Declared<'_>, param: &Param, indent: &str) -> String {
    let inner = format!("{indent}  ");
    match param {
        Param::Text(text) => string(text),
        Param::Late(late) => match declared.source(late) {
            Some((resource, attribute)) => format!("{}.{attribute}", address(resource)),
            None => format!("var.{}", words(&late.what).join("_")),
        },
        Param::List(items) => match items.as_slice() {
            [only @ Param::Late(late)] if late.many => value(declared, only, indent),
            [only] if only.entries().is_empty() => format!("[{}]", value(declared, only, indent)),
            _ => format!(
                "[\n{}{indent}]",
                items.iter().map(|item| format!("{inner}{},\n", value(declared, item, &inner))).collect::<String>()
            ),
        },
        Param::Map(entries) => {
            let entries = entries
                .iter()
                .map(|(name, item)| format!("{inner}{} = {}\n", string(name), value(declared, item, &inner)));
            format!("{{\n{}{indent}}}", entries.collect::<String>())
        }
        other => other.to_json().to_string(),
    }
}

/// A literal in which nothing is a template.
fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        c if c.is_control() => format!("\\u{:04x}", c as u32),
        c => c.to_string(),
    };
    // A sign written as its code point starts no template, whatever stands before it.
    let escaped = text.chars().map(escape).collect::<String>().replace("${", "\\u0024{").replace("%{", "\\u0025{");
    format!("\"{escaped}\"")
}
