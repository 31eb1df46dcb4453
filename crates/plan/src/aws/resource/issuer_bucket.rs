//! The bucket from which AWS reads an issuer's discovery document and keys. In a brought one, only our objects are ours.

use serde_json::{Value as Json, json};
use tightship_call::{Reply, StepId, Tags, params};
use tightship_iam::least;
use tightship_source::{Finding, Rule, Span};

use super::bucket::Bucket;
use crate::Planner;
use crate::owner::{Claim, Site};

#[derive(Clone, Debug)]
pub(crate) struct IssuerBucket {
    bucket: Bucket,
    /// The issuer's path, as the start of an object's key.
    prefix: String,
    issuer: String,
    /// Whether the issuer is the bucket itself. Otherwise something else serves it, and it stays private.
    public: bool,
}

impl IssuerBucket {
    /// ccoctl's issuer for a cluster.
    pub(crate) fn default_issuer(site: &Site) -> String {
        format!("https://{}-oidc.s3.{}.{}", site.owner.cluster, site.target.region, site.target.partition().dns_suffix)
    }

    pub(crate) fn new(site: &Site, issuer: &str, origin: Span) -> IssuerBucket {
        let address = issuer.trim_start_matches("https://");
        let (host, path) = address.split_once('/').unwrap_or((address, ""));
        let own = host.strip_suffix(&format!(".s3.{}.{}", site.target.region, site.target.partition().dns_suffix));
        IssuerBucket {
            bucket: Bucket { name: own.map_or_else(|| format!("{}-oidc", site.owner.cluster), str::to_owned), origin },
            prefix: path.split('/').filter(|part| !part.is_empty()).map(|part| format!("{part}/")).collect(),
            issuer: issuer.to_owned(),
            public: own.is_some(),
        }
    }

    fn keys(&self) -> [String; 2] {
        [".well-known/openid-configuration", "keys.json"].map(|name| format!("{}{name}", self.prefix))
    }

    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, keys: &[&Json]) -> Vec<StepId> {
        let (seen, tags) = self.bucket.observe(cx, site);
        if !self.public {
            let message = format!("the issuer `{}` is not a bucket in `{}`", self.issuer, site.target.region);
            let help = format!(
                "its documents go in the private bucket `{}`; serve that at the issuer's address, which IAM must reach to make the provider",
                self.bucket.name
            );
            cx.report(Finding::new(Rule::IssuerUnserved, message, self.bucket.origin).help(help));
        }
        self.bucket.contents(cx, site);
        let mut ready = Vec::new();
        if site.owner.claim(&tags) == Claim::Ours || seen.found().is_none() {
            ready = self.bucket.ensure(cx, site, seen, tags);
            if self.public {
                ready = self.open(cx, site, &ready);
            }
        }
        let discovery = json!({
            "issuer": self.issuer,
            "jwks_uri": format!("{}/keys.json", self.issuer.trim_end_matches('/')),
            "response_types_supported": ["id_token"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
            "claims_supported": ["aud", "exp", "sub", "iat", "iss"],
        });
        let documents = self.keys().into_iter().zip([discovery, json!({"keys": keys})]);
        let written: Vec<_> =
            documents.filter_map(|(key, content)| self.put(cx, site, &key, &content, &ready)).collect();
        [ready, written].concat()
    }

    /// Lets anyone read the two documents, and nothing else.
    fn open(&self, cx: &mut Planner<'_, '_>, site: &Site, ready: &[StepId]) -> Vec<StepId> {
        let after = self.bucket.block(cx, site, true, ready);
        let objects = self.keys().map(|key| self.bucket.arn_of(site, &key));
        let policy = least::document(vec![
            json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects}),
        ]);
        let why = "AWS fetches the issuer's documents without credentials: s3:GetObject";
        let opened = self.bucket.set_policy(cx, site, (&policy, why), &after);
        opened
            .iter()
            .filter(|step| !after.contains(step))
            .for_each(|step| cx.amend(*step, |step| step.is_refused_at_first = true));
        opened
    }

    fn put(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        key: &str,
        content: &Json,
        after: &[StepId],
    ) -> Option<StepId> {
        let tags = self.bucket.object_tags(cx, site, key);
        let actual = cx.read(self.bucket.call(site, "s3:GetObject", params! {"Key": key}));
        let is_current =
            actual.found().is_some_and(|actual| actual.text("Body").parse::<Json>().is_ok_and(|body| body == *content));
        if is_current || tags.is_some_and(|tags| !site.owner.owns(cx, &tags)) {
            return None;
        }
        Some(cx.create(self.bucket.put(site, key, format!("{content:#}\n").into(), &Tags::default()), after))
    }

    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        self.bucket.remove(cx, site, &self.keys());
    }
}
