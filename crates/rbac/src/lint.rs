//! What is wrong with an object whoever writes it.

use tightship_source::{Finding, Rule, Severity, nearest};

use crate::{Cluster, Kind, Object};

/// The API's verbs, then those that only admission and authorisation ask about, Kubernetes' and OpenShift's.
const VERBS: &str = "* get list watch create update patch delete deletecollection \
    approve attest bind escalate impersonate proxy request-serviceaccounts-token-audience sign unsafe-delete-ignore-read-errors use \
    admin assign edit view";
const URL_VERBS: &str = "* get post put patch delete head options";

/// `cluster` holds everything that will exist once the batch is applied.
pub fn lint(cluster: &Cluster, object: &Object) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in &object.rules {
        let known = if rule.urls.is_empty() { VERBS } else { URL_VERBS };
        for verb in rule
            .verbs
            .iter()
            .filter(|verb| !known.split(' ').any(|known| known == *verb) && !verb.starts_with("impersonate"))
        {
            let http =
                [("put", "update"), ("post", "create"), ("read", "get")].into_iter().find(|(wrong, _)| wrong == verb);
            let right = http.map(|(_, right)| right).or_else(|| nearest(verb, known.split(' ')));
            let finding = Finding::new(Rule::RbacVerbUnknown, format!("no request has the verb `{verb}`"), rule.span);
            let finding = finding.note("it allows nothing, yet whoever writes the role must hold it");
            findings.push(finding.help(right.map_or("remove it".into(), |right| format!("did you mean `{right}`?"))));
        }
        let fault = match rule.urls.is_empty() {
            _ if rule.verbs.is_empty() => Some("has no `verbs`"),
            true if rule.groups.is_empty() || rule.resources.is_empty() => Some("needs `apiGroups` and `resources`"),
            false if object.key.kind == Kind::Role => Some("has `nonResourceURLs`, which only a ClusterRole may"),
            false if !(rule.groups.is_empty() && rule.resources.is_empty() && rule.names.is_empty()) => {
                Some("mixes URLs with resources")
            }
            _ => None,
        };
        findings.extend(
            fault.map(|fault| Finding::new(Rule::RbacInvalid, format!("a rule of {} {fault}", object.key), rule.span)),
        );
    }
    if let Some((role, span)) =
        object.role.as_ref().filter(|(role, _)| cluster.get(role).is_none() && !cluster.may_have(role))
    {
        let finding = Finding::new(
            Rule::RbacRoleMissing,
            format!("{} grants nothing, because {role} does not exist", object.key),
            *span,
        );
        findings.push(
            finding
                .severity(Severity::Warning)
                .help("correct the name, or give the role among the manifests or with `--held`"),
        );
    }
    findings
}
