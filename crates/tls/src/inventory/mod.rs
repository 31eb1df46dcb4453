//! Ansible inventories, read as Ansible reads them. Jinja is left as it is written.

mod groups;
mod hosts;
mod ini;
mod literal;
mod read;
mod typed;

pub use groups::{Host, Inventory, Variables};
pub use read::{is_ini, is_yaml};
