//! Everything that a command was given, and the clusters that this comes to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tightship_call::{Cloud, Observed, Session, Target};
use tightship_guardrails::{Account, Accounts, GivenPolicies, Index};
use tightship_iam::text::{ACCOUNT, ID};
use tightship_iam::{LayerKind, Policy};
use tightship_rbac::Object;
use tightship_source::{Coverage, Document, FileId, Finding, Problems, Span, listed};

use crate::belonging::{self, Home};
use crate::kind::{Input, Placed, Recognised};
use crate::{Cluster, Given, Manifests, Only, Purpose, Scope, Settings, Spec, account, is_spelt_with, refuse_repeats};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub(crate) documents: Vec<Placed>,
    /// The policies that flags give, which hold in every account.
    pub flags: GivenPolicies,
    /// The Kubernetes objects that exist already.
    pub held: Vec<Arc<Object>>,
    /// A warning for each field that the forecast cannot follow.
    pub(crate) unmodelled: Vec<Finding>,
    /// The files that guardrails were read from.
    pub guardrail_files: Vec<FileId>,
}

/// The inputs, each with the clusters that it belongs to.
#[derive(Clone, Debug, Default)]
pub struct Fleet {
    /// Those in which something is acted on, in the order of their names.
    pub clusters: Vec<Cluster>,
    pub manifests: Vec<Manifests>,
    pub held: Vec<Arc<Object>>,
    pub only: Option<Only>,
    /// Every policy that was given as a file of its own.
    pub policies: Vec<(LayerKind, Arc<Policy>)>,
    /// A warning for each document or field that will have no part in a verdict.
    pub unjudged: Vec<Finding>,
}

impl Fleet {
    /// The answers that the snapshots of Azure and GCP have kept. Each read names its subscription or project.
    pub fn recalled(&self) -> Observed {
        let recordings = self.clusters.iter().filter_map(|cluster| cluster.account().recording.as_ref());
        Observed(recordings.flat_map(|recording| recording.answers.0.clone()).collect())
    }
}

fn finished<T>(value: T, problems: &Problems) -> Result<T, Vec<Finding>> {
    if problems.has_errors() { Err(problems.take()) } else { Ok(value) }
}

impl Inputs {
    /// Adds a document that lies in no folder, if it is of a kind that clusters are made of.
    pub fn take(&mut self, document: &Document, problems: &Problems) {
        if let Recognised::As(input) = Input::recognise(document, &Default::default(), problems) {
            self.documents.push(Placed {
                input,
                span: document.root.span,
                file: document.file(),
                folders: Arc::default(),
            });
        }
    }

    /// Only what describes the company and the cluster, as if it lay in one place, and nothing that runs there.
    pub fn into_context(mut self) -> Inputs {
        self.documents.retain(|placed| placed.input.is_context());
        self.documents.iter_mut().for_each(|placed| placed.folders = Arc::default());
        self
    }

    pub fn specs(&self) -> impl Iterator<Item = &Spec> {
        self.documents
            .iter()
            .filter_map(|placed| if let Input::Cluster(spec) = &placed.input { Some(&**spec) } else { None })
    }

    pub fn retain_specs(&mut self, keep: impl Fn(&Spec) -> bool) {
        self.documents.retain(|placed| !matches!(&placed.input, Input::Cluster(spec) if !keep(spec)));
    }

    /// The infra id in a `metadata.json`, or else in an Infrastructure object.
    pub fn stored_infra_id(&self) -> Option<&str> {
        let of_metadata = self.documents.iter().find_map(|placed| match &placed.input {
            Input::Metadata { infra_id, .. } => Some(infra_id),
            _ => None,
        });
        of_metadata
            .or_else(|| self.specs().find_map(|spec| spec.config()?.installed_as.as_ref()))
            .map(|id| id.value.as_str())
    }

    /// The names of the policies that were given, and of the guardrails in each snapshot.
    pub fn policy_names(&self) -> BTreeSet<String> {
        let of = |placed: &Placed| match &placed.input {
            Input::Policies(policies) => policies.names().cloned().collect(),
            Input::Snapshot(snapshot) => snapshot.guardrail_names().cloned().collect(),
            _ => Vec::new(),
        };
        self.documents.iter().flat_map(of).chain(self.flags.names().cloned()).collect()
    }

    pub fn all_settings(&self) -> impl Iterator<Item = &Settings> {
        self.documents
            .iter()
            .filter_map(|placed| if let Input::Settings(each) = &placed.input { Some(&**each) } else { None })
    }

    /// The Settings, objects and TLS settings, for a command that knows no clusters and so takes one Settings at most.
    pub fn manifests(&self) -> Result<Manifests, Vec<Finding>> {
        let problems = Problems::default();
        finished(Manifests::of(&Vec::from_iter(&self.documents), None, &problems), &problems)
    }

