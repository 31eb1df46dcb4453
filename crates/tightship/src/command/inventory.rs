//! `tightship inventory`.

use std::path::Path;

use serde_json::{Value as Json, json};
use tightship_source::{Finding, Problems, Span};
use tightship_tls::inventory::read_folder;

use crate::cli::InputArgs;
use crate::load::load;
use crate::report::{Report, Stop};

pub(crate) fn run(path: &Path, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    let inventories = if path.is_dir() {
        let problems = Problems::default();
        let read = read_folder(path, &mut report.sources, &problems);
        report.admit(problems.take())?;
        Vec::from_iter(read)
    } else {
        load(&InputArgs::of(&[path.to_owned()]), None, report)?.manifests().map_err(Stop)?.tls.inventories
    };
    let [inventory] = inventories.as_slice() else {
        return Err(Finding::input(format!("`{}` is not one Ansible inventory", path.display()), Span::NOWHERE).into());
    };
    let hosts = inventory.hosts.iter().filter(|(_, host)| !host.variables.is_empty());
    let hosts = hosts.map(|(name, host)| {
        (name, host.variables.iter().map(|(key, entry)| (key, entry.value.to_json())).collect::<Json>())
    });
    report.emit(&format!("{:#}\n", json!({"hostvars": hosts.collect::<Json>()})));
    Ok(())
}
