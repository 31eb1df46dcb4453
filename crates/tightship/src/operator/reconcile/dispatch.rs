//! Gives an object to the pass for its kind.

use tightship_cloud::FailureKind;
use tightship_source::Severity;

use super::{credentials_request, hosted_cluster, infrastructure, link, nodes, rbac, service};
use crate::operator::Context;
use crate::operator::key::{ENDPOINT_SERVICES, HOSTED_CLUSTERS, INFRASTRUCTURES, Key, NODES, RBAC, SERVICES};
use crate::operator::log::tell_of;
use crate::operator::object::Object;
use crate::operator::queue::Next;

pub(in crate::operator) async fn pass(cx: &Context<'_>, key: &Key) -> Next {
    let next = async {
        if key.resource == RBAC {
            return rbac::reconcile(cx).await;
        }
        if key.resource == INFRASTRUCTURES {
            return infrastructure::reconcile(cx, key).await;
        }
        if key.resource == NODES {
            return Ok(nodes::reconcile(cx, key).await);
        }
        let Some(mut object) = Object::get(cx, key).await? else { return Ok(Next::Forget) };
        match key.resource {
            SERVICES => service::reconcile(cx, &mut object).await,
            ENDPOINT_SERVICES => link::reconcile(cx, &mut object).await,
            HOSTED_CLUSTERS => hosted_cluster::reconcile(cx, &mut object).await,
            _ => Ok(credentials_request::reconcile(cx, &object).await),
        }
    };
    let next = next.await.unwrap_or_else(|failure| {
        let severity = if failure.kind == FailureKind::Conflict { Severity::Note } else { Severity::Warning };
        tell_of(Some(key), severity, &format!("will try again: {failure}"));
        Next::Retry
    });
    if next == Next::Forget {
        cx.told.borrow_mut().remove(key);
        cx.made.borrow_mut().remove(key);
    }
    next
}
