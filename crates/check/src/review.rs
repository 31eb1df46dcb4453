//! All that `check` has to say about a run's clusters and manifests.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use tightship_call::{Actor, Cloud, Credentials, Evidence, ExpectedCall, Release, Verdict};
use tightship_guardrails::Refusal;
use tightship_inputs::{Cluster, Fleet, Manifests, Settings};
use tightship_plan::{Options, Plan, Work};
use tightship_source::{Coverage, Finding, Span};
use tightship_tls::Component;

use crate::expected::Expected;
use crate::kubernetes::{self, Held};
use crate::remedy::Trials;
use crate::{Outcome, coverage, expected, judge, silence};

/// How many of the forecast calls were judged, and how.
#[derive(Debug, Default)]
pub struct Summary {
    pub actors: BTreeSet<String>,
    pub calls: usize,
    /// How many of them were known with their resources and keys, and not only by their action.
    pub with_context: usize,
    /// How many were seen from the real program.
    pub recorded: usize,
    /// How many only a role's policy suggests.
    pub inferred: usize,
    pub denied: usize,
    pub unknown: usize,
    /// How many are or may be refused without stopping their program.
    pub tolerated: usize,
}

#[derive(Debug, Default)]
pub struct Review {
    pub findings: Vec<Finding>,
    /// Findings that Settings silence, each with the reason given there.
    pub silenced: Vec<(Finding, String)>,
    pub assumptions: BTreeSet<String>,
    /// There if any forecast call was judged.
    pub summary: Option<Summary>,
    /// Each component with TLS settings, and its cluster where there are several.
    pub components: Vec<(Option<String>, Component)>,
    /// How many Kubernetes objects had their writing judged, if there were any to judge.
    pub objects: Option<usize>,
    /// Whether the installer fails a statement's condition, which tightship's own calls may meet.
    pub stops_installer: bool,
    /// What was judged, and what was not because it was never given. What was given and not judged is a finding.
    pub coverage: Vec<Coverage>,
    /// Whether some calls could not be judged, for want of a snapshot.
    pub has_unjudged_calls: bool,
    /// Where each policy is that a call was held to.
    consulted: BTreeSet<Span>,
}

/// Judges everything in `work`. `read` is what reading the inputs found, and `held` is from [`kubernetes::survey_all`].
pub fn review(work: &Work, release: Option<Release>, read: Vec<Finding>, held: &[Option<Held>]) -> Review {
    let (mut review, fleet) = (Review::default(), &work.fleet);
    review.add_by_file(read.into_iter().chain(fleet.unjudged.iter().cloned()), fleet);
    let has_components = Vec::from_iter(fleet.manifests.iter().map(|each| review.tls(each, fleet, release)));
    for cluster in &fleet.clusters {
        let findings = review.cluster(cluster, &work.options);
        let is_one_of_several = fleet.clusters.len() > 1;
        review.add(
            findings.into_iter().map(|finding| finding.of_cluster(cluster.name(), is_one_of_several)),
            &[&cluster.settings],
        );
    }
    for (manifests, held) in
        fleet.manifests.iter().zip(held).filter_map(|(manifests, held)| Some((manifests, held.as_ref()?)))
    {
        review.writes(manifests, held, &work.options);
    }
    if fleet.clusters.is_empty() {
        let calls = Coverage::of("the inputs", "calls to a cloud");
        review.coverage.push(calls.omitted("no cluster was given", "an install-config or a HostedCluster"));
    }
    let unheld = fleet.held.first().filter(|_| review.objects.is_none()).map(|first| {
        let give = "give the objects that are written, or leave `--held` out";
        Finding::not_judged(
            Coverage::of("--held", "what `--held` gives").omitted("no Kubernetes object was given", give),
            first.span,
        )
    });
    // With `--only`, the user has chosen what Settings apply to.
    let unapplied = coverage::settings(fleet, |number| has_components.get(number) == Some(&true));
    let unapplied = unapplied.into_iter().filter(|_| fleet.only.is_none());
    review.coverage.extend(fleet.only.iter().map(|only| {
        Coverage::of("--only", format!("all but `{only}`")).omitted("`--only` leaves it out", "a run without `--only`")
    }));
    review.add_by_file(coverage::policies(fleet, &review.consulted).into_iter().chain(unapplied).chain(unheld), fleet);
    review
}

