//! A node group's `edits`, as openshift-ansible's `yedit` module applies them.

use serde_json::{Value as Json, json};
use tightship_source::Sources;

/// Why an edit did not do what it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// It changed nothing, and raised no error.
    Silent(&'static str),
    /// The playbook stops.
    Fatal(&'static str),
}

/// The keys of the node configuration's template that edits reach into.
pub(crate) fn template() -> Json {
    json!({"servingInfo": {}, "kubeletArguments": {}})
}

/// A top-level string is parsed as YAML, unless the edit says that it is a string.
fn value_of(edit: &Json) -> Option<Json> {
    let value = edit.get("value")?;
    let parsed = value.as_str().filter(|_| edit.get("value_type").is_none_or(|kind| kind != "str")).and_then(|text| {
        let mut sources = Sources::default();
        let file = sources.add("", format!("v: {text}"));
        tightship_source::parse(&mut sources, file).ok()?.first()?.root.get("v").map(|node| node.to_json())
    });
    Some(parsed.unwrap_or_else(|| value.clone()))
}

pub(crate) fn apply(config: &mut Json, edit: &Json) -> Result<(), Fault> {
    let key = edit.get("key").and_then(Json::as_str).ok_or(Fault::Fatal("it has no `key`"))?;
    let value = value_of(edit).ok_or(Fault::Fatal("it has no `value`"))?;
    if key.starts_with('.') || key.contains("..") {
        return Err(Fault::Silent("its key has a leading or doubled dot"));
    }
    let mut changed = config.clone();
    let mut slot = &mut changed;
    for segment in
        key.split(['.', ' ', '[']).filter(|segment| !segment.is_empty()).take(tightship_source::limits::DEPTH)
    {
        slot = match (segment.strip_suffix(']').map(str::parse::<isize>), slot) {
            (Some(Ok(index)), Json::Array(items)) => {
                let place = if index < 0 { items.len().checked_add_signed(index) } else { Some(index.unsigned_abs()) };
                place
                    .and_then(|place| items.get_mut(place))
                    .ok_or(Fault::Fatal("its index is past the end of the list"))?
            }
            (Some(_), _) => return Err(Fault::Fatal("its index is not in a list")),
            (None, slot) => {
                if slot.is_null() {
                    *slot = json!({});
                }
                slot.as_object_mut()
                    .ok_or(Fault::Fatal("its key goes through something that is not a map"))?
                    .entry(segment)
                    .or_insert(Json::Null)
            }
        };
    }
    match (edit.get("action").and_then(Json::as_str), slot, value) {
        (Some("append"), slot @ Json::Null, value) => *slot = json!([value]),
        (Some("append"), Json::Array(items), value) => items.push(value),
        (Some("append"), ..) => return Err(Fault::Silent("`append` leaves what is not a list alone")),
        (Some("update"), Json::Object(map), Json::Object(more)) => map.extend(more),
        (Some("update"), Json::Array(items), value) => {
            let index = edit.get("index").and_then(Json::as_u64).map(|index| index as usize);
            match index
                .or_else(|| items.iter().position(|item| Some(item) == edit.get("curr_value")))
                .filter(|index| *index < items.len())
            {
                Some(index) => items.get_mut(index).into_iter().for_each(|item| item.clone_from(&value)),
                None if items.contains(&value) => {}
                None => items.push(value),
            }
        }
        (Some("update"), ..) => return Err(Fault::Silent("`update` changes only a list or a map that exists")),
        (_, slot, value) => *slot = value,
    }
    *config = changed;
    Ok(())
}
