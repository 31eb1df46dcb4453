//! The model of other programs' calls, and its entries as calls.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value as Json;
use tightship_source::Span;

use super::Release;
use super::scope::{Bindings, HERE, Scope};
use crate::aws::{Fact, expand};
use crate::owner::Tags;
use crate::{Call, Param, Reply, Target};

pub(super) static INSTALLER: LazyLock<Json> =
    LazyLock::new(|| crate::data("installer.yaml", include_str!("../../data/installer.yaml")));
pub(super) static LISTS: LazyLock<Json> =
    LazyLock::new(|| crate::data("installer-lists.yaml", include_str!("../../data/installer-lists.yaml")));
pub(super) static OPERATORS: LazyLock<Json> =
    LazyLock::new(|| crate::data("operators.yaml", include_str!("../../data/operators.yaml")));

pub(super) static HOSTED: LazyLock<Json> =
    LazyLock::new(|| crate::data("hosted.yaml", include_str!("../../data/hosted.yaml")));

/// A call that some program will make.
#[derive(Clone, Debug)]
pub(super) struct Expected {
    pub(super) actor: String,
    pub(super) phase: &'static str,
    pub(super) call: Call,
    pub(super) origin: Span,
    pub(super) only_if: Option<String>,
    /// Whether upstream only asks for the permission, and no call is known to use it.
    pub(super) listed: bool,
    /// How to keep the call from being made at all.
    pub(super) avoid: &'static str,
}

/// The calls of one of the model's files that hold for `scope` in `release`.
pub(super) fn expect(file: &'static Json, scope: &Scope, release: Release, target: &Target) -> Vec<Expected> {
    let mut all = Vec::new();
    for entry in file.list("entries").iter().filter(|entry| holds_in(entry, release)) {
        let items = match entry.text("each") {
            "" => std::slice::from_ref(scope),
            list => scope.lists.get(list).map_or(&[][..], Vec::as_slice),
        };
        for bindings in
            items.iter().map(|inner| Bindings { inner, outer: scope }).filter(|each| each.hold(entry.text("when")))
        {
            let named = scope.places.get(entry.text("at")).filter(|_| !entry.text("at").is_empty());
            let origin = named.or(bindings.inner.places.get(HERE)).copied().unwrap_or(Span::NOWHERE);
            all.extend(entry.text("calls").split_whitespace().map(|api| Expected {
                actor: entry.get("actor").unwrap_or(file.at("actor")).text("").to_owned(),
                phase: entry.text("phase"),
                call: call(entry, api, bindings, target),
                origin,
                only_if: entry.at("only if").as_str().map(str::to_owned),
                listed: file.at("listed") == true,
                avoid: file.at("advice").get(entry.text("avoid")).map_or("", |advice| advice.text("")),
            }));
        }
    }
    all
}

/// Drops the listed permissions that one of the `called` needs anyway.
pub(super) fn unused<'a>(listed: Vec<Expected>, called: impl Iterator<Item = &'a Expected>) -> Vec<Expected> {
    let certain = called.filter(|each| each.only_if.is_none());
    let mut used: BTreeSet<_> =
        certain.flat_map(|each| expand(&each.call)).map(|row| row.action.to_lowercase()).collect();
    listed.into_iter().filter(|each| used.insert(each.call.action().to_lowercase())).collect()
}

fn holds_in(entry: &Json, release: Release) -> bool {
    let bound = |name| entry.text(name).parse::<Release>().ok();
    bound("from").is_none_or(|from| from <= release) && bound("until").is_none_or(|until| release <= until)
}

fn call(entry: &Json, api: &str, bindings: Bindings<'_>, target: &Target) -> Call {
    let partial = entry.at("with").is_null();
    let mut params = if partial {
        params! {}
    } else {
        bindings.fill(entry.at("with"))
    };
    let tags = Some(bindings.fill(entry.at("tags"))).filter(|tags| !tags.items().is_empty());
    let kinds = entry.text("born").split_whitespace();
    params = match tags {
        Some(tags) if !entry.text("born").is_empty() => params
            .with("TagSpecifications", Param::list(kinds.map(|kind| params! {"ResourceType": kind, "Tags": &tags}))),
        tags => params.with("Tags", tags),
    };
    let mut call = Call { partial, ..target.call(api, params) };
    if entry.text("region") == "global" {
        call.target.region = target.partition().region_for("route53", "").to_owned();
    }
    call.facts = bindings.fill(entry.at("on")).entries().iter().map(|(kind, known)| fact(kind, known)).collect();
    call
}

/// A fact from `arns`, `keys`, and either `tags` (all that it has) or `some`.
fn fact(kind: &str, known: &Param) -> Fact {
    let pairs = known.at("tags").items().iter().chain(known.at("some").items());
    Fact {
        arns: known.at("arns").items().iter().filter_map(Param::text).collect(),
        tags: Tags(pairs.filter_map(|tag| tag.at("Key").text().zip(tag.at("Value").text())).collect()),
        all_tags: *known.at("tags") != Param::Null,
        keys: known
            .at("keys")
            .entries()
            .iter()
            .map(|(key, value)| (key.clone(), value.text().filter(|text| !text.is_empty())))
            .collect(),
        ..Fact::of(kind)
    }
}

/// Whether any program is forecast to make the call with this action, or to ask for its permission.
pub fn knows(action: &str) -> bool {
    static ACTIONS: LazyLock<std::collections::BTreeSet<String>> = LazyLock::new(|| {
        let text =
            [&INSTALLER, &LISTS, &OPERATORS, &HOSTED, &crate::aws::ROLES].map(|model| model.to_string()).concat();
        let calls = text.split([' ', '"']).filter_map(|word| word.split_once(':'));
        calls.map(|(service, operation)| crate::aws::action(service, operation)).collect()
    });
    ACTIONS.contains(action)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Asserts that a file is well formed, and that `scope` has every name that it uses.
    pub(in crate::forecast) fn check(file: &Json, scope: &Scope) {
        const KEYS: &str = "actor,source,phase,from,until,when,each,at,avoid,only if,region,calls,born,tags,with,on";
        assert!(!file.list("entries").is_empty());
        for entry in file.list("entries") {
            assert!(entry.as_object().unwrap().keys().all(|key| KEYS.split(',').any(|known| known == key)), "{entry}");
            assert!(file.at("sources").get(entry.text("source")).is_some(), "no source: {entry}");
            assert!(["install", "running", "destroy"].contains(&entry.text("phase")), "{entry}");
            assert!(entry.at("avoid").is_null() || file.at("advice").get(entry.text("avoid")).is_some(), "{entry}");
            assert!(entry.at("at").is_null() || scope.places.contains_key(entry.text("at")), "{entry}");
            assert!(
                ["from", "until"]
                    .iter()
                    .all(|key| entry.at(key).is_null() || entry.text(key).parse::<Release>().is_ok())
            );
            let text = entry.to_string();
            let in_templates =
                text.split(['$', '{']).skip(1).map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap());
            let in_conditions = entry.text("when").split([' ', '!']).chain([entry.text("each")]);
            for name in in_templates.chain(in_conditions).filter(|name| !name.is_empty()) {
                assert!(scope.knows(name), "`{name}` is not bound: {entry}");
            }
            for api in entry.text("calls").split_whitespace() {
                let (service, operation) = api.split_once(':').unwrap();
                assert!(
                    crate::aws::is_referenced(&crate::aws::action(service, operation)),
                    "`{api}` is not in actions.txt"
                );
            }
        }
    }
}
