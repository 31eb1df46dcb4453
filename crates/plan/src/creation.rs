//! What keeps a thing that has no unique name from being made twice: a client token, and a look at its listing.

use serde_json::Value as Json;
use sha2::Digest;
use tightship_call::{Call, Param, Reply, Tags};

#[derive(Clone, Debug)]
pub struct Creation {
    pub token: Option<Token>,
    pub listing: Listing,
}

/// A value by which AWS knows a repeated create for the same one. Every run works out the same sequence of them, and
/// goes on to the next only when what the last one made is gone.
#[derive(Clone, Debug)]
pub struct Token {
    pub parameter: &'static str,
    pub(crate) prefix: String,
    /// Says which thing of which cluster this is.
    pub(crate) seed: String,
    /// What the thing is in, if it goes when that does.
    pub parent: Param,
    /// How many of its forerunners are listed as gone.
    pub(crate) generation: usize,
}

impl Token {
    /// The token for a thing in `parent`, once `spent` more have been found to be used up.
    pub fn value(&self, parent: &Param, spent: usize) -> String {
        let text = format!("{} {} {}", self.seed, parent.to_json(), self.generation + spent);
        self.prefix.chars().chain(hex::encode(sha2::Sha256::digest(text)).chars().take(32)).collect()
    }
}

/// Where a new thing shows, and its twins.
#[derive(Clone, Debug)]
pub struct Listing {
    pub call: Call,
    pub(crate) list: &'static str,
    /// Where its id is in a listed item, and in the reply to its create.
    pub(crate) id: (&'static str, &'static str),
    /// The tags that it and its twins have. A zone is made without any, and is known by its token.
    pub(crate) tags: Option<Tags>,
    /// The ids that were listed when the plan was made.
    pub(crate) known: Vec<String>,
    /// Whether a thing that has gone is still listed, so that its absence says nothing.
    pub keeps_the_gone: bool,
    /// A read of one thing, and its parameter for the id, where "not found" may be believed at once.
    pub(crate) probe: Option<(Call, &'static str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sighting {
    Unseen,
    Gone,
    Alone,
    /// Another run has made one too.
    Twinned,
}

impl Listing {
    /// Whether AWS itself refuses a second one, so that a listing need not be waited for.
    pub fn is_unique(&self) -> bool {
        self.tags.is_none()
    }

    /// The read that says whether the thing in the `created` reply is still there.
    pub fn probe(&self, created: &Json) -> Option<Call> {
        self.probe.clone().map(|(call, parameter)| call.with(parameter, created.text(self.id.1)))
    }

    fn alike<'r>(&self, listed: &'r Json, token: &str) -> Vec<&'r Json> {
        let is_alike = |thing: &&Json| match &self.tags {
            Some(tags) => tags.missing_from(&Tags::from_reply(thing.list("Tags"))).is_none(),
            None => thing.text("CallerReference") == token,
        };
        items(listed, self.list).filter(is_alike).collect()
    }

    fn is_new(&self, thing: &Json) -> bool {
        !is_over(thing) && self.known.iter().all(|id| id != thing.text(self.id.0))
    }

    /// Whether `listed` shows one that the plan did not know of.
    pub fn has_new(&self, listed: &Json, token: &str) -> bool {
        self.alike(listed, token).into_iter().any(|thing| self.is_new(thing))
    }

    /// What `listed` says of the thing that the `created` reply is about.
    pub fn sight(&self, listed: &Json, created: &Json, token: &str) -> Sighting {
        let (all, id) = (self.alike(listed, token), created.text(self.id.1));
        let own = all.iter().copied().find(|thing| thing.text(self.id.0) == id);
        let as_created = self.id.1.rsplit_once('/').map_or(created, |(path, _)| created.at(path));
        match own {
            _ if is_over(as_created) || own.is_some_and(is_over) => Sighting::Gone,
            None => Sighting::Unseen,
            Some(_) if all.iter().any(|other| other.text(self.id.0) != id && self.is_new(other)) => Sighting::Twinned,
            Some(_) => Sighting::Alone,
        }
    }
}

/// The items of a reply. EC2 groups machines by the call that launched them.
pub(crate) fn items<'a>(reply: &'a Json, list: &str) -> impl Iterator<Item = &'a Json> {
    let is_grouped = list == "Reservations";
    reply
        .list(list)
        .iter()
        .flat_map(move |item| if is_grouped { item.list("Instances") } else { std::slice::from_ref(item) })
}

/// A thing's state, in lower case.
pub(crate) fn state_of(thing: &Json) -> String {
    [thing.text("State"), thing.text("InstanceState/Name"), thing.text("ServiceState")].concat().to_lowercase()
}

/// Whether it has gone, is going, or never came about.
pub(crate) fn is_over(thing: &Json) -> bool {
    ["deleted", "deleting", "failed", "shutting-down", "terminated"].contains(&state_of(thing).as_str())
}
