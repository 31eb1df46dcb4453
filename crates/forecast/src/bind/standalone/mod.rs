//! Binds the model to an install-config for AWS.

mod actors;
mod assemble;
mod identities;
mod install;
mod machine_sets;
mod machines;
mod network;

pub(super) use assemble::bind;
