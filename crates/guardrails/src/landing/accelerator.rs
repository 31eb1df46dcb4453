//! Landing Zone Accelerator's `organization-config.yaml`, with the files beside it that it refers to.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value as Json;
use tightship_iam::Variables;
use tightship_source::{Document, Field, FileId, Problems, Sources, Span, load};

use super::organisation::{Landing, ROOT, unread};

const LISTS: [(&str, &str); 4] = [
    ("serviceControlPolicies", "SERVICE_CONTROL_POLICY"),
    ("resourceControlPolicies", "RESOURCE_CONTROL_POLICY"),
    ("taggingPolicies", "TAG_POLICY"),
    ("declarativePolicies", "DECLARATIVE_POLICY_EC2"),
];

/// Each replacement's value, or its values.
type Replacements = BTreeMap<String, Vec<String>>;

pub fn is_its_config(text: &str) -> bool {
    let has = |key: &str| text.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')));
    has("organizationalUnits") && LISTS.iter().any(|(list, _)| has(list))
}

/// `text` with its `{{ KEY }}` and `${ACCEL_LOOKUP::CUSTOM:KEY}` replaced. Any other is left as a blank.
fn replaced(text: &str, replacements: &Replacements, is_json: bool) -> String {
    let (mut result, mut is_quoted) = (String::new(), false);
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        let between = |open: &str, close: &str| rest.strip_prefix(open)?.split_once(close);
        if let Some((name, after)) =
            between("{{", "}}").or(between("${", "}")).filter(|(name, _)| !name.contains(['\n', '"']))
        {
            let left = vec![format!("${{{}}}", name.trim())];
            let values = replacements.get(name.trim().trim_start_matches("ACCEL_LOOKUP::CUSTOM:")).unwrap_or(&left);
            let written = |value: &String| {
                if is_json && !is_quoted { Json::from(value.as_str()).to_string() } else { value.clone() }
            };
            result.push_str(&values.iter().map(written).collect::<Vec<_>>().join(","));
            rest = after;
        } else {
            is_quoted ^= c == '"' && !result.ends_with('\\');
            result.push(c);
            rest = rest.get(c.len_utf8()..).unwrap_or_default();
        }
    }
    result
}

struct Folder<'a> {
    path: &'a Path,
    replacements: Replacements,
    sources: &'a mut Sources,
    problems: &'a Problems,
}

impl Folder<'_> {
    /// The copy keeps the file's name and its lines, so findings point at the user's own.
    fn parse(&mut self, file: FileId) -> Option<Document> {
        let name = self.sources.name(file).to_owned();
        let text = replaced(self.sources.text(file), &self.replacements, name.ends_with(".json"));
        let copy = self.sources.add_from(Span::new(file, 0..0), &name, text);
        load::documents(copy, self.sources, self.problems).pop()
    }

    fn read(&mut self, name: &str) -> Option<Document> {
        let path = Some(self.path.join(name)).filter(|path| path.is_file())?;
        let file = self.sources.read(&path).map_err(|error| self.problems.push(error)).ok()?;
        self.parse(file)
    }
}

fn unit(path: &str) -> String {
    if path == ROOT { ROOT.into() } else { format!("OU {path}") }
}

fn add_accounts(root: Field<'_>, landing: &mut Landing) {
    let ids: BTreeMap<_, _> =
        root.at("accountIds").items().map(|each| (each.at("email").text(), each.at("accountId").text())).collect();
    for account in root.at("mandatoryAccounts").items().chain(root.at("workloadAccounts").items()) {
        let name = account.at("name").required_text();
        landing.parents.insert(name.to_owned(), unit(account.at("organizationalUnit").text().unwrap_or(ROOT)));
        let id = ids.get(&account.at("email").text()).copied().flatten();
        landing.aliases.extend(id.map(|id| (id.to_owned(), name.to_owned())));
    }
}

pub fn read(file: FileId, variables: &Variables, sources: &mut Sources, problems: &Problems) -> Landing {
    let path = sources.path(file).and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
    let (mut folder, mut landing) =
        (Folder { path: &path, replacements: Replacements::new(), sources, problems }, Landing::default());
    for document in folder.read("replacements-config.yaml").iter() {
        for each in document.field(problems).at("globalReplacements").items().filter(|each| each.at("value").exists()) {
            let values = each.at("value").one_or_many().filter_map(Field::text).map(str::to_owned).collect();
            folder.replacements.insert(each.at("key").required_text().to_owned(), values);
        }
    }
    folder
        .replacements
        .extend(variables.iter().map(|(key, value)| (key.clone(), value.split(',').map(str::to_owned).collect())));
    let defaults = [("ACCELERATOR_PREFIX", "AWSAccelerator"), ("ACCELERATOR_SSM_PREFIX", "/accelerator")];
    landing.defaults.extend(defaults.map(|(name, value)| (name.to_owned(), value.to_owned())));
    if let Some(role) =
        folder.read("global-config.yaml").as_ref().and_then(|global| global.root.text_at("managementAccountAccessRole"))
    {
        landing.defaults.insert("MANAGEMENT_ACCOUNT_ACCESS_ROLE".into(), role.to_owned());
    }
    folder
        .read("accounts-config.yaml")
        .iter()
        .for_each(|accounts| add_accounts(accounts.field(problems), &mut landing));
    let Some(document) = folder.parse(file) else { return landing };
    let root = document.field(problems);
    for name in root.at("organizationalUnits").items().map(|each| each.at("name").required_text()) {
        landing.parents.insert(unit(name), unit(name.rsplit_once('/').map_or(ROOT, |(parent, _)| parent)));
        if !landing.parents.contains_key(name) {
            landing.aliases.insert(name.to_owned(), unit(name));
        }
    }
    for (kind, each) in LISTS.iter().flat_map(|(list, kind)| root.at(list).items().map(move |each| (*kind, each))) {
        let (name, to) = (each.at("name").required_text(), each.at("deploymentTargets"));
        let targets = to
            .at("organizationalUnits")
            .texts()
            .iter()
            .map(|path| unit(path))
            .chain(to.at("accounts").texts())
            .collect();
        match each.at("policy").text().and_then(|policy| folder.read(policy)) {
            Some(content) => landing.add((name, kind), &content.root, targets, each.at("name").span(), problems),
            None => problems.push(unread(
                name,
                "its file was not read".into(),
                "give the config in its own folder",
                each.at("policy").span(),
            )),
        }
    }
    landing
}
