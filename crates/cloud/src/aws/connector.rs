//! Lets the SDK's credential providers use our HTTP client, and so the same proxy and authorities as every other call.

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;

#[derive(Debug)]
struct Connector {
    http: reqwest::Client,
    /// The instance metadata service is given only a moment, since most machines have none.
    timeout: Option<std::time::Duration>,
}

pub(super) fn for_sdk(http: &reqwest::Client) -> SharedHttpClient {
    let http = http.clone();
    http_client_fn(move |settings, _| {
        let timeout = settings.connect_timeout().zip(settings.read_timeout()).map(|(connect, read)| connect + read);
        SharedHttpConnector::new(Connector { http: http.clone(), timeout })
    })
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let (http, timeout) = (self.http.clone(), self.timeout);
        let broken = |error: reqwest::Error| ConnectorError::io(error.into());
        HttpConnectorFuture::new(async move {
            let request = request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            let request = request.map(|body| body.bytes().map_or_else(Vec::new, <[u8]>::to_vec));
            let mut request = reqwest::Request::try_from(request).map_err(broken)?;
            *request.timeout_mut() = timeout;
            let response = http.execute(request).await.map_err(broken)?;
            let mut reply = http::Response::new(SdkBody::empty());
            (*reply.status_mut(), *reply.headers_mut()) = (response.status(), response.headers().clone());
            *reply.body_mut() = response.bytes().await.map_err(broken)?.into();
            HttpResponse::try_from(reply).map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}
