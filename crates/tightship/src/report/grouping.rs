//! Findings with one cause, told once in text. The other formats have one for each Kubernetes object and each program.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use tightship_source::{Finding, Rule, count};

/// Fewer findings of one cause than this are each shown whole.
const LEAST: usize = 4;
/// The most items in one list.
const MOST: usize = 12;

fn text<'f>(finding: &'f Finding, field: &str) -> &'f str {
    finding.fields.get(field).and_then(|value| value.as_str()).unwrap_or_default()
}

fn cause(finding: &Finding) -> Option<impl Ord + use<'_>> {
    let is_of_a_write = finding.fields.contains_key("object") && finding.fields.contains_key("user");
    let is_a_lint = [Rule::RbacVerbUnknown, Rule::RbacRoleMissing].contains(&finding.rule);
    let is_namespaced = finding.rule == Rule::RbacEscalation && text(finding, "object").contains('/');
    let statement = finding
        .related
        .last()
        .filter(|(_, label)| finding.rule == Rule::CallUnknown && label == "the deciding statement");
    let who = [text(finding, "user"), text(finding, "cluster")];
    (is_of_a_write || is_a_lint || statement.is_some()).then_some((
        finding.rule,
        finding.severity,
        who,
        is_namespaced,
        statement,
    ))
}

/// One finding for all the programs that one statement may refuse.
fn of_one_statement(first: &Finding, all: &[&Finding]) -> Finding {
    let (mut summary, source) =
        (first.clone(), first.message.split_once(" by ").map_or("one statement", |(_, source)| source));
    summary.message = format!("{} may be refused by {source}", count(all.len(), "program"));
    summary.label.clear();
    summary.related = Vec::from_iter(first.related.last().cloned());
    let actions = |finding: &Finding| finding.fields.get("actions").and_then(|all| all.as_array()).map_or(0, Vec::len);
    let actors =
        all.iter().map(|finding| format!("{} ({})", text(finding, "actor"), count(actions(finding), "action")));
    let is_a_doubt = |note: &&String| {
        note.starts_with('`') || note.starts_with("the resource") || note.starts_with("in the cluster")
    };
    summary.notes = vec![Vec::from_iter(actors).join(", ")];
    summary.notes.extend(some(all.iter().flat_map(|finding| &finding.notes).filter(is_a_doubt).cloned()));
    summary.help = first.help.as_ref().map(|help| help.replace(&format!(", actor: {}", text(first, "actor")), ""));
    summary.note("`--format json` has each program's actions")
}

/// The distinct `items`, the first few of them in words.
fn some(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let all: BTreeSet<_> = items.into_iter().collect();
    let more = all.len().checked_sub(MOST).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    all.into_iter().take(MOST).chain(more).collect()
}

fn summary(first: &Finding, all: &[&Finding]) -> Finding {
    let (mut summary, user, objects) = (first.clone(), text(first, "user"), count(all.len(), "object"));
    let each = |line: fn(&Finding) -> String| some(all.iter().map(|finding| line(finding)));
    let mut kinds = BTreeMap::<_, usize>::new();
    all.iter().for_each(|finding| {
        *kinds.entry(text(finding, "object").split(' ').next().unwrap_or_default()).or_default() += 1
    });
    let kinds = some(kinds.into_iter().map(|(kind, number)| format!("{kind} ({number})"))).join(", ");
    summary.related.clear();
    summary.label = "the first of them".into();
    summary.notes.retain(|note| note.starts_with("in the cluster"));
    match first.rule {
        Rule::RbacForbidden => {
            summary.message = format!("`{user}` may not write {objects}: {kinds}");
            let mut wanted = BTreeMap::<_, BTreeSet<_>>::new();
            for finding in all {
                let scope = finding.help.as_ref().and_then(|help| help.splitn(5, '`').nth(4)).unwrap_or_default();
                wanted.entry((scope, text(finding, "verb"))).or_default().insert(text(finding, "resource"));
            }
            let line = |((scope, verb), on): (_, BTreeSet<_>)| {
                format!("grant it `{verb}`{scope} on {}", tightship_source::listed(on))
            };
            summary.help = Some(some(wanted.into_iter().map(line)).join("\n"));
        }
        Rule::RbacEscalation => {
            summary.message = format!("`{user}` cannot write {objects}, which grant what it does not hold");
            summary.notes.push(each(|finding| text(finding, "object").to_owned()).join(", "));
            let missing = all.iter().flat_map(|finding| &finding.notes).filter(|note| note.starts_with("missing:"));
            summary.notes.extend(some(missing.cloned()));
            let fixable = all.iter().filter(|finding| !finding.fix.is_empty()).count();
            summary.notes.extend((fixable > 0).then(|| format!("`--fix` adds the rules for {fixable} of them")));
            summary.help = Some("grant it the missing rules where each object is".into());
        }
        Rule::NotJudged => {
            summary.message = format!("the writing of {objects} went unjudged: {kinds}");
            summary
                .notes
                .extend(each(|finding| finding.message.split_once("unjudged: ").map_or("", |(_, why)| why).into()));
        }
        _ => {
            summary.message = format!("{}, and {} more like it", first.message, all.len() - 1);
            summary.notes.extend(some(all.iter().skip(1).map(|finding| finding.message.clone())));
        }
    }
    summary.note("`--format json` has each one, and `--only KIND/NAME` shows one in full")
}

/// The findings in their order, with a summary in the place of each group's first.
pub(super) fn grouped<'f>(findings: &[&'f Finding]) -> Vec<Cow<'f, Finding>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    findings.iter().for_each(|finding| groups.entry(cause(finding)).or_default().push(*finding));
    let shown = |finding: &&'f Finding| match cause(finding).and_then(|cause| groups.get(&Some(cause))) {
        Some(all) if all.len() >= LEAST || (all.len() > 1 && finding.rule == Rule::CallUnknown) => {
            let summary = if finding.rule == Rule::CallUnknown { of_one_statement } else { summary };
            all.first().filter(|first| std::ptr::eq(**first, *finding)).map(|first| Cow::Owned(summary(first, all)))
        }
        _ => Some(Cow::Borrowed(*finding)),
    };
    findings.iter().filter_map(shown).collect()
}
