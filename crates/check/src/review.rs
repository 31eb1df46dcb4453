//! All that `check` has to say about a run's clusters and manifests.

use std::collections::BTreeSet;

use tightship_call::{Actor, Cloud, Credentials, ExpectedCall, Release, Verdict};
use tightship_forecast::{Forecast, forecast};
use tightship_guardrails::Refusal;
use tightship_inputs::{Cluster, Manifests, Settings};
use tightship_plan::job::{self, Hosted, Requests};
use tightship_plan::{Goal, Options, Plan, Step, Work};
use tightship_source::{Finding, Rule};
use tightship_tls::Component;

use crate::kubernetes::{self, Held};
use crate::{Outcome, judge, remedies, remedy, rules, silence};

/// How many of the forecast calls were judged, and how.
#[derive(Debug, Default)]
pub struct Summary {
    pub actors: BTreeSet<String>,
    pub calls: usize,
    /// How many of them were known with their resources and keys, and not only by their action.
    pub with_context: usize,
    pub denied: usize,
    pub unknown: usize,
}

#[derive(Debug, Default)]
pub struct Review {
    pub findings: Vec<Finding>,
    /// Findings that Settings silence, each with the reason given there.
    pub silenced: Vec<(Finding, String)>,
    pub assumptions: BTreeSet<String>,
    /// There if any forecast call was judged.
    pub summary: Option<Summary>,
    /// What tightship itself would do for each cluster.
    pub plans: Vec<Vec<Step>>,
    /// Each component with TLS settings, and its cluster where there are several.
    pub components: Vec<(Option<String>, Component)>,
    /// How many Kubernetes objects had their writing judged, if there were any to judge.
    pub objects: Option<usize>,
    /// Whether AWS will refuse the installer something.
    pub stops_installer: bool,
    /// Whether some of the inputs could not be judged, for want of a caller or a snapshot.
    pub is_partial: bool,
}

/// Judges everything in `work`. `read` is what reading the inputs found, and `held` is from [`kubernetes::survey_all`].
pub fn review(work: &Work, release: Option<Release>, read: Vec<Finding>, held: &[Option<Held>]) -> Review {
    let (mut review, fleet) = (Review::default(), &work.fleet);
    for finding in read {
        let own = fleet.clusters.iter().filter(|cluster| cluster.spec.name().span.file == finding.span.file);
        let own: Vec<_> = own.map(|cluster| &*cluster.settings).collect();
        let concerned = if own.is_empty() { fleet.manifests.iter().map(|each| &*each.settings).collect() } else { own };
        review.add([finding], &concerned);
    }
    for manifests in &fleet.manifests {
        let reading =
            manifests.tls.read(manifests.settings.tls.as_ref(), release.map(|release| (release.major, release.minor)));
        review.add(reading.findings.into_iter().map(|finding| among(manifests, finding)), &[&manifests.settings]);
        review.assumptions.extend(reading.assumptions);
        review
            .components
            .extend(reading.components.into_iter().map(|component| (manifests.cluster.clone(), component)));
    }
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
        let writes = kubernetes::writes(&manifests.objects, held, work.options.user.as_ref());
        review.is_partial |= writes.judged < manifests.objects.len();
        *review.objects.get_or_insert(0) += writes.judged;
        review.assumptions.extend(writes.assumptions);
        review.add(writes.findings.into_iter().map(|finding| among(manifests, finding)), &[&manifests.settings]);
    }
    review
}

fn among(manifests: &Manifests, finding: Finding) -> Finding {
    manifests.cluster.iter().fold(finding, |finding, cluster| finding.of_cluster(cluster, true))
}

/// What the rules find in a cluster, and what other programs will be refused for it.
pub fn forecast_findings(cluster: &Cluster) -> Vec<Finding> {
    Review::default().forecast(cluster)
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

    fn cluster(&mut self, cluster: &Cluster, options: &Options) -> Vec<Finding> {
        // What is wrong with the inputs themselves, and with what they bring, shows in planning them.
        let Plan { steps, mut findings, assumptions, reads, .. } =
            job::plan(cluster, options, Goal::Apply, &mut cluster.account().reader());
        if cluster.account().recording.is_some() {
            // The installer makes none of tightship's reads, and is not stopped by a name that tightship would use.
            let is_of_a_read = |finding: &Finding| {
                finding.rule == Rule::CallDenied && reads.iter().any(|read| read.origin == finding.span)
            };
            findings.retain(|finding| finding.rule != Rule::NotOurs && !is_of_a_read(finding));
        }
        if cluster.target.cloud == Cloud::Aws {
            self.assume_installer(cluster);
        } else {
            self.assumptions.extend(assumptions);
        }
        findings.extend(self.forecast(cluster));
        let own = judge(&own_calls(cluster, options, &steps), &cluster.accounts);
        findings.extend(own.refusals.iter().map(|refusal| remedy::finding(refusal, &remedies(refusal, cluster))));
        self.plans.push(steps);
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

    fn forecast(&mut self, cluster: &Cluster) -> Vec<Finding> {
        let Forecast { calls, assumptions, gaps } = forecast(cluster, cluster.release());
        let judgement = judge(&calls, &cluster.accounts);
        self.assumptions.extend(assumptions.into_iter().chain(judgement.assumptions));
        self.is_partial |= judgement.outcomes.contains(&Outcome::NotJudged);
        if !judgement.outcomes.contains(&Outcome::NotJudged) {
            self.summary.get_or_insert_default();
        }
        for (each, verdict) in
            calls.iter().zip(judgement.outcomes).filter_map(|(each, outcome)| Some((each, outcome.verdict()?)))
        {
            let summary = self.summary.get_or_insert_default();
            summary.actors.insert(each.actor.name.clone());
            summary.calls += 1;
            summary.with_context += usize::from(each.has_context());
            summary.denied += usize::from(verdict == Verdict::Denied);
            summary.unknown += usize::from(verdict == Verdict::Unknown);
        }
        let stops_installer =
            |refusal: &Refusal| refusal.is_certain && refusal.actor == "installer" && refusal.policy().is_some();
        self.stops_installer |= judgement.refusals.iter().any(stops_installer);
        let refused = judgement.refusals.iter().map(|refusal| remedy::finding(refusal, &remedies(refusal, cluster)));
        rules::check(cluster).into_iter().chain(gaps.iter().map(|gap| gap.finding(cluster))).chain(refused).collect()
    }
}

/// Nothing but tightship, or its export, makes the roles that no `rolesRef` brings, so its calls for them count too.
fn own_calls(cluster: &Cluster, options: &Options, steps: &[Step]) -> Vec<ExpectedCall> {
    let hosted = Hosted::of(cluster, options).into_iter().flat_map(|hosted| hosted.operator_roles());
    let hosted = hosted.filter(|each| each.brought.is_none()).map(|each| each.role.origin);
    let requested = Requests::of(cluster, options)
        .into_iter()
        .flat_map(|requests| requests.roles())
        .map(|(_, role, _)| role.origin);
    let (origins, caller) = (BTreeSet::from_iter(hosted.chain(requested)), Actor::new("caller", Credentials::Caller));
    let steps = steps.iter().filter(|step| origins.contains(&step.origin));
    steps.map(|step| ExpectedCall::certain(&caller, step.call.clone(), step.origin)).collect()
}
