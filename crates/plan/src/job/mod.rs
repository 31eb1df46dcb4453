//! What each kind of input asks for, as resources. This is where a plan starts.

mod cluster;
mod hosted;
mod issuer;
mod load_balancer;
mod managed;
mod node_identities;
mod operator_credentials;
mod private_link;
mod role_set;
mod stack;
mod work;

use std::fmt;
use std::str::FromStr;

use tightship_iam::Arn;
use tightship_iam::text::{ACCOUNT, ID};

use crate::{Session, Target};
pub use cluster::Cluster;
pub use hosted::Hosted;
pub use operator_credentials::Requests;
pub use work::Work;

/// `KIND/NAME`: the one document to act on.
#[derive(Clone, Debug)]
pub struct Only {
    kind: String,
    name: String,
}

impl FromStr for Only {
    type Err = String;

    fn from_str(text: &str) -> Result<Only, String> {
        let (kind, name) = text.split_once('/').ok_or("expected KIND/NAME, such as Service/router-default")?;
        Ok(Only { kind: kind.replace('-', ""), name: name.to_owned() })
    }
}

impl fmt::Display for Only {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

/// What the command line adds to the inputs.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub infra_id: Option<String>,
    pub only: Option<Only>,
    /// The account, if it is known.
    pub account: Option<String>,
    /// The region, for inputs that name none.
    pub region: Option<String>,
    /// There if the management account has credentials of its own; inside, that account if it is known.
    pub management: Option<Option<String>>,
    /// Who really makes the calls in the cluster's account, if that is known.
    pub creator: Option<Arn>,
    /// Who writes to Kubernetes, if that is not the holder of the credentials.
    pub user: Option<tightship_rbac::User>,
    /// Azure's subscription and the object id of its caller, if they are known.
    pub subscription: Option<String>,
    pub principal: Option<String>,
    pub exporting: bool,
    /// Whether a destroy is of the bootstrap machine and its parts alone.
    pub bootstrap_only: bool,
    pub is_check: bool,
    /// The keys of the tags that were given last time, where that is remembered.
    pub former_tags: Vec<String>,
    /// Whether the plan is the operator's, which never writes IAM.
    pub is_operator: bool,
    /// The machines of the cluster's Nodes, where those are known. Otherwise the nodes are found by their tag.
    pub nodes: Option<Vec<String>>,
    /// Random, and the same throughout one run.
    pub nonce: String,
}

impl Options {
    /// Whether a document is to be acted on. `--only` may give its name with or without the namespace.
    pub fn selects(&self, kind: &str, namespace: &str, name: &str) -> bool {
        let is = |only: &Only| only.name == name || only.name.split_once('/') == Some((namespace, name));
        self.only.as_ref().is_none_or(|only| only.kind.eq_ignore_ascii_case(kind) && is(only))
    }

    /// Where the calls about a hosted cluster's control plane go.
    pub fn management_target(&self, own: &Target) -> Target {
        let other = |account: &Option<String>| {
            Target::aws(Session::Management, &account.clone().unwrap_or(ID.to_string()), &own.region)
        };
        self.management.as_ref().map_or_else(|| own.clone(), other)
    }

    /// The account, or a hole for it.
    pub fn account(&self) -> String {
        self.account.clone().unwrap_or_else(|| ACCOUNT.to_string())
    }
}
