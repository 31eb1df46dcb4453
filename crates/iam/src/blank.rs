//! The blanks of a policy's template: `${NAME}`, `<name>`, `{{ name }}` and `[NAME]`. IAM's own variables are none.

use std::collections::BTreeMap;
use std::ops::Range;

/// The values that blanks are filled with, by their names.
pub type Variables = BTreeMap<String, String>;

fn is_a_name(open: &str, inside: &str) -> bool {
    match open {
        // A condition key has one colon after its service. CloudFormation's and the accelerator's names have two.
        "${" => !["", "*", "?", "$"].contains(&inside) && (!inside.contains(':') || inside.contains("::")),
        "[" => {
            inside.len() > 2 && inside.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || "_-".contains(c))
        }
        _ => inside.contains(char::is_alphabetic),
    }
}

/// Each blank of `text`: where it is, and its name.
pub(crate) fn find(text: &str) -> Vec<(Range<usize>, &str)> {
    let mut found: Vec<(Range<usize>, &str)> = Vec::new();
    for (at, _) in text.match_indices(['$', '<', '{', '[']) {
        let within = |(open, close): (&str, &str)| {
            let (inside, _) = text.get(at..)?.strip_prefix(open)?.split_once(close)?;
            is_a_name(open, inside.trim()).then(|| (at..at + open.len() + inside.len() + close.len(), inside.trim()))
        };
        if found.last().is_none_or(|(last, _)| last.end <= at) {
            found.extend([("${", "}"), ("<", ">"), ("{{", "}}"), ("[", "]")].into_iter().find_map(within));
        }
    }
    found
}

/// `text` with each blank that `value` has something for replaced by that.
pub(crate) fn filled<'v>(text: &str, value: impl Fn(&str) -> Option<&'v str>) -> String {
    let (mut result, mut from) = (String::new(), 0);
    for (place, value) in find(text).into_iter().filter_map(|(place, name)| Some((place, value(name)?))) {
        result.extend([text.get(from..place.start).unwrap_or_default(), value]);
        from = place.end;
    }
    result + text.get(from..).unwrap_or_default()
}

/// A pattern that matches whatever `text` could once it is filled in; nothing if it has no blank.
pub(crate) fn widened(text: &str) -> Option<String> {
    // Any of IAM's variables beside the blank could be anything too.
    let wide = |text: String| text.split_once("${").map_or(text.clone(), |(before, _)| format!("{before}*"));
    (!find(text).is_empty()).then(|| wide(filled(text, |_| Some("*"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_are_told_from_iams_variables() {
        let text = "${A}/<my-org>/{{ b }}/[ROLE_NAME]/${AWS::Partition}/${aws:username}/${*}/[a]";
        assert_eq!(
            Vec::from_iter(find(text).into_iter().map(|(_, name)| name)),
            ["A", "my-org", "b", "ROLE_NAME", "AWS::Partition"]
        );
        assert_eq!(filled("${A}-${B}", |name| (name == "A").then_some("x")), "x-${B}");
    }
}
