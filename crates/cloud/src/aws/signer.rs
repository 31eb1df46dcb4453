//! Signs one request and sends it, to the endpoints and with the trust that a profile configures.

use std::time::SystemTime;

use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, UriPathNormalizationMode,
    sign,
};
use serde_json::Value as Json;
use tightship_call::{Call, Reply};

use super::endpoint::{Endpoints, Service};
use super::errors;
use super::wire::Request;
use crate::http::broken;
use crate::{Failure, FailureKind};

#[derive(Clone, Debug)]
pub(super) struct Signer {
    pub(super) http: reqwest::Client,
    pub(super) config: SdkConfig,
    pub(super) endpoints: Endpoints,
}

impl Signer {
    pub(super) async fn send(&self, call: &Call, credentials: &Credentials) -> Result<Json, Failure> {
        let rejected = |what: &str| Failure::new(FailureKind::Rejected, format!("`{}` {what}", call.api()));
        let service =
            Service::named(&call.service).ok_or_else(|| rejected("goes to a service that is not supported"))?;
        let Request { method, path, mut headers, body } =
            Request::encode(service, call).ok_or_else(|| rejected("cannot be encoded"))?;
        let url = service.url(&call.target, (&self.config, &self.endpoints), &path);

        let unsigned =
            |error: &dyn std::error::Error| Failure::caused(FailureKind::Rejected, "cannot sign the request", error);
        let key = credentials.clone().into();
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
