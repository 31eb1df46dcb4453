//! What Azure and GCP have in common: calls that are JSON over a path, and proofs that ask about one action at a time.

mod recording;
mod ruling;

pub use recording::Recording;
pub use ruling::RulingJudge;
pub(crate) use ruling::{Authority, Ruling};

use crate::{Call, Cloud, Param};

/// One operation. In its template, `{name}` is a parameter and `{+name}` is one that is itself a path.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub api: &'static str,
    /// What the cloud's roles call it; empty if it needs no permission.
    pub action: &'static str,
    pub method: &'static str,
    pub template: &'static str,
}

pub(crate) const fn route(
    api: &'static str,
    action: &'static str,
    method: &'static str,
    template: &'static str,
) -> Route {
    Route { api, action, method, template }
}

impl Route {
    pub fn of(call: &Call) -> Option<Route> {
        let routes = match call.target.cloud {
            Cloud::Azure => crate::azure::ROUTES,
            Cloud::Gcp => crate::gcp::ROUTES,
            Cloud::Aws | Cloud::Kubernetes => &[],
        };
        routes.iter().copied().find(|route| route.api == call.api())
    }

    pub(crate) fn is_read(self) -> bool {
        ["Get", "List", "Test"].iter().any(|verb| self.api.contains(&format!(":{verb}")))
    }

    /// The path and the query, with each parameter passed through `escape`.
    pub fn address(self, params: &Param, escape: impl Fn(&str) -> String) -> String {
        let fill = |piece: &str| match piece.split_once('}') {
            Some((name, rest)) => {
                let value = params.at(name.trim_start_matches('+')).text().unwrap_or_default();
                let parts: Vec<_> =
                    if name.starts_with('+') { value.split('/').map(&escape).collect() } else { vec![escape(&value)] };
                parts.join("/") + rest
            }
            None => piece.to_owned(),
        };
        self.template.split('{').map(fill).collect()
    }
}

/// The actions of a plan's calls and reads in `cloud`.
pub(crate) fn actions(plan: &crate::Plan, cloud: Cloud) -> impl Iterator<Item = &'static str> {
    let routes = plan.calls().filter(move |call| call.target.cloud == cloud).filter_map(Route::of);
    routes.map(|route| route.action).filter(|action| !action.is_empty())
}
