//! The private, encrypted bucket from which the bootstrap machine reads its Ignition config.

use serde_json::{Value as Json, json};
use tightship_call::{Needs, Reply, Secret, Statement, StepId, Tags, params};
use tightship_iam::least;
use tightship_iam::text::{ANY, ID};
use tightship_source::{Finding, Rule, Span};

use super::Handle;
use super::bucket::Bucket;
use crate::Planner;
use crate::owner::{Claim, Site};

const KEY: &str = "bootstrap.ign";
const DIGEST: &str = "tightship:sha256";
const WHY: &str = "the bootstrap machine reads its Ignition config";

#[derive(Clone, Debug)]
pub(crate) struct IgnitionBucket(pub Bucket);

impl IgnitionBucket {
    pub(crate) fn new(site: &Site, origin: Span) -> IgnitionBucket {
        IgnitionBucket(Bucket { name: format!("openshift-bootstrap-data-{}", site.owner.cluster), origin })
    }

    /// The right to read the config.
    pub(crate) fn needs(&self, site: &Site) -> Needs {
        let (actions, resources) = (vec!["s3:GetObject".into()], vec![self.0.arn_of(site, KEY)]);
        Needs::new(vec![Statement {
            why: WHY.into(),
            allows: true,
            actions,
            resources,
            condition: None,
            optional: false,
        }])
    }

    /// The user data that leads to the config. An export uploads the file as it is then, so it cannot pin its digest.
    pub(crate) fn pointer(&self, site: &Site, content: &Secret) -> String {
        let source = format!("s3://{}/{KEY}", self.0.name);
        let replace = match site.owner.exporting {
            true => json!({"source": source}),
            false => json!({"source": source, "verification": {"hash": format!("sha256-{}", content.digest())}}),
        };
        json!({"ignition": {"version": "3.1.0", "config": {"replace": replace}}}).to_string()
    }

    /// Lets a brought role read the config. Where only its name is known, it is named under any path.
    fn policy(&self, cx: &mut Planner<'_, '_>, site: &Site, role: &Handle) -> Json {
        let resource = self.0.arn_of(site, KEY);
        let is_exact = |arn: &&String| !arn.contains([ANY, ID]);
        if let Some(arn) = role.fact.arns.first().filter(is_exact).filter(|_| role.fact.arns.len() == 1) {
            return least::document(vec![
                json!({"Effect": "Allow", "Principal": {"AWS": arn}, "Action": "s3:GetObject", "Resource": resource}),
            ]);
        }
        if role.fact.arns.is_empty() && (cx.is_live() || site.owner.exporting) {
            let finding = Finding::input(
                "the bucket's policy must name the role in the control plane's profile, which is not known",
                self.0.origin,
            );
            cx.report(
                finding.help("give a snapshot that has the profile, or name a role in Settings' `roles.bootstrap`"),
            );
        }
        let patterns: Vec<_> = role.fact.arns.iter().map(|arn| arn.replace(ANY, "*")).collect();
        let condition = json!({"StringEquals": {"aws:PrincipalAccount": site.target.account}, "ArnLike": {"aws:PrincipalArn": patterns}});
        least::document(vec![
            json!({"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "s3:GetObject", "Resource": resource, "Condition": condition}),
        ])
    }

    /// Returns the steps after which the config can be read. It is uploaded only for a machine that `is_awaited`.
    pub(crate) fn ensure(
        &self,
        cx: &mut Planner<'_, '_>,
        site: &Site,
        content: &Secret,
        reader: Option<&Handle>,
        is_awaited: bool,
    ) -> Vec<StepId> {
        let bucket = &self.0;
        let (seen, tags) = bucket.observe(cx, site);
        bucket.contents(cx, site);
        if seen.found().is_some() && !site.owner.owns(cx, &tags) {
            return Vec::new();
        }
        let mut ready = bucket.ensure(cx, site, seen, tags);
        ready = bucket.block(cx, site, false, &ready);
        if cx
            .read(bucket.call(site, "s3:GetBucketEncryption", params! {}))
            .found()
            .is_none_or(|reply| reply.list("Rule").is_empty())
        {
            let rules = [params! {"ApplyServerSideEncryptionByDefault": params! {"SSEAlgorithm": "AES256"}}];
            let params = params! {"ServerSideEncryptionConfiguration": params! {"Rules": rules}};
            ready = vec![cx.update(bucket.call(site, "s3:PutBucketEncryption", params), &ready)];
        }
        if let Some(role) = reader {
            let policy = self.policy(cx, site, role);
            ready = bucket.set_policy(cx, site, (&policy, &format!("{WHY}: s3:GetObject")), &ready);
        }
        let (stored, digest) = (bucket.object_tags(cx, site, KEY), content.digest());
        if is_awaited && stored.is_none_or(|tags| tags.get(DIGEST) != Some(&digest) && site.owner.owns(cx, &tags)) {
            let mark = if site.owner.exporting { Tags::default() } else { Tags::default().with(DIGEST, digest) };
            let put = bucket.put(site, KEY, content.into(), &mark).with("ServerSideEncryption", "AES256");
            ready = vec![cx.create(put, &ready)];
        }
        ready
    }

    pub(crate) fn remove(&self, cx: &mut Planner<'_, '_>, site: &Site) {
        let (seen, tags) = self.0.observe(cx, site);
        if seen.found().is_some() && site.owner.claim(&tags) == Claim::Foreign {
            cx.report(cx.finding(
                Rule::LeftBehind,
                format!("{} stays, because it does not have tightship's tags", cx.subject()),
            ));
        }
        self.0.remove(cx, site, &[KEY.into()]);
    }
}
