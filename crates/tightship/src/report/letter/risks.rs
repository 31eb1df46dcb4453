//! What a careful reviewer would otherwise have to find out about a change.

use tightship_check::request::Change;
use tightship_iam::{Exemption, Holder, Limit, Measure, Role};
use tightship_source::listed;

use super::actors::who;

/// Actions by which their holder can come by rights that it was not given, or hand them on.
const ESCALATING: [&str; 8] = [
    "iam:AttachRolePolicy",
    "iam:AttachUserPolicy",
    "iam:CreateAccessKey",
    "iam:CreateOpenIDConnectProvider",
    "iam:PassRole",
    "iam:PutRolePolicy",
    "iam:PutUserPolicy",
    "iam:UpdateAssumeRolePolicy",
];

const TAGGING: [&str; 2] = ["ec2:CreateTags", "elasticloadbalancing:AddTags"];

fn is_by_tag(limit: &Limit) -> bool {
    matches!(&limit.measure, Measure::Key(key) if key.starts_with("aws:ResourceTag/"))
}

fn unlimited(change: &Change, exemption: &Exemption) -> Option<String> {
    let is_open = |action: &&String| exemption.limits.iter().all(|limit| !limit.actions.contains(*action));
    let open: Vec<_> = exemption.actions.iter().filter(is_open).collect();
    let why = match change.old() {
        _ if change.is_shortened => "any resource, since the policy has no room for more conditions",
        Some(old) if !old.takes_resource_limit("") => {
            "every resource that the statement names, since no tag is known beforehand to set the cluster's apart"
        }
        _ => "any resource, since neither a name nor a tag is known beforehand to set the cluster's apart",
    };
    (!open.is_empty())
        .then(|| format!("For {}, the exemption of {} holds on {why}.", listed(open), who(&exemption.holder)))
}

fn of_exemption(change: &Change, exemption: &Exemption) -> impl Iterator<Item = String> {
    let (who, among) = (who(&exemption.holder), |all: &[&str]| {
        listed(exemption.actions.iter().filter(|it| all.contains(&it.as_str())))
    });
    let (escalating, tagging) = (among(&ESCALATING), among(&TAGGING));
    let retags = !tagging.is_empty() && exemption.limits.iter().any(is_by_tag);
    let lines = [
        (!escalating.is_empty()).then(|| {
            format!(
                "With {escalating}, {who} may come by rights that it does not hold itself. The limits say on which roles or \
                users, and not which rights. Only a permissions boundary or an SCP caps those."
            )
        }),
        retags.then(|| format!("With {tagging}, {who} may be able to tag another resource so that it fits the limits.")),
        unlimited(change, exemption),
    ];
    lines.into_iter().flatten()
}

pub(super) fn of(change: &Change) -> Vec<String> {
    let limits = || change.exemptions.iter().flat_map(|each| &each.limits);
    let general = [
        (
            change.exemptions.iter().any(|each| each.holder.key == Holder::ARN),
            "Whoever can act as an exempted principal has its exemption. So has whoever could make a principal with that very \
            ARN while there is none.",
        ),
        (
            limits().flat_map(|limit| &limit.patterns).any(|pattern| pattern.contains('*')),
            "A `*` in a limit stands for a part that is generated or that varies. It also fits anything else that is so named.",
        ),
        (limits().any(is_by_tag), "A limit by a tag is only as good as your control over who may set that tag."),
        (
            change.amendment.parts.iter().any(|part| part.role == Role::WideForHolders),
            "A wildcard cannot leave one action out, so for the exempted it is spelt out as narrower ones. An action that AWS \
            adds later may fall between those, for the exempted alone.",
        ),
    ];
    let own = change.exemptions.iter().flat_map(|each| of_exemption(change, each));
    own.chain(general.into_iter().filter(|(holds, _)| *holds).map(|(_, line)| line.to_owned())).collect()
}
