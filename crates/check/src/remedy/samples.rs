//! Values that stand for a statement's patterns when a remedy is tried.

use tightship_inputs::Given;
use tightship_inputs::tags::GivenTag;
use tightship_source::Span;

use super::kinds::WantedTags;
pub(super) use super::setting::sample;

pub(super) fn given(pattern: &str) -> Given {
    Given { value: sample(pattern), span: Span::NOWHERE }
}

pub(super) fn samples(wanted: &WantedTags) -> impl Iterator<Item = (String, String)> {
    wanted.iter().map(|(key, value)| (key.clone(), sample(value)))
}

pub(super) fn add_tags(to: &mut Vec<GivenTag>, wanted: &WantedTags) {
    to.retain(|tag| !wanted.iter().any(|(key, _)| key.eq_ignore_ascii_case(&tag.key)));
    to.extend(wanted.iter().map(|(key, value)| GivenTag {
        key: key.clone(),
        value: sample(value),
        span: Span::NOWHERE,
    }));
}
