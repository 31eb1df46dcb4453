//! Reads a trail from an `s3://` prefix.

use indicatif::ProgressBar;
use tightship_audit::{Archive, Ledger, Scope, scan};
use tightship_cloud::aws::Bucket;

use crate::cli::AwsArgs;
use crate::live::Live;
use crate::report::{Report, Stop};
use crate::trail_files::{is_digest, is_named_as_trail};

/// How many objects are held in memory at once.
const BATCH: usize = 32;

pub(crate) async fn fetch(
    place: &str,
    scope: &Scope,
    aws: &AwsArgs,
    bar: &ProgressBar,
    report: &mut Report,
) -> Result<Ledger, Stop> {
    let (name, prefix) = place.split_once('/').unwrap_or((place, ""));
    // `--caller` says whose records are wanted, not who reads them.
    let reader = AwsArgs { profile: aws.profile.clone(), timeout: aws.timeout, ..AwsArgs::default() };
    let mut live = Live::new(&reader);
    let region = live.join_aws(&reader, None, &mut report.findings).await?.region.clone();
    let bucket = Bucket::new(&live.client, name, &region);
    let mut keys = bucket.keys(prefix).await?;
    keys.retain(|key| is_named_as_trail(key) && !is_digest(key));
    let (mut ledger, all) = (Ledger::default(), keys.len());
    keys.retain(|key| scope.may_be_in(key));
    ledger.passed_over = all - keys.len();
    bar.inc_length(keys.len() as u64);
    for batch in keys.chunks(BATCH) {
        let mut archives = Vec::new();
        for (key, object) in batch.iter().zip(bucket.objects(batch).await) {
            let name = format!("s3://{name}/{key}");
            match object {
                Ok(bytes) => archives.push(Archive::Fetched { name, bytes }),
                Err(failure) => ledger.damaged.push((name.into(), failure.message)),
            }
        }
        ledger = ledger.merge(scan(&archives, scope, || bar.inc(1)));
    }
    Ok(ledger)
}
