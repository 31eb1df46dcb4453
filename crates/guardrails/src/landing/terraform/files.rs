//! `.tf` files, as far as `hcl-rs` evaluates them. Each block is tried again until what it refers to is known.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hcl::eval::{Context, Evaluate};
use hcl::{Block, Body, Expression, Identifier};
use serde_json::{Map, Value as Json, json};
use tightship_iam::Variables;
use tightship_source::{FileId, Finding, Node, Problems, Sources, Span};

use super::declared::Declared;
use super::functions::{self, FILES, is_shallow, json, value, word};
use super::resources::{self, Resource, kind_of, unevaluated};
use super::{attributes, policy_document};
use crate::landing::organisation::{Landing, ROOT};

/// The most instances of blocks and modules in one configuration, and the deepest that modules nest.
const MOST: usize = 10_000;
const DEEPEST: usize = 10;
/// The attributes of an organisation's resources that matter. The others need not be evaluable.
const USED: &str = "name type content parent_id policy_id target_id policy service_name is_enabled target_key_id key_id \
    vpc_endpoint_id customer_master_key_spec";

/// A variable's value, or nothing if it was given one that is not known.
type Arguments = BTreeMap<String, Option<Json>>;

fn evaluate(expression: &Expression, context: &Context<'_>) -> Result<Json, String> {
    expression
        .evaluate(context)
        .map(|it| json(&it))
        .map_err(|error| format!("it could not be evaluated: {}", error.kind()))
}

fn attribute<'b>(body: &'b Body, name: &str) -> Option<&'b Expression> {
    body.attributes().find(|each| each.key() == name).map(|each| each.expr())
}

fn with<'c>(context: &Context<'c>, name: &str, each: &Json) -> Context<'c> {
    let mut context = context.clone();
    context.declare_var(Identifier::unchecked(name), value(each));
    context
}

fn pairs(collection: Json) -> Result<Vec<(String, Json)>, String> {
    match collection {
        Json::Object(map) => Ok(map.into_iter().collect()),
        Json::Array(items) => Ok(items.into_iter().map(|item| (word(&item), item)).collect()),
        _ => Err("its `for_each` is not known".into()),
    }
}

/// A body's attributes, and a list for each kind of block in it, dynamic ones included.
pub(super) fn nested(body: &Body, context: &Context<'_>) -> Result<Json, String> {
    let mut all = Map::new();
    for each in body.attributes().filter(|each| !["for_each", "count", "provider", "depends_on"].contains(&each.key()))
    {
        all.insert(each.key().into(), evaluate(each.expr(), context)?);
    }
    for block in body.blocks() {
        let (name, items) =
            match (block.labels().first(), attribute(block.body(), "for_each"), block.body().blocks().next()) {
                (Some(name), Some(over), Some(content)) => {
                    let iterator =
                        attribute(block.body(), "iterator").map_or(name.as_str().to_owned(), Expression::to_string);
                    let each = |(key, item)| {
                        nested(content.body(), &with(context, &iterator, &json!({"key": key, "value": item})))
                    };
                    (name.as_str(), pairs(evaluate(over, context)?)?.into_iter().map(each).collect::<Result<_, _>>()?)
                }
                _ => (block.identifier(), vec![nested(block.body(), context)?]),
            };
        all.entry(name).or_insert(json!([])).as_array_mut().into_iter().for_each(|all| all.extend(items.clone()));
    }
    Ok(all.into())
}

fn set(scope: &mut Json, path: &[&str], new: Json) {
    let place = path.iter().try_fold(scope, |map, key| Some(map.as_object_mut()?.entry(*key).or_insert(json!({}))));
    place.into_iter().for_each(|place| *place = new.clone());
}

struct Run<'a> {
    sources: &'a mut Sources,
    problems: &'a Problems,
    bodies: BTreeMap<PathBuf, Option<(FileId, Body)>>,
    resources: Vec<Resource>,
    declared: Vec<Declared>,
    instances: usize,
    has_left_some: bool,
}

/// One instance of a module.
struct Module<'a> {
    folder: &'a Path,
    prefix: &'a str,
    depth: usize,
    /// How many rounds in a row have learnt nothing. After one, a module is called with the arguments that are known,
    /// and after two a resource is taken with blanks.
    idle_rounds: usize,
}