fn among(manifests: &Manifests, finding: Finding) -> Finding {
    manifests.cluster.iter().fold(finding, |finding, cluster| finding.of_cluster(cluster, true))
}

/// What the rules find in a cluster, and what other programs will be refused for it.
pub fn forecast_findings(cluster: &Cluster) -> Vec<Finding> {
    Review::default().judge_forecast(cluster).0
}

impl Review {
    fn add(&mut self, findings: impl IntoIterator<Item = Finding>, concerned: &[&Settings]) {
        for finding in findings {
            match silence::reason(&finding, concerned.iter().copied()) {
                Some(reason) => self.silenced.push((finding, reason.to_owned())),
                None => self.findings.push(finding),
            }
        }
    }

    /// Adds findings that concern the cluster in their file or, if there is none, all.
    fn add_by_file(&mut self, findings: impl IntoIterator<Item = Finding>, fleet: &Fleet) {
        for finding in findings {
            let own: Vec<_> =
                fleet.clusters.iter().filter(|each| each.spec.name().span.file == finding.span.file).collect();
            match own.as_slice() {
                [only] => self.add([finding.of_cluster(only.name(), false)], &[&only.settings]),
                _ => self.add([finding], &Vec::from_iter(fleet.manifests.iter().map(|each| &*each.settings))),
            }
        }
    }

    /// Returns whether any component has TLS settings.
    fn tls(&mut self, manifests: &Manifests, fleet: &Fleet, release: Option<Release>) -> bool {
        let is_its = |cluster: &&Cluster| {
            Arc::ptr_eq(&cluster.settings, &manifests.settings)
                && manifests.cluster.as_ref().is_none_or(|name| name == cluster.name())
        };
        let to_install =
            fleet.clusters.iter().filter(is_its).find(|each| each.spec.config().is_some() && !each.spec.is_running());
        let tls = match to_install.filter(|_| manifests.settings.tls.is_some()) {
            Some(cluster) => Cow::Owned(manifests.tls.with_default_profile(cluster.spec.name().span)),
            None => Cow::Borrowed(&manifests.tls),
        };
        let reading = tls.read(manifests.settings.tls.as_ref(), release.map(|release| (release.major, release.minor)));
        self.add(reading.findings.into_iter().map(|finding| among(manifests, finding)), &[&manifests.settings]);
        self.assumptions.extend(reading.assumptions);
        let has_components = !reading.components.is_empty();
        let subject = manifests.cluster.as_ref().map_or("TLS settings".into(), |name| format!("TLS settings/{name}"));
        if has_components {
            let give = "`tls` in Settings";
            let policy = Coverage::of(&subject, "the TLS baseline").omitted_unless(
                manifests.settings.tls.is_some(),
                "none was given",
                give,
            );
            self.coverage.extend([Coverage::of(subject, "the components' TLS"), policy]);
        }
        self.components.extend(reading.components.into_iter().map(|component| (manifests.cluster.clone(), component)));
        has_components
    }

    fn writes(&mut self, manifests: &Manifests, held: &Held, options: &Options) {
        let writes = kubernetes::writes(manifests, held, options.user.as_ref());
        if writes.judged > 0 {
            let of = |what| Coverage::of("Kubernetes objects", what);
            let own = of("the cluster's own roles").omitted_unless(
                held.only_defaults_of.is_none(),
                "none was given",
                "`--held`, or `--live`",
            );
            self.coverage.extend([of("the writing of Kubernetes objects"), own]);
        }
        *self.objects.get_or_insert(0) += writes.judged;
        self.assumptions.extend(writes.assumptions);
        self.add(writes.findings.into_iter().map(|finding| among(manifests, finding)), &[&manifests.settings]);
    }

