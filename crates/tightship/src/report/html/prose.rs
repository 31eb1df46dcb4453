//! Our sentences as markup.

use maud::{Markup, html};

use crate::report::text::inert;

/// A sentence in which backticks mark names.
pub(super) fn prose(text: &str) -> Markup {
    html! {
        @for (part, is_name) in inert(text).split('`').zip([false, true].into_iter().cycle()) {
            @if is_name { code { (part) } } @else { (part) }
        }
    }
}

pub(super) fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> Markup {
    let items = Vec::from_iter(items);
    html! { @if !items.is_empty() { ul { @for item in items { li { (prose(item)) } } } } }
}
