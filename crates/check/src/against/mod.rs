//! A real cluster's trail, held to its forecast. Nothing in the result names an account, a resource or an address.

mod anonymous;
mod attribute;
mod comparison;
mod keys;

pub use comparison::{Comparison, compare};
