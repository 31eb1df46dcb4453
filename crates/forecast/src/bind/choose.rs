//! Which binding a cluster gets.

use tightship_call::Release;
use tightship_inputs::{Cluster, Platform};
use tightship_plan::Options;
use tightship_plan::job::Hosted;

use super::{Bound, azure, gcp, hosted, rosa, standalone};

/// Nothing for a cluster of which only the name is known.
pub(crate) fn cluster(cluster: &Cluster, release: Release, may_mint: bool) -> Option<Bound> {
    if let Some(own) = cluster.spec.rosa() {
        return Some(rosa::bind(cluster, own, self::cluster(&cluster.behind_rosa(release)?, release, may_mint)?));
    }
    let Some(config) = cluster.spec.config() else {
        return Hosted::of(cluster, &Options::default()).map(|hosted| hosted::bind(cluster, &hosted, release));
    };
    Some(match &config.platform {
        Platform::Aws => standalone::bind(cluster, config, release, may_mint),
        Platform::Azure { group, .. } => azure::bind(cluster, config, group.as_ref(), release),
        Platform::Gcp { host_project, .. } => gcp::bind(cluster, config, host_project.as_ref(), release),
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use tightship_inputs::rosa::{Creation, Made};
    use tightship_inputs::{Inputs, Purpose, Scope, Spec};
    use tightship_source::{Problems, Sources, load, parse};

    use super::*;
    use crate::model::{PROGRAMS, Program};

    /// Clusters of every kind, in which each list that the model goes through has an item.
    const CLUSTERS: [&str; 5] = [
        include_str!("../../tests/standalone.yaml"),
        include_str!("../../tests/hosted.yaml"),
        include_str!("../../tests/azure.yaml"),
        include_str!("../../tests/gcp.yaml"),
        include_str!("../../tests/rosa.yaml"),
    ];

    fn bound(text: &str) -> (Cluster, Bound) {
        let (mut sources, mut inputs) = (Sources::default(), Inputs::default());
        let file = sources.add("", text);
        parse(&mut sources, file).unwrap().iter().for_each(|document| inputs.take(document, &Problems::default()));
        let purpose = if text.contains("sts:") { Purpose::Check } else { Purpose::Plan };
        let mut only = inputs.bind(&Scope { purpose, ..Scope::default() }).unwrap().clusters.remove(0);
        if let Spec::Rosa(rosa) = &mut only.spec {
            let like_the_first = |what| Creation { what, ..rosa.creations[0].clone() };
            let others = [Made::Policy, Made::InlinePolicy, Made::Bucket, Made::Secret].map(like_the_first);
            rosa.creations.extend(others);
        }
        let bound = cluster(&only, Release::DEFAULT, true).unwrap();
        (only, bound)
    }

    #[test]
    fn every_name_actor_and_action_of_the_model_is_known_and_every_id_is_its_own() {
        let mut tried = 0;
        for (cluster, bound) in CLUSTERS.map(bound) {
            let mut ids = BTreeSet::new();
            for program in PROGRAMS.iter().filter(|program| program.clusters.contains(bound.kinds.last().unwrap())) {
                assert_eq!(
                    program.faults(&bound.actors, &bound.bindings, &cluster.target),
                    [""; 0],
                    "{}",
                    program.actor
                );
                program
                    .entries
                    .iter()
                    .for_each(|entry| assert!(ids.insert((&program.actor, &entry.id)), "{}", entry.id));
                tried += 1;
            }
        }
        assert_eq!(tried, PROGRAMS.iter().map(|program| program.clusters.len()).sum::<usize>());
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data")).unwrap();
        assert_eq!(files.count(), PROGRAMS.len());
    }

    #[test]
    fn a_slip_in_an_entry_is_a_fault() {
        let (cluster, bound) = bound(CLUSTERS[0]);
        let faults = |rest: &str| {
            let entry = format!("{{id: a, phase: install, {rest}}}");
            let text = format!(
                "{{actor: installer, clusters: [], sources: {{s: {{read: x}}}}, purposes: {{p: a}}, entries: [{entry}]}}"
            );
            load::typed::<Program>(&text).map_or_else(
                |fault| vec![fault],
                |program| Box::leak(Box::new(program)).faults(&bound.actors, &bound.bindings, &cluster.target),
            )
        };
        assert_eq!(
            faults(
                "source: s, calls: ec2:CreateVpc, when: newVpc, tags: [$made], with: {}, on: {vpc: {some: [$user]}}"
            ),
            [""; 0]
        );
        for (slip, named) in [
            ("source: s, calls: ec2:CreateVcp", "ec2:CreateVcp"),
            ("source: s, calls: ec2:CreateVpc", "needs `with`"),
            ("source: s, calls: ec2:CreateVpc, by: instaler", "instaler"),
            ("source: t, calls: ec2:CreateVpc", "`t`"),
            ("source: s, calls: ec2:CreateVpc, wehn: newVpc", "wehn"),
            ("source: s, calls: ec2:CreateVpc, when: secretRegion newVcp", "newVcp"),
            ("source: s, calls: ec2:CreateVpc, each: zone", "zone"),
            ("source: s, calls: ec2:CreateVpc, at: nowhere", "nowhere"),
            ("source: s, calls: ec2:CreateVpc, from: '4'", "release"),
            ("source: s, calls: ec2:CreateVpc, avoid: netwrok", "netwrok"),
            ("source: s, calls: ec2:CreateVpc, when: secretRegion, tags: [$mdae]", "mdae"),
            ("source: s, calls: ec2:CreateVpc, with: {Name: '{infar}-vpc'}", "infar"),
            ("source: s, calls: ec2:CreateVpc, on: {vpc: {tgas: []}}", "Known"),
            ("source: s, calls: ec2:CreateVpc, on: {vpc: vpc}", "Known"),
        ] {
            assert!(faults(slip).concat().contains(named), "{slip}: {:?}", faults(slip));
        }
    }
}
