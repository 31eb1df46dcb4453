//! The refusals in a log or a pasted message. No line is quoted, since a log may hold secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::json;
use tightship_call::{Call, Fact, Session, Target, params};
use tightship_iam::Arn;
use tightship_rbac::{Atom, PolicyRule};
use tightship_source::{Finding, Rule, Span, count};

use crate::denial::{Reason, arn_with_path, path_help};

/// Adds to the finding for a principal's refused call what the user's policies have against it.
type Blame<'a> = dyn Fn(Finding, &Arn, Call) -> Finding + 'a;
type Pattern = LazyLock<Option<Regex>>;
static DENIAL: Pattern = LazyLock::new(|| {
    Regex::new(r#"(arn:[^\s"]+) is not authorized to perform:? ([\w-]+:\w+)(?: on (?:resource:? )?"?(arn:[^\s"]+|\*))?(.{0,250})"#).ok()
});
static OPERATION: Pattern =
    LazyLock::new(|| Regex::new(r"operation error ([\w ]+): (\w+)|when calling the ()(\w+) operation").ok());
static GRANT: Pattern = LazyLock::new(|| {
    Regex::new(r#"(?:(\w+)\.rbac\S* "([^"]*)" is forbidden: )?[uU]ser "([^"]*)" \(groups=[^)]*\) is attempting to grant RBAC permissions not currently held:?((?:[^{}]{0,80}\{(?:APIGroups|NonResourceURLs):[^{}]*\})*)"#).ok()
});
static BARE: Pattern = LazyLock::new(|| {
    Regex::new(r#"(?:Not authorized to perform:? |Action not allowed with tested creds"? action="?)([\w-]+:\w+)"#).ok()
});
static LIST: Pattern = LazyLock::new(|| Regex::new(r"(\w+):\[([^\]]*)\]").ok());

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Refusal {
    Aws { principal: String, action: String, reason: Reason },
    Path(String),
    Grant { user: String, object: String, missing: BTreeSet<Atom> },
}

fn matches<'t>(pattern: &'static Pattern, text: &'t str) -> Vec<Captures<'t>> {
    pattern.iter().flat_map(|regex| regex.captures_iter(text)).collect()
}

fn group<'t>(found: &Captures<'t>, number: usize) -> &'t str {
    found.get(number).map_or("", |part| part.as_str())
}

/// The text without the escapes of JSON, however deeply it was nested, and with one space between words.
fn plain(text: &str) -> String {
    let mut parts = text.split('\\');
    let mut out = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let spaced = part.strip_prefix(['n', 't', 'r']).map(|rest| format!(" {rest}"));
        out.push_str(
            &spaced.or_else(|| part.strip_prefix("u0022").map(|rest| format!("\"{rest}"))).unwrap_or(part.into()),
        );
    }
    out.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ")
}

fn atoms(rules: &str) -> BTreeSet<Atom> {
    let mut atoms = BTreeSet::new();
    for rule in rules.split('}') {
        let lists = matches(&LIST, rule);
        let list = |name: &str| -> Vec<&str> {
            lists
                .iter()
                .filter(|each| group(each, 1) == name)
                .flat_map(|each| group(each, 2).split('"').skip(1).step_by(2))
                .collect()
        };
        let names = list("ResourceNames");
        let names = if names.is_empty() { vec![None] } else { names.into_iter().map(Some).collect() };
        // The server prints one resource to a rule, so anything near this many was made up.
        let most = |name| list(name).into_iter().take(32);
        for verb in most("Verbs") {
            atoms.extend(
                list("NonResourceURLs").into_iter().map(|url| Atom::Url { url: url.into(), verb: verb.into() }),
            );
            for (group, resource) in
                most("APIGroups").flat_map(|group| most("Resources").map(move |resource| (group, resource)))
            {
                let atom = |name: &Option<&str>| Atom::Resource {
                    group: group.into(),
                    resource: resource.into(),
                    name: name.map(Into::into),
                    verb: verb.into(),
                };
                atoms.extend(names.iter().map(atom));
            }
        }
    }
    atoms
}

