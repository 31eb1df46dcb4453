//! A snapshot of Azure or GCP: the answers to the reads that planning and proving made, to be given again offline.

use serde_json::{Value as Json, json};
use tightship_call::{Answer, Cloud, Observed, Reader};
use tightship_source::Field;

#[derive(Clone, Debug)]
pub struct Recording {
    pub cloud: Cloud,
    /// Azure's subscription, or GCP's project.
    pub account: Option<String>,
    /// The object id of Azure's caller.
    pub caller: Option<String>,
    pub answers: Observed,
    /// Whether the answers were given in this run.
    pub is_live: bool,
}

impl Recording {
    pub fn read(root: Field<'_>) -> Recording {
        root.only(&["apiVersion", "kind", "cloud", "account", "caller", "reads"]);
        root.at("apiVersion").required().one_of(&["tightship/v1"]);
        let cloud = if root.at("cloud").required().one_of(&["azure", "gcp"]) == Some("azure") {
            Cloud::Azure
        } else {
            Cloud::Gcp
        };
        let answer = |field: Field<'_>| {
            field.only(&["found", "missing", "unread"]);
            let unread = field.at("unread").set_text().map(|reason| Answer::Refused(reason.to_owned()));
            if field.at("found").node().is_some_and(|node| node.text().is_some()) {
                field
                    .at("found")
                    .reject("`found` must be the cloud's reply; PowerShell's `ConvertTo-Json` needs `-Depth 100`");
            }
            let found = field.at("found").node().map(|node| Answer::Found(node.to_json()));
            if unread.is_none() && found.is_none() && field.at("missing").flag() != Some(true) {
                field.reject("a read must have `found`, `missing` or `unread`");
            }
            (field.name().to_owned(), unread.or(found).unwrap_or(Answer::Missing))
        };
        let text = |key| root.at(key).set_text().map(str::to_owned);
        Recording {
            cloud,
            is_live: false,
            account: text("account"),
            caller: text("caller"),
            answers: Observed(root.at("reads").entries().map(answer).collect()),
        }
    }

    pub fn reader(&self) -> Reader<'_> {
        if self.is_live { Reader::live(&self.answers) } else { Reader::recalling(&self.answers) }
    }

    pub fn document(&self) -> Json {
        let (account, caller, cloud) =
            (&self.account, &self.caller, if self.cloud == Cloud::Azure { "azure" } else { "gcp" });
        let entry = |(key, answer): (&String, &Answer)| {
            let answer = match answer {
                Answer::Found(reply) => json!({"found": reply}),
                Answer::Missing => json!({"missing": true}),
                Answer::Refused(reason) | Answer::Failed(reason) => json!({"unread": reason}),
            };
            (key.clone(), answer)
        };
        let reads: Json = self.answers.0.iter().map(entry).collect();
        json!({"apiVersion": "tightship/v1", "kind": "Snapshot", "cloud": cloud, "account": account, "caller": caller, "reads": reads})
    }
}
