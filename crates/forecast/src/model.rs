//! The model of other programs' calls, and its entries as calls. `docs/reference/model.md` describes the files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tightship_call::{
    Actor, Avoidable, Call, Credentials, Demand, Evidence, ExpectedCall, Fact, OnlyIf, Param, Phase, Provenance,
    Release, SentFrom, Tags, Target, params,
};
use tightship_iam::text::like_action;
use tightship_source::load;

use crate::bindings::{Bindings, Scope, UnboundError};

macro_rules! programs {
    ($($name:literal)*) => {
        vec![$(load::built_in($name, include_str!(concat!("../data/", $name, ".yaml")))),*]
    };
}

/// In the order in which their calls are listed.
pub(crate) static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    programs! {
        "rosa-creator" "rosa-service" "installer" "installer-cluster-api" "installer-terraform" "installer-destroy" "installer-azure" "installer-gcp"
        "bootstrap-machine" "node-pool" "control-plane-operator" "kms-provider" "cloud-controller" "machine-api" "ingress-operator"
        "storage-operator" "registry-operator" "network-operator" "credentials-operator" "credentials-operator-gcp"
        "operators-azure" "operators-gcp"
        "token-exchange" "volume-keys" "ccoctl" "hypershift-cli" "hypershift-operator" "installer-permissions"
    }
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ClusterKind {
    Standalone,
    Hosted,
    Azure,
    Gcp,
    Rosa,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Program {
    /// An actor's name, or `$name` where each item of a list has its own.
    pub(crate) actor: String,
    pub(crate) clusters: Vec<ClusterKind>,
    /// Whether upstream only asks for these permissions, and no call is known to use them.
    #[serde(default)]
    pub(crate) listed: bool,
    #[serde(default)]
    pub(crate) in_management_account: bool,
    from: Option<Release>,
    until: Option<Release>,
    sources: BTreeMap<String, Source>,
    /// Those of the entries that do not say.
    source: Option<String>,
    phase: Option<Phase>,
    #[serde(default)]
    sent_from: Host,
    /// Patterns for the ids of the entries that a running cluster has behind it. Those of its destroy are never among them.
    #[serde(default)]
    once: String,
    /// Parameters of each entry that has a `with` and names no `scope` of its own.
    common: Option<Json>,
    /// What the calls are for, each with patterns for the ids of its entries. The first that fits counts.
    purposes: serde_json::Map<String, Json>,
    pub(crate) entries: Vec<Entry>,
}

/// Where a program runs.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Host {
    #[default]
    Workstation,
    /// In the cluster's VPC or, for a hosted one, in the management cluster.
    ControlPlane,
    Nodes,
    RedHat,
    Aws,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Read(String),
    Recorded(String),
    Policy(String),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Entry {
    pub(crate) id: String,
    source: Option<String>,
    phase: Option<Phase>,
    by: Option<String>,
    /// A role that the actor assumes for the calls, if the name is set.
    #[serde(rename = "as")]
    role: Option<Name>,
    sent_from: Option<Host>,
    from: Option<Release>,
    until: Option<Release>,
    when: Option<String>,
    each: Option<String>,
    at: Option<String>,
    avoid: Option<Avoidable>,
    only_if: Option<String>,
    tolerated: Option<String>,
    /// Whether a key that AWS manages allows the calls to the whole account.
    #[serde(default)]
    granted: bool,
    if_permitted: Option<String>,
    region: Option<Region>,
    calls: String,
    /// On Azure and GCP, further permissions that the calls need in the same place.
    needs: Option<String>,
    /// The resource types that `tags` are sent for, in EC2's form.
    types: Option<String>,
    #[serde(default)]
    tags: Json,
    with: Option<Json>,
    #[serde(default)]
    on: BTreeMap<String, Known>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Region {
    /// Where Route 53 lives.
    Global,
    #[serde(untagged)]
    Bound(Name),
}

/// What is known of a resource: a binding's name, or the same written out.
#[derive(Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[expect(clippy::large_enum_variant, reason = "nearly all are written, and the model is read once")]
enum Known {
    Bound(Name),
    Written { id: Option<Json>, arns: Option<Json>, tags: Option<Json>, some: Option<Json>, keys: Option<Json> },
}

/// `$name`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Name(Json);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Name, &'static str> {
        if text.starts_with('$') { Ok(Name(text.into())) } else { Err("expected `$name`") }
    }
}

