//! What is particular to Kubernetes: applying objects, and how those writes are authorised.

mod judge;
mod objects;
mod survey;

pub use judge::RbacJudge;
pub use objects::plan;
pub use survey::{Held, survey};

use tightship_rbac::{Key, Kind, Object};
use tightship_source::{Document, Problems};

use crate::{Call, Cloud, Param, Session, Target};

fn call(kind: Kind, verb: &str, params: Param) -> Call {
    let target =
        Target { cloud: Cloud::Kubernetes, session: Session::Main, account: String::new(), region: String::new() };
    target.call(&format!("{}:{verb}", kind.resource()), params.with("group", kind.group()))
}

fn call_on(key: &Key, verb: &str) -> Call {
    call(
        key.kind,
        verb,
        params! {"namespace": Some(key.namespace.as_str()).filter(|name| !name.is_empty()), "name": key.name.as_str()},
    )
}

/// An object in a reply. The items of a list do not say their kind.
fn stored(kind: Kind, json: &serde_json::Value) -> Object {
    let document = Document::from_json(json);
    Object::read(kind, document.field(&Problems::default()), "", document.locator())
}
