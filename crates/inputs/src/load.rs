//! From the paths on a command line to recognised documents.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tightship_guardrails::landing::of_document;
use tightship_guardrails::landing::terraform::declared;
use tightship_guardrails::{GivenPolicies, PolicyFiles};
use tightship_rbac::Other;
use tightship_source::{
    Document, FileId, Finding, Found, Node, Problems, Rule, Sources, Span, load, parse_despite_slips,
};
use tightship_tls::inventory::{self, Inventory};

use crate::gather::Gathers;
use crate::kind::{Input, Placed, Recognised};
use crate::rosa::{self, Form};
use crate::{Ignition, Inputs, PublicKey, fields, landing, skipped};

/// Where the inputs are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paths<'a> {
    pub inputs: &'a [PathBuf],
    pub policies: PolicyFiles<'a>,
    /// Roles and bindings that exist already.
    pub held: &'a [PathBuf],
    /// A folder that the command writes to, and so does not read.
    pub out: Option<&'a Path>,
    /// What the command reads in another way.
    pub except: &'a [PathBuf],
    /// The namespace of objects that name none.
    pub namespace: &'a str,
    /// Whether a policy among the inputs is an SCP, although nothing says whose it is.
    pub takes_bare_policies: bool,
    /// Whether every Kubernetes object is a write to be judged, whatever its kind.
    pub judges_writes: bool,
    /// Values for the policies' blanks, which come before those of Settings.
    pub variables: &'a [(String, String)],
}

const READ_IN_A_FOLDER: [&str; 11] =
    ["yaml", "yml", "json", "tfstate", "public", "pub", "ini", "hosts", "inventory", "etcd.conf", "ign"];

pub fn load(paths: Paths<'_>, sources: &mut Sources, problems: &Problems) -> Inputs {
    let mut inputs = Inputs { flags: GivenPolicies::read(paths.policies, sources, problems), ..Inputs::default() };
    inputs.guardrail_files.extend(sources.ids());
    let mut unread = Vec::new();
    for file in load::files(paths.held, &[], problems) {
        let Some(id) = load::read(&file, &["yaml", "yml", "json"], sources, problems) else {
            unread.push(file.path);
            continue;
        };
        for document in documents(id, sources, problems) {
            let Some(objects) = tightship_rbac::read(&document, paths.namespace, problems) else { continue };
            problems.extend(document.slip);
            inputs.held.extend(objects.into_iter().map(Arc::new));
        }
    }
    problems.extend(load::not_named_as("YAML or JSON", &unread));
    if inputs.held.is_empty() && !paths.held.is_empty() && !problems.has_errors() {
        problems.push(Finding::input("`--held` names no role or binding", Span::NOWHERE));
    }
    let except: Vec<_> =
        paths.policies.all().chain(paths.held).chain(paths.except).map(PathBuf::as_path).chain(paths.out).collect();
    // Ansible's folders of variables are read with the inventory beside them, so they come last.
    let holds_variables =
        |file: &Found| !file.named && file.path.iter().any(|part| part == "group_vars" || part == "host_vars");
    let mut files = load::files(paths.inputs, &except, problems);
    let mut gathers = Gathers::sift(&mut files);
    problems.extend(gathers.roots.iter().map(|(root, passed)| skipped::gathered(root, *passed)));
    let given = paths.variables.iter().cloned().collect();
    let files = landing::take(files, &given, &mut inputs, sources, problems);
    let (variables, others): (Vec<_>, Vec<_>) = files.into_iter().partition(holds_variables);
    let (mut passed_over, mut read_already, mut inventories) = (Vec::new(), None, Vec::new());
    for mut file in others.into_iter().chain(variables) {
        if holds_variables(&file) {
            let read: &BTreeSet<_> =
                read_already.get_or_insert_with(|| sources.paths().flat_map(Path::canonicalize).collect());
            let is_an_inventorys = |folder: &Path| {
                let beside = |path: &PathBuf| path.parent() == folder.parent();
                (folder.ends_with("group_vars") || folder.ends_with("host_vars")) && inventories.iter().any(beside)
            };
            let real = file.path.canonicalize().unwrap_or_default();
            // Ansible ignores the variables of a group that the inventory does not have.
            if read.contains(&real) || real.ancestors().any(is_an_inventorys) {
                continue;
            }
        }
        let is_a_script = || {
            let mut scratch = sources.anew();
            let is_of_a_shell = file.path.extension().is_some_and(|it| it == "sh" || it == "bash");
            is_of_a_shell && scratch.read(&file.path).is_ok_and(|id| rosa::script::is_one(scratch.text(id)))
        };
        file.named = file.named || is_a_script();
        let Some(id) = load::read(&file, &READ_IN_A_FOLDER, sources, problems) else {
            passed_over.push(file.path);
            continue;
        };
        let root = gathers.root_of(&file);
        let folders: Arc<[PathBuf]> =
            root.map_or_else(|| file.folders(), |root| Vec::from_iter(root.canonicalize())).into();
        let takes = &mut |document: &Document| root.is_none_or(|root| gathers.takes(root, document));
        let found = read_file((&file, id), paths, takes, &mut inputs.unmodelled, sources, problems);
        if found.iter().any(|(input, _)| matches!(input, Input::Tls(tls) if !tls.inventories.is_empty())) {
            inventories.extend(file.path.canonicalize());
        }
        let is_a_guardrail = |(input, _): &_| {
            matches!(input, Input::Policies(_) | Input::Snapshot(_) | Input::Recording(_) | Input::Governing(_))
        };
        inputs.guardrail_files.extend(found.iter().any(is_a_guardrail).then_some(id));
        inputs.documents.extend(found.into_iter().map(|(input, span)| Placed {
            input,
            span,
            file: id,
            folders: Arc::clone(&folders),
        }));
    }
    let described = inputs
        .documents
        .iter_mut()
        .filter_map(|placed| if let Input::Policies(each) = &mut placed.input { Some(&mut **each) } else { None });
    described.chain([&mut inputs.flags]).for_each(|policies| policies.fill(&given));
    problems.extend(skipped::files(&passed_over).filter(|_| !problems.has_errors()));
    problems.extend(load::hidden_in(paths.inputs.iter().chain(paths.policies.all()).chain(paths.held)));
    inputs
}

