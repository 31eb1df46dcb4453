//! From a table in Athena to a ledger.

use indicatif::{HumanBytes, ProgressBar, ProgressFinish};
use tightship_audit::{Ledger, Partition, Rows, Scope, Table, query};
use tightship_cloud::aws::{Athena, Progress};

use crate::cli::{AuditArgs, AwsArgs};
use crate::live::Live;
use crate::report::{Report, Stop};
use crate::signal::stop_requested;

/// The partitions that `--partitions` names, each as `NAME` or `NAME=FORMAT`.
async fn partitions(athena: &Athena<'_>, table: &Table, report: &mut Report) -> Vec<Partition> {
    let found = athena.partitions(table.catalog.as_deref(), &table.database, &table.name).await;
    let found = found.map_err(|failure| {
        report.say(format!("The whole table is scanned, unless `--partitions` names its partitions: {failure}"))
    });
    found.into_iter().flatten().map(|(name, format)| Partition { name, format }).collect()
}

pub(crate) async fn read(table: &Table, args: &AuditArgs, scope: &Scope, report: &mut Report) -> Result<Ledger, Stop> {
    // `--caller` says whose records are wanted, not who reads them.
    let reader = AwsArgs { profile: args.aws.profile.clone(), timeout: args.aws.timeout, ..AwsArgs::default() };
    let mut live = Live::new(&reader);
    let region = live.join_aws(&reader, None, &mut report.findings).await?.region.clone();
    let mut athena = Athena::new(&live.client, &region);
    (athena.workgroup, athena.output) = (args.workgroup.as_deref(), args.output_location.as_deref());
    let is_narrowed = scope.since.or(scope.until).is_some() || !scope.accounts.is_empty() || !scope.regions.is_empty();
    let partitions = if is_narrowed && args.partitions.is_empty() {
        partitions(&athena, table, report).await
    } else {
        args.named_partitions()
    };

    // A query goes on costing money, so from before it starts a signal must lead to its being stopped.
    let interrupted = stop_requested()?;
    let token = format!("tightship-{:032x}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
    let id = athena.start(&query(table, &partitions, scope), &token).await?;
    let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let tell = |Progress { state, scanned_bytes }: Progress<'_>| {
        bar.set_message(format!("The query is {}: {} scanned", state.to_lowercase(), HumanBytes(scanned_bytes)));
    };
    let (name, mut ledger, mut damage) = (table.to_string(), Ledger::default(), None);
    let rows = Rows::new(&name, scope);
    let work = async {
        let scanned = athena.wait(&id, tell).await?;
        bar.set_message("Reading the result");
        athena.rows(&id, |cells| damage = damage.take().or(rows.take(cells, &mut ledger).err())).await.map(|()| scanned)
    };
    let outcome = tokio::select! {
        outcome = work => outcome.map_err(|failure| failure.message),
        () = interrupted => Err("interrupted".to_owned()),
    };
    let scanned = match outcome {
        Ok(scanned) => scanned,
        Err(why) => {
            let rest = athena
                .stop(&id)
                .await
                .map_or_else(|failure| format!("may still run: {failure}"), |()| "is stopped".into());
            return Err(Stop::unfinished(format!("{why}; the query {id} {rest}")));
        }
    };
    report.say(format!("Athena scanned {} for query {id}.", HumanBytes(scanned)));
    report.fields.insert("athena".into(), serde_json::json!({"queryId": id, "scannedBytes": scanned}));
    ledger.damaged.extend(damage.map(|error| (name.as_str().into(), error.to_string())));
    ledger.files = 1;
    Ok(ledger)
}