/// The refusals in one message, each with the resource that it names.
fn recognise(message: &str) -> Vec<(Refusal, String)> {
    let mut found = Vec::new();
    for each in matches(&GRANT, message) {
        let object = if group(&each, 1).is_empty() {
            "an object".into()
        } else {
            format!("`{}/{}`", group(&each, 1), group(&each, 2))
        };
        found.push((
            Refusal::Grant { user: group(&each, 3).into(), object, missing: atoms(group(&each, 4)) },
            String::new(),
        ));
    }
    for each in message.split("User: ").flat_map(|part| matches(&DENIAL, part)) {
        // Each session of a role is the same principal.
        let principal = group(&each, 1).parse::<Arn>().map_or(group(&each, 1).into(), |arn| match arn.kind() {
            "assumed-role" => {
                format!("arn:{}:sts::{}:assumed-role/{}/session", arn.partition(), arn.account(), arn.name())
            }
            _ => arn.to_string(),
        });
        let refusal = Refusal::Aws { principal, action: group(&each, 2).into(), reason: Reason::of(group(&each, 4)) };
        found.push((refusal, group(&each, 3).trim_end_matches([',', '.']).into()));
    }
    if let Some(arn) = message.split_once("InvalidPrincipal").and_then(|(_, rest)| arn_with_path(rest)) {
        found.push((Refusal::Path(arn.into()), String::new()));
    }
    for each in matches(&BARE, message) {
        let policy = group(&each, 1).starts_with("sts:AssumeRole").then_some("role trust policy");
        let reason = Reason::of(policy.unwrap_or_default());
        found.push((Refusal::Aws { principal: String::new(), action: group(&each, 1).into(), reason }, String::new()));
    }
    if found.is_empty() && ["UnauthorizedOperation", "AccessDenied"].iter().any(|code| message.contains(code)) {
        let action = matches(&OPERATION, message).first().map(|each| match group(each, 1) {
            "" => group(each, 4).to_owned(),
            service => {
                let service = service.to_lowercase().replace(' ', "");
                format!("{}:{}", service.trim_end_matches("v2"), group(each, 2))
            }
        });
        found.push((
            Refusal::Aws { principal: String::new(), action: action.unwrap_or_default(), reason: Reason::of(message) },
            String::new(),
        ));
    }
    found
}

