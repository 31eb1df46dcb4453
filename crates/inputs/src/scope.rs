//! What the command line, the environment and a live connection add to the files.

use std::fmt;
use std::str::FromStr;

use tightship_call::{Observed, Release};
use tightship_guardrails::Snapshot;
use tightship_iam::Arn;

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

impl Only {
    /// Whether a document is acted on. `--only` may give its name with or without the namespace.
    pub fn selects(only: Option<&Only>, kind: &str, namespace: &str, name: &str) -> bool {
        let is = |only: &Only| only.name == name || only.name.split_once('/') == Some((namespace, name));
        only.is_none_or(|only| only.kind.eq_ignore_ascii_case(kind) && is(only))
    }
}

/// What the documents are bound for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Plan,
    /// A forecast, which takes any folder of the installer's and may guess the account from the policies.
    Check,
    /// A snapshot's, which reads what a plan or a forecast would.
    Snapshot,
    /// The operator's, to which an Infrastructure object is a cluster whatever lies beside it.
    Operator,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub purpose: Purpose,
    pub infra_id: Option<String>,
    pub only: Option<Only>,
    pub release: Option<Release>,
    /// Who acts in AWS, and so in which account.
    pub caller: Option<Arn>,
    /// The account, where the caller does not tell it.
    pub account: Option<String>,
    /// Where the account is in an organisation that the inputs describe.
    pub place: tightship_guardrails::landing::Place,
    /// There if the management account has credentials of its own; inside, whose they are if that is known.
    pub management: Option<Option<Arn>>,
    /// The region, for inputs that name none.
    pub region: Option<String>,
    /// Azure's subscription and the object id of its caller, if they are known.
    pub subscription: Option<String>,
    pub principal: Option<String>,
    /// What was read from AWS, and from Azure or GCP, in this run.
    pub surveyed: Option<Snapshot>,
    pub observed: Option<Observed>,
}