    fn cluster(&mut self, cluster: &Cluster, options: &Options) -> Vec<Finding> {
        let (of_forecast, calls, refusals) = self.judge_forecast(cluster);
        let Plan { steps, mut findings, assumptions, .. } = expected::checked_plan(cluster, options, &calls, &refusals);
        if cluster.target.cloud != Cloud::Aws {
            self.assumptions.extend(assumptions);
        } else if cluster.spec.rosa().is_none() {
            self.assume_installer(cluster);
        }
        findings.extend(of_forecast);
        let own = judge(&expected::for_roles(cluster, options, &steps), &cluster.accounts);
        if !own.outcomes.is_empty() {
            self.coverage.push(Coverage::of(cluster.spec.subject(), "the making of the operators' roles"));
        }
        self.consulted.extend(own.consulted);
        let planned = |cluster: &Cluster| expected::planned(cluster, options);
        let trials = Trials::new(cluster, &planned);
        findings.extend(own.refusals.iter().map(|refusal| trials.finding(refusal)));
        findings
    }

    fn assume_installer(&mut self, cluster: &Cluster) {
        let account = cluster.account();
        account.principal(
            &Actor::new("installer", Credentials::Caller),
            cluster.target.partition().name,
            &mut self.assumptions,
        );
        if account.caller.is_none() {
            self.assumptions.insert("the installer may be anyone in the account; `--caller` says who".into());
        }
        if cluster.account_is_guessed {
            self.assumptions.insert(format!("the account is {}, the only one that the policies name", account.id));
        }
    }

    /// The findings, and the calls and the refusals behind them.
    fn judge_forecast(&mut self, cluster: &Cluster) -> (Vec<Finding>, Vec<ExpectedCall>, Vec<Refusal>) {
        let Expected { calls, mut findings, assumptions } = Expected::of(cluster);
        let judgement = judge(&calls, &cluster.accounts);
        self.assumptions.extend(assumptions.into_iter().chain(judgement.assumptions.clone()));
        self.coverage.extend(coverage::forecast(cluster, &calls));
        self.consulted.extend(&judgement.consulted);
        self.has_unjudged_calls |= judgement.outcomes.contains(&Outcome::NotJudged);
        if !judgement.outcomes.contains(&Outcome::NotJudged) {
            self.summary.get_or_insert_default();
        }
        let is_counted = |(_, outcome): &(_, Outcome)| matches!(outcome, Outcome::Judged(_) | Outcome::Tolerated);
        for (each, outcome) in calls.iter().zip(judgement.outcomes.iter().copied()).filter(is_counted) {
            let summary = self.summary.get_or_insert_default();
            summary.actors.insert(each.actor.name.clone());
            summary.calls += 1;
            summary.with_context += usize::from(each.has_context());
            summary.recorded += usize::from(each.provenance.is_some_and(|each| each.evidence == Evidence::Recorded));
            summary.inferred += usize::from(each.provenance.is_some_and(|each| each.evidence == Evidence::Policy));
            summary.denied += usize::from(outcome == Outcome::Judged(Verdict::Denied));
            summary.unknown += usize::from(outcome == Outcome::Judged(Verdict::Unknown));
            summary.tolerated += usize::from(outcome == Outcome::Tolerated);
        }
        let stops_installer = |refusal: &Refusal| {
            let statement = refusal.policy().and_then(|ground| ground.statement.as_ref());
            refusal.is_certain
                && refusal.actor == "installer"
                && statement.is_some_and(|(_, it)| it.keys().next().is_some())
        };
        self.stops_installer |= cluster.to_install_on_aws().is_some() && judgement.refusals.iter().any(stops_installer);
        let trials = Trials::new(cluster, &expected::forecast).after(&calls, &judgement);
        findings.extend(judgement.refusals.iter().map(|refusal| trials.finding(refusal)));
        (findings, calls, judgement.refusals)
    }
}
