//! Where a call goes.

use tightship_iam::{Arn, Partition};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cloud {
    Aws,
    Azure,
    Gcp,
    Kubernetes,
}

impl Cloud {
    /// What it calls the thing that owns resources.
    pub fn account_noun(self) -> &'static str {
        match self {
            Cloud::Aws => "AWS account",
            Cloud::Azure => "Azure subscription",
            Cloud::Gcp => "GCP project",
            Cloud::Kubernetes => "cluster",
        }
    }
}

/// Which credentials make a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Session {
    /// Those of the cluster's own account.
    Main,
    /// Those of the account that runs a hosted cluster's control plane, where they differ.
    Management,
}

/// Where a call goes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub cloud: Cloud,
    pub session: Session,
    /// The account, subscription or project. It is a hole when the plan is made without an account.
    pub account: String,
    pub region: String,
}

impl Target {
    pub fn aws(session: Session, account: &str, region: &str) -> Target {
        Target { cloud: Cloud::Aws, session, account: account.to_owned(), region: region.to_owned() }
    }

    pub fn partition(&self) -> Partition {
        Partition::of_region(&self.region)
    }

    pub fn iam_arn(&self, kind: &str, path: &str, name: &str) -> Arn {
        Arn::iam(self.partition().name, &self.account, kind, path, name)
    }

    /// The ARN of a regional resource.
    pub fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{}:{resource}", self.partition().name, self.region, self.account)
    }
}
