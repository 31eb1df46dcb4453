//! What is known of an account's principals and guardrails, from a snapshot or from a live survey.

use std::collections::BTreeMap;
use std::sync::Arc;

use tightship_call::Tags;
use tightship_iam::{Arn, Layer, LayerKind, Policy};
use tightship_source::{Document, Field, Problems};

use crate::{Defaults, Resources, managed};

/// A user or a role.
#[derive(Clone, Debug)]
pub struct Entity {
    pub arn: Arn,
    pub tags: Tags,
    pub trust: Option<Arc<Policy>>,
    pub identity: Layer,
    pub boundary_arn: Option<String>,
    pub boundary: Option<Layer>,
}

/// The guardrails over one account. With no levels, there are none.
#[derive(Clone, Debug, Default)]
pub struct Organization {
    pub id: Option<String>,
    pub management_account: Option<String>,
    pub scps: Vec<Layer>,
    pub rcps: Vec<Layer>,
    /// Its tag policies and EC2 policies.
    pub managed: Vec<(LayerKind, Layer)>,
    /// Whether those were all read.
    pub(crate) has_all_managed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub account: Option<String>,
    pub caller: Option<Arn>,
    pub entities: Vec<Entity>,
    /// Each instance profile's role, by their names.
    pub profiles: BTreeMap<String, Option<String>>,
    /// Managed policies, by ARN.
    pub policies: BTreeMap<String, Arc<Policy>>,
    /// The documents of those and of the entities, by which two snapshots are compared.
    texts: BTreeMap<String, serde_json::Value>,
    /// What was looked for and does not exist, as `role/NAME`, `instance-profile/NAME` or a policy's ARN.
    pub absent: Vec<String>,
    /// Whether a role that is not here does not exist.
    pub has_every_role: bool,
    /// Why a `role/NAME` or `user/NAME` could not be read.
    pub unread: BTreeMap<String, String>,
    pub organization: Option<Organization>,
    pub resources: Resources,
    pub defaults: Defaults,
}

impl Snapshot {
    /// Reads a document of kind `Snapshot`.
    pub fn read(root: Field<'_>) -> Snapshot {
        root.only(&[
            "apiVersion",
            "kind",
            "account",
            "caller",
            "principals",
            "profiles",
            "policies",
            "absent",
            "unread",
            "organization",
            "keys",
            "subnets",
            "endpoints",
            "settings",
        ]);
        root.at("apiVersion").required().one_of(&["tightship/v1"]);
        let profile = |field: Field<'_>| (field.name().to_owned(), field.text().map(str::to_owned));
        let organization = root.at("organization");
        Snapshot {
            account: root.at("account").set_text().map(str::to_owned),
            caller: root.at("caller").parse("an ARN"),
            entities: root.at("principals").items().filter_map(Entity::read).collect(),
            profiles: root.at("profiles").entries().map(profile).collect(),
            policies: root
                .at("policies")
                .entries()
                .map(|each| (each.name().to_owned(), Policy::read(each.name(), each).into()))
                .collect(),
            texts: (root.at("policies").entries().map(|each| (each.name(), each)))
                .chain(root.at("principals").items().filter_map(|each| Some((each.at("arn").text()?, each))))
                .filter_map(|(arn, each)| Some((arn.to_owned(), each.node()?.to_json())))
                .collect(),
            absent: root.at("absent").texts(),
            has_every_role: false,
            unread: root
                .at("unread")
                .entries()
                .map(|each| (each.name().to_owned(), each.required_text().to_owned()))
                .collect(),
            organization: organization.exists().then(|| Organization::read(organization)),
            resources: Resources::read(root),
            defaults: Defaults::read(root.at("settings")),
        }
    }

    /// Reads what a survey has just written, in which every policy has been checked.
    pub fn from_survey(json: &serde_json::Value) -> Snapshot {
        Snapshot::read(Document::from_json(json).field(&Problems::default()))
    }

    /// Adds what `other` knows and this does not. The organisation's half wins over a half that could not read it.
    pub fn merge(&mut self, other: Snapshot) {
        self.account = self.account.take().or(other.account);
        self.caller = self.caller.take().or(other.caller);
        self.entities.extend(other.entities);
        self.profiles = other.profiles.into_iter().chain(std::mem::take(&mut self.profiles)).collect();
        self.policies = other.policies.into_iter().chain(std::mem::take(&mut self.policies)).collect();
        self.texts.extend(other.texts);
        self.absent.extend(other.absent);
        self.unread.extend(other.unread);
        self.resources.extend(&other.resources);
        self.defaults.merge(other.defaults);
        self.has_every_role |= other.has_every_role;
        self.organization = match (self.organization.take(), other.organization) {
            (Some(mine), Some(theirs)) if !mine.is_read() => Some(theirs),
            (Some(mine), Some(theirs)) if !mine.has_all_managed => Some(Organization {
                managed: [mine.managed, theirs.managed].concat(),
                has_all_managed: theirs.has_all_managed,
                ..mine
            }),
            (mine, theirs) => mine.or(theirs),
        };
    }

