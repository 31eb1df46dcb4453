//! What guardrails have against calls, gathered by actor and deciding statement. Nothing here is a sentence yet.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use tightship_call::{Actor, Authorisation, Call, Cloud, Credentials, Demand, ExpectedCall, Need, OnlyIf, Verdict};
use tightship_iam::{Cause, Context, Holder, LayerKind, Policy, Statement, Truth, Why, text};
use tightship_source::Span;

use crate::facing::{self, Facing};
use crate::{Accounts, Objection, Passage, Principal, Ruling};
use crate::{Tested, azure};

/// One statement's, or one layer's, refusal of one actor.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub actor: String,
    /// The actor's account.
    pub account: String,
    pub is_certain: bool,
    /// Whether the program goes on without each of these calls. Such a refusal is never certain to stop anything.
    pub is_tolerated: bool,
    pub ground: Ground,
    /// INVARIANT: there is at least one.
    pub hits: Vec<Hit>,
    /// What the same statement does to the actor less surely, and to the simulation of calls that it refuses.
    pub lesser: Vec<Hit>,
}

#[derive(Clone, Debug)]
pub enum Ground {
    Policy(Box<PolicyGround>),
    Ruling(Ruling),
}

/// What refuses, in AWS.
#[derive(Clone, Debug)]
pub struct PolicyGround {
    /// The ARN of the principal that is refused, which may have holes.
    pub principal: String,
    pub why: Why,
    pub kind: LayerKind,
    pub level: String,
    /// The policy to change: the deciding statement's, or else one of the layer's that allows and is the company's own.
    pub policy: Option<Arc<Policy>>,
    pub(crate) unread: Option<String>,
    /// The deciding statement's policy, or else all of the layer's.
    pub policies: Vec<String>,
    /// The deciding statement, and its place in the policy.
    pub statement: Option<(usize, Statement)>,
    /// Where that is, or else an Allow that names the action but does not fit.
    pub span: Span,
}

/// Why a call is not certain to be refused.
#[derive(Clone, Debug)]
pub(crate) enum Doubt {
    Key(String),
    /// A blank of the statement, as it is written.
    Blank(String),
    Resource,
    /// The resource is one of several, and not all of them are refused.
    Choice,
    /// The statement tests a key that the installer's pre-check leaves out.
    Simulator,
    OnlyIf(String),
    /// The ruling of Azure or GCP says what it is.
    Ruling,
}

/// One authorisation that a refusal applies to.
#[derive(Clone, Debug)]
pub struct Hit {
    pub expected: Arc<ExpectedCall>,
    /// The call's place among those that were asked about.
    pub number: usize,
    pub action: String,
    pub resource: String,
    pub(crate) doubts: Vec<Doubt>,
    /// The statement's keys whose values in this request are known; nothing for one that is absent.
    pub values: Vec<(String, Option<String>)>,
    /// The tags by which the resource, or the request that makes it, shows itself to be the cluster's, as keys; and
    /// the service through which a key is used.
    pub marks: Vec<(String, String)>,
    /// The DNS records that it changes.
    pub records: Vec<String>,
    /// A key that the statement tests although this resource never has it.
    pub impossible_key: Option<String>,
    /// The fields that a policy of Azure or GCP looked at.
    pub tested: Vec<Tested>,
}

impl Hit {
    pub const RECORDS: &str = "route53:ChangeResourceRecordSetsNormalizedRecordNames";

    fn bare(expected: &Arc<ExpectedCall>, number: usize, action: &str, resource: &str) -> Hit {
        let (expected, action, resource) = (Arc::clone(expected), action.to_owned(), resource.to_owned());
        Hit {
            expected,
            number,
            action,
            resource,
            doubts: Vec::new(),
            values: Vec::new(),
            marks: Vec::new(),
            records: Vec::new(),
            impossible_key: None,
            tested: Vec::new(),
        }
    }

    /// Whether it is refused if it is made at all.
    pub fn is_sure_if_made(&self) -> bool {
        self.doubts.iter().all(|doubt| matches!(doubt, Doubt::OnlyIf(_) | Doubt::Simulator))
    }

