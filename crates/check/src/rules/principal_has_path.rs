//! EC2 refuses an endpoint service's principal that has a path, and HyperShift does not always take it off.

use tightship_call::Release;
use tightship_iam::Arn;
use tightship_inputs::Cluster;
use tightship_inputs::hosted_cluster::CONTROL_PLANE;
use tightship_plan::Options;
use tightship_plan::job::Hosted;
use tightship_source::{Change, Finding, Key, Rule};

/// The audit gives the same name to such a refusal in a trail.
pub(super) const RULE: Rule = Rule::PrincipalHasPath;

const EFFECT: &str = "EC2 answers `InvalidPrincipal` to the whole list, and the private link never comes up";

pub(super) fn check(cluster: &Cluster) -> Vec<Finding> {
    let Some(hosted) = Hosted::of(cluster, &Options::default()) else { return Vec::new() };
    let (spec, release) = (hosted.spec, cluster.release());
    let has_path = |arn: &Arn| arn.without_path().to_string() != arn.as_str();
    let mut findings = Vec::new();
    for (index, given) in spec.principals.iter().enumerate() {
        let Some(arn) = given.value.parse::<Arn>().ok().filter(has_path) else { continue };
        let path =
            ["spec".into(), "platform".into(), "aws".into(), "additionalAllowedPrincipals".into(), Key::from(index)];
        let finding = Finding::new(RULE, "HyperShift sends this allowed principal to EC2 with its path", given.span);
        let fix = spec.document.edit(&path, Change::Set(arn.without_path().to_string().into()));
        findings.push(
            finding
                .note(EFFECT)
                .help(format!("write `{}`; `tightship apply` takes the path off itself", arn.without_path()))
                .fix([fix]),
        );
    }
    let operator =
        hosted.operator_roles().into_iter().find(|each| each.operator.role == CONTROL_PLANE && has_path(&each.arn));
    if let Some(operator) = operator.filter(|_| release < Release::four(16) && spec.private.is_some()) {
        let message = format!("HyperShift {release} sends the control plane operator's role to EC2 with its path");
        let help = "use 4.16 or later, or let `tightship apply` make the link; keep the path in `rolesRef`, where it is needed";
        findings.push(Finding::new(RULE, message, operator.role.origin).note(EFFECT).help(help));
    }
    findings
}
