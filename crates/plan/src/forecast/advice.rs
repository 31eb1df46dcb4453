//! The way out of a forecast refusal: a change to the config, a `tightship apply`, or an exception to ask for.

use tightship_iam::Why;
use tightship_source::{Change, Edit, Finding, Key, Span, listed};

use super::Release;
use super::install::Install;
use super::model::Expected;
use crate::Goal;
use crate::aws::{Objection, Occasion, Tally};
use crate::input::{Given, Pool};

/// A change to the user's files, the line that it concerns, and the edits if they are safe.
#[derive(Default)]
pub(super) struct Remedy {
    pub(super) text: String,
    pub(super) place: Option<Span>,
    pub(super) edits: Vec<Edit>,
}

impl From<String> for Remedy {
    fn from(text: String) -> Remedy {
        Remedy { text, ..Remedy::default() }
    }
}

/// The finding for an objection, with the remedy if there is one and the exception to ask for otherwise.
pub(super) fn finding(objection: &Objection, remedy: Option<Remedy>) -> Finding {
    if objection.why == Why::Unread {
        return objection.finding(objection.own_way_out());
    }
    let Some(remedy) = remedy.filter(|_| !objection.is_unsatisfiable()) else {
        return objection.finding(objection.exception());
    };
    let mut finding = objection.finding(format!("{}\nor {}", remedy.text, objection.exception())).fix(remedy.edits);
    if let Some(place) = remedy.place {
        finding.span = place;
        finding.label.clear();
        finding.related.retain(|(span, _)| span.file != place.file);
    }
    finding
}

/// The advice that all of the refused calls share, if they share any.
pub(super) fn shared_avoidance(objection: &Objection, expected: &[Expected]) -> Option<&'static str> {
    let mut each = objection
        .hits
        .iter()
        .filter_map(|hit| expected.get(hit.occasion.number))
        .filter(|each| !each.listed)
        .map(|each| each.avoid);
    let first = each.next()?;
    (!first.is_empty() && each.all(|other| other == first)).then_some(first)
}

/// The remedy for a region lock, if the refused calls go to the cluster's own region.
pub(super) fn region(objection: &Objection, expected: &[Expected], region: &Given) -> Option<Remedy> {
    let allowed: Vec<_> = objection.demands("aws:RequestedRegion").collect();
    let mut calls = objection.hits.iter().filter_map(|hit| expected.get(hit.occasion.number));
    (!allowed.is_empty() && calls.any(|each| each.call.target.region == region.value && each.call.service == "ec2"))
        .then(|| Remedy {
            text: format!("use a region that the statement accepts; it names {}", listed(allowed)),
            place: Some(region.span),
            edits: Vec::new(),
        })
}

pub(super) fn for_install(objection: &Objection, expected: &[Expected], install: &Install<'_>) -> Finding {
    let avoidance = || {
        shared_avoidance(objection, expected).map(|avoid| match avoid {
            "identities" => identities(install),
            "balancer" => balancer(install),
            text => text.to_owned().into(),
        })
    };
    let remedy = region(objection, expected, &install.config.region)
        .or_else(|| machines(objection, install))
        .or_else(|| tags(objection, install))
        .or_else(avoidance);
    finding(objection, remedy)
}

/// Remedies in the settings of the pools whose machines are refused.
fn machines(objection: &Objection, install: &Install<'_>) -> Option<Remedy> {
    let config = install.config;
    let pools: Vec<&Pool> =
        config.pools.iter().filter(|pool| objection.hits.iter().any(|hit| hit.occasion.origin == pool.span)).collect();
    let tests = |key| objection.demands(key).next().is_some();
    let accepted = |key, field: &str| {
        format!("set `{field}` to a value that the statement accepts; it names {}", listed(objection.demands(key)))
    };
    if tests("ec2:AssociatePublicIpAddress") || tests("elasticloadbalancing:Scheme") {
        let text = "set `publish: Internal`, and make each Service and IngressController internal".to_owned();
        return (!config.internal).then(|| text.into());
    }
    if pools.is_empty() {
        return tests("ec2:Encrypted")
            .then(|| "set `encrypted: \"true\"` among the StorageClass's parameters".to_owned().into());
    }
    if tests("ec2:MetadataHttpTokens") {
        if install.release < Release::four(14) && pools.iter().any(|pool| pool.is_control_plane()) {
            return Some("use 4.14 or later with `metadataService.authentication: Required`; before it the bootstrap machine ignores that".to_owned().into());
        }
        let required = |given: &Given| given.value == "Required";
        let lacking = pools.iter().filter(|pool| !pool.machine.tokens.as_ref().is_some_and(required));
        // A pool that says `Optional` in so many words has made a choice, which is not ours to undo.
        let silent = lacking.clone().filter(|pool| pool.machine.tokens.is_none());
        let path = |pool: &Pool| match pool.is_written {
            true => [pool.field_path("metadataService"), vec![Key::from("authentication")]].concat(),
            false => [crate::input::InstallConfig::default_path("metadataService"), vec![Key::from("authentication")]]
                .concat(),
        };
        return (lacking.count() > 0).then(|| Remedy {
            text: "set `metadataService.authentication: Required` under the pool's `platform.aws`".into(),
            place: None,
            edits: silent.map(|pool| config.document.edit(&path(pool), Change::Set("Required".into()))).collect(),
        });
    }
    let fields =
        [("ec2:InstanceType", "type"), ("ec2:VolumeType", "rootVolume.type"), ("ec2:VolumeSize", "rootVolume.size")];
    let (key, field) = fields.into_iter().find(|(key, _)| tests(key))?;
    let place = pools
        .first()
        .and_then(|pool| pool.machine.instance_type.as_ref())
        .filter(|_| field == "type")
        .map(|given| given.span);
    Some(Remedy { text: accepted(key, field), place, edits: Vec::new() })
}

