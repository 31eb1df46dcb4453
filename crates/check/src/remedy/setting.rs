//! Fields of an install-config for Azure or GCP, as a remedy sets them.

use serde_json::Value as Json;
use tightship_call::Cloud;
use tightship_inputs::settings::OPEN_VALUE;
use tightship_inputs::{Cluster, InstallConfig};
use tightship_source::{Change, Edit, Key, listed};

/// A change to the install-config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// A path, and its value. Null stands for the one of the `choices` that is taken.
    pub(super) fields: Vec<(Vec<String>, Json)>,
    pub(super) choices: Vec<String>,
    /// Whether it leaves the cluster as it was wanted.
    pub(super) is_free: bool,
    /// Whether it is for volumes, which follow the pools' default and no single pool.
    pub(super) is_for_volumes: bool,
    /// What else there is to say.
    pub(super) rest: &'static str,
}

pub(super) const POOLS: &str = "defaultMachinePlatform";

/// Something that a pattern matches.
pub(super) fn sample(pattern: &str) -> String {
    pattern.replace(['*', '?'], "x")
}

impl Setting {
    /// A path that begins with a dot is under the platform's block.
    pub(super) fn of<const N: usize>(cluster: &Cluster, fields: [(&str, Json); N]) -> Setting {
        let platform = if cluster.target.cloud == Cloud::Azure { "platform.azure." } else { "platform.gcp." };
        let path = |path: &str| path.strip_prefix('.').map_or(path.to_owned(), |rest| [platform, rest].concat());
        let fields = fields.map(|(at, value)| (path(at).split('.').map(str::to_owned).collect(), value));
        Setting { fields: fields.into(), choices: Vec::new(), is_free: false, is_for_volumes: false, rest: "" }
    }

    pub(super) fn among(self, choices: impl IntoIterator<Item = String>) -> Setting {
        Setting { choices: choices.into_iter().collect(), ..self }
    }

    pub(super) fn free(self) -> Setting {
        Setting { is_free: true, ..self }
    }

    pub(super) fn and(self, rest: &'static str) -> Setting {
        Setting { rest, ..self }
    }

    pub(super) fn has_choices(&self) -> bool {
        self.fields.iter().any(|(_, value)| value.is_null())
    }

    /// A default for the pools takes the place of what each has.
    pub(super) fn edits(&self, config: &InstallConfig) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (path, value) in &self.fields {
            let (keys, choice) = (Vec::from_iter(path.iter().map(|key| Key::from(key.as_str()))), self.choices.first());
            let value = choice.filter(|_| value.is_null()).map_or(value.clone(), |choice| sample(choice).into());
            let is_an_item = path.last().is_some_and(|key| key == "userLabels");
            edits
                .push(config.document.edit(&keys, if is_an_item { Change::Append(value) } else { Change::Set(value) }));
            if let (Some((block, [_, rest @ ..])), true) =
                (keys.split_at_checked(2), path.iter().any(|key| key == POOLS))
            {
                edits.extend(
                    config
                        .pools
                        .iter()
                        .map(|pool| config.document.edit(&[&pool.path, block, rest].concat(), Change::Remove)),
                );
            }
        }
        edits
    }

    pub(super) fn sentence(&self) -> String {
        let each = self.fields.iter().map(|(path, value)| match (path.join("."), value) {
            (path, Json::Null) if self.choices == [OPEN_VALUE] => format!("give `{path}` a value"),
            (path, Json::Null) => {
                format!("set `{path}` to a value that is accepted, such as {}", listed(&self.choices))
            }
            (path, Json::Object(label)) if path.ends_with("userLabels") => {
                format!("add the label {} to `{path}`", listed(label.get("key").and_then(Json::as_str)))
            }
            (path, value) if value.to_string().contains(OPEN_VALUE) => format!("set `{path}`"),
            (path, value) => format!("set `{path}: {}`", value.as_str().map_or(value.to_string(), str::to_owned)),
        });
        let is_of_pools = self.fields.iter().any(|(path, _)| path.iter().any(|key| key == POOLS));
        [
            Vec::from_iter(each).join(" and ").as_str(),
            if is_of_pools && !self.is_for_volumes { ", or the same in each pool" } else { "" },
            self.rest,
        ]
        .concat()
    }
}
