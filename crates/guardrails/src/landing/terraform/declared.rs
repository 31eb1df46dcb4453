//! The resources that Terraform makes itself, for whoever forecasts their making.

use serde_json::Value as Json;
use tightship_source::{Change, Document, Key, Node};

/// One instance of a resource of AWS's provider or Red Hat's. What is not known yet is a blank, as `${name}`.
#[derive(Clone, Debug)]
pub struct Declared {
    pub address: String,
    pub kind: String,
    pub values: Node,
    /// Whether it is still to be made. `.tf` files do not tell, and so all of theirs are.
    pub is_new: bool,
}

impl Declared {
    pub(super) const UNKNOWN: &str = "${known after apply}";
    /// The kind under which the configuration of AWS's provider stands among the resources of `.tf` files.
    pub const PROVIDER: &str = "provider";

    pub(super) fn is_kind(kind: &str) -> bool {
        kind.starts_with("rhcs_") || kind.starts_with("aws_")
    }
}

pub(super) fn items<'n>(node: &'n Node, key: &str) -> &'n [Node] {
    node.get(key).map_or(&[], Node::items)
}

/// Puts a blank wherever a plan's `after_unknown` has `true`.
fn open(values: &mut Node, marks: &Node, path: &mut Vec<Key>) {
    if marks.text() == Some("true") {
        values.change(path, &Change::Set(Json::from(Declared::UNKNOWN)));
    }
    let named = marks.entries().iter().map(|entry| (Key::from(entry.key.as_str()), &entry.value));
    for (key, inner) in named.chain(marks.items().iter().enumerate().map(|(index, item)| (Key::Index(index), item))) {
        path.push(key);
        open(values, inner, path);
        path.pop();
    }
}

/// One step of a path in a state's `sensitive_attributes`. One into a list stands for the whole list.
fn step(step: &Node) -> Option<Key> {
    let value = step.get("value")?;
    value.text().or(value.text_at("value").filter(|_| value.text_at("type") == Some("string"))).map(Key::from)
}

fn within<'n>(module: &'n Node, into: &mut Vec<&'n Node>) {
    into.extend(items(module, "resources"));
    items(module, "child_modules").iter().for_each(|child| within(child, into));
}

/// Those of a plan or a state. There are none in any other document.
pub fn declared(document: &Document) -> Vec<Declared> {
    let (root, mut all) = (&document.root, Vec::new());
    let planned = root.get("planned_values");
    let stored = root.get("terraform_version").map(|_| root.get("values").unwrap_or(root));
    let Some(values) = planned.or(stored) else { return Vec::new() };
    within(values.get("root_module").unwrap_or(values), &mut all);
    let changes = items(root, "resource_changes").iter().filter_map(|it| it.text_at("address").zip(it.get("change")));
    let changes = std::collections::BTreeMap::from_iter(changes);
    let instances = |each: &Node| {
        let kind = each.text_at("type").filter(|it| Declared::is_kind(it) && each.text_at("mode") != Some("data"))?;
        let in_a_state = Vec::from_iter(["module", "type", "name"].into_iter().filter_map(|key| each.text_at(key)));
        let address = each.text_at("address").map_or(in_a_state.join("."), str::to_owned);
        let change = changes.get(address.as_str());
        let one = |values: &Node| {
            let is_new = match change {
                Some(change) => items(change, "actions").iter().any(|it| it.text() == Some("create")),
                None => planned.is_some() && values.text_at("id").is_none(),
            };
            let mut values = values.clone();
            change.and_then(|it| it.get("after_unknown")).inspect(|marks| open(&mut values, marks, &mut Vec::new()));
            // A sensitive value would be printed wherever a policy tests it, so it is not known either.
            each.get("sensitive_values").inspect(|marks| open(&mut values, marks, &mut Vec::new()));
            let paths = items(each, "instances").iter().flat_map(|it| items(it, "sensitive_attributes"));
            for path in
                paths.map(|path| path.items().iter().map_while(step).collect::<Vec<_>>()).filter(|it| !it.is_empty())
            {
                values.change(&path, &Change::Set(Declared::UNKNOWN.into()));
            }
            Declared { address: address.clone(), kind: kind.to_owned(), values, is_new }
        };
        let stored = items(each, "instances").iter().filter_map(|it| it.get("attributes"));
        Some(Vec::from_iter(each.get("values").into_iter().chain(stored).map(one)))
    };
    all.into_iter().filter_map(instances).flatten().collect()
}
