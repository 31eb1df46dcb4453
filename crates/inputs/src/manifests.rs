//! What is written to Kubernetes, and what sets TLS there.

use std::sync::Arc;

use tightship_rbac::{Object, Other};
use tightship_source::Problems;

use crate::kind::{Input, Placed};
use crate::{Only, Settings, refuse_repeats};

/// The objects and TLS settings of one cluster, or of all the clusters that have the same ones.
#[derive(Clone, Debug, Default)]
pub struct Manifests {
    /// The cluster, if the others have manifests of their own.
    pub cluster: Option<String>,
    pub settings: Arc<Settings>,
    /// The objects that are acted on.
    pub objects: Vec<Arc<Object>>,
    /// The objects of other kinds, if it is asked whether they can be written.
    pub others: Vec<Other>,
    pub tls: tightship_tls::Inputs,
}

impl Manifests {
    pub(crate) fn takes(input: &Input) -> bool {
        matches!(input, Input::Settings(_) | Input::Objects(_) | Input::Others(_) | Input::Tls(_))
    }

    pub(crate) fn of(documents: &[&Placed], only: Option<&Only>, problems: &Problems) -> Manifests {
        let mut manifests = Manifests::default();
        for placed in documents {
            match &placed.input {
                Input::Settings(settings) => settings.replace(&mut manifests.settings, problems),
                Input::Objects(objects) => manifests.objects.extend(objects.iter().cloned()),
                Input::Others(others) => manifests.others.extend(others.iter().cloned()),
                Input::Tls(tls) => manifests.tls.extend(tls),
                _ => {}
            }
        }
        refuse_repeats(
            "the object",
            manifests.objects.iter().map(|each| (each.key.to_string().replace('`', ""), each.span)),
            problems,
        );
        manifests.objects.retain(|each| Only::selects(only, each.key.kind.name(), &each.key.namespace, &each.key.name));
        manifests.others.retain(|each| Only::selects(only, &each.kind, &each.namespace, &each.name));
        let creator = |kind: &str, namespace: &str, name: &str| {
            let found = manifests.settings.rbac.creators.iter().find(|creator| creator.writes([kind, namespace, name]));
            found.map(|creator| creator.user.as_str().into())
        };
        for other in manifests.others.iter_mut().filter(|other| other.creator.is_none()) {
            other.creator = creator(&other.kind, &other.namespace, &other.name);
        }
        for object in manifests.objects.iter_mut().filter(|object| object.creator.is_none()) {
            if let Some(creator) = creator(object.key.kind.name(), &object.key.namespace, &object.key.name) {
                Arc::make_mut(object).creator = Some(creator);
            }
        }
        manifests
    }
}
