//! What an install-config for Azure or GCP says of its place and its identities.

use tightship_call::Cloud;
use tightship_source::Field;

use crate::{Given, is_spelt_with};

#[derive(Clone, Debug)]
pub enum Platform {
    Aws,
    Azure { cloud: &'static str, group: Option<Given> },
    Gcp { project: Given, host_project: Option<Given> },
}

/// Text that becomes part of a URL, if it is there and `fits`.
fn checked(field: Field<'_>, what: &str, fits: impl Fn(&str) -> bool) -> Option<Given> {
    let given = Given::text(field)?;
    if !fits(&given.value) {
        field.reject(format!("`{}` must be {what}", field.name()));
    }
    Some(given)
}

pub fn is_guid(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}

pub fn is_group_name(text: &str) -> bool {
    (1..=90).contains(&text.chars().count())
        && !text.ends_with('.')
        && text.chars().all(|c| c.is_alphanumeric() || "-_.()".contains(c))
}

pub fn is_identity_name(text: &str) -> bool {
    text.len() >= 3 && is_spelt_with(text, "-_", 128) && text.starts_with(|c: char| c.is_ascii_alphanumeric())
}

pub fn is_email(text: &str) -> bool {
    text.split_once('@')
        .is_some_and(|(id, host)| is_spelt_with(id, "-._", 64) && is_spelt_with(host, "-.", 253) && host.contains('.'))
}

pub(crate) fn group(field: Field<'_>) -> Option<Given> {
    checked(field, "a resource group's name: up to 90 letters, digits and `-_.()`", is_group_name)
}

impl Platform {
    /// The key under `platform`.
    pub fn name(&self) -> &'static str {
        match self {
            Platform::Aws => "aws",
            Platform::Azure { .. } => "azure",
            Platform::Gcp { .. } => "gcp",
        }
    }

    pub fn cloud(&self) -> Cloud {
        match self {
            Platform::Aws => Cloud::Aws,
            Platform::Azure { .. } => Cloud::Azure,
            Platform::Gcp { .. } => Cloud::Gcp,
        }
    }

    /// Nothing, if it is none of the three.
    pub(crate) fn read(platform: Field<'_>) -> Option<Platform> {
        let (azure, gcp) = (platform.at("azure"), platform.at("gcp"));
        if platform.at("aws").exists() {
            Some(Platform::Aws)
        } else if azure.exists() {
            azure.without_slips(&["resourceGroupName", "defaultMachinePlatform", "userTags", "cloudName"]);
            // Azure Stack has no managed identities.
            let cloud =
                azure.at("cloudName").one_of(&["AzurePublicCloud", "AzureUSGovernmentCloud", "AzureChinaCloud"]);
            Some(Platform::Azure {
                cloud: cloud.unwrap_or("AzurePublicCloud"),
                group: group(azure.at("resourceGroupName")),
            })
        } else if gcp.exists() {
            gcp.without_slips(&["projectID", "networkProjectID", "defaultMachinePlatform"]);
            let project = |field| {
                checked(field, "a project's id", |id| {
                    is_spelt_with(id, "-.:", 100) && id.starts_with(char::is_lowercase)
                })
            };
            gcp.at("projectID").required_text();
            let own = project(gcp.at("projectID")).unwrap_or(Given { value: String::new(), span: gcp.span() });
            Some(Platform::Gcp { project: own, host_project: project(gcp.at("networkProjectID")) })
        } else {
            None
        }
    }

    /// The identities that a pool brings: resource ids or e-mail addresses. Nothing if one is to be made for it.
    pub(crate) fn identities(&self, own: Field<'_>, defaults: Field<'_>) -> Option<Vec<Given>> {
        let key = match self {
            Platform::Aws => return None,
            Platform::Azure { .. } => "identity",
            Platform::Gcp { .. } => "serviceAccount",
        };
        let [own, default] = [own, defaults].map(|block| block.without_slips(&[key]).at(key));
        match self {
            Platform::Aws => None,
            Platform::Gcp { .. } => [own, default]
                .into_iter()
                .find_map(|field| checked(field, "an e-mail address", is_email))
                .map(|given| vec![given]),
            Platform::Azure { .. } => {
                let block = own.or(default).only(&["type", "userAssignedIdentities"]);
                let listed: Vec<_> = block.at("userAssignedIdentities").items().filter_map(resource_id).collect();
                let kind =
                    block.exists().then(|| block.at("type").required().one_of(&["UserAssigned", "None"])).flatten();
                if kind == Some("None") && !listed.is_empty() {
                    block.at("type").reject("with `type: None` there can be no `userAssignedIdentities`");
                }
                (kind == Some("None") || !listed.is_empty()).then_some(listed)
            }
        }
    }
}

fn resource_id(field: Field<'_>) -> Option<Given> {
    field.only(&["name", "resourceGroup", "subscription"]);
    for key in ["name", "resourceGroup", "subscription"] {
        field.at(key).required_text();
    }
    let name = checked(field.at("name"), "an identity's name: 3 to 128 letters, digits, `-` and `_`", is_identity_name);
    let (group, subscription) =
        (group(field.at("resourceGroup")), checked(field.at("subscription"), "a GUID", is_guid));
    let (name, group, subscription) = (name?, group?.value, subscription?.value);
    Some(Given { value: identity_id(&subscription, &group, &name.value), span: name.span })
}

/// The resource id of a user-assigned identity on Azure.
pub fn identity_id(subscription: &str, group: &str, name: &str) -> String {
    format!(
        "/subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}"
    )
}
