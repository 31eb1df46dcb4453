//! Clusters, from each kind of file. Documents are recognised by their content.
//!
//! This crate is internal to tightship and has no stable interface.

mod account;
mod belonging;
mod brought;
mod capabilities;
mod cluster;
mod credentials_request;
mod fields;
mod given;
pub mod hosted_cluster;
mod ignition;
mod infrastructure;
pub mod ingress_controller;
mod inputs;
mod install_config;
mod kind;
mod landing;
mod load;
mod manifests;
mod node_pool;
mod operator_secret;
pub mod platform;
pub mod programs;
mod public_key;
mod registry;
mod scope;
pub mod service;
mod service_endpoint;
pub mod settings;
mod skipped;
mod storage_class;
mod stream;
pub mod tags;

pub use brought::BroughtKey;
pub use capabilities::Capabilities;
pub use cluster::{Cluster, Spec};
pub use credentials_request::CredentialsRequest;
pub use fields::{fields_too_new, unknown_fields};
pub use given::{Given, is_spelt_with, refuse_repeats};
pub(crate) use given::{agree, dns_name, region};
pub use ignition::Ignition;
pub use inputs::{Fleet, Inputs};
pub use install_config::{CredentialsMode, InstallConfig, Machine, Pool, Subnet};
pub use load::{Paths, load};
pub use manifests::Manifests;
pub use node_pool::NodePool;
pub use operator_secret::OperatorSecret;
pub use platform::Platform;
pub use public_key::PublicKey;
pub use registry::Registry;
pub use scope::{Only, Purpose, Scope};
pub use service::Service;
pub use settings::Settings;
pub use storage_class::StorageClass;
