//! What is particular to AWS: its resources, and the policies that they and tightship need.

pub mod least;
pub mod needs;
pub(crate) mod resource;

pub use resource::brought_role::admits_service_account;
pub use resource::role::Role;
