//! `tightship tls render`, `tightship tls probe`, and the TLS part of `check`.

use std::time::Duration;

use serde_json::json;
use tightship_plan::Output;
use tightship_plan::forecast::Release;
use tightship_source::{Finding, Span, count};
use tightship_tls::render::{policy_of, render};
use tightship_tls::{Component, Policy, Suite};

use crate::cli::{InputArgs, ProbeArgs, RenderArgs};
use crate::live::block_on;
use crate::load::{Loaded, load};
use crate::outputs::Files;
use crate::report::{Report, Stop};

fn numbers(release: Option<Release>) -> Option<(u16, u16)> {
    release.map(|release| (release.major, release.minor))
}

/// The Settings' policy, or else the one that an inventory's own variables ask for.
fn policy(loaded: &Loaded) -> Result<Policy, Stop> {
    let found = match (&loaded.inputs.settings.tls, loaded.tls.inventories.first()) {
        (None, Some(inventory)) => policy_of(inventory)?,
        (given, _) => given.clone(),
    };
    Ok(found.ok_or_else(|| {
        Finding::input("the inputs give no TLS policy", Span::NOWHERE).help("give one under `tls` in Settings")
    })?)
}

pub(super) fn check(loaded: &Loaded, release: Option<Release>, report: &mut Report) {
    let reading = loaded.tls.read(loaded.inputs.settings.tls.as_ref(), numbers(release));
    report.findings.extend(reading.findings);
    report.assumptions.extend(reading.assumptions);
    if reading.components.is_empty() {
        return;
    }
    let names = |component: &Component| {
        component.suites.as_ref().map(|suites| suites.iter().map(Suite::to_string).collect::<Vec<_>>())
    };
    let mut rows = vec![["Component", "Minimum", "Suites below TLS 1.3"].map(str::to_owned)];
    for each in &reading.components {
        let suites = match names(each) {
            None => vec!["unknown".into()],
            Some(names) if names.is_empty() => vec!["none".into()],
            Some(names) if !each.is_set => vec![format!("its {} by default", names.len())],
            Some(names) => names,
        };
        let mut head = [each.name.clone(), each.min.map_or("unknown".into(), |min| min.name())];
        rows.extend(suites.into_iter().map(|suite| {
            let [name, min] = std::mem::take(&mut head);
            [name, min, suite]
        }));
    }
    report.table(&rows);
    let entry = |each: &Component| json!({"component": each.name, "minVersion": each.min.map(|min| min.name()), "cipherSuites": names(each), "configured": each.is_set});
    report.fields.insert("tls".into(), reading.components.iter().map(entry).collect());
}

pub(crate) fn run_render(args: &RenderArgs, report: &mut Report) -> Result<(), Stop> {
    let loaded = load(&InputArgs::of(&args.paths), Some(&args.out), report)?;
    let rendering = render(&policy(&loaded)?, &loaded.tls, numbers(args.release), &report.sources)?;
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

pub(crate) fn run_probe(args: &ProbeArgs, report: &mut Report) -> Result<(), Stop> {
    let against =
        (!args.against.is_empty()).then(|| policy(&load(&InputArgs::of(&args.against), None, report)?)).transpose()?;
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