impl Known {
    /// A fact from `id`, `arns`, `keys`, and either `tags` (all that it has) or `some`.
    fn fact(&self, kind: &str, scope: Scope<'_>) -> Result<Fact, UnboundError> {
        let known = match self {
            Known::Bound(Name(name)) => scope.fill(name)?,
            Known::Written { id, arns, tags, some, keys } => {
                scope.fill(&json!({"id": id, "arns": arns, "tags": tags, "some": some, "keys": keys}))?
            }
        };
        let pairs = known.at("tags").items().iter().chain(known.at("some").items());
        let key = |(key, value): &(String, Param)| (key.clone(), value.text().filter(|text| !text.is_empty()));
        let is_a_list = |(_, value): &&(String, Param)| matches!(value, Param::List(_));
        let choice = |(key, all): &(String, Param)| (key.clone(), all.items().iter().filter_map(Param::text).collect());
        Ok(Fact {
            id: known.at("id").text(),
            arns: known.at("arns").items().iter().filter_map(Param::text).collect(),
            tags: Tags(pairs.filter_map(|tag| tag.at("Key").text().zip(tag.at("Value").text())).collect()),
            all_tags: *known.at("tags") != Param::Null,
            keys: known.at("keys").entries().iter().filter(|it| !is_a_list(it)).map(key).collect(),
            choices: known.at("keys").entries().iter().filter(is_a_list).map(choice).collect(),
            ..Fact::of(kind)
        })
    }
}

impl Entry {
    fn calls(&self, scope: Scope<'_>, target: &Target, common: Option<&Json>) -> Result<Vec<Call>, UnboundError> {
        let params = self.with.as_ref().map_or_else(|| Ok(params! {}), |with| scope.fill(with))?;
        let params = match common.filter(|_| *params.at("scope") == Param::Null) {
            Some(common) => {
                params.entries().iter().fold(scope.fill(common)?, |all, (name, value)| all.with(name, value))
            }
            None => params,
        };
        let params = match (Some(scope.fill(&self.tags)?).filter(|tags| !tags.items().is_empty()), &self.types) {
            (Some(tags), Some(types)) => {
                let specification = |kind| params! {"ResourceType": kind, "Tags": &tags};
                params.with("TagSpecifications", Param::list(types.split_whitespace().map(specification)))
            }
            (tags, _) => params.with("Tags", tags),
        };
        let facts: Vec<_> = self.on.iter().map(|(kind, known)| known.fact(kind, scope)).collect::<Result<_, _>>()?;
        let region = match &self.region {
            Some(Region::Global) => Some(target.partition().region_for("route53", "").to_owned()),
            Some(Region::Bound(Name(name))) => scope.fill(name)?.text(),
            None => None,
        };
        let role = self
            .role
            .as_ref()
            .map(|Name(name)| scope.fill(name))
            .transpose()?
            .and_then(|role| role.text()?.parse().ok());
        let target = role.map_or_else(|| target.clone(), |role| target.assuming(&role));
        let call = |api| {
            let mut call =
                Call { partial: self.with.is_none(), facts: facts.clone(), ..target.call(api, params.clone()) };
            call.target.region = region.clone().unwrap_or(call.target.region);
            call
        };
        let service = self.calls.split(':').next().unwrap_or_default();
        let needed = |action| {
            target.call(
                &format!("{service}:{action}"),
                params! {"scope": params.at("scope"), "project": params.at("project")},
            )
        };
        Ok(self
            .calls
            .split_whitespace()
            .map(call)
            .chain(self.needs.iter().flat_map(|all| all.split_whitespace()).map(needed))
            .collect())
    }
}

