//! `tightship simulate`: a question a line in, an answer a line out.

use std::fmt::Write;

use tightship_source::{Field, Finding, Problems, Span, parse_lines};

use crate::cli::{Authority, SimulateArgs};
use crate::report::{Report, Stop};

pub(crate) fn run(args: &SimulateArgs, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    let file = report.sources.read(&args.file)?;
    let (mut answers, errors) = (String::new(), Problems::default());
    for line in parse_lines(&report.sources, file) {
        let problems = Problems::default();
        let answer = line.map_err(|error| problems.push(error)).ok().and_then(|question| {
            let question = Field::new(&question, &problems);
            match args.authority {
                Authority::Rbac => tightship_rbac::question::answer(question),
                Authority::Iam => tightship_iam::question::answer(question),
            }
        });
        if let Some(answer) = answer {
            // Writing to a `String` cannot fail.
            let _ = writeln!(answers, "{answer}");
        }
        // A line that is no question may be anything, and a secret too.
        errors.extend(problems.take().into_iter().map(Finding::unquoted));
    }
    if answers.is_empty() && !errors.has_errors() {
        errors.push(Finding::input(format!("`{}` holds no question", report.sources.name(file)), Span::NOWHERE));
    }
    report.emit(&answers);
    report.admit(errors.take())
}
