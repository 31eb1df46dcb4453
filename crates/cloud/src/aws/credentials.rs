//! Credentials and configuration, found as the AWS CLI finds them.

use std::time::{Duration, SystemTime};

use aws_config::sts::AssumeRoleProvider;
use aws_config::{Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_types::service_config::ServiceConfigKey;
use tightship_iam::Arn;
use tokio::sync::Mutex;

use crate::{Failure, FailureKind};

/// Credentials are fetched anew this long before they expire.
const MARGIN: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Identity {
    config: SdkConfig,
    cached: Mutex<Option<Credentials>>,
}

impl Identity {
    /// The environment's credentials or a named profile's, and then those of the `role` that they assume in `region`.
    pub async fn load(profile: Option<&str>, role: Option<&Arn>, region: Option<&str>) -> Identity {
        let mut loader = aws_config::from_env();
        if let Some(profile) = profile {
            loader = loader.profile_name(profile);
        }
        if let Some(region) = region {
            loader = loader.region(Region::new(region.to_owned()));
        }
        let mut config = loader.load().await;
        if let Some(role) = role {
            let region = config.region().cloned().unwrap_or(Region::from_static("us-east-1"));
            let assumed = AssumeRoleProvider::builder(role.as_str())
                .session_name("tightship")
                .configure(&config)
                .region(region)
                .build()
                .await;
            config = config.into_builder().credentials_provider(SharedCredentialsProvider::new(assumed)).build();
        }
        Identity { config, cached: Mutex::new(None) }
    }

    /// The region that the environment or the profile names.
    pub fn region(&self) -> Option<&str> {
        self.config.region().map(Region::as_ref)
    }

    pub(super) async fn credentials(&self) -> Result<Credentials, Failure> {
        let mut cached = self.cached.lock().await;
        let fresh =
            |credentials: &&Credentials| credentials.expiry().is_none_or(|expiry| SystemTime::now() + MARGIN < expiry);
        if let Some(credentials) = cached.as_ref().filter(fresh) {
            return Ok(credentials.clone());
        }
        let none = || Failure::new(FailureKind::Rejected, "no AWS credentials were found");
        let found = self.config.credentials_provider().ok_or_else(none)?.provide_credentials().await;
        let credentials =
            found.map_err(|error| Failure::caused(FailureKind::Rejected, "no AWS credentials were found", &error))?;
        Ok(cached.insert(credentials).clone())
    }

    /// The endpoint that the user has set for a service, or for all of them.
    pub(super) fn configured_endpoint(&self, service_id: &str) -> Option<String> {
        let key = ServiceConfigKey::builder()
            .service_id(service_id)
            .env("AWS_ENDPOINT_URL")
            .profile("endpoint_url")
            .build()
            .ok()?;
        let own = self.config.service_config().and_then(|config| config.load_config(key));
        own.or_else(|| self.config.endpoint_url().map(str::to_owned))
    }

    pub(super) fn uses_fips(&self) -> bool {
        self.config.use_fips() == Some(true)
    }
}
