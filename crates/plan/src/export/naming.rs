//! Gives each value that only the account knows a variable of its own, which is valid in every language.

use std::collections::{BTreeMap, BTreeSet};

use tightship_call::Param;

use super::common::{variables, words};
use crate::Step;

/// Names that Terraform, the shell or the export itself has a use for.
const RESERVED: &str = "source version providers count for_each lifecycle depends_on locals management_profile \
    ignition_dir path home ifs pwd oldpwd user logname shell shellopts shlvl term lang tz tmpdir uid euid ppid random \
    seconds lineno hostname hosttype ostype groups env cdpath reply optarg optind funcname pipestatus columns lines \
    pager editor mail http_proxy https_proxy no_proxy";
const RESERVED_STARTS: [&str; 6] = ["aws", "bash", "ld", "lc", "python", "ssh"];

fn is_valid(words: &[String]) -> bool {
    let starts_well =
        |first: &String| !first.starts_with(|c: char| c.is_ascii_digit()) && !RESERVED_STARTS.contains(&first.as_str());
    words.first().is_some_and(starts_well) && !RESERVED.split(' ').any(|reserved| reserved == words.join("_"))
}

/// The steps, with each such value described in words that make a name which no other has.
pub(super) fn with_distinct_variables(steps: &[Step]) -> Vec<Step> {
    let leaves = steps.iter().flat_map(|step| step.call.params.leaves());
    let all: BTreeSet<_> = leaves.flat_map(|leaf| variables([leaf]).into_values()).map(|late| &late.what).collect();
    let (mut names, mut described) = (Names::default(), BTreeMap::new());
    for what in all {
        let valid = if is_valid(&words(what)) { what.clone() } else { format!("the value for {what}") };
        let number = names.take(&words(&valid).concat(), "");
        described.insert(what.as_str(), number.iter().fold(valid, |valid, number| format!("{valid} ({number})")));
    }
    let mut steps = steps.to_vec();
    steps.iter_mut().for_each(|step| describe(&mut step.call.params, &described));
    steps
}

fn describe(param: &mut Param, described: &BTreeMap<&str, String>) {
    match param {
        Param::Late(late) if late.from.is_none() => {
            described.get(late.what.as_str()).into_iter().for_each(|what| late.what.clone_from(what));
        }
        Param::List(items) => items.iter_mut().for_each(|item| describe(item, described)),
        Param::Map(entries) => entries.iter_mut().for_each(|(_, value)| describe(value, described)),
        _ => {}
    }
}

/// The names that are taken, each with the last number that was put after it.
#[derive(Debug, Default)]
pub(super) struct Names(BTreeMap<String, usize>);

impl Names {
    /// Takes `name`, or if that is gone, the name with `joint` and the number that is returned.
    pub(super) fn take(&mut self, name: &str, joint: &str) -> Option<usize> {
        let Some(last) = self.0.get(name).copied() else { return self.0.insert(name.to_owned(), 1) };
        let number = (last + 1..).find(|number| !self.0.contains_key(&format!("{name}{joint}{number}")))?;
        self.0.extend([(name.to_owned(), number), (format!("{name}{joint}{number}"), 1)]);
        Some(number)
    }
}
