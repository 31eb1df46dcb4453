//! What a change would newly refuse, or clear, in each cluster.

mod carry;
mod difference;
mod fleet;
mod upgrade;

pub use fleet::{Affected, Consequence, Impact, impact};
pub use upgrade::RoleChange;