    /// Adds what the request's keys were to the statement of `cause`.
    fn with_keys(mut self, of: &Authorisation, context: &Context, cause: &Cause<'_>) -> Hit {
        let statement = cause.statement.map(|(.., statement)| statement);
        let is_about_the_caller = |key: &&str| key.to_ascii_lowercase().starts_with("aws:principal");
        let keys = || statement.into_iter().flat_map(Statement::keys).filter(|key| !is_about_the_caller(key));
        if let Some(statement) = statement.filter(|_| matches!(cause.why, Why::MayDeny | Why::MayAllow)) {
            let unknown = statement.keys_that_are(Truth::Unknown, context);
            let blanks = statement.blanks();
            // Beside a blank, a key that is known is not at fault.
            let unknown = unknown.iter().filter(|key| blanks.is_empty() || context.is_open(key));
            self.doubts.extend(unknown.map(|key| Doubt::Key(key.to_string())));
            self.doubts.extend(blanks.iter().map(|(written, _)| Doubt::Blank((*written).to_owned())));
            self.doubts.extend(self.doubts.is_empty().then_some(Doubt::Resource));
        }
        let value = |key: &str| {
            let value = context.value(key).map(str::to_owned);
            (value.is_some() || context.lacks(key)).then(|| (key.to_owned(), value))
        };
        let elsewhere = |key: &str| of.keys_elsewhere.iter().any(|pattern| text::like_action(pattern, key));
        let is_a_mark = |(key, _): &(&str, &str)| {
            let tag = key.strip_prefix("aws:ResourceTag/").or(key.strip_prefix("aws:RequestTag/"));
            *key == "kms:ViaService"
                || tag.is_some_and(|tag| {
                    tag == "Name" || (tag.starts_with("kubernetes.io/cluster/") && !text::has_holes(tag))
                })
        };
        let is_impossible = cause.why == Why::Denies && keys().all(elsewhere);
        Hit {
            values: keys().filter_map(value).collect(),
            marks: context.singles().filter(is_a_mark).map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            records: context.values(Hit::RECORDS).map(str::to_owned).collect(),
            impossible_key: keys().next().filter(|_| is_impossible).map(str::to_owned),
            ..self
        }
    }
}

impl PolicyGround {
    fn new(principal: &Principal, cause: &Cause<'_>, action: &str) -> PolicyGround {
        let deciding = cause.statement.filter(|_| cause.why != Why::LacksAllow);
        let of_layer = || cause.layer.policies.iter().map(|policy| policy.name.clone()).collect();
        let is_to_change = |policy: &&Arc<Policy>| match deciding {
            Some((own, ..)) => std::ptr::eq(own, &***policy),
            None => !policy.name.contains(":iam::aws:policy/") && policy.statements.iter().any(|each| each.allows),
        };
        PolicyGround {
            policy: cause.layer.policies.iter().find(is_to_change).cloned(),
            principal: principal.arn().to_owned(),
            why: cause.why,
            kind: match cause.kind {
                LayerKind::Resource if action.starts_with("kms:") => LayerKind::Key,
                LayerKind::Resource if action.starts_with("sts:") => LayerKind::Trust,
                kind => kind,
            },
            level: cause.layer.name.clone(),
            unread: cause.layer.unread.clone().filter(|_| cause.why == Why::Unread),
            policies: deciding.map_or_else(of_layer, |(policy, ..)| vec![policy.name.clone()]),
            statement: deciding.map(|(_, index, statement)| (index, statement.clone())),
            span: cause.statement.map_or(Span::NOWHERE, |(.., statement)| statement.span),
        }
    }

    fn is_same(&self, other: &PolicyGround) -> bool {
        let place =
            |ground: &PolicyGround| ground.statement.as_ref().map(|(index, statement)| (*index, statement.sid.clone()));
        // One policy attached at two levels is still one statement.
        (self.kind, &self.policies, &self.unread, &self.principal, place(self))
            == (other.kind, &other.policies, &other.unread, &other.principal, place(other))
            && (self.statement.is_some() || self.level == other.level)
    }
}

