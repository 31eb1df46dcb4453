//! The `tightship` command.

#![cfg_attr(not(feature = "live"), allow(unused))]

mod amended;
#[cfg(feature = "live")]
mod athena;
#[cfg(feature = "live")]
mod bucket;
mod cli;
mod command;
#[cfg(feature = "live")]
mod gather;
mod help;
#[cfg(feature = "live")]
mod live;
mod load;
#[cfg(feature = "live")]
mod operator;
mod outputs;
#[cfg(test)]
mod reference;
mod report;
mod runtime;
#[cfg(feature = "live")]
mod signal;
mod stages;
mod trail;
mod trail_files;

use std::process::ExitCode;

use clap::FromArgMatches;
use cli::{CheckArgs, Cli, Command, RequestArgs, Tls};
use report::Report;
use tightship_plan::Goal;
use tightship_source::Coverage;

/// Reading documents is mostly small allocations, at which this is about twice as fast as the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut cli = Cli::from_arg_matches(&help::command().get_matches()).unwrap_or_else(|error| error.exit());
    match &mut cli.command {
        Command::Init(args) => args.input.takes_bare_policies = true,
        Command::Check(CheckArgs { input, .. }) | Command::Request(RequestArgs { input, .. }) => {
            input.is_checked = true
        }
        _ => {}
    }
    let mut report = Report::new(cli.format, cli.strict);
    let result = match &cli.command {
        Command::Init(args) => command::init::run(args, &mut report),
        Command::Completions { shell } => command::manual::run_completions(*shell, &mut report),
        Command::Man { folder } => command::manual::run_man(folder),
        Command::Check(args) => command::check::run(args, &mut report),
        Command::Request(args) => command::request::run(args, &mut report),
        Command::Impact(args) => command::impact::run(args, &mut report),
        Command::Forecast(args) => command::forecast::run(args, &mut report),
        #[cfg(feature = "live")]
        Command::Snapshot(args) => command::snapshot::run(args, &mut report),
        Command::Export(args) => command::export::run(args, &mut report),
        Command::Tls(Tls::Render(args)) => command::tls::run_render(args, &mut report),
        #[cfg(feature = "live")]
        Command::Tls(Tls::Probe(args)) => command::tls::run_probe(args, &mut report),
        Command::Inventory { path } => command::inventory::run(path, &mut report),
        Command::Audit(args) => command::audit::run(args, cli.format, &mut report),
        Command::Explain(args) => command::audit::run_explain(args, &mut report),
        Command::Plan(args) => command::plan::run(args, &mut report),
        #[cfg(feature = "live")]
        Command::Apply(args) => command::apply::run(Goal::Apply, false, args, &mut report),
        #[cfg(feature = "live")]
        Command::Destroy(args) => command::apply::run(Goal::Destroy, args.bootstrap, &args.rest, &mut report),
        Command::Policy(args) => command::policy::run(args, &mut report),
        #[cfg(feature = "live")]
        Command::Operator(args) => operator::run(args, &mut report),
        Command::Simulate(args) => command::simulate::run(args, &mut report),
        #[cfg(not(feature = "live"))]
        _ => runtime::no_network(),
    };
    if let Err(stop) = result {
        report.findings.extend(stop.0);
        if matches!(cli.command, Command::Check(_) | Command::Impact(_) | Command::Plan(_)) {
            let nothing = Coverage::of("the inputs", "anything");
            report.cover(vec![nothing.omitted("the run stopped at an error", "mend it, and run again")], true);
        }
    }
    report.finish()
}
