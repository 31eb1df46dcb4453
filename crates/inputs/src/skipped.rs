//! What is said of the files and documents that nothing reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tightship_guardrails::policy_in;
use tightship_source::load::not_named_as;
use tightship_source::{Coverage, Document, Entry, Finding, Rule, Severity, Span, count, listed};

/// Kinds that make no call to a cloud, grant nothing and set none of the TLS that is judged.
const HARMLESS_KINDS: &str = "Namespace Project ServiceAccount Secret Service Route NetworkPolicy Deployment DaemonSet \
    StatefulSet Job CronJob Pod PodDisruptionBudget PriorityClass LimitRange ResourceQuota CustomResourceDefinition \
    ServiceMonitor PrometheusRule ImageContentSourcePolicy ImageDigestMirrorSet ImageTagMirrorSet";

/// The extensions, or whole names, of files that hold neither a guardrail nor a cluster's settings.
const HARMLESS_FILES: &str = "md rst adoc log png jpg svg pdf html crt key pem private readme license owners codeowners \
    kubeconfig kubeadmin-password containerfile dockerfile makefile";

const WHAT_IS_READ: &str = "leave it out, or give what it holds in a form that `docs/reference/inputs.md` lists";

fn is_harmless(document: &Document) -> bool {
    let is_listed = |kind: &str| HARMLESS_KINDS.split(' ').any(|harmless| harmless == kind);
    // A kustomization that only gathers files, or patches harmless kinds, changes nothing that is judged.
    let changes_nothing = |entry: &Entry| match entry.key.as_str() {
        "patches" => entry
            .value
            .items()
            .iter()
            .all(|patch| patch.get("target").and_then(|to| to.text_at("kind")).is_some_and(is_listed)),
        "resources" => entry.value.items().iter().all(|path| path.text().is_some_and(|path| !path.contains(':'))),
        key => ["apiVersion", "kind", "images"].contains(&key),
    };
    // Of Cluster API's objects for ROSA, these only tie the others together.
    let is_a_tie = document.group().ends_with("cluster.x-k8s.io") && {
        let refers =
            |path: &[&str]| document.root.at(&Vec::from_iter(path.iter().copied().map(Into::into)))?.text_at("kind");
        let kinds = [refers(&["spec", "controlPlaneRef"]), refers(&["spec", "template", "spec", "infrastructureRef"])];
        kinds
            .into_iter()
            .flatten()
            .chain([document.kind()])
            .any(|it| ["ROSAControlPlane", "ROSAMachinePool", "ROSACluster"].contains(&it))
    };
    is_a_tie
        || is_listed(document.kind())
        || (document.kind() == "Kustomization" && document.root.entries().iter().all(changes_nothing))
}

/// Whether a controller may act on it in a cloud or on the nodes, so that its writing is not all there is to judge.
pub(crate) fn may_reach_a_cloud(document: &Document) -> bool {
    let ends = ["openshift.io", "cluster.x-k8s.io", "crossplane.io", "upbound.io", ".aws", "karpenter.sh"];
    let is_an_applications = ["route", "build", "image", "apps", "template", "security", "quota", "console"]
        .contains(&document.group().trim_end_matches(".openshift.io"));
    ends.iter().any(|end| document.group().ends_with(end)) && !is_an_applications
}

/// Its kind or, for a StorageClass, of which only those of EBS are read, its driver.
fn kind_of(document: &Document) -> String {
    match (document.kind(), document.root.text_at("provisioner")) {
        ("StorageClass", Some(driver)) => format!("StorageClass of {driver}"),
        (kind, _) => kind.to_owned(),
    }
}

/// One finding for the documents of `file` that were not recognised. If the user expects the file to be of use, because
/// it was named and has nothing else, even a harmless one counts as unjudged.
pub(crate) fn documents(documents: &[&Document], file: &str, is_expected_to_count: bool) -> Option<Finding> {
    if let Some(policy) = documents.iter().find(|document| policy_in(document).is_some()) {
        let (why, give) = ("nothing says whose it is", "give it with `--scp`, `--rcp`, `--policy` or `--boundary`");
        let finding = Finding::new(Rule::InputSkipped, format!("skipped a policy, because {why}"), policy.root.span);
        let unjudged = Coverage::of(file, format!("the policy in `{file}`")).omitted(why, give);
        return Some(finding.severity(Severity::Warning).help(give).leaving(unjudged));
    }
    let kinds = |documents: &[&Document]| {
        let kinds: BTreeSet<_> = documents.iter().map(|each| kind_of(each)).filter(|kind| !kind.is_empty()).collect();
        (!kinds.is_empty()).then(|| listed(kinds.iter().take(8)))
    };
    let named = kinds(documents).map_or(String::new(), |kinds| format!(": {kinds}"));
    let message = format!("skipped {} that tightship has no use for{named}", count(documents.len(), "document"));
    let matters = |each: &&Document| is_expected_to_count || !is_harmless(each);
    let mattering: Vec<_> = documents.iter().copied().filter(matters).collect();
    let finding = Finding::new(Rule::InputSkipped, message, mattering.first().or(documents.first())?.root.span);
    if mattering.is_empty() {
        return Some(finding);
    }
    let why = kinds(&mattering)
        .map_or("tightship does not recognise its form".into(), |kinds| format!("tightship does not read {kinds}"));
    let what = format!("{} in `{file}`", count(mattering.len(), "document"));
    Some(finding.leaving(Coverage::of(file, what).omitted(why, WHAT_IS_READ)))
}

/// The note for a must-gather, of which so many files were `passed` over.
pub(crate) fn gathered(root: &Path, passed: usize) -> Finding {
    let message = format!(
        "`{}` is a must-gather, so {} that hold no object of use were skipped",
        root.display(),
        count(passed, "file")
    );
    Finding::new(Rule::InputSkipped, message, Span::NOWHERE)
}

/// One finding for the files of a folder that were not opened.
pub(crate) fn files(files: &[PathBuf]) -> Option<Finding> {
    let is_harmless = |path: &PathBuf| {
        let end = path.extension().or(path.file_name());
        end.is_some_and(|end| HARMLESS_FILES.split(' ').any(|known| end.eq_ignore_ascii_case(known)))
    };
    let mattering: Vec<_> = files.iter().filter(|path| !is_harmless(path)).map(|path| path.display()).collect();
    let finding = not_named_as("YAML or JSON", files)?;
    let Some(first) = mattering.first() else { return Some(finding) };
    let more = Some(mattering.len() - 1).filter(|more| *more > 0);
    let what =
        more.iter().fold(format!("`{first}`"), |first, more| format!("{first} and {}", count(*more, "other file")));
    let give = "name the file itself to have it read, or name only the files that are inputs";
    Some(finding.leaving(Coverage::of(first.to_string(), what).omitted("it is not named as YAML or JSON", give)))
}
