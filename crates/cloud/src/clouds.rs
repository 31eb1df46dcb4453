//! Hands each call to the transport of the cloud that it names.

use serde_json::Value as Json;
use tightship_call::{Call, Cloud};

use crate::aws::Aws;
use crate::rest::{Azure, Gcp, Rest};
use crate::{Failure, FailureKind, Kubernetes, Transport};

#[derive(Debug, Default)]
pub struct Clouds {
    pub aws: Option<Aws>,
    pub azure: Option<Rest<Azure>>,
    pub gcp: Option<Rest<Gcp>>,
    pub kubernetes: Option<Kubernetes>,
}

impl Transport for Clouds {
    async fn send(&self, call: &Call) -> Result<Json, Failure> {
        match (call.target.cloud, self) {
            (Cloud::Aws, Clouds { aws: Some(aws), .. }) => aws.send(call).await,
            (Cloud::Azure, Clouds { azure: Some(azure), .. }) => azure.send(call).await,
            (Cloud::Gcp, Clouds { gcp: Some(gcp), .. }) => gcp.send(call).await,
            (Cloud::Kubernetes, Clouds { kubernetes: Some(kubernetes), .. }) => kubernetes.send(call).await,
            _ => Err(Failure::new(FailureKind::Rejected, format!("there is no connection for `{}`", call.action()))),
        }
    }
}
