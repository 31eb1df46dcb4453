//! A call as the resource that Azure Policy sees.

use serde_json::{Value as Json, json};
use tightship_call::{Call, Param};

use super::scope::{group_of, scope_of};

pub(super) const GROUP: &str = "Microsoft.Resources/subscriptions/resourceGroups";

#[derive(Clone, Debug)]
pub(super) struct Resource {
    /// Its type, in lower case.
    pub(super) kind: String,
    pub(super) id: String,
    pub(super) body: Json,
}

/// With its holes, which `to_json` would spell out.
pub(crate) fn with_holes(param: &Param) -> Json {
    param.render(&|leaf| leaf.text().unwrap_or_default().into())
}

impl Resource {
    /// `name` has those of its parents before it.
    pub(super) fn new(kind: &str, group: &str, name: &str, body: Json) -> Resource {
        let mut types = kind.split('/');
        let provider = format!("{group}/providers/{}", types.next().unwrap_or_default());
        let id = types.zip(name.split('/')).fold(provider, |id, (kind, name)| format!("{id}/{kind}/{name}"));
        let (id, name) =
            if kind == GROUP { (group.to_owned(), group.rsplit('/').next().unwrap_or_default()) } else { (id, name) };
        let mut members = body.as_object().cloned().unwrap_or_default();
        let named = [
            ("id", id.as_str()),
            ("type", kind),
            ("fullName", name),
            ("name", name.rsplit('/').next().unwrap_or(name)),
        ];
        members.extend(named.map(|(key, value)| (key.to_owned(), json!(value))));
        Resource { kind: kind.to_lowercase(), id, body: members.into() }
    }

    /// Nothing unless the call writes or deletes a resource that it describes.
    pub(super) fn of(call: &Call) -> Option<Resource> {
        let (action, body) = (call.action(), call.params.at("body"));
        let kind = action.strip_suffix("/delete").or(action.strip_suffix("/write").filter(|_| *body != Param::Null))?;
        let name = call.params.at("name").text().unwrap_or_default();
        Some(Resource::new(kind, group_of(&scope_of(call)?), &name, with_holes(body)))
    }

    /// What goes with a `group` that the call deletes.
    pub(super) fn held_by(call: &Call, group: &Resource) -> Vec<Resource> {
        let held = |each: &Param| {
            let [kind, name] = ["type", "name"].map(|key| each.at(key).text().unwrap_or_default());
            Resource::new(&kind, &group.id, &name, with_holes(each.at("body")))
        };
        call.params.at("holds").items().iter().map(held).collect()
    }

    pub(super) fn is_group(&self) -> bool {
        self.kind.eq_ignore_ascii_case(GROUP)
    }

    /// Whether a definition in the mode `Indexed` sees it, as it does the types that take tags and a location.
    pub(super) fn is_indexed(&self) -> bool {
        !self.is_group() && self.body.get("location").is_some()
    }
}