    /// The account of a command that knows no clusters.
    pub fn account(&self, scope: &Scope) -> Result<Account, Vec<Finding>> {
        let problems = Problems::default();
        finished(self.aws_account(None, &Vec::from_iter(&self.documents), scope, &problems).0, &problems)
    }

    /// Each account that a snapshot names and, last, what holds for any other.
    pub fn accounts(&self) -> Result<Vec<Account>, Vec<Finding>> {
        let (problems, all) = (Problems::default(), Vec::from_iter(&self.documents));
        let hole = ACCOUNT.to_string();
        let ids = account::stored_ids(&self.documents).into_keys().chain([hole.as_str()]);
        let described = |id| {
            let mut account = account::described(id, &self.documents, &all, &self.flags, None, &problems);
            account.given.place(id, &Default::default(), "aws");
            account
        };
        let accounts = ids.map(described).collect();
        finished(accounts, &problems)
    }

    /// The account, and whether it is only the one that the policies name.
    fn aws_account(&self, spec: Option<&Spec>, own: &[&Placed], scope: &Scope, problems: &Problems) -> (Account, bool) {
        let id = account::aws_id(spec, own, scope, problems);
        let hole = ACCOUNT.to_string();
        let mut account = account::described(
            id.as_ref().unwrap_or(&hole),
            &self.documents,
            own,
            &self.flags,
            scope.caller.as_ref().or(spec.and_then(Spec::rosa).and_then(|rosa| rosa.creator.as_ref())),
            problems,
        );
        let region = spec.and_then(Spec::region).map(|region| &region.value).or(scope.region.as_ref());
        let partition = Target::aws(Session::Main, "", region.map_or("us-east-1", String::as_str)).partition().name;
        account.given.place(&account.id, &scope.place, partition);
        if let Some(fresh) = &scope.surveyed {
            account = account.surveyed(fresh.clone());
        }
        match account.given.named_account().filter(|_| id.is_none() && scope.purpose == Purpose::Check) {
            Some(id) => (Account { id, ..account }, true),
            None => (account, false),
        }
    }

    fn cluster(
        &self,
        home: &Home,
        own: &[&Placed],
        (others, index): (&Arc<BTreeMap<String, Account>>, &Arc<Index>),
        scope: &Scope,
        problems: &Problems,
    ) -> Cluster {
        let (spec, cloud) = (home.spec.clone(), home.spec.cloud());
        let (account, account_is_guessed) = match spec.config().filter(|_| cloud != Cloud::Aws) {
            Some(config) => (account::recorded(config, own, scope, problems), false),
            None => self.aws_account(Some(&spec), own, scope, problems),
        };
        let management = scope.management.clone().map(|caller| {
            let id = caller.as_ref().map_or(ID.to_string(), |caller| caller.account().to_owned());
            Arc::new(Account { id, caller, ..Account::default() })
        });
        let region =
            spec.region().map(|region| &region.value).or(scope.region.as_ref()).map_or("us-east-1", String::as_str);
        let assumed = spec.assumed_roles().map(|role| role.value).filter(|role| role.account() != account.id);
        let shared = assumed
            .map(|role| (role.account().to_owned(), account::of_role(&role, &self.documents, own).into()))
            .collect();
        let mut cluster = Cluster {
            infra_id: spec.infra_id().cloned(),
            chosen_release: spec.release(),
            is_followed: false,
            gets_new_requests: false,
            starting_anew: Vec::new(),
            only: scope.only.clone(),
            target: Target { cloud, ..Target::aws(Session::Main, &account.id, region) },
            accounts: Accounts {
                own: account.into(),
                management,
                others: Arc::clone(others),
                index: Arc::clone(index),
                shared,
            },
            account_is_guessed,
            capabilities: spec.capabilities(problems),
            registry: None,
            spec,
            settings: Arc::default(),
            ignitions: Vec::new(),
            images: BTreeMap::new(),
            all_services: Vec::new(),
            storage_classes: Vec::new(),
            machine_sets: Vec::new(),
            node_pools: Vec::new(),
            endpoints: Vec::new(),
            credentials_requests: Vec::new(),
            secrets: Vec::new(),
            public_keys: Vec::new(),
            authentication: None,
            version: None,
            mode: None,
        };
        own.iter().for_each(|placed| placed.input.add_to(&mut cluster, placed.span, problems));
        cluster.chosen_release =
            scope.release.or(cluster.version.as_ref().map(|it| it.value)).or(cluster.chosen_release);
        cluster.is_followed = scope.purpose != Purpose::Plan && cluster.can_be_followed();
        cluster.settle_objects(problems);
        if let Some(config) = cluster.spec.rosa().and_then(|rosa| rosa.role_config.as_ref()) {
            problems
                .push(Finding::input(format!("the ROSARoleConfig `{}` is not beside it", config.value), config.span));
        }
        let has_roles_made =
            !(cluster.spec.is_running() && [Purpose::Check, Purpose::Snapshot].contains(&scope.purpose));
        problems.extend(cluster.selected_requests().iter().filter_map(|it| it.fault()).filter(|_| has_roles_made));
        cluster.target.network_owner = cluster.network_owner();
        if let Some(value) = scope.infra_id.clone() {
            cluster.infra_id = Some(Given { value, span: Span::NOWHERE });
        }
        let services =
            cluster.all_services.iter().map(|each| (format!("{} {}", each.kind, each.full_name()), each.span));
        refuse_repeats("the load balancer of", services, problems);
        let endpoints =
            cluster.endpoints.iter().map(|each| (format!("{}/{}", each.namespace, each.name.value), each.name.span));
        refuse_repeats("AWSEndpointService", endpoints, problems);
        refuse_repeats(
            "the Ignition config for",
            cluster.ignitions.iter().map(|each| (each.role.clone(), each.span)),
            problems,
        );
        cluster
    }

