//! A project's policy, which can only be written whole. All that is not ours goes back as it came.

use serde_json::{Value as Json, json};
use tightship_call::{Param, Reply, Seen, StepId, Target, params};
use tightship_guardrails::gcp::get_policy;
use tightship_iam::text::ID;
use tightship_source::Span;

use crate::{Effect, Goal, Planner};

/// One role for one member, with no condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Grant {
    pub(crate) project: String,
    pub(crate) role: &'static str,
    pub(crate) member: String,
}

/// `bindings` with the grants added or taken out.
fn changed(bindings: &[Json], grants: &[&Grant], goal: Goal) -> Vec<Json> {
    let mut bindings = bindings.to_vec();
    for Grant { role, member, .. } in grants {
        let is_plain = |binding: &Json| binding.text("role") == *role && binding.at("condition").is_null();
        let is_it = |each: &Json| each.text("").eq_ignore_ascii_case(member);
        let is_held = bindings.iter().any(|binding| is_plain(binding) && binding.list("members").iter().any(is_it));
        let mut lists = bindings
            .iter_mut()
            .filter(|binding| is_plain(binding))
            .filter_map(|binding| binding.get_mut("members")?.as_array_mut());
        match (goal, is_held) {
            (Goal::Destroy, _) => lists.for_each(|members| members.retain(|each| !is_it(each))),
            (Goal::Apply, true) => {}
            (Goal::Apply, false) => match lists.next() {
                Some(members) => members.push(json!(member)),
                None => bindings.push(json!({"role": role, "members": [member]})),
            },
        }
    }
    bindings.retain(|binding| !binding.list("members").is_empty());
    bindings
}

/// Adds the grants or takes them out, in one write a project. The `etag` makes that fail if anyone else wrote first.
pub(crate) fn change_grants(
    cx: &mut Planner<'_, '_>,
    target: &Target,
    grants: &[Grant],
    origin: Span,
    after: &[StepId],
) -> Vec<StepId> {
    let mut steps = Vec::new();
    for project in grants.iter().map(|grant| &grant.project).collect::<std::collections::BTreeSet<_>>() {
        cx.on(format!("policy of project {project}"), origin);
        let (seen, own) = (
            cx.read(get_policy(target, project)),
            Vec::from_iter(grants.iter().filter(|grant| grant.project == *project)),
        );
        let (etag, bindings) = match seen {
            Seen::Found(policy) => (policy.text("etag").into(), changed(policy.list("bindings"), &own, cx.goal)),
            _ => {
                let alone = |grant: &&Grant| json!({"role": grant.role, "members": [grant.member]});
                (Param::unknown("the policy's etag, and its other bindings", ID), own.iter().map(alone).collect())
            }
        };
        if seen.found().is_none() || bindings != seen.list("bindings") {
            let policy = params! {"version": 3, "etag": etag, "bindings": Param::list(&bindings)};
            let params =
                params! {"project": project, "body": params! {"policy": policy, "updateMask": "bindings,etag"}};
            cx.because(vec!["the installer gives its own accounts these roles".into()]);
            steps.push(cx.step(Effect::Update, target.call("cloudresourcemanager:SetPolicy", params), after));
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ROLES: [&str; 3] = ["roles/a", "roles/b", "roles/c"];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn granting_and_revoking_leave_every_other_binding_as_it_was(others in prop::collection::vec((0..3usize, any::<bool>()), 0..6), own in prop::sample::subsequence(&ROLES, 0..=3)) {
            let binding = |(role, conditional): &(usize, bool)| match conditional {
                true => json!({"role": ROLES[*role], "members": ["serviceAccount:ours"], "condition": {"expression": "x"}}),
                false => json!({"role": ROLES[*role], "members": ["user:theirs"]}),
            };
            let before: Vec<_> = others.iter().map(binding).collect();
            let grants: Vec<_> = own.iter().map(|role| Grant { project: "p".into(), role, member: "serviceAccount:ours".into() }).collect();
            let grants: Vec<_> = grants.iter().collect();
            let granted = changed(&before, &grants, Goal::Apply);
            prop_assert_eq!(&changed(&granted, &grants, Goal::Apply), &granted);
            prop_assert_eq!(granted == before, own.is_empty());
            prop_assert_eq!(changed(&granted, &grants, Goal::Destroy), before);
        }
    }
}