impl Run<'_> {
    fn parse(&mut self, path: &Path) -> Option<(FileId, Body)> {
        let file = self.sources.read(path).map_err(|error| self.problems.push(error)).ok()?;
        let (text, name) = (self.sources.text(file), self.sources.name(file));
        let parsed = if is_shallow(text) {
            hcl::edit::parser::parse_body(text).map_err(|error| error.location().offset())
        } else {
            Err(0)
        };
        let fault = |at| {
            Finding::input(format!("`{name}` is not valid HCL, or nests too deep"), Span::new(file, at..at)).unquoted()
        };
        parsed.map(|body| (file, body.into())).map_err(|at| self.problems.push(fault(at))).ok()
    }

    fn bodies(&mut self, folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<(FileId, Body)> {
        let entries = std::fs::read_dir(if folder == Path::new("") { Path::new(".") } else { folder })
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| is_wanted(name)).collect();
        names.sort_by_key(|name| (name != "terraform.tfvars", name.clone()));
        let read = |path: PathBuf| {
            let body = self.bodies.get(&path).cloned().unwrap_or_else(|| self.parse(&path));
            self.bodies.insert(path, body.clone());
            body
        };
        names.into_iter().map(|name| folder.join(name)).filter_map(read).collect()
    }

    /// What one instance of a block is to those that refer to it.
    fn instance(
        &mut self,
        block: &Block,
        (address, span): (String, Span),
        context: &Context<'_>,
        within: &Module<'_>,
    ) -> Result<Json, String> {
        self.instances += 1;
        let (body, kind) = (block.body(), block.labels().first().map_or("", |label| label.as_str()));
        match (block.identifier(), kind) {
            _ if self.instances > MOST || within.depth > DEEPEST => {
                Err("the configuration is larger than the limit".into())
            }
            ("module", _) => {
                let source =
                    attribute(body, "source").map(|source| evaluate(source, context)).transpose()?.as_ref().map(word);
                let source = source.filter(|source| source.starts_with('.')).ok_or("its source is no local folder")?;
                let mut arguments = Arguments::new();
                for each in body.attributes().filter(|each| !["depends_on", "providers"].contains(&each.key())) {
                    let known = evaluate(each.expr(), context);
                    arguments.insert(each.key().into(), if within.idle_rounds > 0 { known.ok() } else { Some(known?) });
                }
                let folder: PathBuf = within.folder.join(source).components().collect();
                self.module(
                    &Module {
                        folder: &folder,
                        prefix: &format!("{address}."),
                        depth: within.depth + 1,
                        idle_rounds: 0,
                    },
                    &arguments,
                )
            }
            ("data", "aws_iam_policy_document") => {
                let text = policy_document::render(&nested(body, context)?)?;
                Ok(json!({"json": text, "minified_json": text}))
            }
            ("data", "aws_partition") => Ok(json!({"partition": "${PARTITION}"})),
            ("data", "aws_region") => Ok(json!({"name": "${region}", "region": "${region}", "id": "${region}"})),
            ("data", "aws_caller_identity") => Ok(json!({"account_id": "${account_id}"})),
            (_, "aws_organizations_organization") => Ok(json!({"id": "${organization_id}", "roots": [{"id": ROOT}]})),
            ("resource" | "provider", _) if kind_of(kind).is_none() => {
                let (values, is_whole) = attributes::of(body, context);
                (is_whole || within.idle_rounds > 1).then_some(()).ok_or("it is not known yet")?;
                let text = |name| values.get(name).and_then(Json::as_str);
                let name = text("name").zip(kind.strip_prefix("aws_iam_"));
                let arn = name.map(|(name, noun)| {
                    format!("arn:${{PARTITION}}:iam::${{account_id}}:{noun}{}{name}", text("path").unwrap_or("/"))
                });
                let mut known = values.as_object().cloned().unwrap_or_default();
                known.retain(|_, value| *value != Declared::UNKNOWN);
                let id = kind.starts_with("rhcs_cluster").then(|| address.clone());
                let id = id.or(name.map(|(name, _)| name.to_owned()));
                known.extend(
                    [("arn", arn), ("id", id)].into_iter().filter_map(|(key, it)| Some((key.into(), it?.into()))),
                );
                let kind = if block.identifier() == Declared::PROVIDER { Declared::PROVIDER } else { kind }.to_owned();
                let values = attributes::placed(&values, span, self.sources);
                self.declared.push(Declared { address, kind, values, is_new: true });
                Ok(known.into())
            }
            ("resource", _) => {
                let mut values = Map::from_iter([("id".to_owned(), Json::from(address.as_str()))]);
                for each in body.attributes().filter(|each| USED.split(' ').any(|name| name == each.key())) {
                    values.insert(each.key().into(), evaluate(each.expr(), context)?);
                }
                // An endpoint's VPC is mostly a resource that is not read, and then its id is not known.
                let vpc = attribute(body, "vpc_id").and_then(|id| evaluate(id, context).ok());
                values.extend(vpc.map(|id| ("vpc_id".to_owned(), id)));
                let kind = kind_of(kind).unwrap_or(kind).to_owned();
                values.extend(
                    ["key_id", "arn"]
                        .into_iter()
                        .filter(|_| kind == "kms_key")
                        .map(|name| (name.to_owned(), address.as_str().into())),
                );
                self.resources.push(Resource {
                    address,
                    kind,
                    values: values.clone().into(),
                    span,
                    is_sensitive: false,
                });
                Ok(values.into())
            }
            _ => Err("it is read from the account".into()),
        }
    }

    fn block(
        &mut self,
        block: &Block,
        (address, span): (&str, Span),
        context: &Context<'_>,
        within: &Module<'_>,
    ) -> Result<Json, String> {
        let [over, count] =
            ["for_each", "count"].map(|name| attribute(block.body(), name).map(|it| evaluate(it, context)));
        let mut instance = |index: String, name, each: Json| {
            self.instance(block, (format!("{address}{index}"), span), &with(context, name, &each), within)
        };
        match (over.transpose()?, count.transpose()?) {
            (Some(over), _) => pairs(over)?
                .into_iter()
                .map(|(key, item)| {
                    Ok((key.clone(), instance(format!("[{key:?}]"), "each", json!({"key": key, "value": item}))?))
                })
                .collect(),
            (_, Some(count)) => (0..count.as_u64().ok_or("its `count` is not known")?)
                .map(|index| instance(format!("[{index}]"), "count", json!({"index": index})))
                .collect(),
            _ => instance(String::new(), "self", Json::Null),
        }
    }

    /// Evaluates a module, and returns its outputs.
    fn module(&mut self, module: &Module<'_>, arguments: &Arguments) -> Result<Json, String> {
        let bodies = Some(self.bodies(module.folder, |name| name.ends_with(".tf")))
            .filter(|all| !all.is_empty())
            .ok_or("its folder has no `.tf` file")?;
        let folder = std::path::absolute(module.folder.join(".")).unwrap_or_default();
        let (mut scope, mut pending) =
            (json!({"path": {"module": folder.to_string_lossy(), "root": "."}, "output": {}}), Vec::new());
        for (file, block) in bodies.iter().flat_map(|(file, body)| body.blocks().map(move |block| (*file, block))) {
            let labels: Vec<_> = block.labels().iter().map(|label| label.as_str()).collect();
            let heading = Vec::from_iter(labels.iter().map(|label| format!("{label:?}"))).join(" ");
            let span = self
                .sources
                .text(file)
                .find(&heading)
                .map_or(Span::new(file, 0..0), |at| Span::new(file, at..at + heading.len()));
            match (block.identifier(), labels.as_slice()) {
                ("variable", &[name]) => {
                    let default = || {
                        attribute(block.body(), "default")
                            .map_or(Some(format!("${{{name}}}").into()), |it| evaluate(it, &Context::new()).ok())
                    };
                    let Some(known) = arguments.get(name).cloned().unwrap_or_else(default) else { continue };
                    if attribute(block.body(), "sensitive") == Some(&Expression::Bool(true)) {
                        self.sources.keep_secret(&known);
                        let holds_it = |body: &Body| attribute(body, name).is_some();
                        let files =
                            self.bodies.values().flatten().filter(|(_, body)| holds_it(body)).map(|(file, _)| *file);
                        let own = attribute(block.body(), "default").map(|_| file);
                        files.chain(own).for_each(|file| self.sources.withhold(file));
                    }
                    set(&mut scope, &["var", name], known);
                }
                ("locals", _) => pending
                    .extend(block.body().attributes().map(|each| (vec!["local", each.key()], Err(each.expr()), span))),
                ("output", &[name]) => {
                    pending.extend(attribute(block.body(), "value").map(|it| (vec!["output", name], Err(it), span)))
                }
                ("resource", [kind, _]) if Declared::is_kind(kind) => pending.push((labels, Ok(block), span)),
                ("provider", ["aws"]) => pending.push((vec!["provider", "aws"], Ok(block), span)),
                (word @ ("data" | "module"), _) => {
                    pending.push(([&[word], labels.as_slice()].concat(), Ok(block), span))
                }
                _ => {}
            }
        }
        let mut within = Module { ..*module };
        loop {
            let (so_far, before, mut faults, mut left) = (scope.clone(), pending.len(), Vec::new(), Vec::new());
            pending.retain(|(path, what, span)| {
                let (address, made) = (format!("{}{}", module.prefix, path.join(".")), self.resources.len());
                let declared = self.declared.len();
                let text = what.map_or_else(hcl::format::to_string, hcl::format::to_string).unwrap_or_default();
                let context = context_for(&text, &so_far);
                let known = what.map_or_else(
                    |expression| evaluate(expression, &context),
                    |block| self.block(block, (&address, *span), &context, &within),
                );
                let Err(why) = known.map(|known| set(&mut scope, path, known)) else { return false };
                self.resources.truncate(made);
                self.declared.truncate(declared);
                let matters = path
                    .first()
                    .is_some_and(|first| *first == "module" || first.starts_with("rhcs_") || kind_of(first).is_some());
                if !matters && let Some(kind) = path.first().filter(|first| Declared::is_kind(first)) {
                    let values = Node::from_json(&json!({}), *span);
                    left.push(Declared {
                        address: address.clone(),
                        kind: format!("{kind} (not evaluated)"),
                        values,
                        is_new: true,
                    });
                }
                faults.extend(matters.then(|| unevaluated(&address, why, *span)));
                true
            });
            if pending.len() == before && within.idle_rounds > 1 {
                self.has_left_some |= !faults.is_empty();
                self.problems.extend(faults);
                self.declared.extend(left);
                return Ok(scope.get("output").cloned().unwrap_or_default());
            }
            within.idle_rounds = if pending.len() == before { within.idle_rounds + 1 } else { 0 };
        }
    }
}

