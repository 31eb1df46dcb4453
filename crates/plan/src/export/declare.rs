//! Folds a plan's calls into declared resources, by the forms in `data/exports.yaml`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value as Json;
use tightship_call::{Late, Param, Reply, StepId, params};
use tightship_source::{Finding, Rule, listed, load};

use super::common::{variables, words};
use super::naming::Names;
use crate::Step;

/// How a call is declared in one language. The data file says what each field means.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Form {
    #[serde(rename = "type")]
    kind: Option<String>,
    each: Option<String>,
    set: Json,
    #[serde(default)]
    gives: BTreeMap<String, String>,
    #[serde(default)]
    implied: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Language {
    Terraform,
    CloudFormation,
}

static FORMS: LazyLock<BTreeMap<String, BTreeMap<Language, Form>>> =
    LazyLock::new(|| load::built_in("exports.yaml", include_str!("../../data/exports.yaml")));

#[derive(Debug)]
pub(super) struct Resource<'a> {
    pub(super) kind: &'static str,
    /// The words of a name that no other resource has.
    pub(super) name: Vec<String>,
    pub(super) properties: Param,
    /// The resources, by their places, that must exist before it.
    pub(super) after: BTreeSet<usize>,
    pub(super) step: &'a Step,
    gives: &'static BTreeMap<String, String>,
}

#[derive(Debug, Default)]
pub(super) struct Declared<'a> {
    pub(super) resources: Vec<Resource<'a>>,
    /// What could not be expressed.
    pub(super) omissions: Vec<Finding>,
    of_step: BTreeMap<StepId, Vec<usize>>,
    of_subject: BTreeMap<&'a str, usize>,
    names: Names,
}

impl<'a> Declared<'a> {
    pub(super) fn new(steps: &'a [Step], language: Language) -> Declared<'a> {
        let mut declared = Declared::default();
        // CloudFormation has one set of names for parameters and resources.
        for name in variables(steps.iter().map(|step| &step.call.params)).keys() {
            if language == Language::CloudFormation {
                declared.names.take(&name.replace('_', ""), "");
            }
        }
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.is_write()) {
            let form = FORMS.get(&step.call.api()).and_then(|forms| forms.get(&language));
            let filler = Filler { used: RefCell::default() };
            let places = form.map_or_else(Vec::new, |form| declared.declare(step, form, &filler));
            let unused =
                step.call.params.entries().iter().filter(|(_, value)| !filler.has_used(value)).map(|(name, _)| name);
            let (action, unused) = (step.call.action(), listed(unused));
            if places.is_empty() || !unused.is_empty() {
                let what =
                    if places.is_empty() { format!("`{action}`") } else { format!("all of {unused} in `{action}`") };
                let finding = Finding::new(
                    Rule::ExportIncomplete,
                    format!("{language:?} is not given {what} for {}", step.subject),
                    step.origin,
                );
                declared.omissions.push(finding.help("have that done by hand; `export --to script` has every call"));
            }
            declared.of_step.insert(StepId(index), places);
        }
        declared
    }

    fn declare(&mut self, step: &'a Step, form: &'static Form, filler: &Filler) -> Vec<usize> {
        let params = &step.call.params;
        let after: BTreeSet<usize> =
            step.after.iter().filter_map(|earlier| self.of_step.get(earlier)).flatten().copied().collect();
        let items = form.each.as_ref().map_or(std::slice::from_ref(params), |list| find(params, list).items());
        let mut places = Vec::new();
        for item in items {
            let before = filler.used.borrow().len();
            let properties = filler.fill(&form.set, &[item, params]);
            form.implied.split_whitespace().for_each(|path| drop(filler.take(path, &[item, params])));
            // A value that stands for several can fill a list, but not a single property.
            let is_many = |value: &Param| matches!(value, Param::Late(late) if late.many);
            let fields = properties
                .entries()
                .iter()
                .flat_map(|(_, value)| value.items().iter().flat_map(Param::entries))
                .chain(properties.entries());
            if fields.into_iter().any(|(_, value)| is_many(value)) {
                filler.used.borrow_mut().truncate(before);
            } else if let Some(kind) = &form.kind {
                let mut name = words(&step.subject);
                if name.first().is_none_or(|first| first.starts_with(|c: char| c.is_ascii_digit())) {
                    name.insert(0, "resource".into());
                }
                name.extend(self.names.take(&name.concat(), "part").map(|number| format!("part{number}")));
                self.of_subject.entry(&step.subject).or_insert(self.resources.len());
                places.push(self.resources.len());
                self.resources.push(Resource {
                    kind: kind.as_str(),
                    name,
                    properties,
                    after: after.clone(),
                    step,
                    gives: &form.gives,
                });
            } else {
                let place = self.of_subject.get(step.subject.as_str()).copied();
                let Some((place, own)) = place.and_then(|place| Some((place, self.resources.get_mut(place)?))) else {
                    continue;
                };
                own.properties = properties
                    .entries()
                    .iter()
                    .fold(own.properties.clone(), |all, (name, value)| all.with(name, value));
                // What itself waits for this resource cannot also come before it.
                let earlier: Vec<_> = after.iter().copied().filter(|other| !self.waits_for(*other, place)).collect();
                self.resources.get_mut(place).into_iter().for_each(|own| own.after.extend(&earlier));
                places.push(place);
            }
        }
        places
    }

