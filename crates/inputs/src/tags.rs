//! Tags as users give them: their syntax, and how several sources combine.

use tightship_call::Tags;
use tightship_source::{Field, Finding, Rule, Span, secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GivenTag {
    pub key: String,
    pub value: String,
    pub span: Span,
}

/// Who else reads a tag, and so whose rules it must meet beside AWS's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Aws,
    Installer,
    HyperShift,
}

/// A line that is indented too far becomes a tag. Its value must then reach neither a plan nor the cloud.
fn is_secret(key: &str, value: &str) -> bool {
    key == "pullSecret" || secret::is_in(value)
}

/// Reads a map of tags.
pub(crate) fn read(map: Field<'_>) -> Vec<GivenTag> {
    let tag = |field: Field<'_>| GivenTag {
        key: field.name().to_owned(),
        value: field
            .text()
            .map_or("", |text| if is_secret(field.name(), text) { secret::BLANK } else { text })
            .to_owned(),
        span: field.span(),
    };
    map.entries().map(tag).collect()
}

/// What would be refused among these tags.
pub fn check(tags: &[GivenTag], dialect: Dialect) -> Vec<Finding> {
    let refusal = |tag: &GivenTag| {
        Some(Finding::new(Rule::TagInvalid, format!("the tag `{}` {}", tag.key, fault(tag, dialect)?), tag.span))
    };
    let mut findings: Vec<_> = tags.iter().filter_map(refusal).collect();
    if let Some(surplus) = tags.get(25).filter(|_| dialect != Dialect::Aws) {
        findings.push(Finding::new(
            Rule::TagInvalid,
            format!("there are {} tags, and OpenShift takes 25", tags.len()),
            surplus.span,
        ));
    }
    for (index, tag) in tags.iter().enumerate().take(100) {
        if let Some(twin) =
            tags.iter().take(index).find(|other| other.key != tag.key && other.key.eq_ignore_ascii_case(&tag.key))
        {
            let message = format!("the tags `{}` and `{}` differ only in case, which IAM refuses", twin.key, tag.key);
            findings.push(Finding::new(Rule::TagInvalid, message, tag.span));
        }
    }
    findings
}

fn fault(tag: &GivenTag, dialect: Dialect) -> Option<String> {
    let key = tag.key.to_lowercase();
    let under = |domain: &str| {
        key.split_once('/').is_some_and(|(host, _)| host == domain || host.ends_with(&format!(".{domain}")))
    };
    let forbidden = |c: &char| !(c.is_alphanumeric() || " _.:/=+-@".contains(*c));
    Some(if !(1..=128).contains(&tag.key.chars().count()) {
        "needs a key of 1 to 128 characters".into()
    } else if tag.value == secret::BLANK {
        "holds a secret; is its line indented too far?".into()
    } else if tag.value.chars().count() > 256 {
        "has a value of more than 256 characters".into()
    } else if let Some(c) = tag.key.chars().chain(tag.value.chars()).find(forbidden) {
        format!("holds {c:?}; IAM and load balancers take only letters, digits, spaces and `_.:/=+-@`")
    } else if key.starts_with("aws:") || key.starts_with("tightship:") {
        "has a reserved prefix".into()
    } else if dialect != Dialect::Aws && tag.value.is_empty() {
        "has no value, which OpenShift refuses".into()
    } else if dialect == Dialect::HyperShift && (tag.key.contains(' ') || tag.value.contains(' ')) {
        "holds a space, which HyperShift refuses; Settings' tags may have spaces".into()
    } else if dialect == Dialect::Installer && (key == "name" || under("kubernetes.io") || under("openshift.io")) {
        "has a key that the installer keeps for itself".into()
    } else {
        return None;
    })
}

/// Lays each source over those before it, with a warning wherever that changes a value.
pub fn combine(sources: &[&[GivenTag]]) -> (Tags, Vec<Finding>) {
    let (mut kept, mut findings): (Vec<&GivenTag>, _) = (Vec::new(), Vec::new());
    for tag in sources.iter().flat_map(|tags| tags.iter().take(100)) {
        if let Some(place) = kept.iter().position(|earlier| earlier.key.eq_ignore_ascii_case(&tag.key)) {
            let earlier = kept.remove(place);
            if (&earlier.key, &earlier.value) != (&tag.key, &tag.value) {
                let message = format!("the tag `{}` is given twice; `{}={}` is used", earlier.key, tag.key, tag.value);
                findings
                    .push(Finding::new(Rule::TagConflict, message, tag.span).related(earlier.span, "this one is not"));
            }
        }
        kept.push(tag);
    }
    (Tags(kept.into_iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect()), findings)
}
