//! The IAM entry for a cluster's token issuer. An account has one for each issuer, so one that exists is brought.

use tightship_call::{Fact, Reply, Seen, StepId, Tags, params};
use tightship_guardrails::survey;
use tightship_iam::Arn;
use tightship_source::{Rule, Span};

use super::role::Role;
use crate::Planner;
use crate::owner::{Claim, Owner, Site};

/// The audiences of OpenShift's tokens and of the AWS SDK's.
const AUDIENCES: [&str; 2] = ["openshift", "sts.amazonaws.com"];

#[derive(Clone, Debug)]
pub(crate) struct OidcProvider {
    pub issuer: String,
    pub origin: Span,
}

impl OidcProvider {
    pub(crate) fn arn(&self, site: &Site) -> Arn {
        site.target.iam_arn("oidc-provider", "/", self.issuer.trim_start_matches("https://"))
    }

    fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.on(format!("OIDC provider {}", self.issuer), self.origin);
        cx.read(site.target.call("iam:GetOpenIDConnectProvider", params! {"OpenIDConnectProviderArn": &self.arn(site)}))
    }

    /// IAM reads the issuer's documents, so it is made `after` they are served. Returns the steps that roles which trust it must wait for.
    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, after: &[StepId]) -> Vec<StepId> {
        let seen = self.observe(cx, site);
        let Some(provider) = seen.found() else {
            if !cx.is_live() {
                cx.assume(format!("the account has no OIDC provider for `{}` yet", self.issuer));
            }
            let params = params! {"Url": &self.issuer, "ClientIDList": AUDIENCES, "Tags": &site.tags};
            return vec![cx.create(site.target.call("iam:CreateOpenIDConnectProvider", params), after)];
        };
        let (tags, audiences) = (site.tags_of(seen), provider.texts("ClientIDList", ""));
        let named = params! {"OpenIDConnectProviderArn": &self.arn(site)};
        if site.owner.claim(&tags) == Claim::Ours {
            let fact =
                site.mend_tags(cx, Fact::of("oidc-provider"), &tags, "iam:TagOpenIDConnectProvider", named.clone());
            for lost in AUDIENCES.into_iter().filter(|audience| !audiences.iter().any(|kept| kept == audience)) {
                cx.update(
                    site.target
                        .call("iam:AddClientIDToOpenIDConnectProvider", named.clone().with("ClientID", lost))
                        .about(&fact),
                    &[],
                );
            }
        } else if !audiences.iter().any(|audience| audience == "openshift") {
            let finding = cx
                .finding(Rule::BroughtUnverified, format!("{} does not accept the audience `openshift`", cx.subject()));
            cx.report(
                finding.help("the operators' tokens have that audience; have it added to the provider's client ids"),
            );
        }
        Vec::new()
    }

    pub(crate) fn is_tightships(&self, cx: &mut Planner<'_, '_>, site: &Site) -> bool {
        let seen = self.observe(cx, site);
        cx.may_exist(seen) && Owner::is_tightships(&site.tags_of(seen))
    }

    /// Removes it if tightship made it. One that was made for another cluster goes with its last user.
    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        let seen = self.observe(cx, site);
        let tags = site.tags_of(seen);
        if cx.may_exist(seen) && site.owner.claim(&tags) == Claim::Ours {
            self.delete(cx, site, &tags, &[]);
        } else if cx.may_exist(seen) && Owner::is_tightships(&tags) {
            self.tidy(cx, site, &tags, &[]);
        }
    }

    /// Removes it `after` those steps, if the caller may.
    pub(crate) fn tidy(&self, cx: &mut Planner<'_, '_>, site: &Site, tags: &Tags, after: &[StepId]) {
        cx.on(format!("OIDC provider {}", self.issuer), self.origin);
        let stays = cx.finding(Rule::LeftBehind, format!("the {} stays, although no role trusts it", cx.subject()));
        cx.tidy(stays, |cx| self.delete(cx, site, tags, after));
    }

    fn delete(&self, cx: &mut Planner<'_, '_>, site: &Site, tags: &Tags, after: &[StepId]) {
        let call =
            site.target.call("iam:DeleteOpenIDConnectProvider", params! {"OpenIDConnectProviderArn": &self.arn(site)});
        cx.delete(call.about(&Fact::of("oidc-provider").tagged(tags)), after);
    }

    /// The roles that trust it, and that the plan so far does not delete.
    pub(crate) fn users(&self, cx: &Planner<'_, '_>, site: &Site, roles: Seen<'_>) -> Vec<String> {
        let arn = serde_json::Value::from(self.arn(site).as_str()).to_string();
        let trusts = |role: &&serde_json::Value| {
            survey::document(role.text("AssumeRolePolicyDocument")).is_ok_and(|trust| trust.to_string().contains(&arn))
        };
        let names = roles.list("Roles").iter().filter(trusts).map(|role| role.text("RoleName"));
        names.filter(|name| !Role::is_deleted(cx, name)).map(str::to_owned).collect()
    }
}
