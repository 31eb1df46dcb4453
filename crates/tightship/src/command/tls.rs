//! `tightship tls render` and `tightship tls probe`.

use std::time::Duration;

use tightship_call::Release;
use tightship_inputs::Manifests;
use tightship_plan::Output;
use tightship_source::{Finding, Span, count};
use tightship_tls::Policy;
use tightship_tls::render::{policy_of, render};

use crate::cli::{InputArgs, ProbeArgs, RenderArgs};
use crate::load::load;
use crate::outputs::Files;
use crate::report::{Report, Stop};
use crate::runtime::block_on;

fn numbers(release: Option<Release>) -> Option<(u16, u16)> {
    release.map(|release| (release.major, release.minor))
}

/// The Settings' policy, or else the one that an inventory's own variables ask for.
fn policy(manifests: &Manifests) -> Result<Policy, Stop> {
    let found = match (&manifests.settings.tls, manifests.tls.inventories.first()) {
        (None, Some(inventory)) => policy_of(inventory)?,
        (given, _) => given.clone(),
    };
    Ok(found.ok_or_else(|| {
        Finding::input("the inputs give no TLS policy", Span::NOWHERE).help("give one under `tls` in Settings")
    })?)
}

pub(crate) fn run_render(args: &RenderArgs, report: &mut Report) -> Result<(), Stop> {
    let manifests = load(&InputArgs::of(&args.paths), Some(&args.out), report)?.manifests().map_err(Stop)?;
    let rendering = render(&policy(&manifests)?, &manifests.tls, numbers(args.release), &report.sources)?;
    for (name, _) in &rendering.files {
        let path = args.out.join(name);
        if std::fs::read(&path).is_ok_and(|old| tightship_tls::would_lose(name, &String::from_utf8_lossy(&old))) {
            let message = format!("`{}` holds other settings, and would be replaced by a fragment", path.display());
            return Err(Finding::input(message, Span::NOWHERE).help("give another folder to `--out`").into());
        }
    }
    let outputs: Vec<_> = rendering.files.into_iter().map(|(name, text)| Output::New { name, text }).collect();
    let written = Files::prepare(&outputs, &args.out, &report.sources)?.write()?;
    report.findings.extend(rendering.findings);
    report.wrote(written);
    Ok(())
}

#[cfg(feature = "live")]
pub(crate) fn run_probe(args: &ProbeArgs, report: &mut Report) -> Result<(), Stop> {
    let against = (!args.against.is_empty())
        .then(|| policy(&load(&InputArgs::of(&args.against), None, report)?.manifests().map_err(Stop)?))
        .transpose()?;
    let limit = Duration::from_secs(args.timeout.into());
    let surveys =
        block_on(async { Ok(tightship_cloud::probe(&args.endpoints, args.server_name.as_deref(), limit).await) })?;
    for survey in &surveys {
        let suites = survey.accepted.iter().flat_map(|(version, suites)| {
            suites.iter().map(|suite| [format!("  {}", version.name()), suite.to_string()])
        });
        let certificates = survey
            .certificates
            .iter()
            .map(|each| [format!("  {} key", each.key.map_or("other", |key| key.name())), each.names.join(", ")]);
        report.table(
            &std::iter::once([survey.address.clone(), String::new()])
                .chain(suites)
                .chain(certificates)
                .collect::<Vec<_>>(),
        );
        report.findings.extend(survey.findings(against.as_ref()));
    }
    report.fields.insert("endpoints".into(), surveys.iter().map(|survey| survey.to_json()).collect());
    if against.is_some() && !report.has_errors() {
        report.say(format!("{} within the policy.", count(surveys.len(), "endpoint")));
    }
    Ok(())
}
