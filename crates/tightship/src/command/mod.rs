//! One file for each command.

mod against;
#[cfg(feature = "live")]
pub(crate) mod apply;
pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod export;
mod fix;
pub(crate) mod forecast;
pub(crate) mod impact;
pub(crate) mod init;
pub(crate) mod inventory;
pub(crate) mod manual;
pub(crate) mod plan;
pub(crate) mod policy;
pub(crate) mod request;
pub(crate) mod simulate;
#[cfg(feature = "live")]
pub(crate) mod snapshot;
pub(crate) mod tls;
