//! `tightship completions` and `tightship man`.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::report::{Report, Stop};

pub(crate) fn run_completions(shell: Shell, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tightship", &mut script);
    report.emit(&String::from_utf8_lossy(&script));
    Ok(())
}

pub(crate) fn run_man(folder: &Path) -> Result<(), Stop> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.map_err(|error| Stop::unfinished(format!("cannot write to `{}`: {error}", folder.display())))
}
