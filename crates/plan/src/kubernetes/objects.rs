//! Roles, bindings and ConfigMaps, written by server-side apply.

use std::sync::Arc;

use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Seen, StepId, params};
use tightship_rbac::{Object, User, in_order};
use tightship_source::{Rule, Severity};

use super::resource::call_on;
use super::{Resource, stored};
use crate::{Goal, Planner};

/// The annotation on everything that we apply. Only what carries it is changed or deleted.
pub const APPLIED: &str = "tightship/applied";

/// Each write follows the last, since any of them may grant what the next needs.
pub(crate) fn plan(cx: &mut Planner<'_, '_>, batch: &[Arc<Object>], user: Option<&User>) {
    let mut ordered = in_order(batch);
    if cx.goal == Goal::Destroy {
        ordered.reverse();
    }
    let mut last = Vec::new();
    for object in &ordered {
        cx.on(object.key.to_string().replace('`', ""), object.span);
        if object.is_derived {
            cx.assume("OLM writes the roles of a ClusterServiceVersion, so they are checked but not applied");
            continue;
        }
        if let Some(step) = write(cx, object, object.author(user).as_ref(), &last) {
            last = vec![step];
        }
    }
}

fn write(cx: &mut Planner<'_, '_>, object: &Object, author: Option<&User>, after: &[StepId]) -> Option<StepId> {
    let seen = cx.read(call_on(&object.key, "get"));
    let actual = seen.found().map(|reply| stored(object.key.kind, reply));
    let is_foreign = actual.as_ref().is_some_and(|actual| !actual.annotations.contains_key(APPLIED));
    let as_author = |verb: &str, body: Param| {
        let call = call_on(&object.key, verb);
        let params = call.params.clone().with("as", author.map(|user| &user.name)).with(
            "asGroups",
            author.map(User::impersonated_groups).filter(|groups| !groups.is_empty()).map(Param::list),
        );
        Call { params: params.with("body", body), ..call }
    };
    let foreign = cx.finding(Rule::NotOurs, format!("{} exists, and tightship did not apply it", object.key));
    if cx.goal == Goal::Destroy {
        if is_foreign {
            cx.report(foreign.severity(Severity::Warning));
        }
        // The uid makes sure that what is deleted is what was seen.
        let options = params! {"preconditions": params! {"uid": seen.found().map(|reply| reply.text("metadata/uid"))}};
        return (cx.may_exist(seen) && !is_foreign).then(|| cx.delete(as_author("delete", options), after));
    }
    let mut marked = object.clone();
    marked.annotations.insert(APPLIED.into(), "true".into());
    let manifest = marked.manifest();
    let body = Param::from(&manifest);
    let drops_a_key = seen.found().is_some_and(|reply| drops_a_key(&manifest, reply));
    match actual {
        Some(actual) if object.is_met_by(&actual) && !drops_a_key => None,
        Some(_) if is_foreign => {
            cx.report(
                foreign.help(format!("it differs from this one; to hand it over, annotate it with `{APPLIED}=true`")),
            );
            None
        }
        Some(actual) if actual.role.as_ref().map(|(role, _)| role) != object.role.as_ref().map(|(role, _)| role) => {
            cx.report(
                cx.finding(Rule::ReplacementNeeded, format!("the role of {} cannot be changed", object.key))
                    .help("destroy it and apply again"),
            );
            None
        }
        Some(_) => Some(cx.update(as_author("apply", body), after)),
        None => {
            check_namespace(cx, object);
            Some(cx.create(as_author("apply", body), after))
        }
    }
}

/// Whether an earlier apply set a label, an annotation or a datum that `manifest` no longer has.
fn drops_a_key(manifest: &Json, stored: &Json) -> bool {
    let ours = stored.list("metadata/managedFields").iter().filter(|entry| entry.text("manager") == "tightship");
    ours.into_iter().any(|entry| {
        ["metadata/labels", "metadata/annotations", "data", "binaryData"].into_iter().any(|path| {
            let owned = entry.at(&format!("fieldsV1/f:{}", path.replace('/', "/f:"))).as_object();
            let mut keys = owned.into_iter().flatten().filter_map(|(key, _)| key.strip_prefix("f:"));
            keys.any(|key| manifest.at(path).get(key).is_none())
        })
    })
}

/// A namespace that may not be read is taken to exist.
fn check_namespace(cx: &mut Planner<'_, '_>, object: &Object) {
    let name = object.key.namespace.as_str();
    let get = Resource::v1("", "Namespace", "namespaces").call_on("get", "", name);
    if !name.is_empty() && cx.is_live() && matches!(cx.peek(&get), Seen::Missing) {
        let finding = cx.finding(Rule::BroughtMissing, format!("the namespace `{name}` does not exist"));
        cx.report(finding.help("make it first; tightship makes no namespaces"));
    }
}
