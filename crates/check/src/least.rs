//! The least that a caller must be allowed for some work, in its cloud's own form.

use serde_json::Value as Json;
use tightship_call::{Call, Cloud, Reader, Seen, Session};
use tightship_guardrails::Survey;
use tightship_inputs::Cluster;
use tightship_plan::aws::least;
use tightship_plan::{Goal, Options, Plan, Work, azure, gcp};
use tightship_source::{Finding, Rule, Span};

use crate::installer_policy;

/// Whose calls are to be allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Tightship(Goal),
    Installer,
}

#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    pub callers: &'a [Caller],
    pub session: Session,
    /// Whether the reads that a proof makes are allowed too.
    pub with_proof: bool,
}

impl Wanted<'_> {
    /// The clusters whose installer is to be allowed.
    fn installs(self, work: &Work) -> impl Iterator<Item = &Cluster> {
        let is_wanted = self.callers.contains(&Caller::Installer);
        work.clusters().iter().filter(move |_| is_wanted)
    }
}

/// The policies, or the custom role, and what planning found. With a live `reader` they also allow what the account
/// needs right now.
pub fn policies(
    work: &Work,
    wanted: Wanted<'_>,
    reader: &mut Reader<'_>,
) -> Result<(Vec<Json>, Vec<Finding>), Finding> {
    let (mut plans, mut findings) = (Vec::new(), Vec::new());
    for caller in wanted.callers {
        let Caller::Tightship(goal) = *caller else { continue };
        if goal == Goal::Destroy && work.has_stack() {
            plans.push(
                Work { options: Options { bootstrap_only: true, ..work.options.clone() }, ..work.clone() }
                    .offline(goal),
            );
        }
        plans.push(work.offline(goal));
        plans.extend(reader.is_live().then(|| work.plan(goal, reader)));
        // A refused read is the very thing that the policy is to mend.
        findings.extend(
            plans
                .last()
                .into_iter()
                .flat_map(|plan| &plan.findings)
                .filter(|finding| finding.rule != Rule::CallDenied)
                .cloned(),
        );
    }
    findings.extend(wanted.installs(work).filter_map(installer_policy::unscoped));
    let policies = match work.sole_cloud()? {
        Some(cluster) if cluster.target.cloud != Cloud::Aws => custom_role(cluster, &plans, wanted)?,
        _ => for_aws(work, &plans, wanted),
    };
    Ok((policies, findings))
}

fn for_aws(work: &Work, plans: &[Plan], wanted: Wanted<'_>) -> Vec<Json> {
    let mut ours: Vec<Call> = plans.iter().flat_map(|plan| least::calls_of(plan, wanted.session)).collect();
    if let Some(cluster) = work.clusters().first().filter(|_| wanted.with_proof) {
        let mut note = |call| {
            ours.push(call);
            Seen::Unknown
        };
        Survey::new(&cluster.target, &mut note).everything_about(cluster.account().caller.as_ref());
    }
    least::policies(&ours, wanted.installs(work).flat_map(installer_policy::grants).collect())
}

fn custom_role(cluster: &Cluster, plans: &[Plan], wanted: Wanted<'_>) -> Result<Vec<Json>, Finding> {
    if wanted.callers.contains(&Caller::Installer) {
        return Err(Finding::input("on Azure and GCP there is a role only for `apply` and `destroy`", Span::NOWHERE));
    }
    Ok(Vec::from_iter(match cluster.target.cloud {
        Cloud::Azure => {
            azure::custom_role(plans, wanted.with_proof, &cluster.spec.domain(), cluster.named_subscription()?)
        }
        _ => gcp::custom_role(plans, wanted.with_proof, &cluster.spec.domain()),
    }))
}
