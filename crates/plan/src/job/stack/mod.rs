//! A cluster's whole infrastructure, in the installer's place: network, groups, API, DNS and machines.

mod api;
mod blockers;
mod groups;
mod machines;

use std::collections::BTreeSet;

use ipnet::IpNet;
use tightship_source::{Finding, Rule, Severity};

use super::node_identities::{self, Bootstrap};
use super::{Cluster, Options};
use crate::aws::resource::brought_network;
use crate::aws::resource::ignition_bucket::IgnitionBucket;
use crate::aws::resource::machine::{MACHINE, terminate};
use crate::aws::resource::network::Network;
use crate::aws::resource::own_network::OwnNetwork;
use crate::aws::resource::part::{is_going, name_of};
use crate::input::{Ignition, Inputs, InstallConfig, Pool};
use crate::owner::{Site, Tags};
use crate::{Goal, Planner, StepId};

const BOOTSTRAP: &str = "bootstrap";
/// Machines in one pool.
const MOST_REPLICAS: i64 = 500;

struct Stack<'a> {
    cluster: &'a Cluster<'a>,
    config: &'a InstallConfig,
    inputs: &'a Inputs,
    /// With the user's tags and ours.
    site: Site,
    /// With the cluster's too. It is `shared`, so that `openshift-install destroy` leaves these things to us.
    shared: Site,
}

/// Whether the inputs ask for a stack. `check` looks at one only if it could be built.
pub(super) fn is_wanted(cluster: &Cluster<'_>, inputs: &Inputs, options: &Options) -> bool {
    let has_images = pools(cluster.config).all(|pool| inputs.image_for(pool, cluster.config).is_some());
    options.bootstrap_only
        || (!inputs.ignitions.is_empty() && (!options.is_check || (has_images && cluster.has_infra_id)))
}

/// The pools that get machines.
fn pools(config: &InstallConfig) -> impl Iterator<Item = &Pool> {
    config.pools.iter().filter(|pool| pool.name != "edge" && replicas(pool) != 0)
}

fn replicas(pool: &Pool) -> i64 {
    pool.machine.replicas.unwrap_or(3)
}

fn machine_names(pool: &Pool) -> impl Iterator<Item = String> {
    (0..replicas(pool).min(MOST_REPLICAS)).map(|number| format!("{}-{number}", pool.name))
}

pub(super) fn plan(cx: &mut Planner<'_, '_>, cluster: &Cluster<'_>, inputs: &Inputs, options: &Options) {
    let config = cluster.config;
    if !cluster.has_infra_id {
        let finding = Finding::input("the cluster's infrastructure needs its infra id", config.name.span);
        return cx.report(finding.help("give the `metadata.json` that is beside the Ignition configs"));
    }
    let site = cluster.site(cx, &[&inputs.settings.tags, &config.user_tags]);
    let shared = site.with_tags(&Tags::default().with(site.owner.kubernetes_key(), "shared"));
    let stack = Stack { cluster, config, inputs, site, shared };
    match cx.goal {
        Goal::Apply => stack.ensure(cx),
        Goal::Destroy if options.bootstrap_only => stack.remove_bootstrap(cx),
        Goal::Destroy => stack.remove(cx),
    }
}

