//! Remedies as values.

use tightship_call::Cloud;
use tightship_guardrails::{PolicyGround, Refusal};
use tightship_iam::{LayerKind, Why};
use tightship_source::{Edit, Span};

#[derive(Clone, Debug)]
pub enum Remedy {
    /// Another region, out of those that the statement names.
    Region {
        accepted: Vec<String>,
        place: Span,
    },
    PublishInternally,
    EncryptStorageClass,
    /// A release whose bootstrap machine honours `metadataService`.
    ReleaseWithTokens,
    RequireTokens {
        edits: Vec<Edit>,
    },
    PoolField {
        field: &'static str,
        accepted: Vec<String>,
        place: Option<Span>,
    },
    ServiceTags(Vec<String>),
    /// The `userTags` lack some of the `keys`, or `propagateUserTags`, or else a value that is accepted.
    UserTags {
        keys: Vec<String>,
        lacks_keys: bool,
        lacks_flag: bool,
        place: Span,
        edits: Vec<Edit>,
    },
    NodePoolTokens,
    NodePoolEncryption,
    NodePoolType,
    ResourceTags(Vec<String>),
    /// Under this field.
    BringNetwork(&'static str),
    BringZone,
    BringRoles {
        takes_profiles: bool,
    },
    BringAccounts,
    StopMinting(Cloud),
    /// Any `credentialsMode` has the installer leave its simulation out.
    SkipPrecheck,
    AmendRequest,
    /// This field has the installer go on without deleting the bootstrap machine's ignition.
    KeepIgnition(&'static str),
    /// `apply` makes the nodes' roles, once one of each list of `obstacles` has cleared its own way.
    ApplyRoles {
        obstacles: Vec<Vec<Remedy>>,
    },
    /// `apply` makes the nodes' identities on Azure or GCP.
    ApplyIdentities,
    ApplyBalancer {
        or_upgrade: bool,
    },
    ApplyLink,
    SettingsBoundary(String),
    SettingsPath(String),
    SettingsTags(Vec<String>),
    /// Someone else makes the roles that tightship may not.
    HandOverRoles,
    GivePolicies,
    /// The names of the statement's blanks.
    Fill(Vec<String>),
    /// The keys to give under `facts` in Settings.
    StateFacts(Vec<String>),
    GiveSnapshot,
    /// Only a person can tell whether the guardrail applies.
    VerifyStatement,
    VerifyAgainstPlan,
    VerifyGrants,
    Ask(Exception),
}

/// The narrowest change to a guardrail that would let the calls through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exception {
    /// No request can satisfy the statement on this resource, so it must leave it out.
    Narrow {
        resource: String,
    },
    /// The principal's own policies must allow the actions.
    Grant,
    /// A boundary or a level of the organisation must allow them.
    Allow,
    /// The statement must spare the principal.
    Exempt,
    /// A policy that can spare nobody must itself be changed.
    Amend,
    AssignRole(Cloud),
    Exclude,
    LiftLock,
}

impl Exception {
    pub fn of(refusal: &Refusal, ground: &PolicyGround) -> Exception {
        match (refusal.unsatisfiable(), ground.why, ground.kind) {
            (Some(hit), ..) => Exception::Narrow { resource: hit.resource.clone() },
            (_, Why::LacksAllow | Why::MayAllow, LayerKind::Identity) => Exception::Grant,
            (_, Why::LacksAllow | Why::MayAllow, _) => Exception::Allow,
            (.., LayerKind::Tag | LayerKind::Ec2) => Exception::Amend,
            _ if ground.principal.is_empty() => Exception::Amend,
            _ => Exception::Exempt,
        }
    }
}
