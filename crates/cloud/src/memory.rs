//! Remembers answers for a while, so that the passes over many objects share their reads.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value as Json;
use tightship_call::Call;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::{Failure, FailureKind};

type Answer = Arc<OnceCell<Result<Json, Failure>>>;

/// The listings that every load balancer's plan reads, each with the writes of ours that change it.
const SHARED: [(&str, &str); 6] = [
    ("ec2:DescribeInstances", "ec2:RunInstances ec2:ModifyInstance ec2:TerminateInstances"),
    ("ec2:DescribeRouteTables", "Route"),
    ("ec2:DescribeSecurityGroups", "SecurityGroup ec2:CreateTags ec2:DeleteTags"),
    ("ec2:DescribeSubnets", "ec2:CreateSubnet"),
    ("ec2:DescribeVpcs", "ec2:CreateVpc"),
    ("elbv2:DescribeTargetGroups", "TargetGroup elbv2:CreateListener elbv2:ModifyListener elbv2:Delete"),
];

/// Those are kept for about as long as AWS itself may take to show a change.
const BRIEFLY: Duration = Duration::from_millis(900);

#[derive(Debug)]
struct Kept {
    answer: Answer,
    until: Instant,
    changed_by: &'static str,
}

#[derive(Debug)]
pub struct Memory {
    span: Duration,
    answers: Mutex<HashMap<String, Kept>>,
}

impl Memory {
    /// Keeps the answers of IAM and Organizations, which its user never changes, for `span`.
    pub fn new(span: Duration) -> Memory {
        Memory { span, answers: Mutex::default() }
    }

    fn answers(&self) -> MutexGuard<'_, HashMap<String, Kept>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn forget_what_is_changed_by(&self, write: &Call) {
        let api = write.api();
        self.answers().retain(|_, kept| !kept.changed_by.split_whitespace().any(|word| api.contains(word)));
    }

    /// The remembered answer, or else what `ask` gives. Those who ask at one time share one request.
    pub(crate) async fn recall(
        &self,
        call: &Call,
        ask: impl Future<Output = Result<Json, Failure>>,
    ) -> Result<Json, Failure> {
        let (span, changed_by) = match SHARED.into_iter().find(|(api, _)| *api == call.api()) {
            Some((_, changed_by)) => (BRIEFLY, changed_by),
            None if ["iam", "organizations"].contains(&call.service.as_str()) => (self.span, ""),
            None => return ask.await,
        };
        let answer = {
            let (mut answers, now) = (self.answers(), Instant::now());
            answers.retain(|_, kept| now < kept.until);
            let new = || Kept { answer: Answer::default(), until: now + span, changed_by };
            Arc::clone(&answers.entry(call.key()).or_insert_with(new).answer)
        };
        let result = answer.get_or_init(|| ask).await.clone();
        if result.as_ref().is_err_and(|failure| !matches!(failure.kind, FailureKind::Absent | FailureKind::Denied)) {
            self.answers().remove(&call.key());
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use tightship_call::{Session, Target, params};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn machines_are_listed_anew_only_after_a_write_that_changes_one() {
        let call = |api| Target::aws(Session::Main, "", "eu-west-2").call(api, params! {});
        for (write, expected) in [
            ("ec2:RunInstances", "new"),
            ("ec2:ModifyInstanceAttribute", "new"),
            ("ec2:ModifyInstanceMetadataOptions", "new"),
            ("ec2:TerminateInstances", "new"),
            ("elb:RegisterInstancesWithLoadBalancer", "old"),
            ("elb:DeregisterInstancesFromLoadBalancer", "old"),
        ] {
            let (memory, listing) = (Memory::new(Duration::ZERO), call("ec2:DescribeInstances"));
            memory.recall(&listing, async { Ok("old".into()) }).await.unwrap();
            memory.forget_what_is_changed_by(&call(write));
            assert_eq!(memory.recall(&listing, async { Ok("new".into()) }).await.unwrap(), expected, "{write}");
        }
    }
}
