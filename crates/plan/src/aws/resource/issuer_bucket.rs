//! The bucket from which AWS reads an issuer's discovery document and keys. In a brought one, only our objects are ours.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tightship_call::{Reply, StepId, Tags, params};
use tightship_guardrails::Defaults;
use tightship_guardrails::survey_resources::{block_call, blocks_public_policies};
use tightship_iam::{Context, Layer, Policies, Policy, Principal, Request, Truth, least};
use tightship_source::{Finding, Rule, Severity, Span};

use super::bucket::Bucket;
use crate::Planner;
use crate::owner::{Claim, Owner, Site};

const DOCUMENTS: [&str; 2] = [".well-known/openid-configuration", "keys.json"];

#[derive(Clone, Debug)]
pub(crate) struct IssuerBucket {
    bucket: Bucket,
    /// The issuer's path, as the start of an object's key.
    prefix: String,
    issuer: String,
    /// Whether a snapshot says that the account blocks public policies.
    is_blocked: Option<bool>,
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
            is_blocked: None,
            public: own.is_some(),
        }
    }

    pub(crate) fn in_account(self, defaults: &Defaults) -> IssuerBucket {
        IssuerBucket { is_blocked: defaults.blocks_public_policies, ..self }
    }

    /// S3 takes the strictest of the bucket's public access block, the account's and the organisation's.
    fn check_account_block(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        match blocks_public_policies(cx.glance(block_call(&site.target))).or(self.is_blocked) {
            Some(false) => {}
            None => cx.assume(
                "the account's public access block lets the issuer's bucket be public; a snapshot verifies that",
            ),
            Some(true) => {
                let message = format!(
                    "the account's public access block stops the issuer's bucket `{}` from being public",
                    self.bucket.name
                );
                let help = "serve a private bucket through CloudFront, and give that address as `issuerURL`";
                cx.report(
                    Finding::new(Rule::IssuerUnserved, message, self.bucket.origin)
                        .severity(Severity::Error)
                        .help(help),
                );
            }
        }
    }

    fn keys(&self) -> [String; 2] {
        DOCUMENTS.map(|name| format!("{}{name}", self.prefix))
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
        let is_tightships = Owner::is_tightships(&tags) || seen.found().is_none();
        if site.owner.claim(&tags) == Claim::Ours || seen.found().is_none() {
            ready = self.bucket.ensure(cx, site, seen, tags);
        }
        match (self.public, is_tightships) {
            (true, true) => ready = self.open(cx, site, &ready),
            (true, false) => self.warn_if_closed(cx, site),
            (false, _) => {}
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

    fn objects(&self, site: &Site) -> [String; 2] {
        self.keys().map(|key| self.bucket.arn_of(site, &key))
    }

    /// The issuers' documents that the bucket's policy names. Several clusters may share the bucket.
    fn opened(&self, cx: &mut Planner<'_, '_>, site: &Site) -> BTreeSet<String> {
        let seen = cx.peek(&self.bucket.call(site, "s3:GetBucketPolicy", params! {}));
        let policy = seen.found().and_then(|reply| reply.text("Body").parse::<Json>().ok());
        let statements = policy.iter().flat_map(|policy| policy.list("Statement"));
        let named =
            statements.filter(|each| each.text("Effect") == "Allow").flat_map(|each| each.texts("Resource", ""));
        named
            .filter(|arn| DOCUMENTS.iter().any(|name| arn.ends_with(&format!("/{name}"))) && !arn.contains('*'))
            .collect()
    }

    fn set_policy(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        objects: BTreeSet<String>,
        after: &[StepId],
    ) -> Vec<StepId> {
        let policy = least::document(vec![
            json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects}),
        ]);
        let why = "AWS fetches the issuer's documents without credentials: s3:GetObject";
        self.bucket.set_policy(cx, site, (&policy, why), after)
    }

    /// A brought bucket's policy is never changed, so it must let anyone read the documents already.
    fn warn_if_closed(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        let seen = cx.peek(&self.bucket.call(site, "s3:GetBucketPolicy", params! {}));
        let policy = seen.found().and_then(|reply| Policy::from_text("the bucket's policy", reply.text("Body")).ok());
        let policies = Policies { resource: Some(Layer::of(policy)), ..Policies::default() };
        let (principal, mut context) = (&Principal::Service("sts.amazonaws.com".into()), Context::default());
        context.set_unknown("*");
        let is_closed = |resource: &String| {
            let (action, resource_account, context) = ("s3:GetObject", site.target.account.as_str(), &context);
            policies.evaluate(Request { principal, action, resource, resource_account, context }).decision.truth()
                == Truth::No
        };
        if let Some(object) = self.objects(site).iter().find(|arn| seen.is_answered() && is_closed(arn)) {
            let message =
                format!("the policy of the bucket `{}` does not let AWS read the issuer's documents", self.bucket.name);
            let help =
                format!("have its owner allow `s3:GetObject` to everyone on `{object}` and on the other document");
            cx.report(Finding::new(Rule::IssuerUnserved, message, self.bucket.origin).help(help));
        }
    }

    /// Lets anyone read the two documents and those of other issuers, and nothing else.
    fn open(&self, cx: &mut Planner<'_, '_>, site: &Site, ready: &[StepId]) -> Vec<StepId> {
        self.check_account_block(cx, site);
        let after = self.bucket.block(cx, site, true, ready);
        let objects = self.opened(cx, site).into_iter().chain(self.objects(site)).collect();
        let opened = self.set_policy(cx, site, objects, &after);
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

    /// Whether the two have their documents in one place.
    pub(crate) fn is_where(&self, other: &IssuerBucket) -> bool {
        (&self.bucket.name, &self.prefix) == (&other.bucket.name, &other.prefix)
    }

    /// Where the keys are, if they are there and ours.
    pub(crate) fn own_keys(&self, cx: &mut Planner<'_, '_>, site: &Site) -> Option<String> {
        let [_, key] = self.keys();
        let tags = Tags::from_reply(
            cx.glance(self.bucket.call(site, "s3:GetObjectTagging", params! {"Key": &key})).list("TagSet"),
        );
        (site.owner.claim(&tags) == Claim::Ours).then(|| format!("s3://{}/{key}", self.bucket.name))
    }

    /// Call it once no role trusts the issuer. What tightship made for another cluster goes with its last user.
    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        let (seen, tags) = self.bucket.observe(cx, site);
        let may_go =
            |tags: &Tags| if self.public { Owner::is_tightships(tags) } else { site.owner.claim(tags) == Claim::Ours };
        let stays = self.bucket.remove_where(cx, site, &self.keys(), may_go);
        if stays && self.public && seen.found().is_some() && Owner::is_tightships(&tags) {
            let all = self.opened(cx, site);
            let others: BTreeSet<_> = all.iter().filter(|arn| !self.objects(site).contains(arn)).cloned().collect();
            if !others.is_empty() && others != all {
                let finding =
                    cx.finding(Rule::LeftBehind, format!("the policy of {} still names the documents", cx.subject()));
                cx.tidy(finding, |cx| drop(self.set_policy(cx, site, others, &[])));
            }
        }
    }
}
