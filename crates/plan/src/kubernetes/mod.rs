//! What is particular to Kubernetes: applying objects, and how those writes are authorised.

mod judge;
mod objects;
mod resource;
mod survey;

pub use judge::RbacJudge;
pub use objects::plan;
pub use resource::Resource;
pub use survey::{Held, survey};

use tightship_rbac::{Key, Kind, Object};
use tightship_source::{Document, Problems};

use crate::Call;

fn call_on(key: &Key, verb: &str) -> Call {
    Resource::from(key.kind).call_on(verb, &key.namespace, &key.name)
}

/// An object in a reply. The items of a list do not say their kind.
fn stored(kind: Kind, json: &serde_json::Value) -> Object {
    let document = Document::from_json(json);
    Object::read(kind, document.field(&Problems::default()), "", document.locator())
}
