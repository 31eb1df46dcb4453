//! The policies given on the command line, and how they combine with what an account or a snapshot says.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tightship_iam::{Arn, Layer, Policy};
use tightship_plan::Target;
use tightship_plan::aws::{Actor, Organization, Snapshot};
use tightship_plan::forecast::presuming_enough;
use tightship_source::{Document, Field, Finding, Node, Problems, Rule, Severity, Sources, Span, parse};

use crate::cli::AwsArgs;
use crate::load;

/// Each layer is there if its flag was given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guardrails {
    pub(crate) identity: Option<Layer>,
    boundary: Option<Layer>,
    scps: Option<Layer>,
    rcps: Option<Layer>,
}

/// The policy in a document: the document itself, or what an `aws iam` or `aws organizations` command wraps it in.
pub(crate) fn policy_in(document: &Document) -> Option<&Node> {
    let root = &document.root;
    let wrapped = || root.get("Policy")?.get("Content");
    let version = || root.get("PolicyVersion")?.get("Document");
    root.get("Statement").map(|_| root).or_else(wrapped).or_else(version).or_else(|| root.get("PolicyDocument"))
}

fn read_policy(document: &Document, number: usize, sources: &mut Sources, problems: &Problems) -> Option<Policy> {
    let file = sources.name(document.file());
    let name = if number == 0 { file.to_owned() } else { format!("{file} ({})", number + 1) };
    let Some(node) = policy_in(document) else {
        problems.push(Finding::input("this is not a policy: it has no `Statement`", document.root.span));
        sources.withhold(document.file());
        return None;
    };
    let Some(text) = node.text() else { return Some(Policy::read(&name, Field::new(node, problems))) };
    // A policy inside a string becomes a file of its own, so that findings can point into it.
    let inner = sources.add(&format!("{name} (Content)"), text);
    let documents = parse(sources, inner).map_err(|error| problems.push(error)).ok()?;
    let name =
        document.root.at(&["Policy", "PolicySummary", "Name"].map(Into::into)).and_then(Node::text).unwrap_or(&name);
    let empty = || problems.push(Finding::input("the policy is empty", node.span));
    documents.first().map(|document| Policy::read(name, document.field(problems))).ok_or_else(empty).ok()
}

fn read_layer(paths: &[PathBuf], takes_principals: bool, sources: &mut Sources, problems: &Problems) -> Option<Layer> {
    let mut policies = Vec::new();
    for path in paths {
        let before = policies.len();
        let files = load::files(std::slice::from_ref(path), &[], problems);
        for file in &files {
            let Some(id) = load::read(file, &["yaml", "yml", "json"], sources, problems) else {
                let message = format!("skipped `{}`, which is not named as JSON or YAML", file.path.display());
                problems.push(
                    Finding::new(Rule::InputSkipped, message, Span::NOWHERE)
                        .severity(Severity::Warning)
                        .help("if it is a policy, name the file itself"),
                );
                continue;
            };
            let documents = load::documents(id, sources, problems);
            policies.extend(
                documents.iter().enumerate().filter_map(|(number, each)| read_policy(each, number, sources, problems)),
            );
        }
        if policies.len() == before && !problems.has_errors() {
            problems.push(Finding::input(format!("there is no policy in `{}`", path.display()), Span::NOWHERE));
        }
    }
    for statement in policies
        .iter()
        .flat_map(|policy| &policy.statements)
        .filter(|each| each.names_principals() && !takes_principals)
    {
        problems.push(Finding::input("only a resource policy or an RCP has a `Principal`", statement.span));
    }
    (!paths.is_empty()).then(|| Layer::of(policies))
}

impl Guardrails {
    pub(crate) fn read(args: &AwsArgs, sources: &mut Sources, problems: &Problems) -> Guardrails {
        Guardrails {
            identity: read_layer(&args.policy, false, sources, problems),
            boundary: read_layer(args.boundary.as_slice(), false, sources, problems),
            scps: read_layer(&args.scp, false, sources, problems),
            rcps: read_layer(&args.rcp, true, sources, problems),
        }
    }

    /// The names of these policies, and of those that are `known` to be over the account.
    pub(crate) fn names(&self, known: &Snapshot) -> BTreeSet<String> {
        let levels =
            known.organization.iter().flat_map(|organization| organization.scps.iter().chain(&organization.rcps));
        let layers = [&self.identity, &self.boundary, &self.scps, &self.rcps].into_iter().flatten().chain(levels);
        layers.flat_map(|layer| &layer.policies).map(|policy| policy.name.clone()).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        [&self.identity, &self.boundary, &self.scps, &self.rcps].iter().all(|layer| layer.is_none())
    }

