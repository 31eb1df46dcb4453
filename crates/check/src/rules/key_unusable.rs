//! A KMS key that cannot do its job, whatever its policy says.

use tightship_guardrails::KmsKey;
use tightship_inputs::{BroughtKey, Cluster};
use tightship_source::{Description, Finding, Rule, Severity};

pub(super) const RULE: Rule = Rule::Own(&Description {
    name: "key-unusable",
    severity: Severity::Error,
    summary: "A KMS key is in another region, is not enabled, or is of the wrong kind.",
});

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let fault = |BroughtKey { name, purpose, region }: BroughtKey| {
        let known = cluster.accounts.key(&name.value, &cluster.target);
        let (state, spec) = known.as_ref().map_or((None, None), |key| (key.state.as_deref(), key.spec.as_deref()));
        let (why, help) = match (name.value.split(':').nth(3).zip(region), state, spec) {
            (Some((own, wanted)), ..) if own != wanted => {
                (format!("is in the region `{own}`"), format!("use a key, or a replica of this one, in `{wanted}`"))
            }
            (_, Some(KmsKey::ABSENT), _) => ("does not exist".into(), "name a key that does".into()),
            (_, Some(state), _) if state != "Enabled" => (format!("is `{state}`"), "have its owner enable it".into()),
            (.., Some(spec)) if spec != "SYMMETRIC_DEFAULT" => (format!("is `{spec}`"), "use a symmetric key".into()),
            _ => return None,
        };
        let finding = Finding::new(
            RULE,
            format!("the KMS key `{}` {why}, so it cannot encrypt {purpose}", name.value),
            name.span,
        );
        Some(known.iter().fold(finding.help(help), |finding, key| finding.related(key.span, "the key")))
    };
    cluster.keys().into_iter().filter_map(fault).collect()
}
