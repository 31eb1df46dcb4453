//! What is wrong with the inputs of a stack, or is not built.

use std::collections::BTreeSet;

use tightship_inputs::Pool;
use tightship_source::{Finding, Rule, Severity};

use super::shape::{BOOTSTRAP, MOST_REPLICAS, Stack, pools, replicas};

impl Stack<'_> {
    pub(super) fn faults(&self) -> Vec<Finding> {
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
        if replicas(pool) > 0 && self.cluster.image_for(pool).is_none() {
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
}
