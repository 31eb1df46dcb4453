//! The fields of a document that are misspelt, too new for a release, or beyond the model. `data/fields.yaml` lists them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use tightship_call::Release;
use tightship_source::{Change, Coverage, Document, Entry, Finding, Key, Node, Rule, Span, is_slip, load, nearest};

#[derive(Debug)]
struct Known {
    name: String,
    is_modelled: bool,
    since: Option<Release>,
}

/// The fields of one map.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Fields(Vec<Known>);

impl TryFrom<String> for Fields {
    type Error = String;

    fn try_from(words: String) -> Result<Fields, String> {
        let known = |word: &str| {
            let (name, since) = word.split_once('@').map_or((word, None), |(name, since)| (name, Some(since)));
            let since = since.map(str::parse).transpose()?;
            Ok(Known { name: name.trim_end_matches('?').to_owned(), is_modelled: !name.ends_with('?'), since })
        };
        words.split_whitespace().map(known).collect::<Result<_, _>>().map(Fields)
    }
}

static KINDS: LazyLock<BTreeMap<String, BTreeMap<String, Fields>>> =
    LazyLock::new(|| load::built_in("fields", include_str!("../data/fields.yaml")));

pub(crate) const INSTALL_CONFIG: &str = "InstallConfig";

/// An entry of a map whose fields are listed.
struct Visited<'a> {
    map: &'a Node,
    entry: &'a Entry,
    path: Vec<Key>,
    /// The path without its indexes, as people write it.
    dotted: String,
    fields: &'static Fields,
    known: Option<&'static Known>,
}

fn visit<'a>(kind: &str, node: &'a Node, (dotted, path): (&str, &[Key]), found: &mut Vec<Visited<'a>>) {
    let Some(maps) = KINDS.get(kind).filter(|maps| maps.keys().any(|each| each.starts_with(dotted))) else { return };
    for (index, item) in node.items().iter().enumerate() {
        visit(kind, item, (dotted, &[path, &[index.into()]].concat()), found);
    }
    for entry in node.entries() {
        let (key, path) = (entry.key.as_str(), [path, &[entry.key.as_str().into()]].concat());
        let inner = if dotted.is_empty() { key.to_owned() } else { format!("{dotted}.{key}") };
        let fits = |known: &&Known| match known.name.strip_suffix('*') {
            Some(start) => key.starts_with(start),
            None => known.name == key || (kind == "StorageClass" && known.name.eq_ignore_ascii_case(key)),
        };
        let listed = maps.get(dotted).map(|fields| (fields, fields.0.iter().find(fits)));
        if !matches!(listed, Some((_, None))) {
            visit(kind, &entry.value, (&inner, &path), found);
        }
        found.extend(listed.map(|(fields, known)| Visited { map: node, entry, path, dotted: inner, fields, known }));
    }
}

fn visited<'a>(kind: &str, document: &'a Document) -> Vec<Visited<'a>> {
    let mut found = Vec::new();
    visit(kind, &document.root, ("", &[]), &mut found);
    found
}

impl Visited<'_> {
    /// To a Go program, an empty or false value is no value.
    fn is_set(&self) -> bool {
        let value = &self.entry.value;
        !value.items().is_empty()
            || !value.entries().is_empty()
            || value.text().is_some_and(|text| !["", "false"].contains(&text))
    }

    fn unjudged(&self, kind: &str, document: &Document) -> Coverage {
        let name = document.root.get("metadata").and_then(|metadata| metadata.text_at("name"));
        let subject = name.iter().fold(kind.to_owned(), |kind, name| format!("{kind}/{name}"));
        let why = match self.known {
            Some(_) => "it leads to calls that the forecast does not have",
            None => "tightship does not know this field, or what calls it leads to",
        };
        Coverage::of(subject, format!("`{}`", self.dotted))
            .omitted(why, "check those calls yourself, and then silence this in Settings; or do without the field")
    }
}

/// A warning for each field that is set and may change the calls unseen. An install-config's unknown ones are left to
/// [`unknown_fields`].
pub(crate) fn unmodelled(kind: &str, document: &Document) -> Vec<Finding> {
    let is_beyond =
        |each: &Visited<'_>| each.is_set() && each.known.map_or(kind != INSTALL_CONFIG, |known| !known.is_modelled);
    let beyond = visited(kind, document).into_iter().filter(is_beyond);
    beyond.map(|each| Finding::not_judged(each.unjudged(kind, document), each.entry.key_span)).collect()
}

/// The fields of an install-config that `release` does not have yet: each one's name, its place, and its first release.
pub fn fields_too_new(config: &Document, release: Release) -> Vec<(&str, Span, Release)> {
    let all = visited(INSTALL_CONFIG, config).into_iter();
    let dated = all.filter_map(|each| Some((each.entry.key.as_str(), each.entry.key_span, each.known?.since?)));
    dated.filter(|(.., since)| release < *since).collect()
}

/// The fields that no installer is known to have. Most go on without one, so a misspelt field simply has no effect.
pub fn unknown_fields(config: &Document) -> Vec<Finding> {
    let of_machines = KINDS.get(INSTALL_CONFIG).and_then(|maps| maps.get("compute.platform.aws"));
    let finding = |each: Visited<'_>| {
        let key = each.entry.key.as_str();
        let message = format!("`{key}` is not a field of an install-config here");
        let finding = Finding::new(Rule::FieldUnknown, message, each.entry.key_span);
        match nearest(key, each.fields.0.iter().map(|known| known.name.as_str())) {
            _ if of_machines.is_some_and(|fields| fields.0.iter().any(|known| known.name == key)) => {
                finding.help("it belongs under a pool's `platform.aws`, or under `platform.aws.defaultMachinePlatform`")
            }
            Some(right) => {
                let is_safe = is_slip(key, right) && each.map.get(right).is_none();
                let rename = is_safe.then(|| config.edit(&each.path, Change::Rename(right.into())));
                finding.help(format!("did you mean `{right}`?")).fix(rename)
            }
            None => finding
                .help("tightship ignores it; so does the installer, unless it is newer than the fields that tightship knows")
                .leaving(each.unjudged(INSTALL_CONFIG, config)),
        }
    };
    visited(INSTALL_CONFIG, config).into_iter().filter(|each| each.known.is_none()).map(finding).collect()
}