impl Program {
    pub(crate) fn entries_in(&self, release: Release) -> impl Iterator<Item = &Entry> {
        let holds = move |from: Option<Release>, until: Option<Release>| {
            from.is_none_or(|from| from <= release) && until.is_none_or(|until| release <= until)
        };
        self.entries.iter().filter(move |entry| holds(self.from, self.until) && holds(entry.from, entry.until))
    }

    pub(crate) fn is_only_for_an_install(&self, entry: &Entry) -> bool {
        let is_once = self.once.split_whitespace().any(|id| like_action(id, &entry.id));
        is_once && (self.listed || entry.phase.or(self.phase) != Some(Phase::Destroy))
    }

    fn provenance(&'static self, entry: &'static Entry) -> Result<Provenance, UnboundError> {
        let name = entry.source.as_ref().or(self.source.as_ref()).map_or("source", String::as_str);
        let (evidence, source) = match self.sources.get(name).ok_or_else(|| UnboundError(name.to_owned()))? {
            Source::Read(source) => (Evidence::Read, source),
            Source::Recorded(source) => (Evidence::Recorded, source),
            Source::Policy(source) => (Evidence::Policy, source),
        };
        let fits =
            |ids: &Json| ids.as_str().into_iter().flat_map(str::split_whitespace).any(|id| like_action(id, &entry.id));
        let (purpose, _) =
            self.purposes.iter().find(|(_, ids)| fits(ids)).ok_or_else(|| UnboundError("purpose".into()))?;
        Ok(Provenance { id: &entry.id, purpose, source, evidence, is_once: self.is_only_for_an_install(entry) })
    }

    /// The calls of an entry for one item, whether or not its `when` holds.
    fn expect_in(
        &'static self,
        entry: &'static Entry,
        scope: Scope<'_>,
        actors: &[Arc<Actor>],
        target: &Target,
    ) -> Result<Vec<ExpectedCall>, UnboundError> {
        let text = |template: &str| Ok(scope.fill(&template.into())?.text());
        let name = text(entry.by.as_ref().unwrap_or(&self.actor))?.ok_or_else(|| UnboundError(self.actor.clone()))?;
        let actor = actors.iter().find(|actor| actor.name == name).ok_or(UnboundError(name))?;
        let phase = entry.phase.or(self.phase).ok_or_else(|| UnboundError("phase".into()))?;
        let origin = entry.at.as_deref().map_or(Ok(scope.inner.origin), |name| scope.outer.place_of(name))?;
        let provenance = Some(self.provenance(entry)?);
        let is_inferred = provenance.is_some_and(|it| it.evidence == Evidence::Policy);
        let case = entry.only_if.as_deref().map_or(Ok(None), text)?;
        let case =
            case.or(is_inferred.then(|| "ROSA's service makes this call, which only its policy suggests".into()));
        let right = entry.if_permitted.as_deref().map_or(Ok(None), text)?;
        let only_if = case.map(OnlyIf::Case).or(right.map(OnlyIf::Permitted));
        let demand = match (self.listed, entry.granted) {
            (true, _) => Demand::Listed,
            (_, true) => Demand::Granted,
            _ => Demand::Call,
        };
        let sent_from = match entry.sent_from.unwrap_or(self.sent_from) {
            Host::Workstation if actor.is_of_rosa && matches!(actor.credentials, Credentials::Principal(_)) => {
                SentFrom::RedHat
            }
            Host::Workstation => SentFrom::Workstation,
            Host::RedHat => SentFrom::RedHat,
            Host::ControlPlane if actor.is_of_rosa && scope.holds("hosted")? => SentFrom::RedHat,
            Host::ControlPlane if scope.holds("hosted")? => SentFrom::ManagementCluster,
            Host::ControlPlane | Host::Nodes => {
                SentFrom::Vpc(scope.outer.vpc.clone().ok_or_else(|| UnboundError("the VPC".into()))?)
            }
            Host::Aws => SentFrom::Aws,
        };
        let expected = |call| ExpectedCall {
            sent_from: sent_from.clone(),
            demand,
            only_if: only_if.clone(),
            tolerated: entry.tolerated.as_deref(),
            phase: Some(phase),
            provenance,
            avoidable: entry.avoid,
            ..ExpectedCall::certain(actor, call, origin)
        };
        Ok(entry.calls(scope, target, self.common.as_ref())?.into_iter().map(expected).collect())
    }

