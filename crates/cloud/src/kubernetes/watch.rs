//! Follows every object of one kind.

use std::time::Duration;

use backon::ExponentialBuilder;
use futures::{Stream, StreamExt};
use kube::Api;
use kube::api::{ApiResource, DynamicObject};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use serde_json::Value as Json;
use tightship_plan::kubernetes::Resource;

use super::Kubernetes;
use crate::{Failure, FailureKind};

/// The pause after a failure, which is also how soon a CRD that was absent is noticed.
const PAUSE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub enum Change {
    /// A listing begins. What it does not repeat is gone once it has `Listed`.
    Listing,
    Listed,
    Put(Json),
    Gone(Json),
    /// The watch goes on by itself. The kind is `Absent` if the server has no such resource.
    Failed(Failure),
}

impl Kubernetes {
    pub fn watch(&self, resource: Resource) -> impl Stream<Item = Change> + use<> {
        let Resource { group, version, kind, plural } = resource;
        let described = ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: resource.api_version(),
            kind: kind.into(),
            plural: plural.into(),
        };
        let api = Api::<DynamicObject>::all_with(self.0.clone(), &described);
        // The client gives up on a silent connection after a minute, so the server must end a watch sooner.
        let config = watcher::Config::default().page_size(100).timeout(50);
        let pauses = ExponentialBuilder::new().with_min_delay(PAUSE).with_max_delay(PAUSE).without_max_times();
        let change = |event| match event {
            Event::Init => Ok(Change::Listing),
            Event::InitDone => Ok(Change::Listed),
            Event::InitApply(object) | Event::Apply(object) => serde_json::to_value(object).map(Change::Put),
            Event::Delete(object) => serde_json::to_value(object).map(Change::Gone),
        };
        watcher::watcher(api, config).backoff(watcher::ExponentialBackoff::from(pauses)).map(move |event| match event {
            Ok(event) => {
                change(event).unwrap_or_else(|error| Change::Failed(Failure::new(FailureKind::Lost, error.to_string())))
            }
            Err(error) => Change::Failed(failure(&error)),
        })
    }
}

fn failure(error: &watcher::Error) -> Failure {
    use watcher::Error::{InitialListFailed, WatchStartFailed};
    let kind = match error {
        InitialListFailed(kube::Error::Api(status)) | WatchStartFailed(kube::Error::Api(status)) => match status.code {
            404 => FailureKind::Absent,
            403 => FailureKind::Denied,
            _ => FailureKind::Lost,
        },
        _ => FailureKind::Lost,
    };
    Failure::new(kind, error.to_string())
}
