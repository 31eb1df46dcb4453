//! `tightship completions` and `tightship man`.

use std::path::Path;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::help;
use crate::report::{Report, Stop};

pub(crate) fn run_completions(shell: Shell, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut help::command(), "tightship", &mut script);
    report.emit(&String::from_utf8_lossy(&script));
    Ok(())
}

fn write_pages(command: &Command, folder: &Path) -> std::io::Result<()> {
    Man::new(command.clone()).source(concat!("tightship ", env!("CARGO_PKG_VERSION"))).generate_to(folder)?;
    command.get_subcommands().try_for_each(|inner| write_pages(inner, folder))
}

pub(crate) fn run_man(folder: &Path) -> Result<(), Stop> {
    let mut top = help::command().disable_help_subcommand(true);
    top.build();
    let written = std::fs::create_dir_all(folder).and_then(|()| write_pages(&top, folder));
    written.map_err(|error| Stop::unfinished(format!("cannot write to `{}`: {error}", folder.display())))
}
