//! Guardrails as companies keep them: in Terraform, in CloudFormation, or in Landing Zone Accelerator's config.

pub mod accelerator;
pub mod cloudformation;
mod document;
mod organisation;
pub mod terraform;

pub use document::of_document;
pub use organisation::{Landing, Place};
