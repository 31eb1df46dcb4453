//! `tightship snapshot`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tightship_call::{Cloud, Reply, Session, Target};
use tightship_check::snapshot;
use tightship_cloud::{Client, Kubernetes, Patience, observe};
use tightship_guardrails::Recording;
use tightship_inputs::Purpose;
use tightship_plan::Goal;
use tightship_source::{Finding, Span};

use crate::Report;
use crate::cli::SnapshotArgs;
use crate::gather::Objects;
use crate::live::{Live, SignedIn};
use crate::load::load;
use crate::report::Stop;
use crate::runtime::block_on;
use crate::stages::Stages;

pub(crate) fn run(args: &SnapshotArgs, report: &mut Report) -> Result<(), Stop> {
    report.keep_stdout_clear();
    if args.from_cluster {
        return block_on(objects(report));
    }
    let inputs = load(&args.input, None, report)?;
    let mut stages = Stages::offline(&args.input, &inputs)?;
    stages.scope.purpose = Purpose::Snapshot;
    let work = stages.bind()?;
    let document = match work.sole_cloud()? {
        Some(cluster) if cluster.target.cloud != Cloud::Aws => block_on(recording(args, stages, report)),
        first => block_on(survey(args, stages, first.map(|cluster| cluster.target.region.as_str()), report)),
    }?;
    report.findings.extend(snapshot::gaps(&document));
    report.emit(&format!("{document:#}\n"));
    Ok(())
}

async fn objects(report: &mut Report) -> Result<(), Stop> {
    let Objects { items, refused } =
        Objects::gather(&Client::new(Kubernetes::new().await?, Patience { timeout: Duration::from_secs(10) }), |_| {
            true
        })
        .await?;
    report.findings.extend(refused);
    if !items.iter().any(|each| ["Infrastructure", "HostedCluster", "ClusterDeployment"].contains(&each.text("kind"))) {
        let finding = Finding::input("the kubeconfig's cluster shows no OpenShift cluster on AWS", Span::NOWHERE);
        return Err(finding.help("it takes an Infrastructure object, a HostedCluster or a ClusterDeployment").into());
    }
    report.emit(&format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": items})));
    Ok(())
}

async fn survey(
    args: &SnapshotArgs,
    stages: Stages<'_>,
    region: Option<&str>,
    report: &mut Report,
) -> Result<Json, Stop> {
    let mut live = Live::new(&args.input.aws);
    live.use_endpoints_of(stages.bind()?.clusters())?;
    let SignedIn { caller, region, .. } = live.join_aws(&args.input.aws, region, &mut report.findings).await?.clone();
    if let Some(other) = args.account.as_ref().filter(|other| *other != caller.account()) {
        let target = Target::aws(Session::Main, other, &region);
        return Ok(observe(&live.client, |reader| snapshot::of_organization(&target, reader)).await?);
    }
    let stages = stages.with(live);
    let work = stages.bind()?;
    Ok(stages.decide(&work, snapshot::take(&work, &caller, &region, &args.role)).await?)
}

async fn recording(args: &SnapshotArgs, stages: Stages<'_>, report: &mut Report) -> Result<Json, Stop> {
    let stages = stages.connect(&args.input, report).await?;
    let work = stages.work()?;
    let recordings: BTreeMap<_, _> = work
        .clusters()
        .iter()
        .filter_map(|each| Some((&each.target.account, each.account().recording.as_ref()?)))
        .collect();
    let [&only] = Vec::from_iter(recordings.values())[..] else {
        let finding = Finding::input("a snapshot is of one subscription or project", Span::NOWHERE);
        return Err(finding.help("choose a cluster with `--only InstallConfig/NAME`").into());
    };
    let answers = stages.decide(&work, |reader| snapshot::record(&work, &[Goal::Apply, Goal::Destroy], reader)).await?;
    Ok(Recording { answers, ..only.clone() }.document())
}
