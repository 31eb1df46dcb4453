//! Finds credentials where the AWS CLI does, and in its order.
//!
//! The SDK's own chain differs: it prefers the environment's keys to a named profile, passes over a profile that does
//! not exist, and assumes a role without its `mfa_serial`. So only its single providers are used.

use std::sync::Arc;

use aws_config::ecs::EcsCredentialsProvider;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::profile::{Profile, ProfileFileCredentialsProvider, ProfileSet};
use aws_config::provider_config::ProviderConfig;
use aws_config::web_identity_token::WebIdentityTokenCredentialsProvider;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use tightship_call::params;

use super::connector;
use super::credentials::{AskForCode, Identity, Source};
use super::endpoint::Endpoints;
use super::signer::Signer;
use crate::{Failure, FailureKind};

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn unusable(message: String) -> Failure {
    Failure::new(FailureKind::Rejected, message)
}

/// The identity of a profile that a flag names, or else of the environment. Nothing is fetched until it is used, so a
/// failure is a fault in the user's configuration.
pub async fn sign_in(
    flag: Option<&str>,
    region: Option<&str>,
    endpoints: Endpoints,
    ask: AskForCode,
) -> Result<Arc<Identity>, Failure> {
    let chosen =
        flag.map(str::to_owned).or_else(|| variable("AWS_PROFILE")).or_else(|| variable("AWS_DEFAULT_PROFILE"));
    let name = chosen.as_deref().unwrap_or("default");
    let profiles = aws_config::profile::load(&Default::default(), &Default::default(), &Default::default(), None).await;
    let profiles =
        profiles.map_err(|error| Failure::caused(FailureKind::Rejected, "cannot read the AWS profiles", &error))?;
    let profile = profiles.get_profile(name);
    if profile.is_none() && chosen.is_some() {
        let hint =
            tightship_source::nearest(name, profiles.profiles()).map(|right| format!("; did you mean `{right}`?"));
        return Err(unusable(format!("the AWS profile `{name}` was not found{}", hint.unwrap_or_default())));
    }
    let bundle = variable("AWS_CA_BUNDLE").or_else(|| Some(profile?.get("ca_bundle")?.to_owned()));
    let read = |path: String| {
        std::fs::read(&path).map_err(|error| unusable(format!("cannot read the CA bundle `{path}`: {error}")))
    };
    let http = crate::http::client(bundle.map(read).transpose()?.as_deref())?;

    let mut loader = aws_config::from_env().http_client(connector::for_sdk(&http)).profile_name(name).no_credentials();
    if let Some(region) = region {
        loader = loader.region(Region::new(region.to_owned()));
    }
    let config = loader.load().await;
    let providers = ProviderConfig::without_region()
        .with_behavior_version(Some(BehaviorVersion::latest()))
        .with_region(config.region().cloned().or(Some(Region::from_static("us-east-1"))))
        .with_use_fips(config.use_fips())
        .with_http_client(connector::for_sdk(&http));
    let places = Places { profiles: &profiles, providers, signer: Signer { http, config, endpoints }, ask };

    if flag.is_none() && variable("AWS_ACCESS_KEY_ID").is_some() {
        return match variable("AWS_SECRET_ACCESS_KEY") {
            Some(_) => Ok(places.provided(EnvironmentVariableCredentialsProvider::new())),
            None => Err(unusable("`AWS_ACCESS_KEY_ID` is set, but `AWS_SECRET_ACCESS_KEY` is not".into())),
        };
    }
    if let Some(profile) = profile.filter(|profile| assumes_a_role(profile)) {
        return places.role(profile, &mut Vec::new());
    }
    if flag.is_none() && variable("AWS_WEB_IDENTITY_TOKEN_FILE").is_some() {
        return Ok(places.provided(WebIdentityTokenCredentialsProvider::builder().configure(&places.providers).build()));
    }
    let chain = CredentialsProviderChain::first_try("profile", places.in_profile(name))
        .or_else("container", places.container())
        .or_else("instance", places.instance());
    Ok(places.provided(chain))
}

fn assumes_a_role(profile: &Profile) -> bool {
    profile.get("role_arn").is_some() && profile.get("web_identity_token_file").is_none()
}

fn keys_of(profile: &Profile) -> Option<Credentials> {
    let token = profile.get("aws_session_token").map(str::to_owned);
    Some(Credentials::new(
        profile.get("aws_access_key_id")?,
        profile.get("aws_secret_access_key")?,
        token,
        None,
        "profile",
    ))
}

/// The places that credentials can come from.
struct Places<'a> {
    profiles: &'a ProfileSet,
    providers: ProviderConfig,
    signer: Signer,
    ask: AskForCode,
}

impl Places<'_> {
    fn provided(&self, provider: impl ProvideCredentials + 'static) -> Arc<Identity> {
        Identity::new(&self.signer, Source::Provider(SharedCredentialsProvider::new(provider)))
    }

    /// Keys, Identity Center, `aws login`, a web identity or a process.
    fn in_profile(&self, name: &str) -> ProfileFileCredentialsProvider {
        ProfileFileCredentialsProvider::builder().configure(&self.providers).profile_name(name).build()
    }

    fn container(&self) -> EcsCredentialsProvider {
        EcsCredentialsProvider::builder().configure(&self.providers).build()
    }

    fn instance(&self) -> ImdsCredentialsProvider {
        ImdsCredentialsProvider::builder().configure(&self.providers).build()
    }

    /// The role of a profile, which was reached through the profiles `before` it.
    fn role(&self, profile: &Profile, before: &mut Vec<String>) -> Result<Arc<Identity>, Failure> {
        let fault = |what: String| unusable(format!("the AWS profile `{}` {what}", profile.name()));
        if before.iter().any(|name| name == profile.name()) {
            return Err(fault("leads back to itself through `source_profile`".into()));
        }
        before.push(profile.name().to_owned());
        let by = match (profile.get("source_profile"), profile.get("credential_source")) {
            (Some(name), None) => {
                let missing = || fault(format!("has the `source_profile` `{name}`, which was not found"));
                let source = self.profiles.get_profile(name).ok_or_else(missing)?;
                match keys_of(source) {
                    Some(keys) => self.provided(keys),
                    None if assumes_a_role(source) => self.role(source, before)?,
                    None => self.provided(self.in_profile(name)),
                }
            }
            (None, Some(source)) => match source.to_lowercase().as_str() {
                "environment" => self.provided(EnvironmentVariableCredentialsProvider::new()),
                "ecscontainer" => self.provided(self.container()),
                "ec2instancemetadata" => self.provided(self.instance()),
                _ => return Err(fault(format!("has the unknown `credential_source` `{source}`"))),
            },
            _ => return Err(fault("needs exactly one of `source_profile` and `credential_source`".into())),
        };
        let params = params! {
            "RoleArn": profile.get("role_arn"),
            "RoleSessionName": profile.get("role_session_name").unwrap_or("tightship"),
            "ExternalId": profile.get("external_id"),
            "DurationSeconds": profile.get("duration_seconds"),
            "SerialNumber": profile.get("mfa_serial"),
        };
        Ok(Identity::new(&self.signer, Source::Role { by, params, ask: Some(self.ask) }))
    }
}
