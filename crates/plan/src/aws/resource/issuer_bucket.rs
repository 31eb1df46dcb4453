//! The bucket from which AWS reads an issuer's discovery document and keys. In a brought one, only our objects are ours.

use serde_json::{Value as Json, json};
use tightship_iam::least;
use tightship_source::{Finding, Rule, Span};

use super::role::is_same_policy;
use super::{Site, agrees};
use crate::aws::{Claim, Tags};
use crate::input::is_spelt_with;
use crate::{Call, Param, Planner, Reply, Seen, StepId};

#[derive(Clone, Debug)]
pub struct IssuerBucket {
    name: String,
    /// The issuer's path, as the start of an object's key.
    prefix: String,
    issuer: String,
    /// Whether the issuer is the bucket itself. Otherwise something else serves it, and it stays private.
    public: bool,
    origin: Span,
}

impl IssuerBucket {
    /// ccoctl's issuer for a cluster.
    pub fn default_issuer(site: &Site) -> String {
        format!("https://{}-oidc.s3.{}.{}", site.owner.cluster, site.target.region, site.target.partition().dns_suffix)
    }

    pub fn new(site: &Site, issuer: &str, origin: Span) -> IssuerBucket {
        let address = issuer.trim_start_matches("https://");
        let (host, path) = address.split_once('/').unwrap_or((address, ""));
        let own = host.strip_suffix(&format!(".s3.{}.{}", site.target.region, site.target.partition().dns_suffix));
        IssuerBucket {
            name: own.map_or_else(|| format!("{}-oidc", site.owner.cluster), str::to_owned),
            prefix: path.split('/').filter(|part| !part.is_empty()).map(|part| format!("{part}/")).collect(),
            issuer: issuer.to_owned(),
            public: own.is_some(),
            origin,
        }
    }

    fn call(&self, site: &Site, api: &str, params: Param) -> Call {
        // Bucket names are global, so someone else may hold this one.
        site.target.call(api, params.with("Bucket", &self.name).with("ExpectedBucketOwner", &site.target.account))
    }

    fn keys(&self) -> [String; 2] {
        [".well-known/openid-configuration", "keys.json"].map(|name| format!("{}{name}", self.prefix))
    }

    fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> (Seen<'a>, Tags) {
        cx.on(format!("bucket {}", self.name), self.origin);
        let seen = cx.read(self.call(site, "s3:GetBucketTagging", params! {}));
        (seen, if seen.found().is_some() { Tags::from_reply(seen.list("TagSet")) } else { site.tags.clone() })
    }

    /// An object's tags; nothing if it does not exist.
    fn object_tags(&self, cx: &mut Planner<'_, '_>, site: &Site, key: &str) -> Option<Tags> {
        cx.on(format!("object {}/{key}", self.name), self.origin);
        let seen = cx.read(self.call(site, "s3:GetObjectTagging", params! {"Key": key}));
        seen.found().map(|reply| Tags::from_reply(reply.list("TagSet")))
    }