/// Each line that bears a mark, joined with the lines that a terminal or the server broke it into.
fn messages(text: &str) -> Vec<(usize, String)> {
    // Each is one word, which wrapping cannot break.
    const MARKS: [&str; 6] =
        ["authorized", "RBAC", "creds", "UnauthorizedOperation", "AccessDenied", "InvalidPrincipal"];
    let begins_entry = |line: &str| {
        // A logger may put its prefix before each rule of one message.
        if (line.contains("{APIGroups:") || line.contains("{NonResourceURLs:")) && !line.contains("RBAC") {
            return false;
        }
        let line = line.trim_start_matches(['│', ' ', '\t']);
        let dated = line.trim_start_matches(['E', 'W', 'I', '[']).starts_with(|c: char| c.is_ascii_digit());
        line.trim().is_empty()
            || dated
            || ["{\"", "[pod/", "time=", "level=", "ERROR", "Error", "WARN", "INFO", "FATAL", "DEBUG", "An error"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let lines: Vec<_> = text.lines().enumerate().collect();
    let entries = lines.chunk_by(|_, (_, next)| !begins_entry(next));
    let marked = |entry: &[(usize, &str)]| {
        let (number, _) = entry.iter().find(|(_, line)| MARKS.iter().any(|mark| line.contains(mark)))?;
        Some((number + 1, plain(&entry.iter().map(|(_, line)| *line).collect::<Vec<_>>().join(" "))))
    };
    entries.filter_map(marked).collect()
}

/// One finding for each refusal in the `logs`, which are names and texts, however often it is repeated.
pub fn explain(logs: &[(&str, &str)], blame: Option<&Blame<'_>>) -> Vec<Finding> {
    let mut seen = BTreeMap::new();
    for (file, text) in logs {
        for (line, message) in messages(text) {
            for (refusal, resource) in recognise(&message) {
                seen.entry(refusal).or_insert((*file, line, resource, 0)).3 += 1;
            }
        }
    }
    let mut seen = Vec::from_iter(seen);
    seen.sort_by_key(|(_, (file, line, ..))| (*file, *line));
    let finding = |(refusal, (file, line, resource, times)): (Refusal, (&str, usize, String, usize))| {
        let finding = match refusal {
            Refusal::Aws { principal, action, reason } => denied(&principal, &action, &resource, reason, blame),
            Refusal::Path(arn) => {
                Finding::new(Rule::PrincipalHasPath, format!("EC2 refused the principal `{arn}`"), Span::NOWHERE)
                    .help(path_help(&arn))
            }
            Refusal::Grant { user, object, missing } => escalation(&user, &object, &missing),
        };
        finding
            .note(format!("seen {}, first at {file}:{line}", count(times, "time")))
            .field("file", file)
            .field("line", line)
            .field("count", times)
    };
    seen.into_iter().map(finding).collect()
}

fn escalation(user: &str, object: &str, missing: &BTreeSet<Atom>) -> Finding {
    let rules: Vec<_> = PolicyRule::fold(missing).iter().map(PolicyRule::to_json).collect();
    let message = format!(
        "`{user}` cannot write {object}, which grants {} that it does not hold",
        count(missing.len(), "permission")
    );
    if missing.is_empty() {
        let finding = Finding::new(
            Rule::RbacEscalation,
            format!("`{user}` cannot write {object}, which grants more than it holds"),
            Span::NOWHERE,
        );
        return finding.help("the lines that list the rules are cut off; give the whole message").field("user", user);
    }
    let finding = Finding::new(Rule::RbacEscalation, message, Span::NOWHERE);
    rules
        .iter()
        .fold(finding, |finding, rule| finding.note(format!("- {rule}")))
        .help("add these rules to a role of that user, in the object's namespace or, if it has none, cluster-wide")
        .field("user", user)
        .field("missing", missing.iter().map(Atom::to_json).collect::<Vec<_>>())
        .field("rules", rules)
}

fn denied(principal: &str, action: &str, resource: &str, reason: Reason, blame: Option<&Blame<'_>>) -> Finding {
    let or = |text: &str, otherwise: &str| if text.is_empty() { otherwise.to_owned() } else { format!("`{text}`") };
    let arn = principal.parse::<Arn>().ok();
    let who = or(arn.as_ref().map_or(principal, Arn::name), "the caller");
    let message = format!("{who} was refused {}{}", or(action, "a call"), reason.clause());
    let mut finding = Finding::new(Rule::CallWasDenied, message, Span::NOWHERE)
        .help(reason.help())
        .field("principal", principal.strip_suffix("/session").unwrap_or(principal))
        .field("actions", json!(Vec::from_iter((!action.is_empty()).then_some(action))))
        .field("resource", Some(resource).filter(|arn| !arn.is_empty()))
        .field("blamed", reason.policy);
    finding.notes.extend((!resource.is_empty()).then(|| format!("it was asked on `{resource}`")));
    let Some((arn, blame)) = arn.zip(blame) else { return finding };
    let unknown = tightship_iam::text::ID.to_string();
    let region = resource.split(':').nth(3).filter(|region| !region.is_empty()).unwrap_or(&unknown);
    let target = Target::aws(Session::Main, arn.account(), region);
    let fact =
        Fact { arns: Vec::from_iter(resource.starts_with("arn:").then(|| resource.to_owned())), ..Fact::of("*") };
    blame(finding, &arn, Call { partial: true, ..target.call(action, params! {}).about(&fact) })
}
