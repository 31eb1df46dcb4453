//! Credentials that are kept fresh, and the transport that signs with them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_config::Region;
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Session, Target, params};
use tightship_iam::Arn;
use tokio::sync::Mutex;

use super::paging;
use super::signer::Signer;
use crate::{Failure, FailureKind, Transport};

/// Credentials are fetched anew this long before they expire.
const MARGIN: Duration = Duration::from_secs(120);

/// Asks a person for the code of the MFA device that it is given the name of.
pub type AskForCode = fn(&str) -> std::io::Result<String>;

#[derive(Debug)]
pub(super) enum Source {
    Provider(SharedCredentialsProvider),
    /// A role, assumed with another identity's credentials and these parameters.
    Role {
        by: Arc<Identity>,
        params: Param,
        ask: Option<AskForCode>,
    },
}

#[derive(Debug)]
pub struct Identity {
    signer: Signer,
    source: Source,
    cached: Mutex<Option<Credentials>>,
}

impl Identity {
    pub(super) fn new(signer: &Signer, source: Source) -> Arc<Identity> {
        Arc::new(Identity { signer: signer.clone(), source, cached: Mutex::new(None) })
    }

    pub fn assuming(self: &Arc<Self>, role: &Arn) -> Arc<Identity> {
        let params = params! {"RoleArn": role, "RoleSessionName": "tightship"};
        Identity::new(&self.signer, Source::Role { by: Arc::clone(self), params, ask: None })
    }

    /// The region that the inputs, the environment or the profile name, or else the one that STS is at home in.
    pub fn region(&self) -> &str {
        self.signer.config.region().map_or("us-east-1", Region::as_ref)
    }

    async fn send(&self, call: &Call) -> Result<Json, Failure> {
        self.signer.send(call, &self.credentials().await?).await
    }

    async fn credentials(&self) -> Result<Credentials, Failure> {
        let mut cached = self.cached.lock().await;
        let fresh =
            |credentials: &&Credentials| credentials.expiry().is_none_or(|expiry| SystemTime::now() + MARGIN < expiry);
        if let Some(credentials) = cached.as_ref().filter(fresh) {
            return Ok(credentials.clone());
        }
        let credentials = match &self.source {
            Source::Provider(provider) => provider.provide_credentials().await.map_err(|error| match error {
                // The rest of this error lists each place that was looked in, and says of each that it had none.
                CredentialsError::CredentialsNotLoaded(_) => {
                    Failure::new(FailureKind::Rejected, "no AWS credentials were found")
                }
                error => Failure::caused(FailureKind::Rejected, "cannot get AWS credentials", &error),
            })?,
            Source::Role { by, params, ask } => Box::pin(by.assume(params.clone(), *ask)).await?,
        };
        Ok(cached.insert(credentials).clone())
    }

    async fn assume(&self, mut params: Param, ask: Option<AskForCode>) -> Result<Credentials, Failure> {
        let own = self.credentials().await?;
        let what = format!("cannot assume `{}`", params.at("RoleArn").text().unwrap_or_default());
        if let Some((device, ask)) = params.at("SerialNumber").text().zip(ask) {
            let why =
                format!("{what}: its profile needs an MFA code for `{device}`, and there is no terminal to ask on");
            let code = ask(&device).map_err(|_| Failure::new(FailureKind::Rejected, why))?;
            params = params.with("TokenCode", code.trim());
        }
        let call = Target::aws(Session::Main, "", self.region()).call("sts:AssumeRole", params);
        let reply = self.signer.send(&call, &own).await.map_err(|failure| {
            // The call that wanted the credentials has not been sent, so it was neither refused nor lost.
            let kind = match failure.kind {
                FailureKind::Throttled => FailureKind::Throttled,
                FailureKind::Unreachable | FailureKind::Lost => FailureKind::Unreachable,
                _ => FailureKind::Rejected,
            };
            Failure::caused(kind, &what, &failure)
        })?;
        let text = |name| reply.at("Credentials").text(name);
        let expiry: jiff::Timestamp =
            text("Expiration").parse().map_err(|error| Failure::caused(FailureKind::Rejected, &what, &error))?;
        let expiry = SystemTime::UNIX_EPOCH + Duration::from_secs(expiry.as_second().unsigned_abs());
        let token = Some(text("SessionToken").to_owned());
        Ok(Credentials::new(text("AccessKeyId"), text("SecretAccessKey"), token, Some(expiry), "AssumeRole"))
    }
}

/// The credentials of each session.
#[derive(Debug)]
pub struct Aws {
    sessions: BTreeMap<Session, Arc<Identity>>,
    /// The roles that calls have named, by the session that assumes each.
    assumed: Mutex<BTreeMap<(Session, Arn), Arc<Identity>>>,
}

impl Aws {
    pub fn new(sessions: BTreeMap<Session, Arc<Identity>>) -> Aws {
        Aws { sessions, assumed: Mutex::default() }
    }
}

impl Transport for Aws {
    async fn send(&self, call: &Call) -> Result<Json, Failure> {
        let none = || Failure::new(FailureKind::Rejected, format!("`{}` has no credentials", call.api()));
        let own = self.sessions.get(&call.target.session).ok_or_else(none)?;
        let identity = match call.target.role.clone() {
            Some(role) => {
                let key = (call.target.session, role);
                Arc::clone(self.assumed.lock().await.entry(key).or_insert_with_key(|(_, role)| own.assuming(role)))
            }
            None => Arc::clone(own),
        };
        paging::all_pages(call, async |page| identity.send(page).await).await
    }
}
