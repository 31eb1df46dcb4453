//! Finds the landing zones among the inputs. Terraform and the accelerator spread theirs over several files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tightship_guardrails::landing::{Landing, accelerator, terraform};
use tightship_iam::Variables;
use tightship_source::{Coverage, Finding, Found, Problems, Sources, Span};

use crate::kind::{Input, Placed};

fn has_extension(file: &Found, wanted: &[&str]) -> bool {
    file.path.extension().is_some_and(|extension| wanted.iter().any(|wanted| extension == *wanted))
}

/// The files that reading a root module would read.
fn reads(folder: &Path, variables: &Variables) -> BTreeSet<PathBuf> {
    let mut scratch = Sources::default();
    terraform::read_folder(folder, variables, &mut scratch, &Problems::default());
    scratch.paths().flat_map(Path::canonicalize).collect()
}

/// Reads the landing zones that begin at any of `files`, and returns the files that were no part of one.
pub(crate) fn take(
    mut files: Vec<Found>,
    variables: &Variables,
    into: &mut Vec<Placed>,
    sources: &mut Sources,
    problems: &Problems,
) -> Vec<Found> {
    let before = sources.paths().count();
    let mut add = |landing: Landing, file: &Found| {
        into.push(Placed {
            input: Input::Policies(Box::new(landing.into())),
            span: Span::NOWHERE,
            file: Span::NOWHERE.file,
            folders: file.folders().into(),
        });
    };
    let mut modules: Vec<_> = files
        .iter()
        .filter(|file| has_extension(file, &["tf"]))
        .filter_map(|file| Some((file.path.parent()?, file)))
        .collect();
    modules.sort_by_key(|(folder, _)| *folder);
    modules.dedup_by_key(|(folder, _)| *folder);
    let read: Vec<_> = modules.iter().map(|(folder, _)| reads(folder, variables)).collect();
    for ((folder, file), own) in modules.iter().zip(&read) {
        // A module that another calls is read with that one's arguments.
        if read.iter().any(|other| other.len() > own.len() && !own.is_empty() && other.is_superset(own)) {
            continue;
        }
        match terraform::read_folder(folder, variables, sources, problems) {
            Some(landing) => add(landing, file),
            None => {
                let (name, give) = (
                    file.path.display().to_string(),
                    "give its policies with `--policy` or `--boundary`, or leave it out",
                );
                let coverage = Coverage::of(&name, format!("the Terraform module of `{name}`"));
                problems.push(Finding::not_judged(
                    coverage.omitted("no policy of an organisation, a key or an endpoint was found in it", give),
                    Span::NOWHERE,
                ));
            }
        }
    }
    let may_be_a_config = |file: &&Found| has_extension(file, &["yaml", "yml"]) && file.path.is_file();
    for file in files.iter().filter(may_be_a_config) {
        let mut scratch = Sources::default();
        if scratch.read(&file.path).is_ok_and(|id| accelerator::is_its_config(scratch.text(id)))
            && let Ok(id) = sources.read(&file.path)
        {
            add(accelerator::read(id, variables, sources, problems), file);
        }
    }
    let taken: BTreeSet<_> = sources.paths().skip(before).flat_map(Path::canonicalize).collect();
    files.retain(|file| taken.is_empty() || !file.path.canonicalize().is_ok_and(|path| taken.contains(&path)));
    files
}
