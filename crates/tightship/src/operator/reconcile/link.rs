//! An AWSEndpointService: a private link if it opts in and upstream leaves it alone, and otherwise a report.

use serde_json::{Value as Json, json};
use tightship_call::Reply;
use tightship_cloud::Failure;
use tightship_inputs::hosted_cluster::control_plane_namespace;
use tightship_source::{Rule, Severity};

use super::steps::{apply, clean_up, report};
use crate::operator::engine::Job;
use crate::operator::events::tell;
use crate::operator::key::{HOSTED_CLUSTERS, Key, annotation, condition, is_deleted, is_guarded, is_managed};
use crate::operator::notice::{Notice, Outcome};
use crate::operator::object::Object;
use crate::operator::queue::Next;
use crate::operator::{Context, upstream};

pub(super) const CONDITIONS: [&str; 2] = ["AWSEndpointServiceAvailable", "AWSEndpointAvailable"];
const STATUS: [&str; 4] = ["endpointServiceName", "endpointID", "securityGroupID", "dnsZoneID"];
/// Holds as much of the HostedCluster as it takes to remove the link once that has gone.
const CLUSTER: &str = "tightship/cluster";

fn outline(hosted: &Json) -> Json {
    let key = Key::of(HOSTED_CLUSTERS, hosted);
    let spec = json!({
        "infraID": hosted.at("spec/infraID"),
        "dns": {"baseDomain": hosted.at("spec/dns/baseDomain")},
        "platform": {"aws": {"region": hosted.at("spec/platform/aws/region")}},
        "services": hosted.at("spec/services"),
    });
    json!({"apiVersion": key.resource.api_version(), "kind": key.resource.kind, "metadata": {"name": key.name, "namespace": namespace_of(hosted)}, "spec": spec})
}

/// The link's HostedCluster: in the cluster, or else among the files.
fn hosted_cluster(cx: &Context<'_>, namespace: &str) -> Option<Json> {
    let in_cluster = cx.cache.borrow().hosted_cluster_in(namespace).map(|(_, hosted)| hosted.clone());
    in_cluster.or_else(|| cx.engine.hosted.iter().find(|each| home(each) == namespace).cloned())
}

fn namespace_of(hosted: &Json) -> &str {
    hosted.at("metadata/namespace").as_str().unwrap_or("clusters")
}

fn home(hosted: &Json) -> String {
    control_plane_namespace(namespace_of(hosted), hosted.text("metadata/name"))
}

/// The cluster that the link was made for. Its annotation is not believed if it names one that lives elsewhere.
fn made_for(cx: &Context<'_>, link: &Json, hosted: Option<&Json>) -> Option<Json> {
    let (cache, namespace) = (cx.cache.borrow(), link.text("metadata/namespace"));
    let is_anothers = |recorded: &Json| {
        let id = |hosted: &Json| hosted.at("spec/infraID").as_str().unwrap_or(hosted.text("metadata/name")).to_owned();
        let mut known = cache.all(HOSTED_CLUSTERS).map(|(_, each)| each).chain(&cx.engine.hosted);
        home(recorded) != namespace || known.any(|each| id(each) == id(recorded) && home(each) != namespace)
    };
    annotation(link, CLUSTER)
        .and_then(|text| text.parse().ok())
        .filter(|recorded| !is_anothers(recorded))
        .or(hosted.map(outline))
}

async fn remove(cx: &Context<'_>, object: &mut Object<'_>, made_for: Json) -> Result<Next, Failure> {
    let link = &object.json;
    if let Some(cleaner) = upstream::cleaner(cx, link).await? {
        let message = format!("HyperShift's {cleaner} cleans up first; tightship then removes what is left of its own");
        tell(cx, object.key, link, &Outcome::saying([Notice::new(Severity::Warning, "upstream-active", &message)]))
            .await;
        return Ok(Next::Retry);
    }
    let spec = json!({"networkLoadBalancerName": "gone"});
    let bare = json!({"apiVersion": link.at("apiVersion"), "kind": link.at("kind"), "metadata": link.at("metadata"), "spec": spec});
    let conditions = CONDITIONS.map(|kind| condition(kind, "False", "AWSError", "the private link was removed"));
    clean_up(cx, object, &Job::new(object.key, vec![bare, made_for]), (json!({}), &conditions)).await
}

pub(super) async fn reconcile(cx: &Context<'_>, object: &mut Object<'_>) -> Result<Next, Failure> {
    let (key, link) = (object.key, object.json.clone());
    let hosted = hosted_cluster(cx, &key.namespace);
    if let Some(made_for) = made_for(cx, &link, hosted.as_ref()).filter(|_| is_guarded(&link)) {
        let owner = Key::of(HOSTED_CLUSTERS, &made_for);
        if is_deleted(&link) || (hosted.is_none() && Object::get(cx, &owner).await?.is_none()) {
            return remove(cx, object, made_for).await;
        }
    }
    if is_deleted(&link) && !is_guarded(&link) {
        return Ok(Next::Forget);
    }
    let Some(hosted) = hosted else {
        let stuck = if is_guarded(&link) {
            "; the finalizer stays, since nothing says what was made for this link"
        } else {
            ""
        };
        let message = format!("no HostedCluster has its control plane in `{}`{stuck}", key.namespace);
        tell(cx, key, &link, &Outcome::saying([Notice::new(Severity::Warning, "brought-missing", &message)])).await;
        return Ok(Next::Resync);
    };
    let others: Vec<_> = cx
        .cache
        .borrow()
        .links_in(&key.namespace)
        .filter(|(other, _)| *other != key)
        .map(|(_, each)| each.clone())
        .collect();
    let job = Job::new(key, [vec![link.clone(), hosted.clone()], others].concat());
    if !is_managed(&link) && !is_managed(&hosted) {
        return Ok(report(cx, object, &job, false, Vec::new()).await);
    }
    if let Some(rival) = upstream::rival(cx, &hosted, &link).await? {
        let message = format!(
            "HyperShift's {rival} would take this link over, so tightship only reports; set the HostedCluster's `pausedUntil`"
        );
        report(cx, object, &job, false, vec![Notice::new(Severity::Warning, "upstream-active", &message)]).await;
        // Nothing that is watched says when it stops.
        return Ok(Next::Retry);
    }
    if !cx.args.apply {
        return Ok(report(cx, object, &job, true, Vec::new()).await);
    }
    let outcome = apply(cx, object, &job, |_| (CLUSTER, outline(&hosted).to_string())).await?;
    tell(cx, key, &link, &outcome).await;
    // A link that upstream made may be working well, and so may one that could not be looked at.
    let is_unjudged = outcome.obstacle().name == Rule::NotOurs.name()
        || (!outcome.was_seen && !link.text("status/endpointID").is_empty());
    if !outcome.is_settled && is_unjudged {
        return Ok(Next::Retry);
    } else if !outcome.is_settled {
        let conditions = CONDITIONS.map(|kind| condition(kind, "False", "AWSError", &outcome.obstacle().message));
        return object.set_status(json!({}), &conditions).await.map(|()| Next::Retry);
    }
    let known = STATUS.into_iter().filter_map(|name| Some((name, json!(outcome.values(name).next()?))));
    let names = Some(Vec::from_iter(outcome.values("dnsNames"))).filter(|names| !names.is_empty());
    let fields = known.chain(names.map(|names| ("dnsNames", json!(names)))).collect();
    object.set_status(fields, &CONDITIONS.map(|kind| condition(kind, "True", "AWSSuccess", ""))).await?;
    Ok(Next::Resync)
}
