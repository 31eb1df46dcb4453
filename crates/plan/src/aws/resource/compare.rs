//! Asking for resources, and comparing what is found with what is wanted.

use tightship_call::{Param, Reply, params};

/// An EC2 filter.
pub(crate) fn filter<T: Into<Param>>(name: &str, values: impl IntoIterator<Item = T>) -> Param {
    params! {"Name": name, "Values": Param::list(values)}
}

/// The items of `wanted` that `actual` lacks, and the other way round.
pub(crate) fn differences(wanted: &[Param], actual: &[String]) -> (Vec<Param>, Vec<Param>) {
    let actual: Vec<Param> = actual.iter().map(Param::from).collect();
    let only_in =
        |these: &[Param], those: &[Param]| these.iter().filter(|item| !those.contains(item)).cloned().collect();
    (only_in(wanted, &actual), only_in(&actual, wanted))
}

/// Whether a reply has every value that `wanted` has. XML makes them all text.
pub(crate) fn agrees(wanted: &Param, reply: &serde_json::Value) -> bool {
    match wanted {
        Param::Map(entries) => entries.iter().all(|(name, value)| agrees(value, reply.at(name))),
        Param::List(items) => items.iter().all(|item| reply.list("").iter().any(|actual| agrees(item, actual))),
        leaf => leaf.text().as_deref() == Some(reply.text("")),
    }
}
