//! The HTTP client that the transports share.

use std::time::Duration;

use tightship_call::Call;

use crate::{Failure, FailureKind};

/// Past this, a server is taken to be paging for ever.
pub(crate) const MOST_PAGES: usize = 10_000;

/// It follows no redirect and repeats nothing, since only the executor knows what is safe to send twice.
pub(crate) fn client(authorities: Option<&[u8]>) -> Result<reqwest::Client, Failure> {
    let fault = |error: reqwest::Error| Failure::caused(FailureKind::Rejected, "cannot set up HTTPS", &error);
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("tightship/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(10))
        .timeout(Duration::from_secs(30));
    if let Some(bundle) = authorities {
        builder = builder.tls_certs_only(reqwest::Certificate::from_pem_bundle(bundle).map_err(fault)?);
    }
    builder.build().map_err(fault)
}

/// Why a call got no reply.
pub(crate) fn broken(call: &Call, error: &reqwest::Error) -> Failure {
    let kind = match () {
        () if error.is_builder() => FailureKind::Rejected,
        () if error.is_connect() => FailureKind::Unreachable,
        () => FailureKind::Lost,
    };
    Failure::caused(kind, &format!("no reply to `{}`", call.action()), error)
}
