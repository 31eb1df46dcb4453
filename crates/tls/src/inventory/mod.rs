//! Ansible inventories, read as Ansible reads them. Jinja is left as it is written.

mod folder;
mod groups;
mod hosts;
mod ini;
mod literal;
mod read;
mod toml;
mod typed;

pub use folder::read_folder;
pub use groups::{Host, Inventory, Variables};
pub use read::{is_ini, is_yaml};
pub use toml::from_toml;
