//! From the paths on the command line to recognised documents.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tightship_plan::input::Inputs;
use tightship_source::{Document, Finding, Found, Problems, Rule, Severity, Sources, Span, find, parse};

use crate::cli::InputArgs;
use crate::guardrails::Guardrails;
use crate::report::{Report, Stop};

/// Everything that a command was given.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) inputs: Inputs,
    pub(crate) guardrails: Guardrails,
}

/// The files at `paths`, each once. Those found in a folder are left out if they are under `except`.
pub(crate) fn files(paths: &[PathBuf], except: &[&Path], problems: &Problems) -> Vec<Found> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let except: Vec<_> = except.iter().map(|path| real(path)).collect();
    let mut seen = BTreeSet::new();
    let mut all = Vec::new();
    for path in paths {
        let found = find(path).into_iter().filter_map(|found| found.map_err(|error| problems.push(error)).ok());
        let excepted =
            |file: &Path| except.iter().any(|other| file.starts_with(other) && !real(path).starts_with(other));
        all.extend(found.filter(|file| (file.named || !excepted(&real(&file.path))) && seen.insert(real(&file.path))));
    }
    all
}

/// A file's documents. In a folder, only files named as YAML or JSON are read.
pub(crate) fn documents(file: &Found, sources: &mut Sources, problems: &Problems) -> Option<Vec<Document>> {
    let extension = file.path.extension().and_then(|extension| extension.to_str()).unwrap_or_default().to_lowercase();
    if !file.named && !matches!(extension.as_str(), "yaml" | "yml" | "json") {
        return None;
    }
    Some(
        sources
            .read(&file.path)
            .and_then(|id| parse(sources, id))
            .map_err(|error| problems.push(error))
            .unwrap_or_default(),
    )
}

/// Reads the inputs. `out` is a folder that the command writes to, and so does not read.
pub(crate) fn load(args: &InputArgs, out: Option<&Path>, report: &mut Report) -> Result<Loaded, Stop> {
    let problems = Problems::default();
    let mut guardrails = Guardrails::read(&args.aws, &mut report.sources, &problems);
    let policies = args.aws.policy.iter().chain(&args.aws.boundary).chain(&args.aws.scp).chain(&args.aws.rcp);
    let except: Vec<_> = policies.map(PathBuf::as_path).chain(out).collect();
    let mut inputs = Inputs::default();
    let mut passed_over = Vec::new();
    for file in files(&args.paths, &except, &problems) {
        let Some(documents) = documents(&file, &mut report.sources, &problems) else {
            passed_over.push(file.path.display().to_string());
            continue;
        };
        let unknown: Vec<_> = documents
            .iter()
            .filter(|document| {
                !(inputs.take(document, &problems) || guardrails.take(document, &mut report.sources, &problems))
            })
            .collect();
        skipped(&unknown).into_iter().for_each(|finding| problems.push(finding));
    }
    if !passed_over.is_empty() {
        let names = tightship_source::listed(passed_over.iter().take(5));
        let message =
            format!("skipped {} not named as YAML or JSON", tightship_source::count(passed_over.len(), "file"));
        problems.push(Finding::new(Rule::InputSkipped, message, Span::NOWHERE).note(format!("such as {names}")));
    }
    report.admit(problems.take())?;
    Ok(Loaded { inputs, guardrails })
}

/// One finding for all that was not recognised in a file.
fn skipped(documents: &[&Document]) -> Option<Finding> {
    let first = documents.first()?;
    if let Some(policy) = documents.iter().find(|document| crate::guardrails::policy_in(document).is_some()) {
        let finding =
            Finding::new(Rule::InputSkipped, "skipped a policy, because nothing says whose it is", policy.root.span);
        return Some(
            finding.severity(Severity::Warning).help("give it with `--scp`, `--rcp`, `--policy` or `--boundary`"),
        );
    }
    let kinds: BTreeSet<_> = documents.iter().map(|document| document.kind()).filter(|kind| !kind.is_empty()).collect();
    let kinds =
        if kinds.is_empty() { String::new() } else { format!(": {}", tightship_source::listed(kinds.iter().take(8))) };
    let message = format!(
        "skipped {} that tightship has no use for{kinds}",
        tightship_source::count(documents.len(), "document")
    );

    Some(Finding::new(Rule::InputSkipped, message, first.root.span))
}
