//! A refused write as a finding.

use std::collections::BTreeSet;

use tightship_source::{Finding, Rule, Span, count, emit, listed};

use crate::doubt::undecided;
use crate::{Access, Atom, Cluster, Decision, Object, PolicyRule, User};

fn scope(namespace: &str) -> String {
    if namespace.is_empty() { "cluster-wide".to_owned() } else { format!("in `{namespace}`") }
}

/// The finding for a `user` who lacks the `access` that writing `what` takes.
pub(crate) fn forbidden(user: &User, access: Access<'_>, what: &str, span: Span) -> Finding {
    let Access { verb, group, resource, namespace, .. } = access;
    Finding::new(Rule::RbacForbidden, format!("`{}` may not {verb} {what}", user.name), span)
        .help(format!("grant it `{verb}` on `{resource}` {}", scope(namespace)))
        .field("verb", verb)
        .field("apiGroup", group)
        .field("resource", resource)
}

/// Why `user` could not write `object` in `cluster`; nothing if the write is allowed.
pub fn refusal(cluster: &Cluster, user: &User, object: &Object, decision: &Decision) -> Option<Finding> {
    let (who, key) = (&user.name, &object.key);
    let finding = match decision {
        Decision::Allowed => return None,
        Decision::Forbidden(verb) => {
            let (group, resource) = (key.kind.group(), key.kind.resource());
            let access = Access { verb, group, resource, namespace: &key.namespace, ..Access::default() };
            forbidden(user, access, &key.to_string(), object.span)
        }
        Decision::MissingRole if object.role.as_ref().is_some_and(|(role, _)| cluster.may_have(role)) => {
            let (role, span) = object.role.as_ref()?;
            undecided(&key.to_string(), format!("{role} is not known"), *span)
        }
        Decision::MissingRole => {
            let (role, span) = object.role.as_ref()?;
            Finding::new(Rule::RbacRoleMissing, format!("`{who}` cannot write {key}: {role} does not exist"), *span)
                .help("correct the name, or give the role among the manifests or with `--held`")
        }
        Decision::NeedsEverything => Finding::new(
            Rule::RbacEscalation,
            format!("`{who}` cannot write {key}: an aggregated role takes every permission"),
            object.span,
        )
        .help("have a cluster administrator write it")
        .field("missing", Vec::<String>::new()),
        Decision::Escalation(missing) => {
            let (missing, open) = cluster.surely_missing(user, &key.namespace, missing);
            let why = (!open.is_empty()).then(|| format!("the roles of {} are not known", listed(open.iter().take(5))));
            match why {
                Some(why) if missing.is_empty() => undecided(&key.to_string(), why, object.span),
                _ => why.iter().fold(escalation(cluster, who, object, &missing), |finding, why| {
                    finding.note(format!("more may be missing, as {why}"))
                }),
            }
        }
    };
    Some(finding.field("user", who.as_str()).field("object", key.to_string().replace('`', "")))
}

fn escalation(cluster: &Cluster, who: &str, object: &Object, missing: &BTreeSet<Atom>) -> Finding {
    let scope = scope(&object.key.namespace);
    let role = object.role.as_ref().and_then(|(role, _)| cluster.get(role));
    let granted = role.map_or_else(|| object.rules.iter().collect(), |role| cluster.rules_of(role));
    let asking = granted.into_iter().filter(|rule| rule.span != Span::NOWHERE);
    let asking = asking
        .map(|rule| (rule.span, rule.atoms().iter().filter(|atom| missing.contains(atom)).count()))
        .filter(|(_, lacking)| *lacking > 0);
    let asking = asking.map(|(span, lacking)| (span, format!("asks for {} not held", count(lacking, "permission"))));
    let mut places = object.role.iter().map(|(_, span)| (*span, "grants this role".to_owned())).chain(asking);
    let (span, label) = places.next().unwrap_or((object.span, String::new()));
    let message = format!(
        "`{who}` cannot write {}: it grants {} that it does not hold",
        object.key,
        count(missing.len(), "permission")
    );
    let mut finding = places
        .take(8)
        .fold(Finding::new(Rule::RbacEscalation, message, span).label(label), |finding, (span, label)| {
            finding.related(span, label)
        });
    finding
        .notes
        .extend(PolicyRule::fold(missing).iter().map(|rule| format!("missing: {}", emit::inline(&rule.to_json()))));
    let alternative = match &object.role {
        Some((role, _)) => {
            format!("`bind` on {role} would also do, but lets it give that role to anyone {scope}, itself included")
        }
        None => format!(
            "`escalate` on `{}` would also do, but lets it put any permission at all in a role {scope}",
            object.key.kind.resource()
        ),
    };
    finding
        .help(format!("grant it the missing rules {scope}\n{alternative}"))
        .field("missing", missing.iter().map(Atom::to_json).collect::<Vec<_>>())
}
