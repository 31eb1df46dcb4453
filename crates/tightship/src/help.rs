//! `--help`: the commands grouped by job, each with an example.

use clap::CommandFactory;

use crate::cli::Cli;

/// Each job, and an example of each of its commands. A test runs the examples.
pub(crate) const JOBS: [(&str, &[&str]); 6] = [
    (
        "Before an install",
        &[
            "check install-config.yaml --scp guardrails/ --caller arn:aws:iam::111122223333:role/installer",
            "request install-config.yaml --scp guardrails/ --caller arn:aws:iam::111122223333:role/installer --out ask/",
            "forecast install-config.yaml",
            "snapshot install-config.yaml > account.json",
            "policy --for installer install-config.yaml",
        ],
    ),
    (
        "Make what the installer may not",
        &[
            "init --scp guardrails/",
            "plan --offline install-config.yaml settings.yaml",
            "apply install-config.yaml settings.yaml --out install/",
            "export install-config.yaml settings.yaml --to terraform --out iam/",
            "destroy install-config.yaml settings.yaml",
        ],
    ),
    ("For running clusters", &["impact clusters/ --add-scp proposed.json", "operator settings.yaml --apply"]),
    ("After a refusal", &["explain .openshift_install.log --scp guardrails/", "audit AWSLogs/ --since 2026-03-01"]),
    (
        "TLS",
        &[
            "tls render hosts tls.yaml --out rendered/",
            "tls probe api.example.com:6443 --against tls.yaml",
            "inventory hosts",
        ],
    ),
    ("Tools", &["simulate iam questions.jsonl", "completions bash > tightship.bash", "man man1/"]),
];

const EXIT_CODES: &str =
    "Exit codes: 0 fine; 1 an error finding or a denied call; 2 bad usage or input; 3 unfinished work; 130 Ctrl-C.";

/// Gives each command the examples that begin with its `path`.
fn with_examples(command: clap::Command, path: &str) -> clap::Command {
    command.mut_subcommands(|inner| {
        let path = format!("{path}{} ", inner.get_name());
        let own = JOBS.iter().flat_map(|(_, examples)| *examples).filter(|example| example.starts_with(&path));
        let lines = String::from_iter(own.map(|example| format!("\n  tightship {example}")));
        with_examples(inner, &path).after_help(format!("Example:{lines}"))
    })
}

/// The command line, with its help.
pub(crate) fn command() -> clap::Command {
    let top = with_examples(Cli::command(), "");
    let heading = |text: &str| format!("{0}{text}:{0:#}\n", top.get_styles().get_header());
    let line = |name: &str| {
        let about = top.find_subcommand(name).and_then(clap::Command::get_about).cloned().unwrap_or_default();
        format!("  {0}{name:11}{0:#}  {about}\n", top.get_styles().get_literal())
    };
    let section = |(job, examples): &(&str, &[&str])| {
        let mut names = Vec::from_iter(examples.iter().filter_map(|example| example.split(' ').next()));
        names.dedup();
        heading(job) + &String::from_iter(names.into_iter().map(line)) + "\n"
    };
    let (jobs, options) = (String::from_iter(JOBS.iter().map(section)), heading("Options"));
    let template = format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{jobs}{options}{{options}}{{after-help}}");
    top.help_template(template)
        .after_help(format!("`tightship help COMMAND` has its flags and an example.\n{EXIT_CODES}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_under_a_job() {
        let mut listed = Vec::from_iter(JOBS.iter().flat_map(|(_, all)| *all).filter_map(|it| it.split(' ').next()));
        let top = Cli::command();
        let mut all = Vec::from_iter(top.get_subcommands().map(clap::Command::get_name));
        listed.dedup();
        listed.sort_unstable();
        all.sort_unstable();
        assert_eq!(listed, all);
    }
}
