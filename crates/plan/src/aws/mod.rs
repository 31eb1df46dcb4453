//! What is particular to AWS: its resources, and how its calls are authorised.

mod actor;
pub(crate) mod details;
mod expand;
mod judge;
pub mod least;
mod needs;
mod objection;
pub mod resource;
mod snapshot;
pub mod survey;

pub use actor::Actor;
pub use expand::{Authorisation, Fact, Need, action, expand, is_read, is_referenced, s3_action};
pub use judge::{AwsJudge, Occasion, Tally};
pub(crate) use needs::ROLES;
pub use needs::{Needs, Statement};
pub(crate) use objection::Objection;
pub use snapshot::{Entity, Organization, Snapshot};
