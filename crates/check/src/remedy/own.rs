//! Remedies for the refusal of tightship's own calls to AWS.

use tightship_guardrails::{PolicyGround, Refusal};
use tightship_iam::{Statement, Why};

use super::kinds::wanted_tags;
use crate::{Exception, Remedy};

pub(super) fn remedies(refusal: &Refusal, ground: &PolicyGround) -> Vec<Remedy> {
    let creates_roles = refusal.actions().contains("iam:CreateRole") && ground.why == Why::Denies;
    let resources = refusal.statement().into_iter().flat_map(Statement::resource_patterns);
    let path = resources
        .filter_map(|arn| arn.split_once(":role")?.1.strip_suffix('*'))
        .find(|path| path.len() > 1 && path.ends_with('/'));
    let (tags, ask) = (wanted_tags(refusal), Remedy::Ask(Exception::of(refusal, ground)));
    match (refusal.demands("iam:PermissionsBoundary").next(), path) {
        _ if ground.why == Why::Unread => vec![Remedy::GivePolicies],
        _ if refusal.unsatisfiable().is_some() => vec![ask],
        (Some(boundary), _) if refusal.is_certain => vec![Remedy::SettingsBoundary(boundary.to_owned())],
        (_, Some(path)) if creates_roles => vec![Remedy::SettingsPath(path.to_owned())],
        _ if creates_roles && tags.is_empty() => vec![Remedy::HandOverRoles, ask],
        _ if refusal.is_certain && !tags.is_empty() => vec![Remedy::SettingsTags(tags)],
        _ if refusal.is_certain => vec![ask],
        _ => vec![Remedy::VerifyStatement, ask],
    }
}