/// A file's documents, with the install-config in place of the ConfigMap in which a cluster keeps it.
fn documents(id: FileId, sources: &mut Sources, problems: &Problems) -> Vec<Document> {
    let all = parse_despite_slips(sources, id).map_err(|error| problems.push(error)).unwrap_or_default();
    let open = |document: Document| {
        let text = |path: [&str; 2]| document.root.at(&path.map(Into::into)).and_then(Node::text);
        let is_it = document.kind() == "ConfigMap" && text(["metadata", "name"]) == Some("cluster-config-v1");
        let Some(config) = text(["data", "install-config"]).filter(|_| is_it) else { return vec![document] };
        let inner = sources.add(&format!("{} (install-config)", sources.name(id)), config);
        load::documents(inner, sources, problems)
    };
    all.into_iter().flat_map(open).collect()
}

/// The input that a file is as a whole, if it is not YAML or JSON.
fn read_text(id: FileId, sources: &mut Sources, problems: &Problems) -> Option<Input> {
    let (text, mut tls) = (sources.text(id), tightship_tls::Inputs::default());
    if text.trim_start().starts_with("-----BEGIN") {
        let keys = PublicKey::read(text, Span::new(id, 0..text.find('\n').unwrap_or(0)));
        return Some(Input::PublicKeys(keys.map_err(|error| problems.push(error)).into_iter().flatten().collect()));
    }
    if sources.name(id).ends_with(".toml") {
        let read = inventory::from_toml(id, text).map_err(|error| problems.push(error));
        sources.withhold(id);
        if let Ok(document) = read {
            tls.inventories.push(Inventory::read(id, Some(&document?), sources, problems));
        }
    } else if !tls.take_environment(id, sources) {
        inventory::is_ini(sources.name(id), text).then_some(())?;
        tls.inventories.push(Inventory::read(id, None, sources, problems));
    }
    Some(Input::Tls(tls))
}

