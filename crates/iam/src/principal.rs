//! Who makes a request, and whom a resource policy names.

use compact_str::CompactString;

use crate::text::{self, ANY, has_holes};
use crate::{Arn, Truth, blank};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Principal {
    /// A user, a role, a role's session or an account's root.
    Aws(Arn),
    /// An identity provider's user, by the provider's ARN.
    Federated(Arn),
    Service(String),
}

/// How closely a `Principal` element names the caller. The closer, the less else must allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Named {
    Not,
    Account,
    Role,
    Itself,
}

/// A `Principal` or `NotPrincipal` element: pairs of a type, such as `AWS`, and a name.
#[derive(Clone, Debug)]
pub(crate) struct Principals {
    pub(crate) negated: bool,
    pub(crate) names: Vec<(CompactString, CompactString)>,
}

impl Principal {
    /// An ARN, or else a service's name.
    pub fn parse(text: &str) -> Result<Principal, String> {
        if !text.contains(':') {
            return Ok(Principal::Service(text.to_owned()));
        }
        let arn: Arn = text.parse()?;
        Ok(if arn.kind().ends_with("-provider") { Principal::Federated(arn) } else { Principal::Aws(arn) })
    }

    fn named_by(&self, kind: &str, name: &str) -> Named {
        match (self, kind) {
            (_, "AWS") if name == "*" => Named::Role,
            (Principal::Service(service), "Service") if service == name => Named::Itself,
            (Principal::Federated(provider), "Federated") => {
                let well_known = provider.resource().strip_prefix("oidc-provider/") == Some(name) && is_built_in(name);
                if provider.as_str() == name || well_known { Named::Itself } else { Named::Not }
            }
            (Principal::Aws(caller), "AWS") if caller.as_str() == name => {
                if caller.is("role") {
                    Named::Role
                } else {
                    Named::Itself
                }
            }
            (Principal::Aws(caller), "AWS") if caller.account() == name => Named::Account,
            (Principal::Aws(caller), "AWS") => match name.parse::<Arn>() {
                Ok(arn) if arn.account() != caller.account() || arn.partition() != caller.partition() => Named::Not,
                Ok(arn) if arn.resource() == "root" => Named::Account,
                Ok(arn) if arn.is("role") && caller.kind() == "assumed-role" && arn.name() == caller.name() => {
                    Named::Role
                }
                // No two roles of an account have one name, so a path that is not known does not matter.
                Ok(arn)
                    if arn.is("role") && caller.is("role") && caller.name().strip_prefix(ANY) == Some(arn.name()) =>
                {
                    Named::Role
                }
                _ => Named::Not,
            },
            _ => Named::Not,
        }
    }
}

/// The providers that AWS knows by name, without an entry in the account.
fn is_built_in(name: &str) -> bool {
    ["accounts.google.com", "cognito-identity.amazonaws.com", "graph.facebook.com", "www.amazon.com"].contains(&name)
}

impl Principals {
    fn mentions<'a>(&'a self, caller: &'a Principal) -> impl Iterator<Item = Named> + 'a {
        self.names.iter().map(|(kind, name)| caller.named_by(kind, name))
    }

    pub(crate) fn names_everyone(&self) -> bool {
        self.names.iter().any(|(_, name)| name == "*")
    }

    /// Whether a name may be the caller's, for a blank in it or for a part of the caller's ARN that is not known.
    pub(crate) fn may_mention(&self, caller: &Principal) -> Truth {
        let Principal::Aws(caller) = caller else { return Truth::No };
        let root = format!("arn:{}:iam::{}:root", caller.partition(), caller.account());
        let may_be = |name: &str| {
            let fits = |own: &&str| match blank::widened(name) {
                Some(pattern) => text::like(&pattern, own) != Truth::No,
                None => has_holes(own) && text::equals(name, own) != Truth::No,
            };
            [caller.as_str(), &root, caller.account()].iter().any(fits)
        };
        Truth::Unknown.and(self.names.iter().any(|(kind, name)| kind == "AWS" && may_be(name)).into())
    }

    /// How closely an Allow names the caller.
    pub(crate) fn grants(&self, caller: &Principal) -> Named {
        match (self.negated, self.mentions(caller).max().unwrap_or(Named::Not)) {
            (false, named) => named,
            (true, Named::Not) => Named::Role,
            (true, _) => Named::Not,
        }
    }

    /// Whether a Deny is aimed at the caller.
    pub(crate) fn denies(&self, caller: &Principal, has_boundary: Truth) -> Truth {
        let listed = |level| self.mentions(caller).any(|named| named == level);
        let mentioned = self.mentions(caller).any(|named| named != Named::Not);
        if !self.negated {
            return Truth::from(mentioned).or(self.may_mention(caller));
        }
        // AWS may test the account, the role and the session in turn, so only listing them all is sure to spare.
        let spared = match caller {
            _ if self.names_everyone() => true,
            Principal::Aws(arn) if arn.resource() != "root" => {
                listed(Named::Account)
                    && (arn.is("role") || listed(Named::Itself))
                    && (!arn.kind().ends_with("role") || listed(Named::Role))
            }
            _ => mentioned,
        };
        let is_open = self.may_mention(caller) == Truth::Unknown;
        has_boundary.or(if is_open && !spared { Truth::Unknown } else { (!spared).into() })
    }
}
