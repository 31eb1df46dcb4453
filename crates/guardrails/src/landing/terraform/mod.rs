//! An organisation in Terraform or OpenTofu: in `.tf` files, or in the JSON of a plan or a state.

mod files;
mod functions;
pub(crate) mod literal;
mod plan;
mod policy_document;
mod resources;

pub use files::read_folder;
pub use plan::read_plan;