impl Refusal {
    /// Whether nothing says which account or subscription one of its resources is in.
    pub fn is_in_an_unnamed_account(&self) -> bool {
        self.hits.iter().any(|hit| hit.resource.contains(tightship_iam::text::ACCOUNT))
    }

    fn has_source(&self, actor: &str, ground: &Ground) -> bool {
        // What is not known of a policy of Azure or GCP is said once, whoever meets it.
        let is_shared = matches!(ground, Ground::Ruling(it) if it.verdict() == Verdict::Unknown && (it.source().is_some() || it.policy().is_none()));
        (self.actor == actor || is_shared)
            && match (&self.ground, ground) {
                (Ground::Policy(own), Ground::Policy(other)) => own.is_same(other),
                (Ground::Ruling(own), Ground::Ruling(other)) => own == other,
                _ => false,
            }
    }

    /// The keys whose values would settle it.
    pub fn open_keys(&self) -> BTreeSet<&str> {
        let doubts = self.hits.iter().flat_map(|hit| &hit.doubts);
        doubts.filter_map(|doubt| if let Doubt::Key(key) = doubt { Some(key.as_str()) } else { None }).collect()
    }

    pub fn policy(&self) -> Option<&PolicyGround> {
        match &self.ground {
            Ground::Policy(ground) => Some(ground),
            Ground::Ruling(_) => None,
        }
    }

    /// Whom an exemption would name. Nothing if no pattern would fit the actor alone.
    pub fn holder(&self) -> Option<Holder> {
        match &self.calls().next()?.actor.credentials {
            Credentials::WebIdentity(provider) => Holder::tokens_of(provider),
            Credentials::Outsider(arn) => Some(Holder::any_like(arn)),
            _ => Holder::principal(&self.policy()?.principal),
        }
    }

    pub fn statement(&self) -> Option<&Statement> {
        self.policy()?.statement.as_ref().map(|(_, statement)| statement)
    }

    pub fn calls(&self) -> impl Iterator<Item = &ExpectedCall> {
        self.hits.iter().map(|hit| &*hit.expected)
    }

    pub fn actions(&self) -> BTreeSet<&str> {
        self.hits.iter().map(|hit| hit.action.as_str()).collect()
    }

    /// An authorisation on which no request at all could get past the statement.
    pub fn unsatisfiable(&self) -> Option<&Hit> {
        self.hits.iter().find(|hit| hit.impossible_key.is_some())
    }

    /// The values that the deciding statement compares a key with.
    pub fn demands<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.statement().into_iter().flat_map(move |statement| statement.values_for(key))
    }

    pub fn tests(&self, key: &str) -> bool {
        self.demands(key).next().is_some()
    }

    /// The tags whose presence or value the deciding statement tests in a request.
    pub fn tested_tags(&self) -> Vec<String> {
        let keys = self.statement().into_iter().flat_map(Statement::keys).filter_map(|key| key.split_once('/'));
        keys.filter(|(prefix, _)| prefix.eq_ignore_ascii_case("aws:RequestTag"))
            .map(|(_, tag)| tag.to_owned())
            .collect()
    }
}

/// A call with its authorisations, which are the same under any guardrails.
#[derive(Debug)]
pub struct Asked<'a> {
    pub expected: &'a ExpectedCall,
    /// Its place among those that are asked about.
    pub number: usize,
    authorisations: Rc<[Authorisation]>,
}

impl<'a> Asked<'a> {
    pub fn new(expected: &'a ExpectedCall, number: usize) -> Asked<'a> {
        Asked { expected, number, authorisations: expected.authorisations().into() }
    }

    /// The same question about `other`, which must differ only in how sure it is to be made.
    pub fn as_if<'b>(&self, other: &'b ExpectedCall) -> Asked<'b> {
        Asked { expected: other, number: self.number, authorisations: Rc::clone(&self.authorisations) }
    }
}

/// Gathers refusals over many calls.
#[derive(Debug, Default)]
pub struct Refusals {
    gathered: Vec<Refusal>,
    /// Their places in `gathered`, by the statement that each rests on.
    by_statement: BTreeMap<Option<(String, usize)>, Vec<usize>>,
    /// Where each policy of a key, a role or an endpoint is that a call was held to.
    pub consulted: BTreeSet<Span>,
}

