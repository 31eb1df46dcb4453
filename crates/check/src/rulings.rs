//! What Azure's or GCP's guardrails have against a call: those that a snapshot has, and those that files give.

use std::collections::{BTreeMap, BTreeSet};

use tightship_call::{Call, Cloud, Credentials, ExpectedCall, OnlyIf, Reader, Verdict};
use tightship_guardrails::azure::{Access, Assigned, group_of, scope_of};
use tightship_guardrails::{Account, Objection, gcp};

#[derive(Debug, Default)]
pub(crate) struct Rulings {
    /// By the resource group of the calls.
    on_azure: BTreeMap<String, (Access, Assigned)>,
    has_assumed: bool,
}

/// Whether a call is sure to be made, as far as that turns on a permission.
pub(crate) fn is_made(expected: &ExpectedCall, reader: &mut Reader<'_>) -> Verdict {
    let (call, read) = (&expected.call, &mut |call| reader.read(&call));
    match &expected.only_if {
        Some(OnlyIf::Permitted(name)) => gcp::permission(read, &call.target, &gcp::project_of(call), None, name)
            .map_or(Verdict::Allowed, |it| it.verdict()),
        Some(OnlyIf::Case(_)) => Verdict::Unknown,
        None => Verdict::Allowed,
    }
}

impl Rulings {
    /// What is taken for granted of the files where there is no snapshot. It is told once.
    pub(crate) fn assumption(&mut self, account: &Account) -> Option<String> {
        (!std::mem::replace(&mut self.has_assumed, true)).then_some(())?;
        let mut numbers = BTreeSet::from_iter(account.governing.iter().filter_map(|it| gcp::project_number(it)));
        let only = numbers.pop_first().filter(|_| numbers.is_empty())?;
        Some(format!("the project that the policies number {only} is `{}`", account.id))
    }

    pub(crate) fn against(
        &mut self,
        expected: &ExpectedCall,
        account: &Account,
        reader: &mut Reader<'_>,
    ) -> Vec<Objection> {
        let (call, given, recording) = (&expected.call, &account.governing, account.recording.as_ref());
        // tightship's own calls are proved, so for them nothing is taken for granted.
        let is_ours = matches!(expected.actor.credentials, Credentials::Holder);
        let knows_the_caller =
            is_ours || (recording.is_some() && !matches!(expected.actor.credentials, Credentials::Unnamed));
        let read = &mut |call: Call| reader.read(&call);
        if call.target.cloud == Cloud::Azure {
            let scope = scope_of(call).unwrap_or_default();
            let (access, assigned) = self.on_azure.entry(group_of(&scope).to_owned()).or_insert_with(|| {
                let caller = recording.and_then(|recording| recording.caller.as_deref());
                let access = Access::survey(read, &call.target, caller, [scope.clone()]);
                (access, Assigned::survey(recording.map(|_| read as _), &call.target, &scope, given))
            });
            let of_access = access.rulings(call, knows_the_caller).into_iter().map(Objection::from);
            return of_access.chain(assigned.objections(call)).collect();
        }
        let project = gcp::Project { target: &call.target, id: &gcp::project_of(call), given };
        let mut all = if knows_the_caller { gcp::rulings(read, call) } else { Vec::new() };
        all.extend(gcp::denials(read, project, &call.action()));
        let must_be_known = is_ours || (recording.is_some() && call.route().is_some());
        let custom = if is_ours { Vec::new() } else { gcp::custom_objections(read, project, call) };
        all.into_iter()
            .map(Objection::from)
            .chain(gcp::objections(read, project, call, must_be_known))
            .chain(custom)
            .collect()
    }
}
