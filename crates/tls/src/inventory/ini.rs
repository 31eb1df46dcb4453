//! The INI form of an inventory.

use std::collections::{BTreeMap, BTreeSet};

use tightship_source::{Entry, Finding, Node, Problems, Span};

use super::{Inventory, literal};

/// A section's group, and what follows the colon in its heading.
pub(super) fn heading(line: &str) -> Option<(&str, &str)> {
    let (inside, after) = line.strip_prefix('[')?.split_once(']')?;
    let (name, kind) = inside.split_once(':').unwrap_or((inside, ""));
    let ends = after.trim().is_empty() || after.trim().starts_with('#');
    (ends && !name.is_empty() && !inside.contains(char::is_whitespace) && kind.chars().all(char::is_alphabetic))
        .then_some((name, kind))
}

/// Whether a line is a host and its variables.
pub(super) fn is_host(line: &str) -> bool {
    let is_pattern = |word: &str| {
        word.chars().all(|c| c.is_alphanumeric() || ".-_:[]".contains(c))
            && word.starts_with(char::is_alphanumeric)
            && !word.ends_with(':')
    };
    let words = words(line).unwrap_or_default();
    words.split_first().is_some_and(|(host, rest)| is_pattern(&host.0) && rest.iter().all(|word| word.0.contains('=')))
}

fn variable(key: &str, value: &str, key_span: Span, span: Span) -> Entry {
    Entry {
        key: key.into(),
        key_span,
        value: Node::from_json(&literal::parse(value).unwrap_or_else(|| value.into()), span),
    }
}

pub(super) fn read(text: &str, inventory: &mut Inventory, problems: &Problems) {
    let (mut group, mut kind, mut offset) = ("ungrouped", "", 0);
    let (mut declared, mut mentioned) = (BTreeSet::from_iter(inventory.groups.keys().cloned()), BTreeMap::new());
    for raw in text.split_inclusive(['\n', '\r']) {
        let (line, start) = (raw.trim(), offset + raw.len() - raw.trim_start().len());
        offset += raw.len();
        let file = inventory.file;
        let part = |from: usize, to: usize| Span::new(file, start + from..start + to);
        let reject = |message: &str| problems.push(Finding::input(message, part(0, 0)));
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some(found) = heading(line) {
            (group, kind) = found;
            inventory.group(group);
            match kind {
                "vars" => drop(mentioned.insert(group, part(0, line.len()))),
                "" | "hosts" | "children" => declared.extend([group.to_owned()]),
                _ => reject("a section is `[group]`, `[group:vars]` or `[group:children]`"),
            }
        } else if kind == "vars" {
            let Some((key, value)) = line.split_once('=') else {
                reject("expected `name=value`; a value cannot go on over several lines");
                continue;
            };
            let entry = variable(
                key.trim(),
                value.trim(),
                part(0, key.trim().len()),
                part(line.len() - value.trim().len(), line.len()),
            );
            inventory.group(group).variables.insert(key.trim().to_owned(), entry);
        } else if kind == "children" {
            let child = line.split('#').next().unwrap_or_default().trim();
            mentioned.insert(child, part(0, child.len()));
            inventory.group(child).parents.insert(group.to_owned());
        } else {
            let words = words(line);
            let assignment = |(word, from, to): &(String, usize, usize)| {
                word.split_once('=').map(|(key, value)| {
                    variable(key, value, part(*from, from + key.len()), part(from + key.len() + 1, *to))
                })
            };
            match words
                .as_deref()
                .and_then(<[_]>::split_first)
                .and_then(|(host, rest)| Some((host, rest.iter().map(assignment).collect::<Option<Vec<_>>>()?)))
            {
                Some(((pattern, from, to), variables)) => {
                    inventory.add_hosts(group, pattern, part(*from, *to), &variables, problems)
                }
                None => reject("expected a host and then `name=value` words, with every quote closed"),
            }
        }
    }
    for (name, span) in mentioned.into_iter().filter(|(name, _)| !declared.contains(*name)) {
        problems.push(Finding::input(format!("the group `{name}` has no section of its own"), span));
    }
}

/// A host line's words and where they lie, split as Python's `shlex` does. Unlike a shell, it lets `#` end a word.
fn words(line: &str) -> Option<Vec<(String, usize, usize)>> {
    let (mut words, mut quote, mut open): (Vec<(String, usize, usize)>, _, _) = (Vec::new(), None, false);
    let mut characters = line.char_indices();
    while let Some((at, c)) = characters.next() {
        if quote.is_none() && c == '#' {
            break;
        }
        if quote.is_none() && c.is_whitespace() {
            open = false;
            continue;
        }
        if !std::mem::replace(&mut open, true) {
            words.push((String::new(), at, at));
        }
        let (word, _, end) = words.last_mut()?;
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(opened), _) if opened == c => quote = None,
            (None | Some('"'), '\\') => {
                let (_, next) = characters.next()?;
                word.extend((quote.is_some() && !matches!(next, '"' | '\\')).then_some('\\').into_iter().chain([next]));
            }
            _ => word.push(c),
        }
        *end = characters.offset();
    }
    quote.is_none().then_some(words)
}