    /// The documents of each cluster.
    fn share_out(&self, homes: &[Home], scope: &Scope, problems: &Problems) -> Vec<Vec<&Placed>> {
        let mut shares = vec![Vec::new(); homes.len()];
        for placed in &self.documents {
            let is_selected = placed.input.is_selected(scope.only.as_ref());
            match belonging::owners(placed, homes, scope.purpose) {
                Ok(owners) if owners.is_empty() && is_selected => problems.extend(homeless(placed, homes, scope)),
                Ok(owners) => owners
                    .into_iter()
                    .for_each(|owner| shares.get_mut(owner).into_iter().for_each(|share| share.push(placed))),
                Err(between) if is_selected => {
                    let names =
                        between.iter().filter_map(|owner| homes.get(*owner)).map(|home| &home.spec.name().value);
                    let message = format!("{} could belong to any of {}", placed.input.name(), listed(names.take(5)));
                    let help = "give each cluster a folder of its own; a document there is that cluster's, and one above is all of theirs";
                    problems.push(Finding::input(message, placed.span).help(help));
                }
                Err(_) => {}
            }
        }
        shares
    }

    fn given_policies(&self) -> impl Iterator<Item = &GivenPolicies> {
        let described = self
            .documents
            .iter()
            .filter_map(|placed| if let Input::Policies(each) = &placed.input { Some(&**each) } else { None });
        described.chain([&self.flags])
    }

    /// A warning for each document that none of the clusters, which have these `shares`, has a use for.
    fn idle(&self, clusters: &[Cluster], shares: &[Vec<&Placed>]) -> Vec<Finding> {
        let judged: Vec<_> = clusters.iter().zip(shares).filter(|(cluster, _)| cluster.has_work()).collect();
        let (all, mut owners) =
            (Vec::from_iter(judged.iter().map(|(cluster, _)| *cluster)), BTreeMap::<_, Vec<_>>::new());
        for (cluster, share) in judged {
            share.iter().for_each(|placed| owners.entry(placed.span).or_default().push(cluster));
        }
        let warning = |placed: &Placed| {
            let (why, give) = placed.input.idle(owners.get(&placed.span).map_or(&[], Vec::as_slice), &all)?;
            let name = placed.input.name();
            let subject = name.trim_start_matches("the ").replace(" `", "/").replace('`', "");
            Some(Finding::not_judged(Coverage::of(subject, name).omitted(why, give), placed.span).unquoted())
        };
        self.documents.iter().filter_map(warning).collect()
    }

