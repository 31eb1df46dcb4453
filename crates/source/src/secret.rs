//! Telling secrets from the rest: by where they stand in a document, and by their form wherever they stand.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::{Node, Span};

/// What stands in an output in place of a secret.
pub const BLANK: &str = "*****";

/// Each form captures the secret itself: a URL's password, a named credential, and a private key.
const FORMS: [&str; 3] = [
    r#"://[^\s/:@]*:([^\s/]+)@"#,
    r#"(?i:password|secret_?access_?key|client-key-data|\bauth\\*["'])\\*["']?\s*[:=]\s*\\*["']?([^\s"'`,}\\]+)"#,
    r#"PRIVATE KEY-----((?:[A-Za-z0-9+/=\s]|\\n)+)"#,
];

/// Where `text` holds something of a secret's form.
pub(crate) fn ranges(text: &str) -> Vec<Range<usize>> {
    static ANY: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&FORMS.join("|")).ok());
    // Nearly no text has any of these, and looking for them is far quicker than matching.
    let hints =
        ["@", "assw", "ASSW", "ccess_key", "CCESS_KEY", "ccessKey", "key-data", "auth\"", "auth\\", "auth'", "KEY-"];
    let forms = hints.iter().any(|hint| text.contains(hint)).then(|| ANY.as_ref()).flatten();
    let found = forms.into_iter().flat_map(|forms| forms.captures_iter(text));
    found.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.range())).collect()
}

pub fn is_in(text: &str) -> bool {
    text.contains("\"auths\"") || !ranges(text).is_empty()
}

/// `text` without what has a secret's form.
pub fn blanked(text: &str) -> Cow<'_, str> {
    let (mut kept, mut from) = (String::new(), 0);
    for secret in ranges(text) {
        kept.extend([text.get(from..secret.start).unwrap_or_default(), BLANK]);
        from = secret.end;
    }
    if from == 0 { text.into() } else { (kept + text.get(from..).unwrap_or_default()).into() }
}

/// Marks the values of a document that are secrets by their place.
pub(crate) fn conceal(node: &Node, mark: &mut impl FnMut(Span)) {
    let secret_object = node.text_at("kind") == Some("Secret") || node.get("ignition").is_some();
    for entry in node.entries() {
        let scalar = entry.value.text().is_some();
        // A misspelt key holds the same secret as the right one, so the value is looked at too.
        let key = entry.key.to_ascii_lowercase();
        let secret_key = ["secret", "passw", "token", "proxy", "key-data"].iter().any(|word| key.contains(word))
            || entry.value.text().is_some_and(|text| text.contains("auths") || text.contains("PRIVATE KEY"));
        if (secret_key && scalar) || entry.key == "auths" || (secret_object && !scalar) {
            mark(entry.value.span);
        } else {
            conceal(&entry.value, mark);
        }
    }
    node.items().iter().for_each(|item| conceal(item, mark));
}
