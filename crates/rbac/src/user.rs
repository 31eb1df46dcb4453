//! Who makes a request.

use std::collections::BTreeSet;

use compact_str::CompactString as Text;

/// A binding's subject. A service account is the user that it signs in as.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Subject {
    User(Text),
    Group(Text),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
}

impl User {
    /// A user with these groups and those that the server would add.
    pub fn signed_in(name: &str, groups: &[String]) -> User {
        let account = name.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
        let own = account.into_iter().flat_map(|(namespace, _)| {
            ["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]
        });
        let everyone = if name == "system:anonymous" { "system:unauthenticated" } else { "system:authenticated" };
        let groups: BTreeSet<_> = groups.iter().cloned().chain(own).chain([everyone.to_owned()]).collect();
        User { name: name.to_owned(), groups: groups.into_iter().collect() }
    }

    /// Who writes an object: its `creator`, or else `user`.
    pub(crate) fn author(creator: Option<&str>, user: Option<&User>) -> Option<User> {
        let is_user = |user: &&User| creator.is_none_or(|creator| creator == user.name);
        user.filter(is_user).cloned().or_else(|| creator.map(|name| User::signed_in(name, &[])))
    }

    /// The groups to ask for when impersonating this user. With none asked for, the server adds the usual ones.
    pub fn impersonated_groups(&self) -> &[String] {
        if *self == User::signed_in(&self.name, &[]) { &[] } else { &self.groups }
    }

    /// Whether the server skips authorisation for this user.
    pub(crate) fn is_master(&self) -> bool {
        self.groups.iter().any(|group| group == "system:masters")
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = Subject> {
        std::iter::once(Subject::User(self.name.as_str().into()))
            .chain(self.groups.iter().map(|group| Subject::Group(group.into())))
    }
}