/// The parts of a module's `scope` that a block's `text` can refer to. Each reference copies all that its first name stands for.
fn context_for(text: &str, scope: &Json) -> Context<'static> {
    fn named(words: &BTreeSet<&str>, all: &Json, levels: usize) -> Json {
        let Some(all) = all.as_object().filter(|_| levels > 0) else { return all.clone() };
        words.iter().filter_map(|word| Some((*word, named(words, all.get(*word)?, levels - 1)))).collect()
    }
    let words = BTreeSet::from_iter(text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
    let mut context = functions::context();
    for (word, all) in words.iter().filter_map(|word| Some((*word, scope.get(word)?))) {
        context
            .declare_var(Identifier::unchecked(word), value(&named(&words, all, if word == "data" { 2 } else { 1 })));
    }
    context
}

/// What a root module holds.
#[derive(Debug, Default)]
pub struct Configuration {
    pub landing: Option<Landing>,
    pub declared: Vec<Declared>,
}

/// The root module at `folder`. `variables` come before `.tfvars` files.
pub fn read_folder(folder: &Path, variables: &Variables, sources: &mut Sources, problems: &Problems) -> Configuration {
    FILES.set((folder.to_owned(), Default::default(), sources.anew()));
    let mut run = Run {
        sources,
        problems,
        bodies: BTreeMap::new(),
        resources: Vec::new(),
        declared: Vec::new(),
        instances: 0,
        has_left_some: false,
    };
    let mut arguments = Arguments::new();
    for (_, body) in run.bodies(folder, |name| name == "terraform.tfvars" || name.ends_with(".auto.tfvars")) {
        arguments
            .extend(body.attributes().map(|each| (each.key().to_owned(), evaluate(each.expr(), &Context::new()).ok())));
    }
    let typed =
        |text: &String| text.parse().ok().filter(|json: &Json| !json.is_number()).unwrap_or(text.as_str().into());
    arguments.extend(variables.iter().map(|(name, text)| (name.clone(), Some(typed(text)))));
    run.module(&Module { folder, prefix: "", depth: 0, idle_rounds: 0 }, &arguments).ok();
    let (has_left_some, declared) = (run.has_left_some, run.declared);
    let (resources, mut files) =
        (run.resources, Vec::from_iter(run.bodies.into_values().flatten().map(|(file, _)| file)));
    let here = std::env::current_dir().unwrap_or_default();
    files.extend(FILES.take().1.iter().filter_map(|path| sources.read(path.strip_prefix(&here).unwrap_or(path)).ok()));
    let has_any = !resources.is_empty() || has_left_some;
    Configuration { landing: has_any.then(|| resources::landing(&resources, &files, sources, problems)), declared }
}