    /// The calls that one of its entries comes to.
    pub(crate) fn expect(
        &'static self,
        entry: &'static Entry,
        actors: &[Arc<Actor>],
        bindings: &Bindings,
        target: &Target,
    ) -> Result<Vec<ExpectedCall>, UnboundError> {
        let mut all = Vec::new();
        for scope in bindings.scopes(entry.each.as_deref())? {
            if entry.when.as_ref().map_or(Ok(true), |words| scope.holds(words))? {
                all.extend(self.expect_in(entry, scope, actors, target)?);
            }
        }
        Ok(all)
    }
}

/// The actions of all the calls that an actor may make, in any cluster.
pub fn actions_of(actor: &str) -> impl Iterator<Item = String> {
    let programs =
        PROGRAMS.iter().filter(move |program| program.actor == actor && !program.listed && program.common.is_none());
    let calls = programs.flat_map(|program| &program.entries).flat_map(|entry| entry.calls.split_whitespace());
    calls.filter_map(|api| api.split_once(':')).map(|(service, operation)| tightship_call::action(service, operation))
}

/// Whether any program is forecast to make the call with this action, or to ask for its permission.
pub fn knows(action: &str) -> bool {
    static ACTIONS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let calls =
            PROGRAMS.iter().flat_map(|program| &program.entries).flat_map(|entry| entry.calls.split_whitespace());
        let calls = calls
            .filter_map(|api| api.split_once(':'))
            .map(|(service, operation)| tightship_call::action(service, operation));
        calls.chain(tightship_plan::aws::needs::actions()).collect()
    });
    ACTIONS.contains(action)
}

#[cfg(test)]
impl Program {
    /// Every fault of its entries under these bindings, whatever their releases and conditions.
    pub(crate) fn faults(&'static self, actors: &[Arc<Actor>], bindings: &Bindings, target: &Target) -> Vec<String> {
        let examine = |entry: &'static Entry| {
            self.expect(entry, actors, bindings, target)?;
            let each =
                bindings.scopes(entry.each.as_deref())?.map(|scope| self.expect_in(entry, scope, actors, target));
            let calls = each.collect::<Result<Vec<_>, _>>()?.concat();
            let fault = |each: &ExpectedCall| match (&each.call, each.call.route()) {
                (_, Some(_)) => None,
                (call, _) if ["azure", "gcp"].contains(&call.service.as_str()) => None,
                (call, _) if !tightship_call::is_referenced(&call.action()) => {
                    Some(format!("`{}` is not in crates/call/data/actions.txt; run scripts/actions.py", call.api()))
                }
                (call, _) if self.listed || each.has_context() || tightship_call::is_read(&call.operation) => None,
                (call, _) => Some(format!("`{}` is no read, so it needs `with`", call.api())),
            };
            let empty =
                calls.is_empty().then(|| "the test's cluster has no item of its list to try it with".to_owned());
            Ok(calls.iter().find_map(fault).or(empty))
        };
        let unbound = |UnboundError(name)| Some(format!("`{name}` is not bound; these are: {}", bindings.names()));
        self.entries
            .iter()
            .filter_map(|entry| Some(format!("{}: {}", entry.id, examine(entry).unwrap_or_else(unbound)?)))
            .collect()
    }
}