    fn waits_for(&self, place: usize, other: usize) -> bool {
        place == other
            || self
                .resources
                .get(place)
                .is_some_and(|each| each.after.iter().any(|earlier| self.waits_for(*earlier, other)))
    }

    /// The resource that gives a late value, and the attribute that it is.
    pub(super) fn source(&self, late: &Late) -> Option<(&Resource<'a>, &'static str)> {
        let (step, path) = late.from?;
        let resource = self.resources.get(*self.of_step.get(&step)?.first()?)?;
        Some((resource, resource.gives.get(path)?))
    }

    /// The resources that `resource` must wait for, although it refers to none of their attributes.
    pub(super) fn unreferenced(&self, resource: &Resource<'_>) -> Vec<&Resource<'a>> {
        let referenced: BTreeSet<_> =
            resource.properties.sources().iter().filter_map(|step| self.of_step.get(step)?.first()).collect();
        resource
            .after
            .iter()
            .filter(|place| !referenced.contains(place))
            .filter_map(|place| self.resources.get(*place))
            .collect()
    }
}

/// The value at a path of names and indexes; the whole for an empty path.
fn find<'p>(params: &'p Param, path: &str) -> &'p Param {
    path.split('/').filter(|name| !name.is_empty()).fold(params, |param, name| match name.parse::<usize>() {
        Ok(index) => param.items().get(index).unwrap_or(&Param::Null),
        Err(_) => param.at(name),
    })
}

/// Fills in forms, and remembers which parameters they used.
struct Filler {
    used: RefCell<Vec<*const Param>>,
}

impl Filler {
    fn has_used(&self, param: &Param) -> bool {
        param.leaves().into_iter().all(|leaf| self.used.borrow().contains(&std::ptr::from_ref(leaf)))
    }

    fn look<'p>(paths: &str, scopes: &[&'p Param]) -> &'p Param {
        let mut found = paths.split('|').flat_map(|path| scopes.iter().map(move |scope| find(scope, path)));
        found.find(|param| **param != Param::Null).unwrap_or(&Param::Null)
    }

    fn take(&self, paths: &str, scopes: &[&Param]) -> Param {
        let found = Filler::look(paths, scopes);
        self.used.borrow_mut().extend(found.leaves().into_iter().map(std::ptr::from_ref));
        found.clone()
    }

    fn fill(&self, template: &Json, scopes: &[&Param]) -> Param {
        let Json::Object(map) = template else {
            return match (template.as_str().and_then(|text| text.strip_prefix('$')), template.as_array()) {
                (Some(path), _) => self.take(path, scopes),
                (_, Some(items)) => Param::list(items.iter().map(|item| self.fill(item, scopes))),
                _ => template.into(),
            };
        };
        let text = |argument: &Json| self.take(argument.text(""), scopes);
        match map.iter().next().map(|(name, argument)| (name.as_str(), argument)) {
            Some(("$each", list)) => Param::list(
                Filler::look(list.text(""), scopes).items().iter().map(|item| self.fill(template.at("do"), &[item])),
            ),
            Some(("$map", tags)) => text(tags)
                .items()
                .iter()
                .fold(params! {}, |map, tag| map.with(&tag.at("Key").text().unwrap_or_default(), tag.at("Value"))),
            Some(("$json", document)) => {
                (&text(document).text().and_then(|text| text.parse::<Json>().ok()).unwrap_or_default()).into()
            }
            Some(("$value", pair)) => {
                let found = Filler::look(pair.text("0"), scopes)
                    .items()
                    .iter()
                    .find(|item| *item.at("Key") == pair.text("1").into());
                found.map_or(Param::Null, |item| {
                    self.take("Key", &[item]);
                    self.take("Value", &[item])
                })
            }
            Some((which @ ("$secret" | "$open"), path)) => {
                Some(text(path)).filter(|value| matches!(value, Param::Secret(_)) == (which == "$secret")).into()
            }
            Some(("$if", path)) if *Filler::look(path.text(""), scopes) == Param::Null => Param::Null,
            Some(("$if", _)) => self.fill(template.at("do"), scopes),
            Some(("$is", pair)) => (text(pair.at("0")) == pair.at("1").into()).into(),
            Some(("$unquote", value)) => match text(value) {
                Param::Text(text) => text.trim_matches('"').into(),
                other => other,
            },
            _ => map.iter().fold(params! {}, |all, (name, value)| all.with(name, self.fill(value, scopes))),
        }
    }
}
