//! What cannot be told from default roles and files. Operators add to `admin`, `edit` and `view`, and make roles.

use std::collections::BTreeSet;

use tightship_source::{Coverage, Finding, Span};

use crate::{Atom, Cluster, Key, Kind, User};

/// The API groups of Kubernetes itself, whose default roles are all known.
const KUBERNETES: &str = " * apps autoscaling batch extensions policy admissionregistration.k8s.io apiextensions.k8s.io \
    apiregistration.k8s.io authentication.k8s.io authorization.k8s.io certificates.k8s.io coordination.k8s.io \
    discovery.k8s.io events.k8s.io flowcontrol.apiserver.k8s.io networking.k8s.io node.k8s.io rbac.authorization.k8s.io \
    resource.k8s.io scheduling.k8s.io storage.k8s.io";
/// Those of OpenShift's API servers, each before `.openshift.io`.
const OPENSHIFT: &str = "apps authorization build image oauth project quota route security template user";
/// How the names begin of the roles that OpenShift's operators make.
const OPERATORS_ROLES: [&str; 5] = ["system:", "cluster-monitoring-", "monitoring-", "openshift-", "user-workload-"];

pub(crate) fn is_of_kubernetes(group: &str) -> bool {
    KUBERNETES.split(' ').any(|known| known == group)
}

pub(crate) fn is_of_openshift(group: &str) -> bool {
    group.strip_suffix(".openshift.io").is_some_and(|own| OPENSHIFT.split(' ').any(|known| known == own))
}

/// The warning for a write that only the cluster's own roles could decide.
pub(crate) fn undecided(what: &str, why: String, span: Span) -> Finding {
    let give = "give the cluster's ClusterRoles with `--held`, or use `--live`";
    Finding::not_judged(Coverage::of("Kubernetes objects", format!("the writing of {what}")).omitted(why, give), span)
}

impl Cluster {
    /// Whether `user` may hold more in `group` than is known, through a default role that operators add to.
    pub(crate) fn may_hold_more(&self, user: &User, namespace: &str, group: &str) -> bool {
        // A role that was given in place of the default one was dumped, and so are those that it gathers.
        let is_open = |role: &&std::sync::Arc<crate::Object>| {
            ["admin", "edit", "view", "cluster-reader"].contains(&role.key.name.as_str())
                && role.span == Span::NOWHERE
                && !self.rules_of(role).iter().any(|rule| rule.groups.iter().any(|own| own == group))
        };
        self.is_assumed
            && !is_of_kubernetes(group)
            && !(self.is_openshift && is_of_openshift(group))
            && self.roles_held(user, namespace).iter().any(is_open)
    }

    /// Those of the `missing` permissions that `user` surely lacks, and the groups of the others.
    pub(crate) fn surely_missing(
        &self,
        user: &User,
        namespace: &str,
        missing: &BTreeSet<Atom>,
    ) -> (BTreeSet<Atom>, BTreeSet<String>) {
        let groups: BTreeSet<_> = missing.iter().filter_map(Atom::group).collect();
        let open: BTreeSet<_> =
            groups.into_iter().filter(|group| self.may_hold_more(user, namespace, group)).map(str::to_owned).collect();
        (missing.iter().filter(|atom| !atom.group().is_some_and(|group| open.contains(group))).cloned().collect(), open)
    }

    /// Whether a role that is not known may be one that OpenShift's operators make.
    pub(crate) fn may_have(&self, role: &Key) -> bool {
        let is_theirs = match role.kind {
            Kind::ClusterRole => OPERATORS_ROLES.iter().any(|start| role.name.starts_with(start)),
            _ => role.namespace.starts_with("openshift"),
        };
        self.is_assumed && self.is_openshift && is_theirs
    }
}
