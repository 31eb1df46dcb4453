//! The transport to a Kubernetes API server.

mod watch;

use http::{Method, Request};
use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply};
pub use watch::Change;

use crate::aws::escape;
use crate::http::MOST_PAGES;
use crate::{Failure, FailureKind, Transport};

/// Objects in one page of a list.
const PAGE: usize = 500;
#[derive(Clone)]
pub struct Kubernetes(kube::Client);

impl std::fmt::Debug for Kubernetes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Kubernetes")
    }
}

impl Kubernetes {
    /// Connects as kubectl would: by `KUBECONFIG` or `~/.kube/config`, or from inside a pod.
    pub async fn new() -> Result<Kubernetes, Failure> {
        // The cause is left out, since a parser's complaint about a kubeconfig may quote its keys.
        let unusable = || Failure::new(FailureKind::Rejected, "there is no usable kubeconfig; set `KUBECONFIG`");
        let mut config = kube::Config::infer().await.map_err(|_| unusable())?;
        config.default_retry = false;
        config.read_timeout = Some(std::time::Duration::from_secs(60));
        kube::Client::try_from(config)
            .map(Kubernetes)
            .map_err(|error| Failure::caused(FailureKind::Rejected, "cannot use the kubeconfig", &error))
    }

    /// The pod's own namespace, or the kubeconfig's.
    pub fn namespace(&self) -> &str {
        self.0.default_namespace()
    }

    async fn request(&self, call: &Call, method: Method, query: &str) -> Result<Json, Failure> {
        let part = |name: &str, prefix: &str| {
            call.params.at(name).text().map(|text| format!("{prefix}{}", escape(&text))).unwrap_or_default()
        };
        let group = Some(part("group", "/apis/")).filter(|path| path != "/apis/").unwrap_or("/api".into());
        let version = call.params.at("version").text().unwrap_or("v1".into());
        let object = part("name", "/") + &part("subresource", "/");
        let path = format!(
            "{group}/{version}{}/{}{object}{query}{}",
            part("namespace", "/namespaces/"),
            call.service,
            part("fieldSelector", "&fieldSelector=")
        );
        let content = match call.operation.as_str() {
            "apply" => "application/apply-patch+yaml",
            "patch" => "application/merge-patch+json",
            _ => "application/json",
        };
        let user = call.params.at("as").text().map(|name| ("Impersonate-User", name));
        let groups =
            call.params.at("asGroups").items().iter().filter_map(Param::text).map(|group| ("Impersonate-Group", group));
        let request = Request::builder().method(method).uri(path).header("content-type", content);
        let request =
            user.into_iter().chain(groups).fold(request, |request, (name, value)| request.header(name, value));
        let body = Some(call.params.at("body"))
            .filter(|body| **body != Param::Null)
            .map(|body| body.to_json().to_string().into_bytes());
        let request = request
            .body(body.unwrap_or_default())
            .map_err(|error| Failure::caused(FailureKind::Rejected, "cannot build the request", &error))?;
        self.0.request(request).await.map_err(|error| match error {
            kube::Error::Api(status) => Failure::new(classify(call, status.code), status.message),
            other => Failure::caused(FailureKind::Lost, "no reply from the API server", &other),
        })
    }
}

fn classify(call: &Call, code: u16) -> FailureKind {
    match code {
        403 => FailureKind::Denied,
        // An apply creates what is missing, so this is about its namespace or its role, and waiting will not help.
        404 if call.operation != "apply" => FailureKind::Absent,
        409 => FailureKind::Conflict,
        429 => FailureKind::Throttled,
        500.. => FailureKind::Lost,
        _ => FailureKind::Rejected,
    }
}

impl Transport for Kubernetes {
    async fn send(&self, call: &Call) -> Result<Json, Failure> {
        match call.operation.as_str() {
            "get" => self.request(call, Method::GET, "").await,
            "create" => self.request(call, Method::POST, "").await,
            "update" => self.request(call, Method::PUT, "").await,
            "patch" => self.request(call, Method::PATCH, "?fieldManager=tightship").await,
            "delete" => self.request(call, Method::DELETE, "").await,
            "apply" => self.request(call, Method::PATCH, "?fieldManager=tightship&force=true").await,
            _ => {
                let (mut items, mut token) = (Vec::new(), String::new());
                for _ in 0..MOST_PAGES {
                    let page =
                        self.request(call, Method::GET, &format!("?limit={PAGE}&continue={}", escape(&token))).await?;
                    items.extend_from_slice(page.list("items"));
                    page.text("metadata/continue").clone_into(&mut token);
                    if token.is_empty() {
                        return Ok(Json::from_iter([("items", items)]));
                    }
                }
                Err(Failure::new(FailureKind::Rejected, format!("the pages of `{}` do not end", call.action())))
            }
        }
    }
}
