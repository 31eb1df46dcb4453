//! The order in which a stack is made and removed.

use tightship_call::{StepId, Tags};
use tightship_source::{Finding, Rule, Severity};

use super::groups;
use super::shape::{BOOTSTRAP, Stack, machine_names, pools};
use crate::aws::resource::brought_network;
use crate::aws::resource::machine::{MACHINE, terminate};
use crate::aws::resource::network::Network;
use crate::aws::resource::part::{is_going, name_of};
use crate::job::install::Install;
use crate::job::node_identities::{self, Bootstrap};
use crate::{Goal, Options, Planner};

/// Whether the inputs ask for a stack. `check` looks at one only if it could be built.
pub(in crate::job) fn is_wanted(install: &Install<'_>, options: &Options) -> bool {
    let has_images = pools(install.config).all(|pool| install.cluster.image_for(pool).is_some());
    options.bootstrap_only
        || (!install.cluster.ignitions.is_empty() && (!options.is_check || (has_images && install.has_infra_id())))
}

pub(in crate::job) fn plan(cx: &mut Planner<'_, '_>, install: &Install<'_>, options: &Options) {
    let Install { cluster, config, .. } = *install;
    if !install.has_infra_id() {
        let finding = Finding::input("the cluster's infrastructure needs its infra id", config.name.span);
        return cx.report(finding.help("give the `metadata.json` that is beside the Ignition configs"));
    }
    let site = install.site(cx, &[&cluster.settings.tags, &config.user_tags]);
    let shared = site.with_tags(&Tags::default().with(site.owner.kubernetes_key(), "shared"));
    let stack = Stack { install, config, cluster, site, shared };
    match cx.goal {
        Goal::Apply => stack.ensure(cx),
        Goal::Destroy if options.bootstrap_only => stack.remove_bootstrap(cx),
        Goal::Destroy => stack.remove(cx),
    }
}

impl Stack<'_> {
    fn network(&self, cx: &mut Planner<'_, '_>) -> Option<Network> {
        match self.own_network() {
            Some(own) => Some(own.ensure(cx, &self.shared)),
            None => brought_network::verify(cx, &self.site, self.config),
        }
    }

    fn ensure(&self, cx: &mut Planner<'_, '_>) {
        let faults = self.faults();
        let is_unusable = faults.iter().any(|finding| finding.severity == Severity::Error);
        faults.into_iter().for_each(|finding| cx.report(finding));
        if is_unusable {
            return;
        }
        cx.on("the machines", self.config.name.span);
        let running: Vec<_> =
            MACHINE.all(cx, &self.site).into_iter().filter(|each| !is_going(each)).map(name_of).collect();
        // The bootstrap machine is made before any other, so a cluster without it has outgrown it.
        let has_bootstrap = running.iter().any(|name| name == BOOTSTRAP) || running.is_empty();
        if !has_bootstrap && !running.iter().any(|name| name.starts_with("master-")) {
            let finding = cx.finding(
                Rule::ReplacementNeeded,
                "the cluster has workers, but none of the control plane that tightship launched",
            );
            return cx.report(
                finding.help("new machines would join no etcd; recover it as OpenShift's guide says, or destroy it"),
            );
        }
        if !has_bootstrap && self.bucket().0.observe(cx, &self.site).0.found().is_some() {
            let finding = cx.finding(
                Rule::LeftBehind,
                format!("the bootstrap machine has gone, but {} is still there", cx.subject()),
            );
            cx.report(finding.help("run `destroy --bootstrap`; it holds the cluster's keys"));
        }
        let bootstrap =
            if has_bootstrap { Bootstrap::Reading(self.bucket().needs(&self.site)) } else { Bootstrap::Gone };
        let profiles = node_identities::plan(cx, self.install, &bootstrap);
        let Some(network) = self.network(cx) else { return };
        let Some(groups) = self.ensure_groups(cx, &network, has_bootstrap) else { return };
        let targets = self.ensure_machines(cx, &network, &groups, &profiles, &running);
        let zone = self.ensure_api(cx, &network, &targets);
        self.tidy_twins(cx, zone.as_ref());
    }

    /// Ends the machines that are meant. All that is planned after this waits for them to have gone.
    fn remove_machines(&self, cx: &mut Planner<'_, '_>, is_meant: impl Fn(&str) -> bool, after: &[StepId]) {
        let assumed: Vec<_> = pools(self.config).flat_map(machine_names).chain([BOOTSTRAP.to_owned()]).collect();
        let end = |cx: &mut Planner<'_, '_>, machine: &_| terminate(cx, &self.site, machine, after);
        let gone =
            MACHINE.remove_each(cx, &self.shared, (&assumed, self.config.name.span), |name, _| is_meant(name), end);
        cx.go_on_after(gone);
    }

    fn remove_bootstrap(&self, cx: &mut Planner<'_, '_>) {
        let drained = self.deregister_bootstrap(cx);
        self.remove_machines(cx, |name| name == BOOTSTRAP, &drained);
        self.remove_groups(cx, &[BOOTSTRAP], |_| true);
        self.bucket().remove(cx, &self.site);
        node_identities::plan(cx, self.install, &Bootstrap::Alone);
    }

    fn remove(&self, cx: &mut Planner<'_, '_>) {
        let mut emptied = cx.deletions();
        self.remove_machines(cx, |_| true, &[]);
        let balancers = self.remove_api(cx);
        emptied.extend(self.remove_groups(cx, &groups::NAMES, |_| true).into_iter().chain(balancers));
        self.bucket().remove(cx, &self.site);
        if let Some(own) = self.own_network() {
            own.remove(cx, &self.shared, |_| true, &emptied);
        }
        self.name_blockers(cx);
        node_identities::plan(cx, self.install, &Bootstrap::Reading(self.bucket().needs(&self.site)));
        cx.go_on_after(Vec::new());
    }
}
