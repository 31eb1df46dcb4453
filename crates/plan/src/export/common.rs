//! What every form of export has: its files, its variables and its comments.

use std::collections::{BTreeMap, BTreeSet};

use tightship_call::{Late, Param};
use tightship_iam::Arn;
use tightship_source::Finding;

use crate::Step;

/// Files by name, and a warning for each thing that they leave out.
#[derive(Debug, Default)]
pub struct Export {
    pub files: Vec<(String, String)>,
    pub findings: Vec<Finding>,
}

/// The lower-case words of a text, for building a name in any of the languages.
pub(super) fn words(text: &str) -> Vec<String> {
    let text = text.replace("'s", "");
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_lowercase);
    words.filter(|word| !["", "the", "of", "a", "in", "each"].contains(&word.as_str())).collect()
}

/// The values that only the account knows, which become the export's variables, by their snake-case names.
pub(super) fn variables<'a>(params: impl IntoIterator<Item = &'a Param>) -> BTreeMap<String, &'a Late> {
    let unknown = |leaf: &'a Param| match leaf {
        Param::Late(late) if late.from.is_none() => Some((words(&late.what).join("_"), &**late)),
        _ => None,
    };
    params.into_iter().flat_map(Param::leaves).filter_map(unknown).collect()
}

/// The files whose text the export reads where it is applied, since it must not hold that text itself.
pub(super) fn secrets<'a>(params: impl IntoIterator<Item = &'a Param>) -> std::collections::BTreeSet<&'a str> {
    let name = |leaf: &'a Param| if let Param::Secret(secret) = leaf { Some(secret.name.as_str()) } else { None };
    params.into_iter().flat_map(Param::leaves).filter_map(name).collect()
}

/// Text as comment lines, which no character of it can end.
pub(super) fn comment(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in tightship_iam::text::shown(text)
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
    {
        match lines.last_mut().filter(|line| line.len() + word.len() < 116) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("#{}{word}", if lines.is_empty() { " " } else { "   " })),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

pub(super) fn reasons(step: &Step) -> String {
    step.reasons.iter().map(|reason| comment(&format!("Because {reason}"))).collect()
}

/// The roles of other accounts as which some of the steps are taken.
pub(super) fn assumed_roles(steps: &[Step]) -> BTreeSet<&Arn> {
    steps.iter().filter_map(|step| step.call.target.role.as_ref()).collect()
}

/// The place among those, from 1, of a step's role.
pub(super) fn role_number(steps: &[Step], step: &Step) -> Option<usize> {
    let own = step.call.target.role.as_ref()?;
    assumed_roles(steps).into_iter().zip(1..).find(|(role, _)| *role == own).map(|(_, number)| number)
}
