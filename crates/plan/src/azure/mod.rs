//! What is particular to Azure: resource groups and managed identities.

mod custom_role;
mod group;
mod identity;

pub use custom_role::custom_role;
pub(crate) use group::Group;
pub use identity::Identity;
pub(crate) use identity::verify;
