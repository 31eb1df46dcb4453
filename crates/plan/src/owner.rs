//! What is ours, going by its tags, in any cloud.

use tightship_call::{CLUSTER, DOMAIN, EXPORTED, Param, Tags, Target};
use tightship_source::Rule;

use crate::creation::Token;
use crate::{Goal, Planner};

/// The cluster that things are made for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    /// The infra id.
    pub cluster: String,
    /// `<name>.<baseDomain>`, which tells two clusters of one name apart.
    pub domain: String,
    /// Whether things are being exported for another team to make.
    pub exporting: bool,
}

/// Whose a thing is, going by its tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Ours,
    /// Made for this cluster from an export. It counts as brought.
    Exported,
    /// Made by tightship for another cluster.
    OtherCluster,
    Foreign,
}

impl Owner {
    pub fn tags(&self) -> Tags {
        let tags = Tags::default().with(CLUSTER, &self.cluster).with(DOMAIN, &self.domain);
        if self.exporting { tags.with(EXPORTED, "true") } else { tags }
    }

    /// The key by which Kubernetes marks what belongs to the cluster.
    pub fn kubernetes_key(&self) -> String {
        format!("kubernetes.io/cluster/{}", self.cluster)
    }

    /// Whether tightship made it for this domain, under whichever infra id, and not through an export.
    pub fn has_made(&self, tags: &Tags) -> bool {
        tags.get(DOMAIN) == Some(&self.domain) && self.claim(tags) != Claim::Exported
    }

    /// Whether tightship made it, for this cluster or another, and not through an export.
    pub fn is_tightships(tags: &Tags) -> bool {
        tags.get(CLUSTER).is_some() && tags.get(DOMAIN).is_some() && tags.get(EXPORTED).is_none()
    }

    pub fn claim(&self, tags: &Tags) -> Claim {
        match (tags.get(CLUSTER), tags.get(DOMAIN)) {
            (None, _) => Claim::Foreign,
            (Some(cluster), domain) if cluster != self.cluster || domain != Some(&self.domain) => Claim::OtherCluster,
            _ if tags.get(EXPORTED).is_some() => Claim::Exported,
            _ => Claim::Ours,
        }
    }

    /// Whether the planner's subject, which exists with these tags, may be changed. If not, the plan says why.
    pub(crate) fn owns(&self, cx: &mut Planner<'_, '_>, tags: &Tags) -> bool {
        let subject = cx.subject();
        let finding = match (self.claim(tags), cx.goal) {
            (Claim::Ours, _) => return true,
            (Claim::Exported, _) => {
                cx.assume(format!("{subject} was made from an export, so it counts as brought and is left as it is"));
                return false;
            }
            // It was made before this cluster had its infra id, and is removed under the name that it had then.
            (Claim::OtherCluster, Goal::Destroy)
                if tags.get(DOMAIN) == Some(&self.domain)
                    && tags.get(CLUSTER).is_some_and(|name| self.domain.starts_with(&format!("{name}."))) =>
            {
                return false;
            }
            (Claim::OtherCluster, _) => {
                let (cluster, domain) = (tags.get(CLUSTER).unwrap_or("?"), tags.get(DOMAIN).unwrap_or("?"));
                cx.finding(Rule::NotOurs, format!("{subject} belongs to another cluster, `{cluster}` of `{domain}`"))
                    .note(format!("these inputs describe `{}` of `{}`", self.cluster, self.domain))
                    .help("give this cluster its own infra id with `--infra-id`, or its own names in Settings")
            }
            (Claim::Foreign, Goal::Apply) => {
                cx.finding(Rule::NotOurs, format!("{subject} exists, and tightship did not make it")).help(
                    "only what carries tightship's tags is changed; bring it by name, remove it, or use another name",
                )
            }
            (Claim::Foreign, Goal::Destroy) => cx
                .finding(Rule::NotOurs, format!("{subject} is left alone, because tightship did not make it"))
                .severity(tightship_source::Severity::Warning),
        };
        cx.report(finding);
        false
    }
}

/// Where resources are made, for whom, and with which tags.
#[derive(Clone, Debug)]
pub struct Site {
    pub target: Target,
    pub owner: Owner,
    /// The user's tags and the owner's.
    pub tags: Tags,
}

impl Site {
    /// The client token for the planner's subject, which is in `parent`.
    pub(crate) fn token(&self, cx: &Planner<'_, '_>, parent: &Param) -> Token {
        let Owner { cluster, domain, exporting } = &self.owner;
        let seed = format!("{} {cluster} {domain} {exporting} {}", self.target.region, cx.subject());
        Token { parameter: "ClientToken", prefix: String::new(), seed, parent: parent.clone(), generation: 0 }
    }

    pub fn with_tags(&self, more: &Tags) -> Site {
        Site { tags: self.tags.clone().and(more), ..self.clone() }
    }
}
