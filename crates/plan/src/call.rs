//! One request to a cloud. The same value is printed, proved, signed and sent.

use tightship_iam::{Arn, Partition};

use crate::Param;
use crate::aws::Fact;
use crate::rest::Route;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cloud {
    Aws,
    Azure,
    Gcp,
    Kubernetes,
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

    /// A call to `api`, written `service:Operation` with the service named as in the AWS CLI.
    pub fn call(&self, api: &str, params: Param) -> Call {
        let (service, operation) = api.split_once(':').unwrap_or(("", api));
        let region = self.partition().region_for(service, &self.region).to_owned();
        Call {
            target: Target { region, ..self.clone() },
            service: service.to_owned(),
            operation: operation.to_owned(),
            params,
            facts: Vec::new(),
            partial: false,
        }
    }

    pub fn iam_arn(&self, kind: &str, path: &str, name: &str) -> Arn {
        Arn::iam(self.partition().name, &self.account, kind, path, name)
    }

    /// The ARN of a regional resource.
    pub fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{}:{resource}", self.partition().name, self.region, self.account)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub target: Target,
    pub service: String,
    pub operation: String,
    pub params: Param,
    /// What is known of the resources that the call touches. It is never sent; the proof needs it.
    pub facts: Vec<Fact>,
    /// Whether there may be more parameters than these, as in another program's call.
    pub partial: bool,
}

impl Call {
    pub fn about(mut self, fact: &Fact) -> Call {
        self.facts.push(fact.clone());
        self
    }

    /// The same call with one more parameter.
    pub fn with(self, name: &str, value: impl Into<Param>) -> Call {
        Call { params: self.params.with(name, value), ..self }
    }

    pub fn api(&self) -> String {
        format!("{}:{}", self.service, self.operation)
    }

    /// The name by which the cloud's policies know this call.
    pub fn action(&self) -> String {
        match self.target.cloud {
            Cloud::Kubernetes => self.api(),
            Cloud::Azure | Cloud::Gcp => Route::of(self).map_or_else(|| self.api(), |route| route.action.to_owned()),
            Cloud::Aws => crate::aws::action(&self.service, &self.operation),
        }
    }

    /// Whether it makes a thing with tightship's tags, or its mark, on it.
    pub fn is_born_tagged(&self) -> bool {
        let marks = |text: String| text == crate::owner::CLUSTER || text.starts_with("tightship-");
        self.params.leaves().into_iter().filter_map(Param::text).any(marks)
    }

    /// Equal for calls that send the same request.
    pub fn key(&self) -> String {
        match self.target.cloud {
            // Snapshots store answers under these, so a change here needs a migration.
            Cloud::Azure | Cloud::Gcp => {
                let values = self.params.leaves().into_iter().filter_map(Param::text).map(|text| text.to_lowercase());
                std::iter::once(self.api()).chain(values).collect::<Vec<_>>().join(" ")
            }
            Cloud::Aws | Cloud::Kubernetes => format!("{:?} {} {}", self.target, self.api(), self.params.to_json()),
        }
    }
}