    /// Adds another snapshot from the user's files. Two that disagree are an error, since nothing says which is current.
    pub fn join(&mut self, mut other: Snapshot) -> Result<(), String> {
        let is_same = |arn: &str| other.texts.get(arn).is_some_and(|text| self.texts.get(arn) == Some(text));
        let twin =
            other.entities.iter().find(|entity| self.entity(&entity.arn).is_some() && !is_same(entity.arn.as_str()));
        let profile =
            other.profiles.iter().find(|(name, role)| self.profiles.get(*name).is_some_and(|own| own != *role));
        let policy = other.texts.iter().find(|(arn, text)| self.texts.get(*arn).is_some_and(|own| own != *text));
        let named =
            twin.map(|twin| twin.arn.as_str()).or(profile.map(|(name, _)| &**name)).or(policy.map(|(arn, _)| &**arn));
        if let Some(name) = named {
            return Err(format!("an earlier input also describes `{name}`, and nothing says which is current"));
        }
        // Two accounts of the guardrails both count, so that a stale one cannot hide a statement.
        if let Some(known) = self.organization.as_mut().filter(|known| known.is_read())
            && let Some(more) = other.organization.take_if(|more| more.is_read())
        {
            known.scps.extend(more.scps);
            known.rcps.extend(more.rcps);
            known.managed.extend(more.managed);
            known.has_all_managed |= more.has_all_managed;
            known.id = known.id.take().or(more.id);
            known.management_account = known.management_account.take().or(more.management_account);
        }
        self.merge(other);
        Ok(())
    }

    pub fn policies_mut(&mut self) -> impl Iterator<Item = &mut Arc<Policy>> {
        let levels = self.organization.iter_mut().flat_map(|known| known.scps.iter_mut().chain(&mut known.rcps));
        let own = self.entities.iter_mut().flat_map(|each| {
            let layers = each.boundary.iter_mut().chain([&mut each.identity]);
            layers.flat_map(|layer| &mut layer.policies).chain(&mut each.trust)
        });
        let others = self.policies.values_mut().chain(self.resources.policies_mut());
        levels.flat_map(|layer| &mut layer.policies).chain(own).chain(others)
    }

    /// Notes a profile that is about to be made, and the role in it, which then holds all that it needs.
    pub fn expect_profile(&mut self, name: &str, role: Arn, tags: Tags, boundary_arn: Option<String>) {
        self.profiles.insert(name.to_owned(), Some(role.name().to_owned()));
        let identity = Layer::of([Policy::allow_all("its own policy")]);
        let known = boundary_arn.as_ref().and_then(|arn| self.policies.get(arn));
        let boundary = known.map(|policy| Layer { policies: vec![Arc::clone(policy)], ..Layer::default() });
        self.entities.push(Entity { arn: role, tags, trust: None, identity, boundary_arn, boundary });
    }

    /// The names of the SCPs and RCPs.
    pub fn guardrail_names(&self) -> impl Iterator<Item = &String> {
        let levels = self.organization.iter().flat_map(|known| known.scps.iter().chain(&known.rcps));
        levels.flat_map(|layer| &layer.policies).map(|policy| &policy.name)
    }

    pub fn role(&self, name: &str) -> Option<&Entity> {
        self.entities.iter().find(|entity| entity.arn.is("role") && entity.arn.name().eq_ignore_ascii_case(name))
    }

    /// The user or role that `arn` is, or is a session of.
    pub fn entity(&self, arn: &Arn) -> Option<&Entity> {
        self.entities.iter().find(|entity| entity.arn.same_principal(arn))
    }

    pub fn lacks(&self, what: &str) -> bool {
        let unlisted = what.strip_prefix("role/").is_some_and(|name| self.has_every_role && self.role(name).is_none());
        unlisted || self.absent.iter().any(|absent| absent.eq_ignore_ascii_case(what))
    }
}

fn layer(field: Field<'_>) -> Layer {
    let policy = |each: Field<'_>| Policy::read(each.at("name").required_text(), each.at("document").required());
    Layer {
        unread: field.at("unread").set_text().map(str::to_owned),
        ..Layer::of(field.at("policies").items().map(policy))
    }
}

impl Entity {
    fn read(field: Field<'_>) -> Option<Entity> {
        field.only(&["arn", "tags", "trust", "policies", "unread", "boundary"]);
        let (trust, boundary) = (field.at("trust"), field.at("boundary").only(&["arn", "policies", "unread"]));
        let tag = |tag: Field<'_>| (tag.name().to_owned(), tag.text().unwrap_or_default().to_owned());
        let name = field.at("arn").text().and_then(|arn| arn.rsplit('/').next()).unwrap_or_default();
        Some(Entity {
            arn: field.at("arn").required().parse("an ARN")?,
            tags: Tags(field.at("tags").entries().map(tag).collect()),
            trust: trust.exists().then(|| Policy::read(&format!("role/{name}"), trust).into()),
            identity: layer(field),
            boundary_arn: boundary.at("arn").set_text().map(str::to_owned),
            boundary: boundary.exists().then(|| layer(boundary)),
        })
    }
}

impl Organization {
    pub(crate) fn is_read(&self) -> bool {
        self.scps.iter().all(|level| level.unread.is_none())
    }

    fn read(field: Field<'_>) -> Organization {
        field.only(&["id", "managementAccount", "scps", "rcps", "effective"]);
        // A policy that could not be read is null.
        let effective = field.at("effective").only(&["TAG_POLICY", "DECLARATIVE_POLICY_EC2"]);
        let managed =
            |each: Field<'_>| Some((managed::kind_of(each.node()?)?, Layer::of([managed::denies(each.name(), each)])));
        let level = |level: Field<'_>| {
            let name = level.only(&["level", "policies", "unread"]).at("level").text().unwrap_or_default().to_owned();
            Layer { name, ..layer(level) }
        };
        Organization {
            id: field.at("id").set_text().map(str::to_owned),
            management_account: field.at("managementAccount").set_text().map(str::to_owned),
            scps: field.at("scps").items().map(level).collect(),
            rcps: field.at("rcps").items().map(level).collect(),
            managed: effective.entries().filter_map(managed).collect(),
            has_all_managed: effective.exists() && effective.entries().all(Field::exists),
        }
    }
}
