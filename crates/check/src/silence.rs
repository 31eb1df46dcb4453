//! The findings that Settings silence.

use tightship_inputs::{Given, Inputs, Settings};
use tightship_source::{Finding, Rule, nearest};

use crate::all_rules;

/// An error for each silence that names no rule, since a slip there would leave the user believing that it works.
pub fn misnamed_silences(inputs: &Inputs) -> Vec<Finding> {
    let rules = all_rules();
    let names =
        || rules.iter().filter(|rule| ![Rule::InvalidInput, Rule::CallFailed].contains(rule)).map(|rule| rule.name());
    let given = inputs.all_settings().flat_map(|settings| &settings.silence).map(|silence| &silence.rule);
    let misnamed = |rule: &Given| {
        let mut finding = Finding::input(format!("`{}` is not a rule that can be silenced", rule.value), rule.span);
        finding.help = nearest(&rule.value, names()).map(|right| format!("did you mean `{right}`?"));
        finding
    };
    given.filter(|rule| !rule.value.is_empty() && !names().any(|name| name == rule.value)).map(misnamed).collect()
}

/// The reason for silencing a finding that concerns each of these Settings. One that does not silence it keeps it.
pub(crate) fn reason<'s>(finding: &Finding, concerned: impl IntoIterator<Item = &'s Settings>) -> Option<&'s str> {
    let reason =
        |settings: &'s Settings| Some(settings.silence.iter().find(|silence| silence.covers(finding))?.reason.as_str());
    concerned.into_iter().map(reason).reduce(|first, other| other.and(first))?
}
