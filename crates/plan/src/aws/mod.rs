//! What is particular to AWS: its resources, and how its calls are authorised.

mod actor;
mod expand;
mod judge;
pub mod least;
mod needs;
mod objection;
pub mod resource;
mod snapshot;
pub mod survey;
mod tags;

pub use actor::Actor;
pub use expand::{Authorisation, Fact, Need, action, expand};
pub use judge::{AwsJudge, Occasion, Tally};
pub use needs::Needs;
pub use snapshot::{Entity, Organization, Snapshot};
pub(crate) use tags::DOMAIN;
pub use tags::{Claim, Owner, Tags};
