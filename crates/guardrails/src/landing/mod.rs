//! Guardrails as companies keep them: in Terraform, in CloudFormation, or in Landing Zone Accelerator's config.

pub mod accelerator;
pub mod cloudformation;
mod organisation;
pub mod terraform;

pub use organisation::{Landing, Place};
