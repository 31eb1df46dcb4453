//! Gives one input to every parser that we wrote, and to what reads their results. None may panic.

use tightship_audit::{Archive, Scope, explain, scan};
use tightship_iam::{Arn, Policy};
use tightship_inputs::{Inputs, Paths, Purpose};
use tightship_plan::{Options, Work};
use tightship_source::{Problems, Sources, parse};
use tightship_tls::handshake;
use tightship_tls::inventory::{self, Inventory};

pub(crate) fn feed(bytes: &[u8]) {
    handshake::answer(bytes);
    handshake::Certificate::parse(bytes);
    let text = &*String::from_utf8_lossy(bytes);
    if let Ok(arn) = text.parse::<Arn>() {
        std::hint::black_box((arn.path(), arn.name(), arn.without_path(), arn.as_principal()));
    }
    drop(Policy::from_text("", text));
    explain(&[("log", text)], None);
    feed_as_a_file(text);
    if text.contains("event") || bytes.starts_with(&[0x1f]) {
        let scope = Scope { keeps_calls: true, ..Scope::default() };
        scan(&[Archive::Fetched { name: "trail.json".into(), bytes: bytes.to_vec() }], &scope, || {}).settle();
    }

    let (mut sources, problems) = (Sources::default(), Problems::default());
    let (file, mut inputs, mut tls) = (sources.add("input", text), Inputs::default(), tightship_tls::Inputs::default());
    if inventory::is_ini("hosts", text) {
        tls.inventories.push(Inventory::read(file, None, &mut sources, &problems));
    }
    for document in parse(&mut sources, file).map_err(|error| problems.push(error)).unwrap_or_default() {
        if inventory::is_yaml(&document) {
            tls.inventories.push(Inventory::read(file, Some(&document), &mut sources, &problems));
        }
        if document.root.get("request").is_some() {
            tightship_iam::question::answer(document.field(&problems));
        }
        tightship_rbac::read(&document, "default", &problems);
        tls.take(&document);
        inputs.take(&document, &problems);
    }
    review(&inputs, &tls, &problems);
    for finding in problems.take() {
        sources.place(finding.span);
    }
}

fn review(inputs: &Inputs, tls: &tightship_tls::Inputs, problems: &Problems) {
    let purpose = if inputs.specs().any(|spec| spec.rosa().is_some()) { Purpose::Check } else { Purpose::Plan };
    let scope = tightship_inputs::Scope { purpose, ..Default::default() };
    let Some(mut fleet) = (!problems.has_errors()).then(|| inputs.bind(&scope).ok()).flatten() else { return };
    fleet.manifests.iter_mut().for_each(|each| each.tls.extend(tls));
    tightship_check::review(&Work { fleet, options: Options::default() }, None, Vec::new(), &[]);
}

/// Scripts, Terraform, templates and the accelerator's config are read from a folder, since they may name other files.
fn feed_as_a_file(text: &str) {
    let kinds = [
        ("resource \"", "main.tf"),
        ("rosa create", "create.sh"),
        ("AWS::", "template.yaml"),
        ("terraform_version", "state.json"),
        ("deploymentTargets", "organization-config.yaml"),
    ];
    let Some((_, name)) = kinds.into_iter().find(|(sign, _)| text.contains(sign)) else { return };
    let config =
        "{apiVersion: v1, baseDomain: example.com, metadata: {name: shop}, platform: {aws: {region: us-east-1}}}";
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in
        [(name, text), ("install-config.yaml", config)].into_iter().take(if name == "create.sh" { 1 } else { 2 })
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let (inputs, problems) = ([folder.path().to_owned()], Problems::default());
    let paths = Paths { inputs: &inputs, namespace: "default", ..Paths::default() };
    review(&tightship_inputs::load(paths, &mut Sources::default(), &problems), &Default::default(), &problems);
}