    /// The errors are inputs that do not fit together.
    pub fn bind(&self, scope: &Scope) -> Result<Fleet, Vec<Finding>> {
        let problems = &Problems::default();
        if let Some(id) = scope.infra_id.as_ref().filter(|id| !is_spelt_with(id, "-", 253)) {
            problems.push(Finding::input(
                format!("the infra id `{id}` may hold only letters, digits and `-`"),
                Span::NOWHERE,
            ));
        }
        let homes = belonging::homes(&self.documents, scope, problems);
        let shares = self.share_out(&homes, scope, problems);
        // Any fault in one of these is reported with the cluster that is in it.
        let other = |id: &str| account::described(id, &self.documents, &[], &self.flags, None, &Problems::default());
        let others =
            Arc::new(account::stored_ids(&self.documents).into_keys().map(|id| (id.to_owned(), other(id))).collect());
        let index = Arc::new(Index::of(&others));
        let mut clusters: Vec<_> = homes
            .iter()
            .zip(&shares)
            .map(|(home, own)| self.cluster(home, own, (&others, &index), scope, problems))
            .collect();
        refuse_twins(&clusters, scope.purpose, problems);
        // With `--only`, the user has chosen to leave the rest out.
        let idle = if scope.only.is_none() { self.idle(&clusters, &shares) } else { Vec::new() };
        clusters.retain(Cluster::has_work);

        let mut groups: Vec<(Vec<&Placed>, Vec<&Home>)> =
            Vec::from_iter(homes.is_empty().then(|| (Vec::from_iter(&self.documents), Vec::new())));
        for (home, share) in homes.iter().zip(shares) {
            let own: Vec<_> = share.into_iter().filter(|placed| Manifests::takes(&placed.input)).collect();
            let is_same = |other: &[&Placed]| {
                other.len() == own.len() && other.iter().zip(&own).all(|(a, b)| std::ptr::eq(*a, *b))
            };
            match groups.iter_mut().find(|(other, _)| is_same(other)) {
                Some((_, homes)) => homes.push(home),
                None => groups.push((own, vec![home])),
            }
        }
        let manifests = |(documents, within): &(Vec<&Placed>, Vec<&Home>)| Manifests {
            cluster: within
                .first()
                .filter(|_| within.len() == 1 && homes.len() > 1)
                .map(|home| home.spec.name().value.clone()),
            ..Manifests::of(documents, scope.only.as_ref(), problems)
        };
        let policies = self.given_policies().flat_map(GivenPolicies::by_kind);
        let unplaced: BTreeMap<_, _> = clusters
            .iter()
            .filter_map(|each| each.account().given.unplaced.clone())
            .map(|it| (it.message.clone(), it))
            .collect();
        let fleet = Fleet {
            clusters,
            manifests: groups.iter().map(manifests).collect(),
            held: self.held.clone(),
            only: scope.only.clone(),
            policies: policies.map(|(kind, policy)| (kind, Arc::clone(policy))).collect(),
            unjudged: [idle, self.unmodelled.clone(), unplaced.into_values().collect()].concat(),
        };
        self.refuse_misfits(&fleet, scope, problems);
        finished(fleet, problems)
    }

    fn refuse_misfits(&self, fleet: &Fleet, scope: &Scope, problems: &Problems) {
        let in_cluster = |each: &Cluster| each.services().len() + each.selected_endpoints().len();
        let most =
            fleet.clusters.iter().map(in_cluster).chain(fleet.manifests.iter().map(|each| each.objects.len())).max();
        let endpoints: usize = fleet.clusters.iter().map(|each| each.selected_endpoints().len()).sum();
        if let Some(only) = scope.only.as_ref().filter(|_| most > Some(1) || endpoints > 1) {
            let finding = Finding::input(format!("`{only}` is in more than one namespace"), Span::NOWHERE);
            problems.push(finding.help("write `--only KIND/NAMESPACE/NAME`"));
        }
        let has_policies = !fleet.policies.is_empty();
        let is_any_on_aws = self.specs().any(|spec| spec.cloud() == Cloud::Aws);
        if let Some(cluster) = fleet
            .clusters
            .iter()
            .find(|each| each.target.cloud != Cloud::Aws)
            .filter(|_| has_policies && !is_any_on_aws)
        {
            let finding =
                Finding::input("the policies given are AWS's, but the cluster is not", cluster.spec.name().span);
            problems.push(finding.help("on Azure and GCP, `tightship snapshot` gives what the proof needs"));
        }
    }
}

/// The error, if there is one, in an input that belongs to none of the clusters.
fn homeless(placed: &Placed, homes: &[Home], scope: &Scope) -> Option<Finding> {
    match (&placed.input, homes) {
        (Input::Metadata { cluster, infra_id }, [Home { spec: Spec::Standalone(config), .. }])
            if scope.infra_id.is_none() && config.installed_as.is_none() =>
        {
            let message = format!("this `metadata.json` is for the cluster `{cluster}`, not `{}`", config.name.value);
            Some(Finding::input(message, infra_id.span).related(config.name.span, "the config's cluster"))
        }
        (Input::Recording(_), [home]) if home.spec.cloud() != Cloud::Aws => {
            Some(Finding::input("this snapshot is of another cloud than the cluster", placed.span))
        }
        (input, _) => {
            let finding = Finding::input(format!("{} needs {} beside it", input.name(), input.needs()?), placed.span);
            Some(finding.help("that gives the cluster's region, name and tags"))
        }
    }
}

/// Two clusters of one account cannot share an infra id. Until they have one, their names must differ where tightship
/// names things after them, and otherwise their domains or regions must.
fn refuse_twins(clusters: &[Cluster], purpose: Purpose, problems: &Problems) {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for each in clusters {
        let is_free = each.infra_id.is_none() && purpose == Purpose::Check;
        let place = (&each.target.account, is_free.then(|| (each.spec.domain(), &each.target.region)));
        places.entry(place).or_default().push((each.id_or_name().to_owned(), each.spec.name().span));
    }
    places.into_values().for_each(|names| refuse_repeats("the cluster", names.into_iter(), problems));
}
