//! How much of a line a finding shows: the part that it is about, and what is known to be safe around that.

use std::ops::Range;

use crate::secret;

/// The most bytes that are shown of a span, and of the line before it.
const MOST: usize = 160;

/// Whether a character can steer a terminal, or turn the direction of the text around it.
pub fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text to show for `span` of `line`, and the span's place in that text. `is_secret` tells of an offset in `line`.
pub(crate) fn quote(
    line: &str,
    span: Range<usize>,
    is_secret: impl Fn(usize) -> bool,
) -> Option<(String, Range<usize>)> {
    let line = line.trim_end();
    let start = line.floor_char_boundary(span.start);
    let (before, rest) = line.split_at_checked(start)?;
    let length = rest.floor_char_boundary(span.end.saturating_sub(start));
    // A long inline map or list is mostly about other things.
    let is_wide = length > 2 * MOST && rest.starts_with(['{', '[']);
    let (about, after) = rest.split_at_checked(if is_wide { 1 } else { rest.floor_char_boundary(length.min(MOST)) })?;
    let is_punctuation = |c: char| c.is_whitespace() || "[]{},:\"'".contains(c);
    // Keys may lead up to it, and items of its own list, but no other field's value.
    let keys = || before.matches(['=', '{']).count() + before.matches(':').count();
    let is_safe = before.len() <= MOST && before.matches('=').count() <= 1 && (!before.contains(',') || keys() <= 1);
    let (before, from) = if is_safe { (before, 0) } else { ("", start) };
    let after = Some(after).filter(|after| after.len() <= MOST && after.chars().all(is_punctuation));
    let shown = [before, about, after.unwrap_or_default()].concat();
    // A secret's form may begin before what is shown, and end after it.
    let around = line.floor_char_boundary(from.saturating_sub(MOST));
    let forms = secret::ranges(line.get(around..line.floor_char_boundary(from + shown.len() + MOST))?);
    let mut text = String::from(if from > 0 { "… " } else { "" });
    let underline = text.len() + before.len()..text.len() + before.len() + about.len();
    for (offset, c) in shown.char_indices().map(|(offset, c)| (from + offset, c)) {
        if (steers(c) && c != '\t') || is_secret(offset) || forms.iter().any(|form| form.contains(&(offset - around))) {
            text.extend(std::iter::repeat_n('*', c.len_utf8()));
        } else {
            text.push(c);
        }
    }
    text.push_str(if after.is_none() { " …" } else { "" });
    (!about.is_empty() || !before.trim().is_empty()).then_some((text, underline))
}
