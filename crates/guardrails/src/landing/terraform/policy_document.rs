//! The JSON that the data source `aws_iam_policy_document` gives.

use serde_json::{Map, Value as Json, json};

use super::functions::word;

fn list<'j>(of: &'j Json, name: &str) -> &'j [Json] {
    of.get(name).and_then(Json::as_array).map_or(&[], Vec::as_slice)
}

/// The provider takes `&{…}` for IAM's `${…}`.
fn texts(of: &Json, name: &str) -> Vec<Json> {
    let lone = of.get(name).filter(|value| value.is_string());
    list(of, name).iter().chain(lone).map(|item| word(item).replace("&{", "${").into()).collect()
}

pub(super) fn statement(block: &Json) -> Json {
    let mut statement = Map::new();
    statement.extend(block.get("sid").filter(|sid| sid.is_string()).map(|sid| ("Sid".into(), sid.clone())));
    statement.insert("Effect".into(), block.get("effect").and_then(Json::as_str).unwrap_or("Allow").into());
    let lists = [
        ("actions", "Action"),
        ("not_actions", "NotAction"),
        ("resources", "Resource"),
        ("not_resources", "NotResource"),
    ];
    for (theirs, ours) in lists.into_iter().filter(|(theirs, _)| !texts(block, theirs).is_empty()) {
        statement.insert(ours.into(), texts(block, theirs).into());
    }
    let mut add = |element: &str, path: &[String], values: Vec<Json>| {
        let Some((last, outer)) = path.split_last() else { return };
        let start = statement.entry(element).or_insert(json!({})).as_object_mut();
        let map = outer.iter().fold(start, |map, key| map?.entry(key).or_insert(json!({})).as_object_mut());
        map.and_then(|map| map.entry(last).or_insert(json!([])).as_array_mut())
            .into_iter()
            .for_each(|all| all.extend(values.clone()));
    };
    let text = |of: &Json, name| of.get(name).map(word).unwrap_or_default();
    for (theirs, ours) in [("principals", "Principal"), ("not_principals", "NotPrincipal")] {
        list(block, theirs)
            .iter()
            .for_each(|each| add(ours, &[text(each, "type").replace('*', "AWS")], texts(each, "identifiers")));
    }
    list(block, "condition")
        .iter()
        .for_each(|each| add("Condition", &[text(each, "test"), text(each, "variable")], texts(each, "values")));
    statement.into()
}

/// `block` has the data source's attributes, and a list for each kind of block in it.
pub(super) fn render(block: &Json) -> Result<String, String> {
    let of = |name| {
        let documents: Result<Vec<Json>, _> = list(block, name).iter().map(|text| word(text).parse()).collect();
        let documents = documents.map_err(|_| format!("`{name}` holds what is not JSON"))?;
        let lone = |it: &Json| it.get("Statement").filter(|one| one.is_object()).cloned();
        Ok::<Vec<_>, String>(
            documents.iter().flat_map(|it| list(it, "Statement").iter().cloned().chain(lone(it))).collect(),
        )
    };
    let mut all = of("source_policy_documents")?;
    // A later statement takes the place of one with the same id.
    for new in list(block, "statement").iter().map(statement).chain(of("override_policy_documents")?) {
        match all.iter_mut().find(|old| new.get("Sid").is_some_and(|sid| sid != "" && old.get("Sid") == Some(sid))) {
            Some(old) => *old = new,
            None => all.push(new),
        }
    }
    Ok(json!({"Version": block.get("version").and_then(Json::as_str).unwrap_or("2012-10-17"), "Statement": all})
        .to_string())
}
