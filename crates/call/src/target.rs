//! Where a call goes.

use tightship_iam::text::ID;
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
    /// A role that the session's credentials assume for the call. The account is then that role's.
    pub role: Option<Arn>,
    /// The account that owns the VPC and its subnets, where that is another. It may be a hole.
    pub network_owner: Option<String>,
}

impl Target {
    pub fn aws(session: Session, account: &str, region: &str) -> Target {
        let (account, region) = (account.to_owned(), region.to_owned());
        Target { cloud: Cloud::Aws, session, account, region, role: None, network_owner: None }
    }

    pub fn assuming(&self, role: &Arn) -> Target {
        Target { account: role.account().to_owned(), role: Some(role.clone()), ..self.clone() }
    }

    pub fn partition(&self) -> Partition {
        Partition::of_region(&self.region)
    }

    pub fn iam_arn(&self, kind: &str, path: &str, name: &str) -> Arn {
        Arn::iam(self.partition().name, &self.account, kind, path, name)
    }

    /// The ARN of a regional resource.
    pub fn arn(&self, service: &str, resource: &str) -> String {
        let is_shared = ["subnet/", "vpc/"].iter().any(|kind| resource.starts_with(kind));
        let owner = self.network_owner.as_ref().filter(|_| is_shared).unwrap_or(&self.account);
        format!("arn:{}:{service}:{}:{owner}:{resource}", self.partition().name, self.region)
    }

    /// The ARN of a key that is given by its ARN, its id or an alias. A policy never sees the alias's own.
    pub fn key_arn(&self, key: Option<&str>) -> String {
        match key.map(|key| (key, key.split_once("alias/"))) {
            None | Some((_, Some(("", _)))) => self.arn("kms", &format!("key/{ID}")),
            Some((_, Some((start, _)))) => format!("{start}key/{ID}"),
            Some((arn, None)) if arn.starts_with("arn:") => arn.to_owned(),
            Some((id, None)) => self.arn("kms", &format!("key/{id}")),
        }
    }
}
