//! The name, usual severity and summary of each rule that the engines share. `docs/reference/rules.md` has a section for each.

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Description {
    pub name: &'static str,
    pub severity: Severity,
    pub summary: &'static str,
}

macro_rules! rules {
    ($($variant:ident $name:literal $severity:ident $summary:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $(#[doc = $summary] $variant,)*
            /// A rule that is described in its own file.
            Own(&'static Description),
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Rule::$variant => $name,)* Rule::Own(own) => own.name }
            }

            pub fn severity(self) -> Severity {
                match self { $(Rule::$variant => Severity::$severity,)* Rule::Own(own) => own.severity }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Rule::$variant => $summary,)* Rule::Own(own) => own.summary }
            }
        }
    };
}

rules! {
    InvalidInput "invalid-input" Error "An input cannot be read or used."
    InputSkipped "input-skipped" Note "A file or document was not recognised."
    NotJudged "not-judged" Warning "Something that was given was not judged."
    CallDenied "call-denied" Error "A policy refuses a call."
    CallUnknown "call-unknown" Warning "A call cannot be proved to be allowed."
    EndpointMissing "endpoint-missing" Error "A cluster with no way out calls a service that its VPC has no endpoint for."
    CallTolerated "call-tolerated" Warning "A policy refuses a call that its program can do without."
    PolicyUnscoped "policy-unscoped" Note "The installer's pre-check needs a policy without resources or conditions."
    MintingRefused "minting-refused" Warning "The installer may not make users, so the operators get its own key."
    CallFailed "call-failed" Error "The work could not be finished."
    CallerMismatch "caller-mismatch" Warning "The proof is about someone other than the holder of the credentials."
    NameInvalid "name-invalid" Error "A name is too long, has a forbidden character or is used twice."
    NotOurs "not-ours" Error "Something that tightship did not make has a name that the plan needs."
    ReplacementNeeded "replacement-needed" Error "A change cannot be made in place."
    InUse "in-use" Error "Something cannot be removed while another thing uses it."
    LeftBehind "left-behind" Warning "Something that tightship made is not described by the inputs."
    BroughtMissing "brought-missing" Error "Something that the inputs name does not exist."
    BroughtUnverified "brought-unverified" Warning "Something that the inputs name could not be verified."
    RoleTrust "role-trust" Error "A role cannot be assumed by what must use it."
    RolePermissions "role-permissions" Error "A role lacks permissions that its user needs."
    RoleConvention "role-convention" Error "A role does not have the Settings' name, path or boundary."
    TagInvalid "tag-invalid" Error "A tag would be refused."
    TagConflict "tag-conflict" Warning "Two inputs give one tag different values."
    RoleFieldInvalid "role-field-invalid" Error "A pool's iamRole or iamProfile is not what the installer accepts."
    FieldUnknown "field-unknown" Warning "An install-config has a field that the installer does not know."
    FieldUnsupported "field-unsupported" Warning "The chosen release does not read a field."
    SnapshotIncomplete "snapshot-incomplete" Warning "A part of the account could not be read."
    PrincipalHasPath "principal-has-path" Error "HyperShift would give EC2 an allowed principal with a path."
    PrincipalInvalid "principal-invalid" Error "An endpoint service's allowed principals are wrong."
    IssuerUnserved "issuer-unserved" Warning "Nothing is known to serve a cluster's OIDC documents."
    ExportIncomplete "export-incomplete" Warning "An export cannot express a part of the plan."
    RbacEscalation "rbac-escalation" Error "A role or binding grants what its author does not hold."
    RbacForbidden "rbac-forbidden" Error "A user lacks the verb for a write."
    RbacRoleMissing "rbac-role-missing" Error "A binding names a role that does not exist."
    RbacVerbUnknown "rbac-verb-unknown" Warning "A rule has a verb that no request has."
    RbacInvalid "rbac-invalid" Error "The API server would not accept a rule."
    TlsSettingIgnored "tls-setting-ignored" Error "A TLS setting has no effect."
    TlsSettingRedundant "tls-setting-redundant" Note "A TLS setting is not read, but another says the same."
    TlsWillNotStart "tls-will-not-start" Error "A component will not start with its TLS settings."
    TlsKeyMismatch "tls-key-mismatch" Error "A certificate's key can use none of the suites."
    TlsOutsidePolicy "tls-outside-policy" Error "A component accepts more than the TLS policy allows, or refuses what should work."
    TlsLeftOut "tls-left-out" Warning "A component keeps its default TLS settings."
    TlsUnknown "tls-unknown" Error "What a component or an endpoint accepts is not known."
    NodeGroupMissing "node-group-missing" Error "A host names a node group that is not defined."
    TaggedAfterCreate "tagged-after-create" Error "A resource was made without tags, and tagged afterwards."
    TagsMissing "tags-missing" Warning "A resource was never given the Settings' tags."
    CallWasDenied "call-was-denied" Error "A trail or a log shows that a call was refused."
    RefusalNotUnderstood "refusal-not-understood" Warning "A line of a log looks like a refusal, and is not understood."
    CallNotForecast "call-not-forecast" Note "A trail has calls that the forecast does not know."
    KeyDiffers "key-differs" Warning "A call of a trail has other keys than the forecast gives it."
    CallNotMade "call-not-made" Warning "A call that the forecast holds certain is not in a trail."
    TrailDamaged "trail-damaged" Error "A file of a trail could not be read whole."
    AnnotationIgnored "annotation-ignored" Warning "A load balancer annotation has no effect."
    ServiceUnsupported "service-unsupported" Error "No load balancer can be made for a Service as it stands."
    NoNodes "no-nodes" Warning "A load balancer has no nodes to send traffic to."
    SubnetTagNeeded "subnet-tag-needed" Warning "A brought subnet lacks the tag by which the cluster's load balancers choose it."
    NetworkUnusable "network-unusable" Error "The cluster's network cannot be found or used."
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}
