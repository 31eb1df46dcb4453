//! Google's APIs: their addresses, credentials and errors.

use std::path::PathBuf;

use google_cloud_auth::credentials::{self as kinds, CacheableResource, Credentials};
use reqwest::header::HeaderMap;
use serde_json::Value as Json;
use tightship_call::{Call, Reply};

use super::{Vendor, bearer};
use crate::aws::escape;
use crate::environment::{read_credentials, variable};
use crate::{Failure, FailureKind};

#[derive(Debug)]
enum Source {
    Given(HeaderMap),
    Asked(Credentials),
}

#[derive(Debug)]
pub struct Gcp {
    source: Source,
    /// `googleapis.com`, or a sovereign cloud's.
    universe: String,
}

/// Where the installer looks, in its order, and then where gcloud leaves its default. A variable may hold the key itself.
fn credentials_file() -> Result<Option<Json>, Failure> {
    let named =
        ["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"]
            .into_iter()
            .find_map(variable);
    if let Some(text) = named.as_ref().filter(|text| text.contains('{')) {
        return text
            .parse()
            .map(Some)
            .map_err(|_| Failure::new(FailureKind::Rejected, "the GCP credentials in the environment are not JSON"));
    }
    let usual = [".gcp/osServiceAccount.json", ".config/gcloud/application_default_credentials.json"];
    let usual =
        || usual.into_iter().filter_map(|name| Some(std::env::home_dir()?.join(name))).find(|path| path.exists());
    named.map(PathBuf::from).or_else(usual).map(|path| read_credentials(&path)).transpose()
}

impl Gcp {
    pub fn new() -> Result<Gcp, Failure> {
        let none = |why: &str| Failure::new(FailureKind::Rejected, format!("no GCP credentials were found: {why}"));
        let universe = |file: &Json| file.at("universe_domain").as_str().unwrap_or("googleapis.com").to_owned();
        if let Some(token) = variable("GOOGLE_OAUTH_ACCESS_TOKEN") {
            return Ok(Gcp { source: Source::Given(bearer(&token)?), universe: universe(&Json::Null) });
        }
        let file = credentials_file()?.unwrap_or_default();
        let (universe, kind) = (universe(&file), file.text("type").to_owned());
        let made = match kind.as_str() {
            "service_account" => kinds::service_account::Builder::new(file).build(),
            "authorized_user" => kinds::user_account::Builder::new(file).build(),
            "external_account" => kinds::external_account::Builder::new(file).build(),
            "impersonated_service_account" => kinds::impersonated::Builder::new(file).build(),
            _ if !file.is_null() => return Err(none("the file's `type` is not one that is known")),
            // Asking a metadata server that is not there takes long, so it must be named.
            _ if variable("GCE_METADATA_HOST").is_some() => kinds::mds::Builder::default().build(),
            _ => {
                return Err(none(
                    "set `GOOGLE_APPLICATION_CREDENTIALS`, or run `gcloud auth application-default login`",
                ));
            }
        };
        Ok(Gcp {
            source: Source::Asked(made.map_err(|_| none(&format!("the file is not a whole `{kind}`")))?),
            universe,
        })
    }
}

impl Vendor for Gcp {
    /// gcloud's own overrides. Compute's includes its version, and the others do not.
    fn root(&self, service: &str) -> String {
        let given = variable(&format!("CLOUDSDK_API_ENDPOINT_OVERRIDES_{}", service.to_uppercase()));
        let root = given.unwrap_or(format!("https://{service}.{}", self.universe)).trim_end_matches('/').to_owned();
        if service == "compute" && !root.ends_with("compute/v1") { root + "/compute/v1/" } else { root + "/" }
    }

    async fn credentials(&self) -> Result<HeaderMap, Failure> {
        match &self.source {
            Source::Given(headers) => Ok(headers.clone()),
            Source::Asked(credentials) => match credentials.headers(http::Extensions::new()).await {
                Ok(CacheableResource::New { data, .. }) => Ok(data),
                Ok(CacheableResource::NotModified) => {
                    Err(Failure::new(FailureKind::Rejected, "the GCP credentials gave no token"))
                }
                Err(error) => {
                    Err(Failure::new(FailureKind::Rejected, format!("cannot use the GCP credentials: {error}")))
                }
            },
        }
    }

    fn classify(call: &Call, status: u16, body: &Json) -> Failure {
        let (error, message) = (body.at("error"), body.text("error/message"));
        let reasons = [error.texts("details", "reason"), error.texts("errors", "reason")].concat();
        let is = |reason: &str| reasons.iter().any(|each| each == reason);
        let is_off = is("SERVICE_DISABLED") || is("accessNotConfigured");
        let kind = match status {
            429 if message.contains("Maximum number of service accounts") => FailureKind::Full,
            _ if status == 429 || is("rateLimitExceeded") => FailureKind::Throttled,
            408 | 500.. => FailureKind::Lost,
            // A project without Compute has no machines.
            403 if is_off && call.service == "compute" => FailureKind::Absent,
            403 if is_off => return Failure::answered(FailureKind::Rejected, status, "SERVICE_DISABLED", message),
            403 => FailureKind::Denied,
            404 => FailureKind::Absent,
            // A policy cannot name an account for some seconds after it is made.
            400 if message.contains("does not exist") => FailureKind::Absent,
            409 | 412 => FailureKind::Conflict,
            _ => FailureKind::Rejected,
        };
        Failure::answered(kind, status, error.text("status"), message)
    }

    fn next_page(first: &str, reply: &Json) -> Option<String> {
        let token = reply.at("nextPageToken").as_str().filter(|token| !token.is_empty())?;
        Some(format!("{first}{}pageToken={}", if first.contains('?') { '&' } else { '?' }, escape(token)))
    }

    /// A machine's metadata holds its Ignition config.
    fn trim(call: &Call, reply: &mut Json) {
        let zones = reply
            .get_mut("items")
            .and_then(Json::as_object_mut)
            .filter(|_| call.service == "compute")
            .into_iter()
            .flatten();
        let machines = zones.filter_map(|(_, zone)| zone.get_mut("instances")?.as_array_mut()).flatten();
        machines
            .filter_map(Json::as_object_mut)
            .for_each(|machine| machine.retain(|name, _| name == "name" || name == "serviceAccounts"));
    }
}