    /// Takes the output of `aws organizations describe-policy`, which says itself what it is; and, if it
    /// `takes_bare` ones, any policy as an SCP.
    pub(crate) fn take(
        &mut self,
        document: &Document,
        takes_bare: bool,
        sources: &mut Sources,
        problems: &Problems,
    ) -> bool {
        let layer = match document.root.at(&["Policy", "PolicySummary", "Type"].map(Into::into)).and_then(Node::text) {
            Some("SERVICE_CONTROL_POLICY") => &mut self.scps,
            Some("RESOURCE_CONTROL_POLICY") => &mut self.rcps,
            _ if takes_bare && policy_in(document).is_some() => &mut self.scps,
            _ => return false,
        };
        layer.get_or_insert_default().policies.extend(read_policy(document, 0, sources, problems).map(Into::into));
        true
    }

    /// The account that the given policies name, if they name just one.
    pub(crate) fn named_account(&self) -> Option<String> {
        let layers = [&self.identity, &self.boundary, &self.scps].into_iter().flatten();
        let statements = layers.flat_map(|layer| &layer.policies).flat_map(|policy| &policy.statements);
        let arns = statements
            .flat_map(|statement| statement.resource_patterns().chain(statement.values_for("aws:PrincipalArn")));
        let is_account = |part: &&str| part.len() == 12 && part.bytes().all(|byte| byte.is_ascii_digit());
        let accounts: BTreeSet<_> = arns.filter_map(|arn| arn.split(':').nth(4)).filter(is_account).collect();
        accounts.first().filter(|_| accounts.len() == 1).map(|account| (*account).to_owned())
    }

    /// The organisation's guardrails: those that are `known`, and those given, as a level below them.
    pub(crate) fn organization(&self, known: &Snapshot, account: &str, notes: &mut BTreeSet<String>) -> Organization {
        let mut organization = known.organization.clone().unwrap_or_default();
        if known.organization.is_none() && self.scps.is_none() {
            notes.insert("SCPs were not checked; give them with `--scp`, or in a snapshot".into());
        }
        if organization.management_account.as_deref() == Some(account) {
            notes.insert(
                "this is the management account, which the organisation's own SCPs and RCPs do not bind".into(),
            );
            (organization.scps, organization.rcps, organization.management_account) = (Vec::new(), Vec::new(), None);
        }
        // What is given stands in for what could not be read. SCPs alone are taken to be all the guardrails there are.
        if self.scps.is_some() {
            organization.scps.retain(|level| level.unread.is_none() || !level.policies.is_empty());
        }
        if self.scps.is_some() || self.rcps.is_some() {
            organization.rcps.retain(|level| level.unread.is_none() || !level.policies.is_empty());
        }
        if let Some(mut level) = self.scps.clone() {
            if level.policies.iter().flat_map(|policy| &policy.statements).any(|statement| statement.allows) {
                notes.insert("the given SCPs sit beside an allow-all, so their Allows limit nothing; a snapshot keeps the real levels".into());
            }
            level.policies.push(Policy::allow_all("FullAWSAccess").into());
            organization.scps.push(level);
        }
        organization.rcps.extend(self.rcps.clone());
        organization
    }

    /// The caller, with the policies given and, for each layer that was not, what is `known` of it.
    pub(crate) fn caller(&self, name: &str, who: Who<'_>, known: &Snapshot, notes: &mut BTreeSet<String>) -> Actor {
        let Who { arn, target, presumed_capable } = who;
        let mut actor = arn
            .map_or_else(|| Actor::anyone(name, target.partition().name, &target.account), |arn| Actor::new(name, arn));
        let key =
            arn.map(|arn| format!("{}/{}", arn.kind().trim_start_matches("assumed-"), arn.name())).unwrap_or_default();
        match (arn.and_then(|arn| known.entity(arn)), known.unread.get(&key)) {
            (Some(entity), _) => actor = actor.being(entity),
            _ if arn.is_some_and(|arn| arn.resource() == "root") => {}
            (None, Some(reason)) => {
                actor.policies.identity = Layer::unread(format!("its policies could not be read ({reason})"));
                let unread = || Layer::unread(format!("its boundary could not be read ({reason})"));
                actor.policies.boundary = self.identity.is_some().then(unread);
            }
            _ if self.identity.is_some() => {
                notes.extend(
                    self.boundary
                        .is_none()
                        .then(|| format!("the {name} has no permissions boundary; give one with `--boundary`")),
                );
            }
            _ if known.lacks(&key) => actor.policies.identity = Layer::unread("it is not in the account's IAM"),
            _ if presumed_capable => {
                notes.insert(format!(
                    "the {name}'s own policies were not checked; give them with `--policy`, or in a snapshot"
                ));
                actor = presuming_enough(actor);
            }
            _ => actor.policies.identity = Layer::unread("its policies were not given"),
        }
        actor.policies.identity = self.identity.clone().unwrap_or(actor.policies.identity);
        actor.policies.boundary = self.boundary.clone().or(actor.policies.boundary);
        actor.within(&self.organization(known, &target.account, notes))
    }
}

/// Who a caller is, as far as that is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Who<'a> {
    pub(crate) arn: Option<&'a Arn>,
    pub(crate) target: &'a Target,
    /// Whether to take its own policies as sufficient if nothing is known of them.
    pub(crate) presumed_capable: bool,
}
