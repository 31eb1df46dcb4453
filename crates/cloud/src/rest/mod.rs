//! The transport to Azure and GCP: JSON over a path, with a bearer token.

mod azure;
mod gcp;

use std::collections::BTreeSet;
use std::time::Duration;

pub use azure::Azure;
pub use gcp::Gcp;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, Url};
use serde_json::Value as Json;
use tightship_call::{Call, Param};

use crate::aws::escape;
use crate::http::{MOST_PAGES, broken, client};
use crate::{Failure, FailureKind, Transport};

/// What differs between the two.
pub trait Vendor {
    /// The URL that a route's address goes on the end of.
    fn root(&self, service: &str) -> String;
    fn credentials(&self) -> impl Future<Output = Result<HeaderMap, Failure>>;
    fn classify(call: &Call, status: u16, body: &Json) -> Failure;
    /// The URL of the page after `reply`, which came from `first` or a later page.
    fn next_page(first: &str, reply: &Json) -> Option<String>;
    /// Leaves out of a reply what no plan needs, and so no snapshot should hold.
    fn trim(_: &Call, _: &mut Json) {}
}

#[derive(Debug)]
pub struct Rest<V> {
    http: reqwest::Client,
    pub vendor: V,
}

fn bearer(token: &str) -> Result<HeaderMap, Failure> {
    let mut value = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| Failure::new(FailureKind::Rejected, "the access token is not a token"))?;
    value.set_sensitive(true);
    Ok(HeaderMap::from_iter([(reqwest::header::AUTHORIZATION, value)]))
}

/// Adds a later page's lists to the earlier ones, at any depth.
fn merge(whole: &mut Json, page: Json) {
    match (whole, page) {
        (Json::Array(items), Json::Array(more)) => items.extend(more),
        (Json::Object(whole), Json::Object(page)) => {
            page.into_iter().for_each(|(name, value)| merge(whole.entry(name).or_insert(Json::Null), value))
        }
        (whole, page) => *whole = page,
    }
}

impl<V: Vendor> Rest<V> {
    pub fn new(vendor: V) -> Result<Rest<V>, Failure> {
        Ok(Rest { http: client(None)?, vendor })
    }

    async fn send_page(&self, call: &Call, method: Method, url: &str) -> Result<Json, Failure> {
        let mut request = self.http.request(method.clone(), url).headers(self.vendor.credentials().await?);
        if method != Method::GET && method != Method::DELETE {
            let body = Some(call.params.at("body"))
                .filter(|body| **body != Param::Null)
                .map(|body| body.to_json().to_string())
                .unwrap_or_default();
            request = request.header(CONTENT_TYPE, "application/json").header(CONTENT_LENGTH, body.len()).body(body);
        }
        let response = request.send().await.map_err(|error| broken(call, &error))?;
        let (status, pause) = (
            response.status(),
            response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok()),
        );
        let body = response.bytes().await.map_err(|error| broken(call, &error))?;
        match serde_json::from_slice::<Json>(&body) {
            reply if !status.is_success() => Err(Failure {
                pause: pause.map(Duration::from_secs),
                ..V::classify(call, status.as_u16(), &reply.unwrap_or_default())
            }),
            Ok(mut reply) if reply.is_object() => {
                V::trim(call, &mut reply);
                Ok(reply)
            }
            _ if body.is_empty() && method == Method::DELETE => Ok(Json::Null),
            _ => Err(Failure::new(FailureKind::Lost, format!("the reply to `{}` cannot be read", call.action()))),
        }
    }
}

impl<V: Vendor> Transport for Rest<V> {
    async fn send(&self, call: &Call) -> Result<Json, Failure> {
        let rejected = |what: &str| Failure::new(FailureKind::Rejected, format!("`{}` {what}", call.api()));
        let (route, method) = call
            .route()
            .and_then(|route| Some((route, route.method.parse().ok()?)))
            .ok_or_else(|| rejected("cannot be sent"))?;
        let first = self.vendor.root(&call.service) + &route.address(&call.params, escape);
        let mut whole = self.send_page(call, method, &first).await?;
        let (mut next, mut seen) = (V::next_page(&first, &whole), BTreeSet::new());
        while let Some(url) = next {
            // The token goes with the request, so a link is followed only to the same server.
            let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin());
            if origin(&url) != origin(&first) || !seen.insert(url.clone()) || seen.len() > MOST_PAGES {
                return Err(rejected("has pages that lead elsewhere or do not end"));
            }
            let page = crate::client::patiently(async || self.send_page(call, Method::GET, &url).await).await?;
            next = V::next_page(&first, &page);
            merge(&mut whole, page);
        }
        Ok(whole)
    }
}