/// Remedies for a statement that wants a tag, where the refused calls can carry the user's tags at all.
fn tags(objection: &Objection, install: &Install<'_>) -> Option<Remedy> {
    let (config, wanted) = (install.config, objection.tested_tags());
    if wanted.is_empty() || !objection.hits.iter().any(|hit| hit.carries_tags) {
        return None;
    }
    let services = install.work.services();
    if services.iter().any(|service| {
        service.kind == "Service" && objection.hits.iter().any(|hit| hit.occasion.origin == service.span)
    }) {
        return Some(format!("add {} to the Service's `additional-resource-tags` annotation", listed(wanted)).into());
    }
    let given: Vec<_> =
        config.user_tags.iter().filter(|tag| wanted.iter().any(|key| key.eq_ignore_ascii_case(&tag.key))).collect();
    let needs_flag = !install.propagates() && !matches!(objection.actor.as_str(), "installer" | "machine-api");
    let (text, edits) = match (given.len() < wanted.len(), needs_flag) {
        (true, true) => (
            format!("add {} to `platform.aws.userTags`, and set `propagateUserTags: true` beside it", listed(wanted)),
            Vec::new(),
        ),
        (true, false) => (format!("add {} to `platform.aws.userTags`", listed(wanted)), Vec::new()),
        (false, true) => (
            "set `propagateUserTags: true`, so that the operators get the tags too".into(),
            crate::rules::propagation_fix(config),
        ),
        (false, false) => (format!("give {} a value that the statement accepts", listed(wanted)), Vec::new()),
    };
    Some(Remedy { text, place: given.first().map(|tag| tag.span).or(Some(config.place("userTags"))), edits })
}

/// What stands in the way of tightship's own calls to `services`, if anything does. The caller's own policies are
/// left out, since someone else may run `apply`.
fn obstacle(install: &Install<'_>, services: &[&str]) -> Option<String> {
    let plan = install.work.offline(Goal::Apply);
    let (actor, mut tally) = (super::presuming_enough(install.caller.clone()), Tally::default());
    for step in plan.steps.iter().filter(|step| services.contains(&step.call.service.as_str())) {
        tally.judge(&actor, &step.call, &Occasion::at(step.origin));
    }
    let ways: Vec<_> = tally.take().iter().filter(|objection| objection.denied).map(Objection::own_way_out).collect();
    (!ways.is_empty()).then(|| ways.join(", and "))
}

fn identities(install: &Install<'_>) -> Remedy {
    const APPLY: &str =
        "`tightship apply --out DIR` makes the roles and profiles, and writes a config that needs none made";
    const BRING: &str =
        "have the roles made by someone who may, and name them with `iamRole` or `iamProfile` in each pool";
    match obstacle(install, &["iam"]) {
        _ if install.release < Release::four(17) => BRING.replace(" or `iamProfile`", ""),
        None => APPLY.to_owned(),
        Some(way) if way.contains("exempted") => BRING.to_owned(),
        Some(way) => format!("{way}; then {APPLY}"),
    }
    .into()
}

fn balancer(install: &Install<'_>) -> Remedy {
    let newer = if install.release < Release::four(12) {
        "use 4.12 or later, whose controller tags as it creates, or "
    } else {
        ""
    };
    format!("{newer}let `tightship apply` make the Service's load balancer, with credentials that may").into()
}
