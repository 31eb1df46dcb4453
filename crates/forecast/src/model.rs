//! The model of other programs' calls, and its entries as calls. `docs/forecast.md` describes the files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tightship_call::{
    Actor, Avoidable, Call, Demand, Evidence, ExpectedCall, Fact, OnlyIf, Param, Phase, Provenance, Release, Tags,
    Target, params,
};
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
        "installer" "installer-azure" "installer-gcp" "node-pool" "control-plane-operator" "cloud-controller"
        "machine-api" "ingress-operator" "storage-operator" "registry-operator" "network-operator"
        "credentials-operator" "credentials-operator-gcp" "token-exchange" "installer-permissions"
    }
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ClusterKind {
    Standalone,
    Hosted,
    Azure,
    Gcp,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Program {
    pub(crate) actor: String,
    pub(crate) clusters: Vec<ClusterKind>,
    /// Whether upstream only asks for these permissions, and no call is known to use them.
    #[serde(default)]
    listed: bool,
    sources: BTreeMap<String, Source>,
    pub(crate) entries: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Read(String),
    Recorded(String),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Entry {
    pub(crate) id: String,
    source: String,
    phase: Phase,
    from: Option<Release>,
    until: Option<Release>,
    when: Option<String>,
    each: Option<String>,
    at: Option<String>,
    avoid: Option<Avoidable>,
    only_if: Option<String>,
    if_permitted: Option<String>,
    region: Option<Region>,
    calls: String,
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
}

/// What is known of a resource: a binding's name, or the same written out.
#[derive(Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Known {
    Bound(Name),
    Written { arns: Option<Json>, tags: Option<Json>, some: Option<Json>, keys: Option<Json> },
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
    /// A fact from `arns`, `keys`, and either `tags` (all that it has) or `some`.
    fn fact(&self, kind: &str, scope: Scope<'_>) -> Result<Fact, UnboundError> {
        let known = match self {
            Known::Bound(Name(name)) => scope.fill(name)?,
            Known::Written { arns, tags, some, keys } => {
                scope.fill(&json!({"arns": arns, "tags": tags, "some": some, "keys": keys}))?
            }
        };
        let pairs = known.at("tags").items().iter().chain(known.at("some").items());
        let key = |(key, value): &(String, Param)| (key.clone(), value.text().filter(|text| !text.is_empty()));
        Ok(Fact {
            arns: known.at("arns").items().iter().filter_map(Param::text).collect(),
            tags: Tags(pairs.filter_map(|tag| tag.at("Key").text().zip(tag.at("Value").text())).collect()),
            all_tags: *known.at("tags") != Param::Null,
            keys: known.at("keys").entries().iter().map(key).collect(),
            ..Fact::of(kind)
        })
    }
}

impl Entry {
    pub(crate) fn holds_in(&self, release: Release) -> bool {
        self.from.is_none_or(|from| from <= release) && self.until.is_none_or(|until| release <= until)
    }

    fn calls(&self, scope: Scope<'_>, target: &Target) -> Result<Vec<Call>, UnboundError> {
        let params = self.with.as_ref().map_or_else(|| Ok(params! {}), |with| scope.fill(with))?;
        let params = match (Some(scope.fill(&self.tags)?).filter(|tags| !tags.items().is_empty()), &self.types) {
            (Some(tags), Some(types)) => {
                let specification = |kind| params! {"ResourceType": kind, "Tags": &tags};
                params.with("TagSpecifications", Param::list(types.split_whitespace().map(specification)))
            }
            (tags, _) => params.with("Tags", tags),
        };
        let facts: Vec<_> = self.on.iter().map(|(kind, known)| known.fact(kind, scope)).collect::<Result<_, _>>()?;
        let call = |api| {
            let mut call =
                Call { partial: self.with.is_none(), facts: facts.clone(), ..target.call(api, params.clone()) };
            if let Some(Region::Global) = self.region {
                call.target.region = target.partition().region_for("route53", "").to_owned();
            }
            call
        };
        Ok(self.calls.split_whitespace().map(call).collect())
    }
}

impl Program {
    /// The calls that one of its entries comes to.
    pub(crate) fn expect(
        &'static self,
        entry: &'static Entry,
        actor: &Arc<Actor>,
        bindings: &Bindings,
        target: &Target,
    ) -> Result<Vec<ExpectedCall>, UnboundError> {
        let (evidence, source) =
            match self.sources.get(&entry.source).ok_or_else(|| UnboundError(entry.source.clone()))? {
                Source::Read(source) => (Evidence::Read, source),
                Source::Recorded(source) => (Evidence::Recorded, source),
            };
        let place = entry.at.as_deref().map(|name| bindings.place_of(name)).transpose()?;
        let mut all = Vec::new();
        for scope in bindings.scopes(entry.each.as_deref())? {
            if entry.when.as_ref().map_or(Ok(true), |words| scope.holds(words))? {
                all.extend(entry.calls(scope, target)?.into_iter().map(|call| ExpectedCall {
                    actor: Arc::clone(actor),
                    call,
                    demand: if self.listed { Demand::Listed } else { Demand::Call },
                    origin: place.unwrap_or(scope.inner.origin),
                    only_if:
                        entry.only_if.clone().map(OnlyIf::Case).or(entry.if_permitted.clone().map(OnlyIf::Permitted)),
                    phase: Some(entry.phase),
                    provenance: Some(Provenance { id: &entry.id, source, evidence }),
                    avoidable: entry.avoid,
                }));
            }
        }
        Ok(all)
    }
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
    pub(crate) fn faults(&'static self, bindings: &Bindings, target: &Target) -> Vec<String> {
        let examine = |entry: &'static Entry| {
            self.expect(entry, &Actor::new("", tightship_call::Credentials::Caller), bindings, target)?;
            let scopes: Vec<_> = bindings.scopes(entry.each.as_deref())?.collect();
            let calls: Vec<_> = scopes.into_iter().map(|scope| entry.calls(scope, target)).collect::<Result<_, _>>()?;
            let is_known = |call: &&Call| call.route().is_some() || tightship_call::is_referenced(&call.action());
            match calls.first().and_then(|calls| calls.iter().find(|call| !is_known(call))) {
                _ if calls.concat().is_empty() => Err(UnboundError("an item to try it with".into())),
                Some(call) => Err(UnboundError(call.api())),
                None => Ok(()),
            }
        };
        self.entries.iter().filter_map(|entry| Some(format!("{}: {}", entry.id, examine(entry).err()?.0))).collect()
    }
}
