//! JSON values as YAML text.

use serde_json::Value as Json;

/// A value in block style, ending in a newline.
pub fn yaml(value: &Json) -> String {
    lines(value).iter().map(|line| format!("{line}\n")).collect()
}

pub(crate) fn is_block(value: &Json) -> bool {
    value.as_object().is_some_and(|map| !map.is_empty()) || value.as_array().is_some_and(|items| !items.is_empty())
}

pub(crate) fn lines(value: &Json) -> Vec<String> {
    let mut out = Vec::new();
    match value {
        Json::Object(map) if is_block(value) => {
            for (key, value) in map {
                let key = scalar(key);
                if let Some(text) = value.as_str().filter(|text| fits_literal_block(text)) {
                    out.push(format!("{key}: |"));
                    out.extend(text.lines().map(|line| format!("  {line}")));
                } else if is_block(value) {
                    let indent = if value.is_array() { "" } else { "  " };
                    out.push(format!("{key}:"));
                    out.extend(lines(value).iter().map(|line| format!("{indent}{line}")));
                } else {
                    out.push(format!("{key}: {}", inline(value)));
                }
            }
        }
        Json::Array(items) if is_block(value) => {
            for item in items {
                let prefixes = std::iter::once("- ").chain(std::iter::repeat("  "));
                out.extend(prefixes.zip(lines(item)).map(|(prefix, line)| format!("{prefix}{line}")));
            }
        }
        _ => out.push(inline(value)),
    }
    out
}

/// A value on one line, in flow style.
pub fn inline(value: &Json) -> String {
    row(value, &scalar)
}

/// The same, with each text as `quoted` gives it.
pub(crate) fn row(value: &Json, quoted: &dyn Fn(&str) -> String) -> String {
    match value {
        Json::String(text) => quoted(text),
        Json::Array(items) => format!("[{}]", items.iter().map(|it| row(it, quoted)).collect::<Vec<_>>().join(", ")),
        Json::Object(map) => {
            let entry = |(key, value): (&String, _)| format!("{}: {}", quoted(key), row(value, quoted));
            format!("{{{}}}", map.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

fn fits_literal_block(text: &str) -> bool {
    let plain_line = |line: &str| !line.is_empty() && line.chars().all(|c| matches!(c, ' '..='~'));
    !text.starts_with(' ') && text.strip_suffix('\n').is_some_and(|text| text.split('\n').all(plain_line))
}

/// Text is left bare only where no YAML 1.1 or 1.2 reader could take it for anything else.
fn scalar(text: &str) -> String {
    let reserved = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    let bare = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && !text.ends_with(':')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=+@".contains(c))
        && !reserved.iter().any(|word| text.eq_ignore_ascii_case(word));
    if bare {
        return text.to_owned();
    }
    escaped(&Json::from(text).to_string())
}

/// JSON text in which each character that does not show, or that could mislead its reader, is an escape.
pub fn escaped(json: &str) -> String {
    let is_unseen = |c: char| matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let shown = |c: char| match c != '\n' && (crate::quote::steers(c) || is_unseen(c)) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    json.chars().map(shown).collect()
}