impl Refusals {
    /// The refusals of calls by one principal, within its own account.
    pub fn of(principal: &Principal, demand: Demand, calls: impl IntoIterator<Item = (Call, Span)>) -> Vec<Refusal> {
        let (mut refusals, actor) = (Refusals::default(), Actor::new(&principal.name, Credentials::Holder));
        for (number, (call, origin)) in calls.into_iter().enumerate() {
            let expected = ExpectedCall { demand, ..ExpectedCall::certain(&actor, call, origin) };
            refusals.ask(principal, &Asked::new(&expected, number), None);
        }
        refusals.finish()
    }

    fn add(&mut self, (actor, account): (&str, &str), is_certain: bool, ground: Ground, hit: Hit) {
        let is_tolerated = hit.expected.tolerated.is_some();
        let is_certain = is_certain && !is_tolerated;
        let is_alike = |other: &Refusal| (other.is_certain, other.is_tolerated) == (is_certain, is_tolerated);
        let places = self.by_statement.entry(ground.statement()).or_default();
        let is_it =
            |place: &&usize| self.gathered.get(**place).is_some_and(|it| is_alike(it) && it.has_source(actor, &ground));
        match places.iter().find(is_it).copied().and_then(|place| self.gathered.get_mut(place)) {
            Some(other) => other.hits.push(hit),
            None => {
                places.push(self.gathered.len());
                let (actor, account) = (actor.to_owned(), account.to_owned());
                self.gathered.push(Refusal {
                    actor,
                    account,
                    is_certain,
                    is_tolerated,
                    ground,
                    hits: vec![hit],
                    lesser: Vec::new(),
                });
            }
        }
    }

    /// The verdict of AWS's policies on a call. The `accounts` give those of what it is sent to, and through.
    pub fn ask(
        &mut self,
        principal: &Principal,
        Asked { expected, number, authorisations }: &Asked<'_>,
        accounts: Option<&Accounts>,
    ) -> Verdict {
        let (expected, number) = (*expected, *number);
        let shared = std::cell::LazyCell::new(|| Arc::new(expected.clone()));
        let passage = accounts.map_or(Passage::Unknown, |accounts| facing::passage(principal, expected, accounts));
        let authorise = |authorisation: &Authorisation| {
            let context = principal.context_for(authorisation, &passage);
            let request = Facing { call: &expected.call, authorisation, context: &context, passage: &passage };
            let facing = accounts.and_then(|accounts| request.principal(principal, accounts));
            let principal = facing.as_ref().unwrap_or(principal);
            let met = principal.policies.resource.iter().chain(&principal.policies.endpoints);
            self.consulted.extend(met.flat_map(|layer| &layer.policies).map(|policy| policy.span));
            let resources = authorisation.resources.iter();
            let outcomes: Vec<_> =
                resources.map(|arn| (arn, principal.evaluate(&authorisation.action, arn, &context))).collect();
            let all = |truth| outcomes.iter().all(|(_, outcome)| outcome.decision.truth() == truth);
            if all(Truth::Yes) {
                return Verdict::Allowed;
            }
            let only_if = match (&authorisation.need, &expected.only_if) {
                (Need::Maybe(case), _) | (_, Some(OnlyIf::Case(case))) => Some(case),
                _ => None,
            };
            let mut causes = outcomes.iter().flat_map(|(_, outcome)| &outcome.causes);
            let is_the_simulators = expected.demand == Demand::Simulated && causes.all(is_conditional_scp);
            let is_certain = all(Truth::No) && only_if.is_none() && !is_the_simulators;
            for (resource, outcome) in &outcomes {
                for cause in outcome.causes.iter().filter(|cause| cause.why != Why::Allows) {
                    let mut hit = Hit::bare(&shared, number, &authorisation.action, resource).with_keys(
                        authorisation,
                        &context,
                        cause,
                    );
                    hit.doubts.extend(only_if.cloned().map(Doubt::OnlyIf));
                    hit.doubts
                        .extend((outcome.decision.truth() == Truth::No && !all(Truth::No)).then_some(Doubt::Choice));
                    hit.doubts.extend(is_the_simulators.then_some(Doubt::Simulator));
                    let ground = Ground::Policy(Box::new(PolicyGround::new(principal, cause, &authorisation.action)));
                    self.add((&principal.name, &principal.account), is_certain, ground, hit);
                }
            }
            if is_certain { Verdict::Denied } else { Verdict::Unknown }
        };
        authorisations.iter().map(authorise).min().unwrap_or(Verdict::Unknown)
    }

