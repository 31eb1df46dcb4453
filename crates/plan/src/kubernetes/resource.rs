//! A kind of object, and calls to the API server about it.

use tightship_call::{Call, Cloud, Param, Session, Target, params};
use tightship_rbac::{Key, Kind, Object};
use tightship_source::{Document, Problems};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    pub kind: &'static str,
    pub group: &'static str,
    pub version: &'static str,
    pub plural: &'static str,
}

impl Resource {
    pub const fn v1(group: &'static str, kind: &'static str, plural: &'static str) -> Resource {
        Resource { kind, group, version: "v1", plural }
    }

    pub fn api_version(self) -> String {
        format!("{}/{}", self.group, self.version).trim_start_matches('/').to_owned()
    }

    pub fn call(self, verb: &str, params: Param) -> Call {
        let target = Target { cloud: Cloud::Kubernetes, ..Target::aws(Session::Main, "", "") };
        let params = params.with("group", self.group).with("version", Some(self.version).filter(|each| *each != "v1"));
        target.call(&format!("{}:{verb}", self.plural), params)
    }

    pub fn create_in(self, namespace: &str) -> Call {
        self.call("create", params! {"namespace": namespace})
    }

    /// A call about one object. The namespace of a cluster-scoped one is empty.
    pub fn call_on(self, verb: &str, namespace: &str, name: &str) -> Call {
        self.call(verb, params! {"namespace": Some(namespace).filter(|name| !name.is_empty()), "name": name})
    }
}

impl From<tightship_rbac::Kind> for Resource {
    fn from(kind: tightship_rbac::Kind) -> Resource {
        Resource::v1(kind.group(), kind.name(), kind.resource())
    }
}

pub(super) fn call_on(key: &Key, verb: &str) -> Call {
    Resource::from(key.kind).call_on(verb, &key.namespace, &key.name)
}

/// An object in a reply. The items of a list do not say their kind.
pub fn stored(kind: Kind, json: &serde_json::Value) -> Object {
    let document = Document::from_json(json);
    Object::read(kind, document.field(&Problems::default()), "", document.locator())
}
