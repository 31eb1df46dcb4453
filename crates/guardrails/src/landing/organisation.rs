//! An organisation's policies with what they are attached to, and which of them reach one account.

use std::collections::BTreeMap;
use std::sync::Arc;

use tightship_iam::text::has_holes;
use tightship_iam::{LayerKind, Policy, Variables};
use tightship_source::{Coverage, Field, Finding, Node, Problems, Span, count, listed};

use crate::{Resources, managed};

/// What every form of the root is called here.
pub(super) const ROOT: &str = "Root";

/// Roots, OUs and accounts go by their ids or, where those are not known yet, by their names in the files.
#[derive(Clone, Debug, Default)]
pub struct Landing {
    pub(crate) policies: Vec<Attached>,
    pub(super) parents: BTreeMap<String, String>,
    /// Other names of accounts and OUs, by which a user may say which is meant.
    pub(super) aliases: BTreeMap<String, String>,
    /// Values for the blanks that the user does not fill.
    pub(crate) defaults: Variables,
    /// The keys and endpoints that the same files declare.
    pub(crate) resources: Resources,
}

#[derive(Clone, Debug)]
pub(crate) struct Attached {
    pub(crate) kind: LayerKind,
    pub(crate) policy: Arc<Policy>,
    pub(super) targets: Vec<String>,
    pub(super) span: Span,
}

/// What the user has said of where the account is.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Its id, or its name in the files.
    pub account: Option<String>,
    pub units: Vec<String>,
}

fn is_an_id(target: &str) -> bool {
    target.len() == 12 && target.bytes().all(|byte| byte.is_ascii_digit())
}

/// The warning for a part of a landing zone that could not be worked out.
pub(super) fn unread(what: &str, why: String, give: &str, span: Span) -> Finding {
    Finding::not_judged(Coverage::of(what, format!("`{what}`")).omitted(why, give), span)
}

impl Landing {
    /// Adds a policy of one of Organizations' types. Those that refuse no call of a cluster's are left out.
    pub(super) fn add(
        &mut self,
        (name, kind): (&str, &str),
        content: &Node,
        targets: Vec<String>,
        span: Span,
        problems: &Problems,
    ) {
        let content = Field::new(content, problems);
        let (kind, policy) = match kind {
            "SERVICE_CONTROL_POLICY" => (LayerKind::Scp, Policy::read_template(name, content)),
            "RESOURCE_CONTROL_POLICY" => (LayerKind::Rcp, Policy::read_template(name, content)),
            "TAG_POLICY" => (LayerKind::Tag, managed::denies(name, content)),
            "DECLARATIVE_POLICY_EC2" => (LayerKind::Ec2, managed::denies(name, content)),
            "S3_POLICY" => {
                return problems.push(unread(
                    name,
                    "it is an S3 policy".into(),
                    "see that no bucket must be public",
                    span,
                ));
            }
            _ => return,
        };
        self.policies.push(Attached { kind, policy: policy.into(), targets, span });
    }

    pub(crate) fn extend(&mut self, other: &Landing) {
        self.policies.extend(other.policies.iter().cloned());
        self.parents.extend(other.parents.clone());
        self.aliases.extend(other.aliases.clone());
        self.defaults.extend(other.defaults.clone());
    }

    fn node<'a>(&'a self, name: &'a str) -> &'a str {
        if name.starts_with("r-") { ROOT } else { self.aliases.get(name).map_or(name, String::as_str) }
    }

    /// What the account `id` is known to be under, itself included, and whether that is all.
    fn lineage<'a>(&'a self, id: &'a str, place: &'a Place) -> (Vec<&'a str>, bool) {
        let starts = [id].into_iter().chain(place.account.as_deref()).chain(place.units.iter().map(String::as_str));
        let (mut all, mut is_whole) = (Vec::new(), !place.units.is_empty());
        for start in starts {
            let up =
                std::iter::successors(Some(self.node(start)), |node| self.parents.get(*node).map(|it| self.node(it)));
            for node in up.take(self.parents.len() + 1) {
                is_whole |= node == ROOT;
                all.extend((node != ROOT && !all.contains(&node)).then_some(node));
            }
        }
        (all.into_iter().chain([ROOT]).rev().collect(), is_whole)
    }

    /// The policies that reach the account `id`, level by level from the root down, and a warning for those that may.
    pub(crate) fn over<'a>(
        &'a self,
        id: &'a str,
        place: &'a Place,
    ) -> (Vec<(&'a str, Vec<&'a Attached>)>, Option<Finding>) {
        let (lineage, is_whole) = self.lineage(id, place);
        let is_at = |each: &Attached, level: &str| each.targets.iter().any(|target| self.node(target) == level);
        // A blank may be any level at all. Another account is none of ours, and nor is another OU once ours are known.
        let may_reach = |target: &String| {
            target.contains("${") || if is_an_id(self.node(target)) { has_holes(id) && !is_whole } else { !is_whole }
        };
        let elsewhere = self.policies.iter().filter(|each| !lineage.iter().any(|level| is_at(each, level)));
        let open: Vec<_> = elsewhere.filter(|each| each.targets.iter().any(may_reach)).collect();
        let warning = open.first().map(|first| {
            let names = listed(open.iter().take(5).map(|each| &each.policy.name));
            let what = format!("{}, such as {names},", count(open.len(), "attached guardrail"));
            let give =
                "say which account it is with `--account`, by its id or its name there, or name its OUs with `--ou`";
            let blank = open.iter().flat_map(|each| &each.targets).find(|target| target.contains("${"));
            let coverage = match blank.filter(|_| is_whole) {
                Some(blank) => Coverage::of("attachments", what).omitted(
                    format!("the target `{blank}` is not known"),
                    "fill it in with `--var`, or give a plan or a state",
                ),
                None => Coverage::of("attachments", what)
                    .omitted("the account's place in the organisation is not known", give),
            };
            Finding::not_judged(coverage, first.span)
        });
        let at = |level: &'a str| (level, self.policies.iter().filter(|each| is_at(each, level)).collect());
        (lineage.iter().copied().map(at).collect(), warning)
    }
}
