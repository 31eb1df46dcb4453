//! What the environment and the credentials files say, which is read without a network.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use tightship_call::Reply;

use crate::{Failure, FailureKind};

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A credentials file. The parser's complaint is left out, since it may quote a key.
pub(crate) fn read_credentials(path: &Path) -> Result<Json, Failure> {
    let mut sources = tightship_source::Sources::default();
    let file = sources.read(path).map_err(|error| Failure::new(FailureKind::Rejected, error.message.clone()))?;
    sources
        .text(file)
        .parse()
        .map_err(|_| Failure::new(FailureKind::Rejected, format!("`{}` is not JSON", path.display())))
}

/// The installer's credentials file for Azure; null if there is none.
pub(crate) fn installer_file() -> Result<Json, Failure> {
    let usual =
        || std::env::home_dir().map(|home| home.join(".azure/osServicePrincipal.json")).filter(|path| path.exists());
    variable("AZURE_AUTH_LOCATION")
        .map(PathBuf::from)
        .or_else(usual)
        .map_or(Ok(Json::Null), |path| read_credentials(&path))
}

/// `AZURE_SUBSCRIPTION_ID`, or else the installer's file's.
pub fn azure_subscription() -> Result<Option<String>, Failure> {
    match variable("AZURE_SUBSCRIPTION_ID") {
        None => Ok(installer_file()?.at("subscriptionId").as_str().map(str::to_owned)),
        given => Ok(given),
    }
}
