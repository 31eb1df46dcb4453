//! Azure Resource Manager: its addresses, credentials and errors.

use std::sync::Arc;

use azure_core::cloud::{CloudConfiguration, CustomConfiguration};
use azure_core::credentials::{AccessToken, Secret, TokenCredential};
use azure_core::http::ClientOptions;
use azure_identity::{
    AzureCliCredential, ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId, WorkloadIdentityCredential,
    WorkloadIdentityCredentialOptions,
};
use base64::Engine;
use reqwest::header::HeaderMap;
use serde_json::Value as Json;
use tightship_call::{Call, Reply};
use tokio::sync::Mutex;

use super::{Vendor, bearer};
use crate::environment::{installer_file, variable};
use crate::{Failure, FailureKind};

#[derive(Debug)]
enum Source {
    Given(Secret),
    Asked(Arc<dyn TokenCredential>),
}

#[derive(Debug)]
pub struct Azure {
    endpoint: String,
    scope: String,
    source: Source,
    /// The CLI's credential starts a process each time that it is asked.
    cached: Mutex<Option<AccessToken>>,
}

fn source(authority: &str) -> Result<Source, Failure> {
    if let Some(token) = variable("AZURE_ACCESS_TOKEN") {
        return Ok(Source::Given(token.into()));
    }
    let mut custom = CustomConfiguration::default();
    authority.clone_into(&mut custom.authority_host);
    let client_options =
        ClientOptions { cloud: Some(Arc::new(CloudConfiguration::from(custom))), ..ClientOptions::default() };
    let with_secret = |[tenant, client, secret]: [String; 3]| {
        let options = ClientSecretCredentialOptions { client_options: client_options.clone() };
        ClientSecretCredential::new(&tenant, client, secret.into(), Some(options)).map(|made| Source::Asked(made))
    };
    let made = match ["AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"].map(variable) {
        [Some(tenant), Some(client), Some(secret)] => with_secret([tenant, client, secret]),
        _ if variable("AZURE_FEDERATED_TOKEN_FILE").is_some() => {
            let credential_options = ClientAssertionCredentialOptions { client_options: client_options.clone() };
            let options = WorkloadIdentityCredentialOptions { credential_options, ..Default::default() };
            WorkloadIdentityCredential::new(Some(options)).map(|made| Source::Asked(made))
        }
        _ => match installer_file()? {
            file if !file.text("clientSecret").is_empty() => {
                with_secret(["tenantId", "clientId", "clientSecret"].map(|name| file.text(name).to_owned()))
            }
            // Reading a certificate would take OpenSSL, so that is left to `az login`.
            file if file.is_null() || !file.text("clientCertificate").is_empty() => {
                AzureCliCredential::new(None).map(|made| Source::Asked(made))
            }
            file => {
                let user_assigned_id = file
                    .at("clientId")
                    .as_str()
                    .filter(|id| !id.is_empty())
                    .map(|id| UserAssignedId::ClientId(id.to_owned()));
                ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions {
                    user_assigned_id,
                    ..Default::default()
                }))
                .map(|made| Source::Asked(made))
            }
        },
    };
    made.map_err(|error| Failure::caused(FailureKind::Rejected, "cannot use the Azure credentials", &error))
}

impl Azure {
    /// `cloud` is an install-config's `cloudName`.
    pub fn new(cloud: &str) -> Result<Azure, Failure> {
        let [management, login] = match cloud {
            "AzureUSGovernmentCloud" => ["management.usgovcloudapi.net", "login.microsoftonline.us"],
            "AzureChinaCloud" => ["management.chinacloudapi.cn", "login.chinacloudapi.cn"],
            _ => ["management.azure.com", "login.microsoftonline.com"],
        };
        let given = |name, host| variable(name).unwrap_or(format!("https://{host}")).trim_end_matches('/').to_owned();
        let endpoint = given("AZURE_RESOURCE_MANAGER_ENDPOINT", management);
        Ok(Azure {
            scope: format!("{endpoint}/.default"),
            endpoint,
            source: source(&given("AZURE_AUTHORITY_HOST", login))?,
            cached: Mutex::new(None),
        })
    }

    async fn token(&self) -> Result<String, Failure> {
        let credential = match &self.source {
            Source::Given(token) => return Ok(token.secret().to_owned()),
            Source::Asked(credential) => credential,
        };
        let mut cached = self.cached.lock().await;
        let soon = azure_core::time::OffsetDateTime::now_utc() + azure_core::time::Duration::minutes(2);
        if let Some(fresh) = cached.as_ref().filter(|token| soon < token.expires_on) {
            return Ok(fresh.token.secret().to_owned());
        }
        let asked = credential.get_token(&[&self.scope], None).await;
        let token = asked.map_err(|error| {
            Failure::new(FailureKind::Rejected, format!("no Azure credentials were found: {error}"))
        })?;
        Ok(cached.insert(token).token.secret().to_owned())
    }

    /// The caller's object id. Microsoft does not promise that a token can be read, and without it verdicts are unknown.
    pub async fn principal(&self) -> Result<Option<String>, Failure> {
        let token = self.token().await?;
        let claims =
            token.split('.').nth(1).and_then(|part| base64::engine::general_purpose::URL_SAFE_NO_PAD.decode(part).ok());
        let claims = claims.and_then(|bytes| serde_json::from_slice::<Json>(&bytes).ok()).unwrap_or_default();
        Ok(claims.at("oid").as_str().map(str::to_owned))
    }
}

impl Vendor for Azure {
    fn root(&self, _: &str) -> String {
        self.endpoint.clone()
    }

    async fn credentials(&self) -> Result<HeaderMap, Failure> {
        bearer(&self.token().await?)
    }

    fn classify(_: &Call, status: u16, body: &Json) -> Failure {
        let code = body.text("error/code");
        let kind = match (status, code) {
            (429, _) => FailureKind::Throttled,
            (408 | 500.., _) => FailureKind::Lost,
            (_, "SubscriptionNotFound" | "ScopeLocked" | "MissingSubscriptionRegistration") => FailureKind::Rejected,
            (403, _) => FailureKind::Denied,
            (404, _) | (_, "PrincipalNotFound") => FailureKind::Absent,
            (_, "ResourceGroupBeingDeleted") => FailureKind::Busy,
            (409, _) | (_, "RoleAssignmentUpdateNotPermitted") => FailureKind::Conflict,
            (_, "RoleAssignmentLimitExceeded") => FailureKind::Full,
            _ => FailureKind::Rejected,
        };
        Failure::answered(kind, status, code, body.text("error/message"))
    }

    fn next_page(_: &str, reply: &Json) -> Option<String> {
        Some(reply.text("nextLink").to_owned()).filter(|link| !link.is_empty())
    }
}
