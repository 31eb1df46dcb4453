//! The account does not let ccoctl make the issuer's bucket public.

use tightship_inputs::Cluster;
use tightship_source::{Finding, Rule, Severity};

/// A plan says the same of the bucket that tightship would make.
pub(super) const RULE: Rule = Rule::IssuerUnserved;

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let is_blocked =
        cluster.snapshot().defaults.blocks_public_policies == Some(true) && cluster.to_install_on_aws().is_some();
    let ccoctl = cluster.settings.programs.ccoctl.as_ref().filter(|own| is_blocked && !own.has_private_bucket);
    Vec::from_iter(ccoctl.map(|own| {
        Finding::new(
            RULE,
            "the account's public access block stops ccoctl from making the issuer's bucket public",
            own.span,
        )
        .severity(Severity::Error)
        .help("run it with `--create-private-s3-bucket`, and set `createPrivateS3Bucket: true` here")
    }))
}
