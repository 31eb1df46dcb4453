//! The transport to AWS. It signs and sends a `Call` as it is, so no SDK stands between the proof and the wire.

mod bucket;
mod credentials;
mod endpoint;
mod errors;
mod paging;
mod request;
mod rest;
mod xml;

use std::collections::BTreeMap;
use std::time::SystemTime;

use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, UriPathNormalizationMode,
    sign,
};
use serde_json::Value as Json;
use tightship_plan::{Call, Reply, Session};

use crate::http::{broken, client};
use crate::{Failure, FailureKind, Transport};
pub use bucket::Bucket;
pub use credentials::Identity;
use endpoint::Service;
use request::Request;
pub(crate) use request::escape;

#[derive(Debug)]
pub struct Aws {
    http: reqwest::Client,
    identities: BTreeMap<Session, Identity>,
}

impl Aws {
    pub fn new(identities: BTreeMap<Session, Identity>) -> Result<Aws, Failure> {
        let bundle = std::env::var_os("AWS_CA_BUNDLE").filter(|path| !path.is_empty()).map(std::fs::read).transpose();
        let bundle =
            bundle.map_err(|error| Failure::caused(FailureKind::Rejected, "cannot read `AWS_CA_BUNDLE`", &error))?;
        Ok(Aws { http: client(bundle.as_deref())?, identities })
    }

    async fn send_page(&self, call: &Call) -> Result<Json, Failure> {
        let rejected = |what: &str| Failure::new(FailureKind::Rejected, format!("`{}` {what}", call.api()));
        let service =
            Service::named(&call.service).ok_or_else(|| rejected("goes to a service that is not supported"))?;
        let identity = self.identities.get(&call.target.session).ok_or_else(|| rejected("has no credentials"))?;
        let Request { method, path, mut headers, body } =
            Request::encode(service, call).ok_or_else(|| rejected("cannot be encoded"))?;
        let url = service.url(&call.target, identity, &path);

        let unsigned =
            |error: &dyn std::error::Error| Failure::caused(FailureKind::Rejected, "cannot sign the request", error);
        let key = identity.credentials().await?.into();
        let signing = aws_sigv4::sign::v4::SigningParams::builder()
            .identity(&key)
            .region(&call.target.region)
            .name(service.signing_name)
            .time(SystemTime::now())
            .settings(signing_settings(call))
            .build()
            .map_err(|error| unsigned(&error))?;
        let signable = SignableRequest::new(
            method.as_str(),
            &url,
            headers.iter().map(|(n, v)| (*n, v.as_str())),
            SignableBody::Bytes(&body),
        );
        let signature =
            sign(signable.map_err(|error| unsigned(&error))?, &signing.into()).map_err(|error| unsigned(&error))?;
        headers.extend(
            signature
                .into_parts()
                .0
                .into_parts()
                .0
                .into_iter()
                .map(|header| (header.name(), header.value().to_owned())),
        );

        let request = headers
            .into_iter()
            .fold(self.http.request(method, &url), |request, (name, value)| request.header(name, value));
        let broken = |error| broken(call, &error);
        let response = request.body(body).send().await.map_err(broken)?;
        let status = response.status();
        let reply = service.decode(&response.bytes().await.map_err(broken)?, call, status.is_success());
        match reply {
            // Some of EC2's deletes report their failures inside a success.
            Some(reply) if status.is_success() => match reply.list("Unsuccessful").first() {
                Some(failure) => Err(errors::classify(400, failure)),
                None => Ok(reply),
            },
            // A bucket without tags is not a bucket that is missing.
            Some(reply) if reply.text("Code") == "NoSuchTagSet" => Ok(Json::Null),
            None if status.is_success() => {
                Err(Failure::new(FailureKind::Lost, format!("the reply to `{}` cannot be read", call.action())))
            }
            reply => Err(errors::classify(status.as_u16(), &reply.unwrap_or_default())),
        }
    }
}

fn signing_settings(call: &Call) -> SigningSettings {
    let mut settings = SigningSettings::default();
    if call.service == "s3" {
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    }
    settings
}

impl Transport for Aws {
    async fn send(&self, call: &Call) -> Result<Json, Failure> {
        paging::all_pages(call, async |page| self.send_page(page).await).await
    }
}