impl Stack<'_> {
    fn ignition(&self, role: &str) -> Option<&Ignition> {
        self.inputs.ignitions.iter().find(|each| each.role == role)
    }

    fn bucket(&self) -> IgnitionBucket {
        IgnitionBucket::new(&self.site, self.config.name.span)
    }

    /// Nothing if the config brings subnets, or has a range that no VPC can have.
    fn own_network(&self) -> Option<OwnNetwork> {
        let first = self.config.machine_ranges.first().filter(|_| self.config.subnets.is_empty())?;
        let IpNet::V4(range) = first.value else { return None };
        (16..=24).contains(&range.prefix_len()).then(|| OwnNetwork {
            range,
            zones: pools(self.config).flat_map(|pool| pool.machine.zones.clone()).collect(),
            chooses_zones: pools(self.config).any(|pool| pool.machine.zones.is_empty()),
            is_public: !self.config.internal,
            origin: first.span,
        })
    }

    /// What is wrong with the inputs, or not built.
    fn faults(&self) -> Vec<Finding> {
        let (config, mut findings) = (self.config, Vec::new());
        let roles: BTreeSet<_> = pools(config).map(|pool| pool.name.as_str()).chain([BOOTSTRAP, "master"]).collect();
        for role in roles.into_iter().filter(|role| self.ignition(role).is_none()) {
            let finding = Finding::input(format!("`{role}.ign` is not among the inputs"), config.name.span);
            findings.push(finding.help("give the whole folder that `openshift-install create ignition-configs` wrote"));
        }
        for pool in &config.pools {
            findings.extend(self.faults_of(pool));
        }
        if let Some(first) =
            config.machine_ranges.first().filter(|_| config.subnets.is_empty() && self.own_network().is_none())
        {
            findings.push(Finding::input("a new VPC needs an IPv4 range from /16 to /24", first.span));
        }
        let is_dual = config.aws_text("ipFamily").is_some_and(|family| family != "IPv4");
        let has = |key| config.document.root.get(key).is_some_and(|node| !node.entries().is_empty());
        let unbuilt = [
            ("hostedZoneRole", config.has("hostedZoneRole"), Severity::Error, "a zone in another account"),
            ("ipFamily", is_dual, Severity::Error, "IPv6"),
            ("arbiter", has("arbiter"), Severity::Error, "an arbiter"),
            ("publicIpv4Pool", config.has("publicIpv4Pool"), Severity::Warning, "addresses from a pool"),
            (
                "proxy",
                has("proxy"),
                Severity::Warning,
                "a proxy for the bootstrap machine's first step, so it must reach S3 directly",
            ),
        ];
        for (key, _, severity, what) in unbuilt.into_iter().filter(|(_, is_set, ..)| *is_set) {
            let message = format!("the infrastructure that tightship builds does not have {what}");
            findings.push(Finding::new(Rule::FieldUnsupported, message, config.place(key)).severity(severity));
        }
        findings
    }

    fn faults_of(&self, pool: &Pool) -> Vec<Finding> {
        let (name, mut findings) = (&pool.name, Vec::new());
        let unbuilt = |what: &str| {
            Finding::new(Rule::FieldUnsupported, format!("tightship launches no machines {what}"), pool.span)
        };
        if name == "edge" {
            return vec![unbuilt("in edge zones").help("leave those to the cluster's MachineSets")];
        }
        findings
            .extend(pool.machine.on_dedicated_host.then(|| unbuilt("on dedicated hosts").severity(Severity::Error)));
        let least = i64::from(pool.is_control_plane());
        if !(least..=MOST_REPLICAS).contains(&replicas(pool)) {
            findings.push(Finding::input(
                format!("`replicas` of `{name}` must be from {least} to {MOST_REPLICAS}"),
                pool.span,
            ));
        }
        if replicas(pool) > 0 && self.inputs.image_for(pool, self.config).is_none() {
            let finding = Finding::input(
                format!("nothing gives an AMI for `{name}` in `{}`", self.config.region.value),
                pool.span,
            );
            findings
                .push(finding.help("set `amiID`, or give the output of `openshift-install coreos print-stream-json`"));
        }
        let Some(ignition) = self.ignition(name) else { return findings };
        if ignition.content.size() > 16 << 10 {
            findings
                .push(Finding::input(format!("`{name}.ign` is larger than the 16 KiB that EC2 takes"), ignition.span));
        }
        if let Some(server) =
            ignition.server.as_ref().filter(|server| **server != format!("api-int.{}", self.config.domain()))
        {
            let message = format!("`{name}.ign` fetches from `{server}`, which is not this cluster's `api-int`");
            findings.push(
                Finding::new(Rule::BroughtUnverified, message, ignition.span)
                    .help("check that the folder is this cluster's"),
            );
        }
        findings
    }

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
        let profiles = node_identities::plan(cx, self.cluster, self.inputs, &bootstrap);
        let Some(network) = self.network(cx) else { return };
        let Some(groups) = self.ensure_groups(cx, &network, has_bootstrap) else { return };
        let targets = self.ensure_machines(cx, &network, &groups, &profiles, &running);
        self.ensure_api(cx, &network, &targets);
    }

    /// Ends the machines that are meant. All that is planned after this waits for them to have gone.
    fn remove_machines(&self, cx: &mut Planner<'_, '_>, is_meant: impl Fn(&str) -> bool, after: &[StepId]) {
        let assumed: Vec<_> = pools(self.config).flat_map(machine_names).chain([BOOTSTRAP.to_owned()]).collect();
        let end = |cx: &mut Planner<'_, '_>, machine: &_| terminate(cx, &self.site, machine, after);
        let gone = MACHINE.remove_each(cx, &self.shared, (&assumed, self.config.name.span), is_meant, end);
        cx.go_on_after(gone);
    }

    fn remove_bootstrap(&self, cx: &mut Planner<'_, '_>) {
        let drained = self.deregister_bootstrap(cx);
        self.remove_machines(cx, |name| name == BOOTSTRAP, &drained);
        self.remove_groups(cx, &[BOOTSTRAP]);
        self.bucket().remove(cx, &self.site);
        node_identities::plan(cx, self.cluster, self.inputs, &Bootstrap::Alone);
    }

    fn remove(&self, cx: &mut Planner<'_, '_>) {
        let mut emptied = cx.deletions();
        self.remove_machines(cx, |_| true, &[]);
        let balancers = self.remove_api(cx);
        emptied.extend(self.remove_groups(cx, &groups::NAMES).into_iter().chain(balancers));
        self.bucket().remove(cx, &self.site);
        if let Some(own) = self.own_network() {
            own.remove(cx, &self.shared, &emptied);
        }
        self.name_blockers(cx);
        node_identities::plan(cx, self.cluster, self.inputs, &Bootstrap::Reading(self.bucket().needs(&self.site)));
        cx.go_on_after(Vec::new());
    }
}