fn read_file(
    (file, id): (&Found, FileId),
    paths: Paths<'_>,
    takes: &mut dyn FnMut(&Document) -> bool,
    unmodelled: &mut Vec<Finding>,
    sources: &mut Sources,
    problems: &Problems,
) -> Vec<(Input, Span)> {
    let (whole, mut tls) = (Span::new(id, 0..0), tightship_tls::Inputs::default());
    if file.path.extension().is_some_and(|extension| extension == "ign") {
        sources.withhold(id);
    }
    let variables = paths.variables.iter().cloned().collect();
    let is_data = file.path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|own| it == *own));
    if !is_data && rosa::script::is_one(sources.text(id)) {
        return Input::of_rosa(rosa::script::read(id, &variables, sources, problems));
    }
    if let Some(input) = read_text(id, sources, problems) {
        return vec![(input, whole)];
    }
    let documents = documents(id, sources, problems);
    match documents.as_slice() {
        [only] if inventory::is_yaml(only) => {
            problems.extend(only.slip.clone());
            tls.inventories.push(Inventory::read(id, Some(only), sources, problems));
            return vec![(Input::Tls(tls), whole)];
        }
        [only] if Ignition::is_one(only) => {
            problems.extend(only.slip.clone());
            sources.withhold(id);
            let read = Ignition::read(only, sources.name(id), sources.text(id)).map_err(|error| problems.push(error));
            return Vec::from_iter(read.map(|ignition| (Input::Ignition(ignition), whole)));
        }
        [] if !problems.has_errors() => {
            let name = sources.name(id);
            problems.push(match file.named && sources.text(id).trim().is_empty() {
                true => Finding::input(format!("`{name}` is empty"), Span::NOWHERE),
                false => Finding::new(
                    Rule::InputSkipped,
                    format!("skipped `{name}`, which holds no document"),
                    Span::NOWHERE,
                ),
            });
        }
        _ => {}
    }
    let (mut found, mut objects, mut others, mut unknown) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for document in documents.iter().filter(|document| takes(document)) {
        // One document can be of use to several engines, as a HostedCluster is.
        let read = tightship_rbac::read(document, paths.namespace, problems);
        let is_rbac = read.map(|read| objects.extend(read.into_iter().map(Arc::new))).is_some();
        let is_used = tls.take(document) | is_rbac;
        let span = document.root.get("metadata").and_then(|metadata| metadata.entry("name"));
        let span = span.map_or(document.root.span, |name| name.key_span.to(name.value.span));
        let recognised = Input::recognise(document, &variables, problems);
        unmodelled.extend(
            match &recognised {
                Recognised::As(input) => input.fields().map(|kind| fields::unmodelled(kind, document)),
                _ => (document.kind() == "HostedCluster").then(|| fields::unmodelled("HostedCluster", document)),
            }
            .into_iter()
            .flatten(),
        );
        let describes = matches!(&recognised, Recognised::As(input) if input.describes());
        let other = (paths.judges_writes && !is_rbac && !describes).then(|| Other::read(document, paths.namespace));
        let is_only_a_write =
            other.flatten().map(|other| others.push(other)).is_some() && !skipped::may_reach_a_cloud(document);
        match recognised {
            Recognised::Not if is_only_a_write && !is_used => continue,
            Recognised::As(input) => found.push((input, span)),
            Recognised::Not if !is_used => {
                let described = of_document(document, &variables, sources, problems).map(GivenPolicies::from);
                let of_rosa = rosa::terraform::read(&declared(document), Form::Plan, &variables, problems);
                let has_rosa = !of_rosa.is_empty();
                found.extend(Input::of_rosa(of_rosa));
                match described
                    .or_else(|| GivenPolicies::described(document, paths.takes_bare_policies, sources, problems))
                {
                    Some(policies) => found.push((Input::Policies(policies.into()), span)),
                    None if has_rosa => {}
                    None => {
                        unknown.push(document);
                        continue;
                    }
                }
            }
            Recognised::Not | Recognised::Empty => {}
        }
        problems.extend(document.slip.clone());
    }
    problems.extend(skipped::documents(&unknown, sources.name(id), file.named && unknown.len() == documents.len()));
    found.extend((!objects.is_empty()).then_some((Input::Objects(objects), whole)));
    found.extend((!others.is_empty()).then_some((Input::Others(others), whole)));
    found.extend((!tls.is_empty()).then_some((Input::Tls(tls), whole)));
    found
}
