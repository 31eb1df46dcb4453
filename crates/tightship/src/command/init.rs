//! `tightship init`.

use std::path::Path;

use tightship_call::Cloud;
use tightship_check::suggest::{Suggestion, suggest};
use tightship_inputs::settings::OPEN_VALUE;
use tightship_plan::Output;
use tightship_source::{Finding, Span, emit, listed};

use crate::cli::InitArgs;
use crate::load::load;
use crate::outputs::Files;
use crate::report::{Report, Stop};
use crate::stages::Stages;

fn is_open(value: &str) -> bool {
    value == OPEN_VALUE || value.contains(['*', '?', '$'])
}

fn text(found: &Suggestion) -> String {
    let quoted = |text: &str| emit::inline(&text.into());
    // What the guardrails do not settle stays a comment.
    let line = |key: &str, value: Option<&str>, example: &str| match value {
        Some(value) if !is_open(value) => format!("  {key}: {}\n", quoted(value)),
        _ => format!("  # {key}: {}\n", quoted(value.unwrap_or(example))),
    };
    let name = found.name.as_ref().map(|pattern| pattern.replace('*', "{cluster}-{role}"));
    let tag = |(key, value): (&String, &String)| match value.as_str() {
        OPEN_VALUE => format!("  {}: {OPEN_VALUE} # required, with any value\n", quoted(key)),
        like if is_open(like) => format!("  {}: {OPEN_VALUE} # required, like {}\n", quoted(key), quoted(like)),
        value => format!("  {}: {}\n", quoted(key), quoted(value)),
    };
    [
        "# What upstream's files cannot say. Give this file to any command, beside the others.\napiVersion: tightship/v1\nkind: Settings\n\n",
        "roles:\n  # The names of the identities that tightship makes. {cluster} is the infra id, and {role} master, worker, …\n",
        &line("name", name.as_deref(), "corp-{cluster}-{role}-role"),
        "  # The path of roles and instance profiles.\n",
        &line("path", found.path.as_deref(), "/platform/"),
        "  # The boundary that every role gets.\n",
        &line("permissionsBoundary", found.boundary.as_deref(), "arn:aws:iam::111122223333:policy/NAME"),
        "\n# Put on everything that tightship makes, in the call that makes it. The installer needs them in `userTags`.\ntags:\n",
        &if found.tags.is_empty() { "  # cost-center: \"4711\"\n".to_owned() } else { found.tags.iter().map(tag).collect() },
        "\n# One TLS policy for every component.\n# tls:\n#   profile: Intermediate\n",
    ]
    .concat()
}

pub(crate) fn run(args: &InitArgs, report: &mut Report) -> Result<(), Stop> {
    let to_stdout = args.out == Path::new("-");
    if to_stdout {
        report.keep_stdout_clear();
    }
    let inputs = load(&args.input, None, report)?;
    let scope = Stages::for_check(&args.input, None, &inputs)?.scope;
    let account = inputs.account(&scope).map_err(Stop)?;
    if !args.input.paths.is_empty() && report.guardrails.is_empty() && account.snapshot.entities.is_empty() {
        return Err(Finding::input("there is no guardrail among the inputs", Span::NOWHERE).into());
    }
    let of_config =
        inputs.specs().filter(|spec| spec.cloud() == Cloud::Aws).find_map(|spec| Some(&spec.region()?.value));
    let (found, unmet) = suggest(account, of_config.or(scope.region.as_ref()).map_or("us-east-1", String::as_str));
    report.findings.extend(unmet);
    if to_stdout {
        report.emit(&text(&found));
    } else {
        let is_file = args.out.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        let path = if is_file { args.out.clone() } else { args.out.join("settings.yaml") };
        if path.exists() {
            let finding = Finding::input(format!("`{}` exists, and is left as it is", path.display()), Span::NOWHERE);
            return Err(finding.help("choose another with `--out`, or print it with `--out -`").into());
        }
        let file = Output::New { name: path.display().to_string(), text: text(&found) };
        let written = Files::prepare(&[file], Path::new(""), &report.sources)?.write_with(0o644)?;
        report.wrote(written);
    }
    let open = found.tags.iter().filter(|(_, value)| is_open(value)).map(|(key, _)| key.as_str());
    let open: Vec<_> =
        open.chain(found.boundary.iter().filter(|arn| is_open(arn)).map(|_| "permissionsBoundary")).collect();
    if !open.is_empty() {
        report.say(format!("The guardrails require {}, but do not say the value. Fill that in.", listed(open)));
    }
    Ok(())
}
