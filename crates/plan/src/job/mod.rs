//! What each kind of input asks for, as resources. This is where a plan starts.

mod former;
mod hosted;
mod identities;
mod install;
mod issuer;
mod load_balancer;
mod node_identities;
mod operator_credentials;
mod options;
mod private_link;
mod role_set;
mod stack;
mod targets;
mod work;

pub use hosted::{Hosted, OperatorRole};
pub use operator_credentials::Requests;
pub use options::Options;
pub use work::{Work, plan};
