//! A cluster's token issuer: the IAM provider and, given a key, the documents behind it.

use tightship_source::{Finding, Rule, Span};

use crate::aws::resource::Site;
use crate::aws::resource::issuer_bucket::IssuerBucket;
use crate::aws::resource::oidc_provider::OidcProvider;
use crate::aws::resource::role::Trust;
use crate::input::{Given, Inputs};
use crate::{Planner, StepId};

#[derive(Clone, Debug)]
pub(crate) struct Issuer<'a> {
    provider: OidcProvider,
    /// Whether an input gives the URL. If none does, it is ccoctl's default.
    is_given: bool,
    inputs: &'a Inputs,
}

impl<'a> Issuer<'a> {
    pub(super) fn new(site: &Site, given: Option<&Given>, inputs: &'a Inputs, origin: Span) -> Issuer<'a> {
        let issuer = given.map_or_else(|| IssuerBucket::default_issuer(site), |given| given.value.clone());
        Issuer {
            provider: OidcProvider { issuer, origin: given.map_or(origin, |given| given.span) },
            is_given: given.is_some(),
            inputs,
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
        self.inputs.public_keys.first().map(|key| IssuerBucket::new(site, self.url(), key.span))
    }

    /// Returns the steps that roles which trust the issuer must wait for.
    pub(super) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Vec<StepId> {
        if let Some(done) = cx.shared(self.url()) {
            return done;
        }
        let keys: Vec<_> = self.inputs.public_keys.iter().map(|key| &key.jwk).collect();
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

    pub(super) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        if cx.shared(self.url()).is_none() {
            self.provider.remove(cx, site);
            self.bucket(site).iter().for_each(|bucket| bucket.remove(cx, site));
            cx.share(self.url(), &[]);
        }
    }
}
