//! Whether HyperShift's own controllers would take a private link over. When in doubt, they would.

use serde_json::Value as Json;
use tightship_call::{Reply, params};
use tightship_cloud::{Failure, FailureKind};
use tightship_plan::kubernetes::Resource;

use super::Context;
use super::key::{CONTROL_PLANES, DEPLOYMENTS, LEASES};

/// One of the two controllers that reconcile an AWSEndpointService.
#[derive(Clone, Copy)]
struct Controller {
    name: &'static str,
    deployment: &'static str,
}

const MANAGEMENT: Controller = Controller { name: "hypershift-operator", deployment: "operator" };
const CONTROL_PLANE: Controller = Controller { name: "control-plane-operator", deployment: "control-plane-operator" };

fn is_paused(object: &Json) -> bool {
    let until = object.text("spec/pausedUntil");
    until.eq_ignore_ascii_case("true") || until.parse().is_ok_and(|time: jiff::Timestamp| jiff::Timestamp::now() < time)
}

async fn list(
    cx: &Context<'_>,
    resource: Resource,
    namespace: Option<&str>,
    name: Option<&str>,
) -> Result<Vec<Json>, Failure> {
    let params = params! {"namespace": namespace, "fieldSelector": name.map(|name| format!("metadata.name={name}"))};
    match cx.cluster.read(&resource.call("list", params)).await {
        Err(failure) if failure.kind != FailureKind::Absent => Err(failure),
        reply => Ok(reply.unwrap_or_default().list("items").to_vec()),
    }
}

impl Controller {
    /// It lets go of its Lease whenever it restarts, so its Deployment counts too.
    async fn is_running(self, cx: &Context<'_>, namespace: Option<&str>) -> Result<bool, Failure> {
        let is_held = |lease: &Json| {
            let lasts = jiff::SignedDuration::from_secs(lease.at("spec/leaseDurationSeconds").as_i64().unwrap_or(0));
            let renewed = lease.text("spec/renewTime").parse::<jiff::Timestamp>();
            !lease.text("spec/holderIdentity").is_empty()
                && !renewed.is_ok_and(|time| jiff::Timestamp::now().duration_since(time) > lasts)
        };
        // Many Deployments are called `operator`.
        let is_deployed = |each: &Json| {
            let is_labelled =
                each.at("spec/template/metadata/labels").get("hypershift.openshift.io/operator-component").is_some();
            each.at("spec/replicas") != 0
                && (namespace.is_some() || is_labelled || each.text("metadata/namespace") == "hypershift")
        };
        Ok(list(cx, DEPLOYMENTS, namespace, Some(self.deployment)).await?.iter().any(is_deployed)
            || list(cx, LEASES, namespace, Some(&format!("{}-leader-elect", self.name))).await?.iter().any(is_held))
    }

    fn has_claimed(self, link: &Json) -> bool {
        link.texts("metadata/finalizers", "").contains(&format!("hypershift.openshift.io/{}-finalizer", self.name))
    }
}

/// Whether something else writes a HostedCluster's conditions, which upstream does even while it is paused.
pub(super) async fn keeps_conditions(cx: &Context<'_>) -> Result<bool, Failure> {
    MANAGEMENT.is_running(cx, None).await
}

/// The controller that is still to do its own cleaning up of a deleted link, which it does even while paused.
pub(super) async fn cleaner(cx: &Context<'_>, link: &Json) -> Result<Option<&'static str>, Failure> {
    for (controller, namespace) in [(MANAGEMENT, None), (CONTROL_PLANE, Some(link.text("metadata/namespace")))] {
        if controller.has_claimed(link) && controller.is_running(cx, namespace).await? {
            return Ok(Some(controller.name));
        }
    }
    Ok(None)
}

/// The controller that is neither absent nor paused, if there is one.
pub(super) async fn rival(cx: &Context<'_>, hosted: &Json, link: &Json) -> Result<Option<&'static str>, Failure> {
    let namespace = Some(link.text("metadata/namespace"));
    if !is_paused(hosted) && (MANAGEMENT.has_claimed(link) || MANAGEMENT.is_running(cx, None).await?) {
        return Ok(Some(MANAGEMENT.name));
    }
    if !CONTROL_PLANE.is_running(cx, namespace).await? {
        return Ok((CONTROL_PLANE.has_claimed(link) && !is_paused(hosted)).then_some(CONTROL_PLANE.name));
    }
    // This one reads its own object, to which only the other copies the pause.
    let planes = list(cx, CONTROL_PLANES, namespace, None).await?;
    Ok((!is_paused(planes.first().unwrap_or(hosted))).then_some(CONTROL_PLANE.name))
}