    /// The verdict that the rulings of Azure or GCP come to. Unless the call `is_sure` to be made, it is not denied.
    pub fn rule(
        &mut self,
        objections: Vec<Objection>,
        expected: &ExpectedCall,
        number: usize,
        is_sure: bool,
    ) -> Verdict {
        let (call, shared) = (&expected.call, std::cell::LazyCell::new(|| Arc::new(expected.clone())));
        let worst = objections.iter().map(|each| each.ruling.verdict()).min().unwrap_or(Verdict::Allowed);
        let is_told = |each: &Objection| each.ruling.verdict() == worst || each.ruling.source().is_some();
        for Objection { ruling, tested } in objections.into_iter().filter(is_told) {
            let place = azure::scope_of(call)
                .filter(|_| call.target.cloud == Cloud::Azure)
                .unwrap_or_else(|| crate::gcp::project_of(call));
            let mut hit = Hit { tested, ..Hit::bare(&shared, number, &call.action(), &place) };
            if let Some(OnlyIf::Case(case)) = &expected.only_if {
                hit.doubts.push(Doubt::OnlyIf(case.clone()));
            }
            let is_denied = ruling.verdict() == Verdict::Denied;
            hit.doubts.extend((!is_denied).then_some(Doubt::Ruling));
            self.add((&expected.actor.name, &call.target.account), is_sure && is_denied, Ground::Ruling(ruling), hit);
        }
        if is_sure { worst } else { worst.max(Verdict::Unknown) }
    }

    /// The refusals: certain ones, then doubtful ones, then tolerated ones. A statement is named once for each actor,
    /// with the worst that it does.
    pub fn finish(mut self) -> Vec<Refusal> {
        self.gathered.sort_by_key(|refusal| (!refusal.is_certain, refusal.is_tolerated));
        let (mut all, mut by_statement) = (Vec::<Refusal>::new(), BTreeMap::<_, Vec<usize>>::new());
        for mut refusal in self.gathered {
            // What a call is refused need not be said of its simulation too.
            let called: BTreeSet<_> = refusal
                .hits
                .iter()
                .filter(|hit| !hit.expected.demand.is_listed())
                .map(|hit| hit.action.to_lowercase())
                .collect();
            (refusal.lesser, refusal.hits) = std::mem::take(&mut refusal.hits).into_iter().partition(|hit| {
                hit.expected.demand == Demand::Simulated && called.contains(&hit.action.to_lowercase())
            });
            let places = by_statement.entry(refusal.ground.statement()).or_default();
            let is_it =
                |place: &&usize| all.get(**place).is_some_and(|it| it.has_source(&refusal.actor, &refusal.ground));
            match places.iter().find(is_it).copied().and_then(|place| all.get_mut(place)) {
                Some(worse) => worse.lesser.extend(refusal.hits.into_iter().chain(refusal.lesser)),
                None => {
                    places.push(all.len());
                    all.push(refusal);
                }
            }
        }
        all
    }
}

impl Ground {
    /// The policy and the place in it of the deciding statement.
    fn statement(&self) -> Option<(String, usize)> {
        let Ground::Policy(ground) = self else { return None };
        Some((ground.policies.first()?.clone(), ground.statement.as_ref()?.0))
    }
}

/// Whether a cause is an SCP's test of the request itself. AWS does not say what its policy simulator makes of one.
fn is_conditional_scp(cause: &Cause<'_>) -> bool {
    let is_known =
        |key: &str| ["aws:Principal*", "aws:RequestedRegion"].iter().any(|known| text::like_action(known, key));
    cause.kind == LayerKind::Scp && cause.statement.is_some_and(|(.., statement)| !statement.keys().all(is_known))
}
