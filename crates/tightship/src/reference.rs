//! The parts of the manual that are made from the code. After a change that is meant, `INSTA_UPDATE=always` writes them anew.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use clap::{Arg, Command};
use serde_json::Value as Json;

use crate::help;

const MARKS: [&str; 2] = ["<!-- Made from the code, from here -->\n", "<!-- to here -->\n"];

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

fn hold(page: &str, made: &str) {
    let path = root().join("docs/reference").join(page);
    let text = fs::read_to_string(&path).unwrap();
    let (before, rest) = text.split_once(MARKS[0]).unwrap();
    let whole = [before, MARKS[0], "\n", made.trim(), "\n\n", MARKS[1], rest.split_once(MARKS[1]).unwrap().1].concat();
    if env::var("INSTA_UPDATE").is_ok_and(|when| when == "always") {
        fs::write(&path, &whole).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap();
    let change = similar::TextDiff::from_lines(&stored, &whole).unified_diff().to_string();
    assert!(stored == whole, "{page} is stale, so run the tests with INSTA_UPDATE=always\n{change}");
}

fn row(arg: &Arg) -> String {
    let value = arg.get_value_names().and_then(<[_]>::first).filter(|_| arg.get_action().takes_values());
    let long = arg.get_long().map(|long| format!("--{long}"));
    let name = Vec::from_iter(long.into_iter().chain(value.map(ToString::to_string))).join(" ");
    let mut meaning = arg.get_help().unwrap().to_string();
    let choices = Vec::from_iter(arg.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())));
    if value.is_some() && !choices.is_empty() {
        meaning += &format!(": {}", choices.join(", "));
    }
    if let ([default], Some(_)) = (arg.get_default_values(), value) {
        meaning += &format!(" [default: {}]", default.display());
    }
    format!("| `{name}` | {meaning} |\n")
}

fn table<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    args.map(row).fold("| Argument | Meaning |\n|---|---|\n".to_owned(), |all, row| all + &row)
}

fn shown(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|arg| !arg.is_hide_set() && !["help", "version"].contains(&arg.get_id().as_str()))
}

#[test]
fn the_commands_are_those_of_the_help() {
    let mut top = help::command();
    top.build();
    let (mut made, mut shared) = (String::new(), BTreeMap::new());
    let is_shared = |arg: &&Arg| arg.get_help_heading().is_some_and(|heading| heading.starts_with("Who acts"));
    for example in help::JOBS.iter().flat_map(|(_, examples)| *examples) {
        let (mut command, mut path) = (&top, Vec::new());
        while let Some(inner) = example.split(' ').nth(path.len()).and_then(|word| command.find_subcommand(word)) {
            path.push(inner.get_name());
            command = inner;
        }
        let own = table(shown(command).filter(|arg| !arg.is_global_set() && !is_shared(arg)));
        made +=
            &format!("## `{}`\n\n{}: `tightship {example}`\n\n{own}\n", path.join(" "), command.get_about().unwrap());
        for arg in shown(command).filter(is_shared) {
            let (args, users): &mut (Vec<&Arg>, Vec<String>) =
                shared.entry(arg.get_help_heading().unwrap()).or_default();
            args.extend(args.iter().all(|other| other.get_id() != arg.get_id()).then_some(arg));
            users.push(format!("`{}`", path.join(" ")));
            users.dedup();
        }
    }
    made += &format!("## For every command\n\n{}\n", table(shown(&top)));
    for (heading, (args, users)) in shared {
        let users = users.join(", ");
        made += &format!(
            "## {heading}\n\nThese take some or all of the flags below: {users}.\n\n{}\n",
            table(args.into_iter())
        );
    }
    hold("commands.md", &made);
}

#[test]
fn the_rules_are_those_that_a_finding_can_have() {
    let row = |rule: tightship_source::Rule| {
        let name = rule.name();
        (name, format!("| [`{name}`](#{name}) | {} | {} |\n", rule.severity().name(), rule.summary()))
    };
    let rows = BTreeMap::from_iter(tightship_check::all_rules().into_iter().map(row));
    let page = fs::read_to_string(root().join("docs/reference/rules.md")).unwrap();
    let sections = BTreeSet::from_iter(page.lines().filter_map(|line| line.strip_prefix("### `")?.strip_suffix('`')));
    let unmatched = &sections ^ &rows.keys().copied().collect();
    assert!(unmatched.is_empty(), "each rule needs one section in rules.md: {unmatched:?}");
    hold("rules.md", &format!("| Rule | Usually | Means |\n|---|---|---|\n{}", String::from_iter(rows.into_values())));
}

fn keys(schema: &Json, path: &str) -> String {
    let of_items = schema.get("items").map(|items| keys(items, &format!("{}[].", path.trim_end_matches('.'))));
    let own = schema.get("properties").and_then(Json::as_object).into_iter().flatten().map(|(key, inner)| {
        let meaning = inner
            .get("description")
            .and_then(Json::as_str)
            .map(|text| text.replace('\n', " "))
            .filter(|_| key != "metadata");
        let row = meaning.map(|meaning| format!("| `{path}{key}` | {meaning} |\n"));
        row.unwrap_or_default() + &keys(inner, &format!("{path}{key}."))
    });
    own.chain(of_items).collect()
}

#[test]
fn the_settings_are_those_of_the_schema() {
    let schema = fs::read_to_string(root().join("schema/settings.json")).unwrap().parse().unwrap();
    hold("settings.md", &format!("| Key | Meaning |\n|---|---|\n{}", keys(&schema, "")));
}
