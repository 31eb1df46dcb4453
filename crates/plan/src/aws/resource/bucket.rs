//! An S3 bucket and our objects in it.

use serde_json::Value as Json;
use tightship_call::{Call, Param, Reply, Seen, StepId, Tags, params};
use tightship_inputs::is_spelt_with;
use tightship_source::{Rule, Span};

use super::agrees;
use super::role::is_same_policy;
use crate::owner::{Claim, Site};
use crate::ownership::Ownership;
use crate::{Goal, Planner};

#[derive(Clone, Debug)]
pub(crate) struct Bucket {
    pub name: String,
    pub origin: Span,
}

impl Bucket {
    pub(super) fn call(&self, site: &Site, api: &str, params: Param) -> Call {
        // Bucket names are global, so someone else may hold this one.
        site.target.call(api, params.with("Bucket", &self.name).with("ExpectedBucketOwner", &site.target.account))
    }

    pub(crate) fn arn_of(&self, site: &Site, key: &str) -> String {
        format!("arn:{}:s3:::{}/{key}", site.target.partition().name, self.name)
    }

    /// Whether it exists, and its tags or else the ones that we would give it.
    pub(crate) fn observe<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> (Seen<'a>, Tags) {
        cx.on(format!("bucket {}", self.name), self.origin);
        let seen = cx.read(self.call(site, "s3:GetBucketTagging", params! {}));
        (seen, if seen.found().is_some() { Tags::from_reply(seen.list("TagSet")) } else { site.tags.clone() })
    }

    /// An object's tags; nothing if it does not exist.
    pub(super) fn object_tags(&self, cx: &mut Planner<'_, '_>, site: &Site, key: &str) -> Option<Tags> {
        cx.on(format!("object {}/{key}", self.name), self.origin);
        let seen = cx.read(self.call(site, "s3:GetObjectTagging", params! {"Key": key}));
        seen.found().map(|reply| Tags::from_reply(reply.list("TagSet")))
    }

    /// What is in the bucket. Without the right to list it, S3 would also not say that an object is missing.
    pub(super) fn contents<'a>(&self, cx: &mut Planner<'_, 'a>, site: &Site) -> Seen<'a> {
        cx.read(self.call(site, "s3:ListObjectsV2", params! {"MaxKeys": 10}))
    }

    /// Makes a bucket that was not `seen`, or mends the `tags` of one that was. Returns the step to follow.
    pub(super) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, seen: Seen<'_>, tags: Tags) -> Vec<StepId> {
        if !is_spelt_with(&self.name, "-.", 63) || self.name != self.name.to_lowercase() {
            cx.report(cx.finding(Rule::NameInvalid, format!("`{}` cannot be a bucket's name", self.name)));
        }
        let mut ready = Vec::new();
        if seen.found().is_none() {
            let location = (site.target.region != "us-east-1").then_some(&site.target.region);
            let configuration = params! {"LocationConstraint": location, "Tags": &site.tags};
            let params = params! {"Bucket": &self.name, "CreateBucketConfiguration": configuration};
            ready.push(cx.create(site.target.call("s3:CreateBucket", params), &[]));
        }
        // S3 takes tags in the create call only since 2025, and what imitates it may drop them.
        if seen.found().is_none() || site.tags.missing_from(&tags).is_some() {
            let tagging = params! {"Tagging": params! {"TagSet": &tags.and(&site.tags)}};
            ready = vec![cx.update(self.call(site, "s3:PutBucketTagging", tagging), &ready)];
        }
        ready
    }

    /// Blocks public ACLs, and public policies too unless it is to have one.
    pub(super) fn block(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        is_public: bool,
        after: &[StepId],
    ) -> Vec<StepId> {
        let block = params! {"BlockPublicAcls": true, "IgnorePublicAcls": true, "BlockPublicPolicy": !is_public, "RestrictPublicBuckets": !is_public};
        if cx
            .read(self.call(site, "s3:GetPublicAccessBlock", params! {}))
            .found()
            .is_some_and(|actual| agrees(&block, actual))
        {
            return after.to_vec();
        }
        vec![cx.update(
            self.call(site, "s3:PutPublicAccessBlock", params! {"PublicAccessBlockConfiguration": block}),
            after,
        )]
    }

    pub(super) fn set_policy(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        (policy, why): (&Json, &str),
        after: &[StepId],
    ) -> Vec<StepId> {
        let get = self.call(site, "s3:GetBucketPolicy", params! {});
        let actual = if cx.goal == Goal::Apply { cx.read(get) } else { cx.peek(&get) };
        if actual.found().is_some_and(|actual| is_same_policy(policy, actual.text("Body"))) {
            return after.to_vec();
        }
        cx.because(vec![why.to_owned()]);
        vec![cx.update(self.call(site, "s3:PutBucketPolicy", params! {"Policy": policy.to_string()}), after)]
    }

    /// The call that writes an object. That takes only ten tags: ours, `more`, and as many of the user's as fit.
    pub(super) fn put(&self, site: &Site, key: &str, body: Param, more: &Tags) -> Call {
        let own = site.owner.tags().and(more);
        let users = site.tags.0.clone().into_iter().filter(|(key, _)| own.get(key).is_none()).take(10 - own.0.len());
        let tags = Tags(users.collect()).and(&own);
        self.call(
            site,
            "s3:PutObject",
            params! {"Key": key, "Body": body, "ContentType": "application/json", "Tagging": &tags},
        )
    }

    /// Removes those of the objects that are ours, and the bucket if it is ours and that empties it.
    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site, keys: &[String]) {
        self.remove_where(cx, site, keys, |tags| site.owner.claim(tags) == Claim::Ours);
    }

    /// The same, for whatever `may_go` by its tags. Says whether the bucket stays.
    pub(super) fn remove_where(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        keys: &[String],
        may_go: impl Fn(&Tags) -> bool,
    ) -> bool {
        let (seen, tags) = self.observe(cx, site);
        if !cx.may_exist(seen) {
            return false;
        }
        let delete =
            |cx: &mut Planner<'_, '_>, [api, read]: [&str; 2], params: Param, tags: &Tags, after: &[StepId]| {
                let step = cx.delete(self.call(site, api, params.clone()), after);
                cx.amend(step, |step| {
                    step.ownership = Some(Ownership::new(self.call(site, read, params), "TagSet", tags))
                });
                step
            };
        let contents = self.contents(cx, site);
        let (mut emptied, mut gone) = (Vec::new(), Vec::new());
        for key in keys {
            let tags = self.object_tags(cx, site, key).or((!cx.is_live()).then(|| site.tags.clone()));
            if let Some(tags) = tags.filter(&may_go) {
                emptied.push(delete(cx, ["s3:DeleteObject", "s3:GetObjectTagging"], params! {"Key": key}, &tags, &[]));
                gone.push(key.as_str());
            }
        }
        cx.on(format!("bucket {}", self.name), self.origin);
        let other = contents.list("Contents").iter().find(|object| !gone.contains(&object.text("Key")));
        match other {
            None if may_go(&tags) => {
                delete(cx, ["s3:DeleteBucket", "s3:GetBucketTagging"], params! {}, &tags, &emptied);
                return false;
            }
            Some(other) if site.owner.claim(&tags) == Claim::Ours => {
                let message = format!("{} stays, because it also holds `{}`", cx.subject(), other.text("Key"));
                cx.report(cx.finding(Rule::LeftBehind, message));
            }
            _ => {}
        }
        true
    }
}
