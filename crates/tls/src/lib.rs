//! One TLS policy: what each component will really use, its rendering for each, and what a handshake shows.
//!
//! This crate is internal to tightship and has no stable interface.

mod component;
pub mod handshake;
pub mod inventory;
mod policy;
mod read;
pub mod render;
mod suite;
pub mod survey;
mod yedit;

pub use component::{Component, Program};
pub use policy::{Policy, Version};
pub use read::Inputs;
pub use read::reading::Reading;
pub use render::would_lose;
pub use suite::{KeyType, Suite};
