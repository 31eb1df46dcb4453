//! What earlier inputs made for a cluster and these do not. It is found by its tags, and removed or named.

use serde_json::Value as Json;
use tightship_call::{Param, Reply, Tags, params};
use tightship_guardrails::survey;
use tightship_iam::text::ANY;
use tightship_source::{Finding, Rule, Span, listed};

use crate::Planner;
use crate::aws::resource::issuer_bucket::IssuerBucket;
use crate::aws::resource::oidc_provider::OidcProvider;
use crate::aws::resource::role::{Role, Trust, name_left_behind};
use crate::owner::{Claim, Site};

/// Names the documents of an issuer that is not served any more, if they are ours.
pub(super) fn documents(cx: &mut Planner<'_, '_>, site: &Site, provider: &OidcProvider, help: &str) {
    let bucket = IssuerBucket::new(site, &provider.issuer, provider.origin);
    if let Some(keys) = cx.looks_around.then(|| bucket.own_keys(cx, site)).flatten() {
        let message = format!("the documents of the issuer `{}` stay, such as `{keys}`", provider.issuer);
        cx.report(Finding::new(Rule::LeftBehind, message, provider.origin).help(help));
    }
}

/// Removes the cluster's providers other than the `current` one, unless a role will still trust them.
pub(super) fn providers(cx: &mut Planner<'_, '_>, site: &Site, current: &OidcProvider) {
    if !cx.looks_around {
        return;
    }
    let get = |arn: Param| site.target.call("iam:GetOpenIDConnectProvider", params! {"OpenIDConnectProviderArn": arn});
    cx.glance(get((&site.target.iam_arn("oidc-provider", "/", &ANY.to_string())).into()));
    let all = cx.glance(site.target.call("iam:ListOpenIDConnectProviders", params! {}));
    let arns = all.list("OpenIDConnectProviderList").iter().map(|each| each.text("Arn"));
    for (arn, (_, host)) in arns.filter_map(|arn| Some((arn, arn.split_once(":oidc-provider/")?))) {
        let provider = OidcProvider { issuer: format!("https://{host}"), origin: current.origin };
        if provider.arn(site) == current.arn(site) {
            continue;
        }
        let tags = Tags::from_reply(cx.peek(&get(arn.into())).list("Tags"));
        if site.owner.claim(&tags) != Claim::Ours {
            continue;
        }
        let listing = cx.peek(&site.target.call("iam:ListRoles", params! {}));
        let mut users = provider.users(cx, site, listing);
        users.retain(|name| !Role::is_retrusted(cx, name));
        if users.is_empty() && listing.is_answered() {
            provider.tidy(cx, site, &tags, &cx.steps_so_far());
            if !IssuerBucket::new(site, &provider.issuer, provider.origin).is_where(&IssuerBucket::new(
                site,
                &current.issuer,
                current.origin,
            )) {
                documents(cx, site, &provider, "remove them by hand");
            }
        } else {
            let message = format!("the provider of the earlier issuer `{}` stays", provider.issuer);
            let why = if users.is_empty() {
                "the roles could not be listed".into()
            } else {
                format!("it is trusted by {}", listed(users.iter().take(5)))
            };
            cx.report(
                Finding::new(Rule::LeftBehind, message, current.origin)
                    .note(why)
                    .help("it goes once no role trusts it"),
            );
        }
    }
}

/// Names our roles that are trusted as one of the `wanted` ones is, and have none of the `known` names. A role that is
/// trusted in another way may have been made from inputs that are applied apart from these.
pub(super) fn roles(cx: &mut Planner<'_, '_>, site: &Site, wanted: &[&Trust], known: &[&str], origin: Span) {
    if !cx.looks_around || wanted.is_empty() {
        return;
    }
    let (cluster, ec2) = (&site.owner.cluster, site.target.partition().ec2_principal());
    let get = |name: &str| site.target.call("iam:GetRole", params! {"RoleName": name});
    let is_alike = |role: &&Json| {
        let trust = survey::document(role.text("AssumeRolePolicyDocument")).map(|trust| trust.to_string());
        let names = |text: &String| trust.as_ref().is_ok_and(|trust| trust.contains(&format!("\"{text}\"")));
        wanted.iter().any(|trust| match trust {
            Trust::Ec2 => names(&ec2),
            Trust::Federated { subjects, .. } => subjects.iter().any(names),
        })
    };
    // A listing has no tags, so only the roles that mention the cluster are read.
    let may_be_ours = |role: &&Json| {
        let (name, description) = (role.text("RoleName"), role.text("Description"));
        (name.contains(cluster) || description.contains(cluster) || description.contains(&site.owner.domain))
            && !known.iter().any(|other| other.eq_ignore_ascii_case(name))
    };
    let all = cx.glance(site.target.call("iam:ListRoles", params! {}));
    cx.glance(get(&format!("{ANY}{cluster}{ANY}")));
    for name in all.list("Roles").iter().filter(may_be_ours).filter(is_alike).map(|role| role.text("RoleName")) {
        cx.on(format!("role {name}"), origin);
        name_left_behind(cx, site, name);
    }
}
