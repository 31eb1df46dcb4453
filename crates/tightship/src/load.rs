//! From the paths on the command line to recognised documents.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tightship_cloud::rest::Azure;
use tightship_plan::input::{Ignition, Inputs, Platform, PublicKey, platform};
use tightship_rbac::Object;
use tightship_source::inventory::{self, Inventory};
use tightship_source::{Document, FileId, Finding, Found, Problems, Rule, Severity, Sources, Span, find, parse};

use crate::cli::InputArgs;
use crate::guardrails::Guardrails;
use crate::report::{Report, Stop};

/// Everything that a command was given.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) inputs: Inputs,
    pub(crate) guardrails: Guardrails,
    pub(crate) tls: tightship_tls::Inputs,
    /// For a cluster on Azure, the subscription that the environment names.
    pub(crate) subscription: Option<String>,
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

/// Reads a file. In a folder, only those with one of the `extensions`, or named as one, are read.
pub(crate) fn read(file: &Found, extensions: &[&str], sources: &mut Sources, problems: &Problems) -> Option<FileId> {
    let extension = file.path.extension().and_then(|extension| extension.to_str()).unwrap_or_default().to_lowercase();
    (file.named
        || extensions
            .iter()
            .any(|known| *known == extension || file.path.file_name().is_some_and(|name| name == *known)))
    .then(|| sources.read(&file.path).map_err(|error| problems.push(error)).ok())?
}

pub(crate) fn documents(file: FileId, sources: &mut Sources, problems: &Problems) -> Vec<Document> {
    parse(sources, file).map_err(|error| problems.push(error)).unwrap_or_default()
}

/// Reads the inputs. `out` is a folder that the command writes to, and so does not read.
pub(crate) fn load(args: &InputArgs, out: Option<&Path>, report: &mut Report) -> Result<Loaded, Stop> {
    let problems = Problems::default();
    let mut guardrails = Guardrails::read(&args.aws, &mut report.sources, &problems);
    let policies = args.aws.policy.iter().chain(&args.aws.boundary).chain(&args.aws.scp).chain(&args.aws.rcp);
    let except: Vec<_> = policies.chain(&args.kubernetes.held).map(PathBuf::as_path).chain(out).collect();
    let mut inputs = Inputs::default();
    let read_objects = |document: &Document| tightship_rbac::read(document, &args.kubernetes.namespace, &problems);
    let (mut objects, mut held) = (Vec::new(), Vec::new());
    for file in files(&args.kubernetes.held, &[], &problems) {
        let Some(id) = read(&file, &["yaml", "yml", "json"], &mut report.sources, &problems) else { continue };
        held.extend(documents(id, &mut report.sources, &problems).iter().filter_map(read_objects).flatten());
    }
    if held.is_empty() && !args.kubernetes.held.is_empty() && !problems.has_errors() {
        problems.push(Finding::input("`--held` names no role or binding", Span::NOWHERE));
    }
    let mut tls = tightship_tls::Inputs::default();
    let mut passed_over = Vec::new();
    // Ansible's folders of variables are read with the inventory beside them.
    let holds_variables =
        |file: &Found| !file.named && file.path.iter().any(|part| part == "group_vars" || part == "host_vars");
    for file in files(&args.paths, &except, &problems).into_iter().filter(|file| !holds_variables(file)) {
        let Some(id) = read(
            &file,
            &["yaml", "yml", "json", "public", "pub", "ini", "hosts", "inventory", "etcd.conf", "ign"],
            &mut report.sources,
            &problems,
        ) else {
            passed_over.push(file.path);
            continue;
        };
        if file.path.extension().is_some_and(|extension| extension == "ign") {
            report.sources.withhold(id);
        }
        let text = report.sources.text(id);
        if text.trim_start().starts_with("-----BEGIN") {
            let key = PublicKey::read(text, Span::new(id, 0..text.find('\n').unwrap_or(0)));
            inputs.public_keys.extend(key.map_err(|error| problems.push(error)).unwrap_or_default());
            continue;
        }
        if tls.take_environment(id, &report.sources) {
            continue;
        }
        if inventory::is_ini(text) {
            tls.inventories.push(Inventory::read(id, None, &mut report.sources, &problems));
            continue;
        }
        let documents = documents(id, &mut report.sources, &problems);
        if let [only] = documents.as_slice()
            && inventory::is_yaml(only)
        {
            tls.inventories.push(Inventory::read(id, Some(only), &mut report.sources, &problems));
            continue;
        }
        if let [only] = documents.as_slice()
            && Ignition::is_one(only)
        {
            report.sources.withhold(id);
            let read = Ignition::read(only, report.sources.name(id), report.sources.text(id));
            inputs.ignitions.extend(read.map_err(|error| problems.push(error)));
            continue;
        }
        if documents.is_empty() && !problems.has_errors() {
            let name = report.sources.name(id);
            problems.push(match file.named && report.sources.text(id).trim().is_empty() {
                true => Finding::input(format!("`{name}` is empty"), Span::NOWHERE),
                false => Finding::new(
                    Rule::InputSkipped,
                    format!("skipped `{name}`, which holds no document"),
                    Span::NOWHERE,
                ),
            });
        }
        let mut is_object = |document: &Document| read_objects(document).map(|read| objects.extend(read)).is_some();
        let unknown: Vec<_> = documents
            .iter()
            .filter(|document| {
                !(tls.take(document) | is_object(document) | inputs.take(document, &problems)
                    || guardrails.take(document, args.takes_bare_policies, &mut report.sources, &problems))
            })
            .collect();
        skipped(&unknown).into_iter().for_each(|finding| problems.push(finding));
    }
    if let Some(finding) = not_named_as("YAML or JSON", &passed_over).filter(|_| !problems.has_errors()) {
        problems.push(finding);
    }
    let credit = |mut object: Object| {
        let named = || {
            inputs
                .settings
                .creators
                .iter()
                .find(|creator| creator.writes(&object.key))
                .map(|creator| creator.user.as_str().into())
        };
        object.creator = object.creator.clone().or_else(named);
        Arc::new(object)
    };
    (inputs.objects, inputs.held) = (objects.into_iter().map(credit).collect(), held.into_iter().map(credit).collect());
    report.admit(problems.take())?;
    report.guardrails = guardrails.names(&inputs.snapshot);
    let is_on_azure = inputs.managed_configs.iter().any(|config| matches!(config.platform, Platform::Azure { .. }));
    Ok(Loaded { subscription: if is_on_azure { subscription()? } else { None }, inputs, guardrails, tls })
}

fn subscription() -> Result<Option<String>, Finding> {
    match Azure::subscription().map_err(|failure| Finding::input(failure.message, Span::NOWHERE))? {
        Some(id) if !platform::is_guid(&id) => {
            Err(Finding::input(format!("the Azure subscription `{id}` is not a GUID"), Span::NOWHERE))
        }
        id => Ok(id.map(|id| id.to_lowercase())),
    }
}

/// One finding for the files of a folder that were not opened.
pub(crate) fn not_named_as(what: &str, files: &[PathBuf]) -> Option<Finding> {
    let names = tightship_source::listed(files.iter().take(5).map(|path| path.display()));
    let message = format!("skipped {} not named as {what}", tightship_source::count(files.len(), "file"));
    (!files.is_empty())
        .then(|| Finding::new(Rule::InputSkipped, message, Span::NOWHERE).note(format!("such as {names}")))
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
