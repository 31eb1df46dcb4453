//! A cluster's token issuer: the IAM provider and, given a key, the documents behind it.

use tightship_call::{StepId, params};
use tightship_inputs::Cluster;
use tightship_source::{Finding, Rule, Span, listed};

use super::former;
use crate::Planner;
use crate::aws::resource::issuer_bucket::IssuerBucket;
use crate::aws::resource::oidc_provider::OidcProvider;
use crate::aws::resource::role::Trust;
use crate::owner::Site;

#[derive(Clone, Debug)]
pub(crate) struct Issuer<'a> {
    provider: OidcProvider,
    /// Whether an input gives the URL. If none does, it is ccoctl's default.
    is_given: bool,
    cluster: &'a Cluster,
}

impl<'a> Issuer<'a> {
    pub(super) fn new(site: &Site, cluster: &'a Cluster, origin: Span) -> Issuer<'a> {
        let given = cluster.issuer();
        let issuer = given.map_or_else(|| IssuerBucket::default_issuer(site), |given| given.value.clone());
        Issuer {
            provider: OidcProvider { issuer, origin: given.map_or(origin, |given| given.span) },
            is_given: given.is_some(),
            cluster,
        }
    }

    pub(super) fn url(&self) -> &str {
        &self.provider.issuer
    }

    /// Trust in these service accounts, each `namespace:name`.
    pub(super) fn trust(&self, site: &Site, accounts: impl IntoIterator<Item = String>) -> Trust {
        let subjects = accounts.into_iter().map(|account| format!("system:serviceaccount:{account}")).collect();
        Trust::Federated { provider: self.provider.arn(site), subjects }
    }

    fn bucket(&self, site: &Site) -> Option<IssuerBucket> {
        self.cluster
            .public_keys
            .first()
            .map(|key| IssuerBucket::new(site, self.url(), key.span).in_account(&self.cluster.snapshot().defaults))
    }

    /// Returns the steps that roles which trust the issuer must wait for.
    pub(super) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Vec<StepId> {
        if let Some(done) = cx.shared(self.url()) {
            return done;
        }
        let keys: Vec<_> = self.cluster.public_keys.iter().map(|key| &key.jwk).collect();
        let served = self.bucket(site).map(|bucket| bucket.ensure(cx, site, &keys));
        let ready = self.provider.ensure(cx, site, served.as_deref().unwrap_or_default());
        if !self.is_given && served.is_none() && !ready.is_empty() {
            let finding = Finding::new(
                Rule::IssuerUnserved,
                format!("no issuer is given, so the roles will trust `{}`", self.url()),
                self.provider.origin,
            );
            cx.report(
                finding
                    .help("add the service account public key to the inputs to have that served, or give `issuerURL`"),
            );
        }
        cx.share(self.url(), &ready);
        ready
    }

    /// The roles of other clusters, or of other teams, that trust the provider. What the inputs bring is this cluster's.
    fn other_users(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Vec<String> {
        let roles = cx.read(site.target.call("iam:ListRoles", params! {}));
        let hosted = self.cluster.spec.hosted().into_iter().flat_map(|hosted| &hosted.roles);
        let brought: Vec<_> = hosted.filter_map(|(_, role)| Some(role.as_ref()?.value.name())).collect();
        self.provider.users(cx, site, roles).into_iter().filter(|name| !brought.contains(&name.as_str())).collect()
    }

    /// Call it once the roles are removed. Unless it `is_last`, a later job may remove more and try again.
    pub(super) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, is_last: bool) {
        if cx.shared(self.url()).is_some() {
            return;
        }
        let users = self.other_users(cx, site);
        if users.is_empty() {
            self.provider.remove(cx, site);
            match self.bucket(site) {
                Some(bucket) => bucket.remove(cx, site),
                None => former::documents(cx, site, &self.provider, "give the public key to have them removed"),
            }
            cx.share(self.url(), &[]);
        } else if is_last && self.provider.is_tightships(cx, site) {
            let more =
                Some(users.len().saturating_sub(5)).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
            let users = listed(users.iter().take(5)) + &more.unwrap_or_default();
            let message = format!("the issuer `{}` stays, because of {users}", self.url());
            let finding = Finding::new(Rule::LeftBehind, message, self.provider.origin);
            cx.report(finding.help("it goes with the last role that trusts it; run `destroy` with those inputs too"));
        }
    }

    /// Deals with the providers of the cluster's earlier issuers.
    pub(super) fn remove_former(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        former::providers(cx, site, &self.provider);
    }
}
