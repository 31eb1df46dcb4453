//! Which documents are clusters, and which of those each other document belongs to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tightship_source::{Finding, Problems, Span};

use crate::kind::{Belonging, Input, Placed};
use crate::{Given, InstallConfig, Purpose, Scope, Service, Spec, agree, tags};

/// A cluster's own document.
#[derive(Clone, Debug)]
pub(crate) struct Home {
    pub(crate) spec: Spec,
    span: Span,
    folder: Option<PathBuf>,
}

/// The clusters, by their places in the list, that an input belongs to. The error is those between which nothing decides.
pub(crate) fn owners(placed: &Placed, homes: &[Home], purpose: Purpose) -> Result<Vec<usize>, Vec<usize>> {
    let suitability = || homes.iter().map(|home| placed.input.suits(&home.spec));
    let Some(best) = suitability().max().flatten() else { return Ok(Vec::new()) };
    let suited: Vec<_> =
        homes.iter().enumerate().filter(|(_, home)| placed.input.suits(&home.spec) == Some(best)).collect();
    let those = |fits: &dyn Fn(&Home) -> bool| -> Vec<usize> {
        suited.iter().filter(|(_, home)| fits(home)).map(|(number, _)| *number).collect()
    };
    let is_shared = placed.input.belonging(purpose) == Belonging::Shared;
    let settled = |found: Vec<usize>| {
        // Beside an install-config, a CredentialsRequest is not a hosted cluster's, which has `rolesRef` for that.
        let is_standalone = |number: &usize| homes.get(*number).is_some_and(|home| home.spec.config().is_some());
        let standalone: Vec<_> = found.iter().copied().filter(is_standalone).collect();
        match &placed.input {
            _ if is_shared || found.len() == 1 => Ok(found),
            Input::Request(_) | Input::Secret(_) if standalone.len() == 1 => Ok(standalone),
            _ => Err(found),
        }
    };
    let in_its_file = those(&|home| home.span.file == placed.span.file);
    if in_its_file.len() == 1 && !is_shared {
        return Ok(in_its_file);
    }
    let from = |folder: &PathBuf| {
        let within = |folder: &Path| those(&|home| home.folder.as_deref() == Some(folder));
        let below = those(&|home| home.folder.as_ref().is_some_and(|own| own.starts_with(folder)));
        if !below.is_empty() && (is_shared || within(folder).is_empty()) {
            return Ok(below);
        }
        settled(folder.ancestors().map(within).find(|found| !found.is_empty()).unwrap_or_else(|| those(&|_| true)))
    };
    if placed.folders.is_empty() {
        return settled(those(&|_| true));
    }
    let each: Vec<_> = placed.folders.iter().map(from).collect::<Result<_, _>>()?;
    Ok(Vec::from_iter(each.into_iter().flatten().collect::<BTreeSet<_>>()))
}

/// Whether an Infrastructure object is of the cluster that another document describes. If so, the two must agree.
fn is_twin(running: &InstallConfig, other: &Spec, problems: &Problems) -> bool {
    let Some(other) = other.config() else { return false };
    let ids = running.installed_as.as_ref().zip(other.installed_as.as_ref());
    if running.domain() != other.domain() && ids.is_none_or(|(own, theirs)| own.value != theirs.value) {
        return false;
    }
    agree("the region", Some(&other.region), Some(&running.region), problems);
    agree("the infrastructure name", other.installed_as.as_ref(), running.installed_as.as_ref(), problems);
    let tags_of = |config: &InstallConfig| tags::combine(&[&config.user_tags]).0;
    if let Some((own, theirs)) = ids.filter(|_| tags_of(running) != tags_of(other)) {
        let finding = Finding::input("another Infrastructure object gives this cluster other `resourceTags`", own.span);
        problems.push(finding.related(theirs.span, "the other is here"));
    }
    true
}

/// The clusters among the inputs, in the order of their names.
pub(crate) fn homes(inputs: &[Placed], scope: &Scope, problems: &Problems) -> Vec<Home> {
    let home = |placed: &Placed| {
        let Input::Cluster(spec) = &placed.input else { return None };
        Some(Home { spec: (**spec).clone(), span: placed.span, folder: placed.folders.first().cloned() })
    };
    let (running, mut homes): (Vec<_>, Vec<_>) =
        inputs.iter().filter_map(home).partition(|home| home.spec.is_running());
    let described = homes.len();
    for each in running {
        let is_twin = |other: &Home| each.spec.config().is_some_and(|config| is_twin(config, &other.spec, problems));
        let yields_to = |other: &Home| other.folder == each.folder && !other.spec.is_running();
        if !homes.iter().any(|other| is_twin(other) || yields_to(other)) {
            homes.push(each);
        }
    }
    // An Infrastructure object is a cluster only to the Services, and in a forecast the routers, that have no other.
    let is_served = |service: &Service| service.kind == "Service" || scope.purpose == Purpose::Check;
    let services = inputs.iter().filter(|placed| matches!(&placed.input, Input::Service(each) if is_served(each)));
    let served: BTreeSet<_> =
        services.flat_map(|placed| owners(placed, &homes, scope.purpose).unwrap_or_else(|found| found)).collect();
    let is_kept = |(number, _): &(usize, Home)| {
        *number < described || served.contains(number) || scope.purpose == Purpose::Operator
    };
    let mut homes: Vec<_> = homes.into_iter().enumerate().filter(is_kept).map(|(_, home)| home).collect();
    if homes.is_empty() {
        let stored = inputs.iter().filter_map(|placed| match &placed.input {
            Input::Metadata { infra_id, .. } => Some(infra_id.clone()),
            _ => None,
        });
        let ids: Vec<_> =
            scope.infra_id.clone().map_or_else(|| stored.collect(), |value| vec![Given { value, span: Span::NOWHERE }]);
        if inputs.iter().any(|placed| matches!(placed.input, Input::Request(_))) {
            ids.iter().for_each(|id| agree("the cluster's infra id", ids.first(), Some(id), problems));
            homes.extend(ids.into_iter().take(1).map(|id| Home { span: id.span, spec: Spec::Named(id), folder: None }));
        }
    }
    homes.sort_by_cached_key(|home| (home.spec.name().value.clone(), home.spec.domain()));
    homes
}