    /// What is in the bucket. Without the right to list it, S3 would also not say that an object is missing.
    fn contents<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.read(self.call(site, "s3:ListObjectsV2", params! {"MaxKeys": 10}))
    }

    pub fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, keys: &[&Json]) -> Vec<StepId> {
        let (seen, tags) = self.observe(cx, site);
        if !is_spelt_with(&self.name, "-.", 63) || self.name != self.name.to_lowercase() {
            cx.report(cx.finding(Rule::NameInvalid, format!("`{}` cannot be a bucket's name", self.name)));
        }
        if !self.public {
            let message = format!("the issuer `{}` is not a bucket in `{}`", self.issuer, site.target.region);
            let help =
                format!("its documents go in the private bucket `{}`; serve that at the issuer's address", self.name);
            cx.report(Finding::new(Rule::IssuerUnserved, message, self.origin).help(help));
        }
        self.contents(cx, site);
        let mut ready = Vec::new();
        if seen.found().is_none() {
            let location = (site.target.region != "us-east-1").then_some(&site.target.region);
            let configuration = params! {"LocationConstraint": location, "Tags": &site.tags};
            ready.push(cx.create(
                site.target.call(
                    "s3:CreateBucket",
                    params! {"Bucket": &self.name, "CreateBucketConfiguration": configuration},
                ),
                &[],
            ));
        }
        if site.owner.claim(&tags) == Claim::Ours || seen.found().is_none() {
            // S3 takes tags in the create call only since 2025, and what imitates it may drop them.
            if seen.found().is_none() || site.tags.missing_from(&tags).is_some() {
                let tagging = params! {"Tagging": params! {"TagSet": &tags.and(&site.tags)}};
                ready = vec![cx.update(self.call(site, "s3:PutBucketTagging", tagging), &ready)];
            }
            if self.public {
                self.open(cx, site, &ready);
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
        documents.filter_map(|(key, content)| self.put(cx, site, &key, &content, &ready)).collect()
    }

    /// Lets anyone read the two documents, and nothing else.
    fn open(&self, cx: &mut Planner<'_, '_>, site: &Site, ready: &[StepId]) {
        let block = params! {"BlockPublicAcls": true, "IgnorePublicAcls": true, "BlockPublicPolicy": false, "RestrictPublicBuckets": false};
        let mut after = ready.to_vec();
        if !cx
            .read(self.call(site, "s3:GetPublicAccessBlock", params! {}))
            .found()
            .is_some_and(|actual| agrees(&block, actual))
        {
            after = vec![cx.update(
                self.call(site, "s3:PutPublicAccessBlock", params! {"PublicAccessBlockConfiguration": block}),
                &after,
            )];
        }
        let objects = self.keys().map(|key| format!("arn:{}:s3:::{}/{key}", site.target.partition().name, self.name));
        let policy = least::document(vec![
            json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects}),
        ]);
        let actual = cx.read(self.call(site, "s3:GetBucketPolicy", params! {}));
        if !actual.found().is_some_and(|actual| is_same_policy(&policy, actual.text("Body"))) {
            cx.because(vec!["AWS fetches the issuer's documents without credentials: s3:GetObject".into()]);
            cx.update(self.call(site, "s3:PutBucketPolicy", params! {"Policy": policy.to_string()}), &after);
        }
    }

    fn put(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        key: &str,
        content: &Json,
        after: &[StepId],
    ) -> Option<StepId> {
        let tags = self.object_tags(cx, site, key);
        let actual = cx.read(self.call(site, "s3:GetObject", params! {"Key": key}));
        let is_current =
            actual.found().is_some_and(|actual| actual.text("Body").parse::<Json>().is_ok_and(|body| body == *content));
        if is_current || tags.is_some_and(|tags| !site.owner.owns(cx, &tags)) {
            return None;
        }
        // An object takes only ten tags, so it gets ours and as many of the user's as fit.
        let own = site.owner.tags();
        let tags = Tags(
            site.tags.0.clone().into_iter().filter(|(key, _)| own.get(key).is_none()).take(10 - own.0.len()).collect(),
        )
        .and(&own);
        let params =
            params! {"Key": key, "Body": format!("{content:#}\n"), "ContentType": "application/json", "Tagging": &tags};
        Some(cx.create(self.call(site, "s3:PutObject", params), after))
    }

    pub fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        let (seen, tags) = self.observe(cx, site);
        if !cx.may_exist(seen) {
            return;
        }
        let contents = self.contents(cx, site);
        let (mut emptied, mut gone) = (Vec::new(), Vec::new());
        for key in self.keys() {
            let tags = self.object_tags(cx, site, &key);
            if !cx.is_live() || tags.is_some_and(|tags| site.owner.claim(&tags) == Claim::Ours) {
                emptied.push(cx.delete(self.call(site, "s3:DeleteObject", params! {"Key": &key}), &[]));
                gone.push(key);
            }
        }
        cx.on(format!("bucket {}", self.name), self.origin);
        match (
            site.owner.claim(&tags),
            contents.list("Contents").iter().find(|object| !gone.iter().any(|key| key == object.text("Key"))),
        ) {
            (Claim::Ours, None) => {
                cx.delete(self.call(site, "s3:DeleteBucket", params! {}), &emptied);
            }
            (Claim::Ours, Some(other)) => {
                cx.report(cx.finding(
                    Rule::LeftBehind,
                    format!("{} stays, because it also holds `{}`", cx.subject(), other.text("Key")),
                ));
            }
            _ => {}
        }
    }
}
