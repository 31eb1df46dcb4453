//! A call's parameters, under the names that the cloud's API reference gives them.

use serde_json::Value as Json;
use tightship_iam::text;

/// A map of parameters. One whose value is `None` is left out.
#[macro_export]
macro_rules! params {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::Param::Map(Vec::new())$(.with($name, $value))*
    };
}

#[derive(Clone, Debug, PartialEq)]
pub enum Param {
    Null,
    Text(String),
    Number(i64),
    Flag(bool),
    List(Vec<Param>),
    Map(Vec<(String, Param)>),
    Late(Box<Late>),
    Secret(Secret),
}

/// A file's text that only a transport may see. Wherever else it would show, its name does.
#[derive(Clone, PartialEq)]
pub struct Secret {
    pub name: String,
    text: std::sync::Arc<str>,
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<the content of {}>", self.name)
    }
}

impl Secret {
    pub fn new(name: String, text: &str) -> Secret {
        Secret { name, text: text.into() }
    }

    pub fn size(&self) -> usize {
        self.text.len()
    }

    pub fn digest(&self) -> String {
        use sha2::Digest;
        hex::encode(sha2::Sha256::digest(self.text.as_bytes()))
    }
}

/// A value that is not known while planning.
#[derive(Clone, Debug, PartialEq)]
pub struct Late {
    /// The step whose reply holds the value, and where in it. Without one, only a live plan would know it.
    pub from: Option<(StepId, &'static str)>,
    /// What it is, for a person to read.
    pub what: String,
    /// Its text, with holes, for the proof.
    pub shape: String,
    /// Whether it stands for any number of values, as the one item of a list.
    pub many: bool,
}

impl Param {
    /// A value that a live plan reads from the account or the cluster.
    pub fn unknown(what: impl Into<String>, shape: impl Into<String>) -> Param {
        Param::Late(Box::new(Late { from: None, what: what.into(), shape: shape.into(), many: false }))
    }

    /// The items of a list that a live plan reads from the account.
    pub fn unknown_items(what: &str, shape: impl Into<String>) -> Vec<Param> {
        vec![Param::Late(Box::new(Late { from: None, what: what.into(), shape: shape.into(), many: true }))]
    }

    /// The value at `path` in the reply to `step`.
    pub fn result(step: StepId, path: &'static str, what: impl Into<String>, shape: impl Into<String>) -> Param {
        Param::Late(Box::new(Late { from: Some((step, path)), what: what.into(), shape: shape.into(), many: false }))
    }

    pub fn list<T: Into<Param>>(items: impl IntoIterator<Item = T>) -> Param {
        Param::List(items.into_iter().map(Into::into).collect())
    }

    /// This map with one more entry, or with that entry replaced in its place.
    pub fn with(mut self, name: &str, value: impl Into<Param>) -> Param {
        let value = value.into();
        if let Param::Map(entries) = &mut self {
            let place = entries.iter().position(|(key, _)| key == name).unwrap_or(entries.len());
            entries.retain(|(key, _)| key != name);
            if value != Param::Null {
                entries.insert(place, (name.to_owned(), value));
            }
        }
        self
    }

    /// The value at a path of names separated by `/`; null if there is none.
    pub fn at(&self, path: &str) -> &Param {
        path.split('/').fold(self, |param, name| {
            param.entries().iter().find(|(key, _)| key == name).map_or(&Param::Null, |(_, value)| value)
        })
    }

    pub fn entries(&self) -> &[(String, Param)] {
        match self {
            Param::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items, or any other value as a list of one.
    pub fn items(&self) -> &[Param] {
        match self {
            Param::List(items) => items,
            Param::Null => &[],
            one => std::slice::from_ref(one),
        }
    }

    /// A scalar as text, which has holes if it is not known.
    pub fn text(&self) -> Option<String> {
        match self {
            Param::Text(text) => Some(text.clone()),
            Param::Number(number) => Some(number.to_string()),
            Param::Flag(flag) => Some(flag.to_string()),
            Param::Late(late) => Some(late.shape.clone()),
            Param::Secret(secret) => Some(format!("{secret:?}")),
            Param::Null | Param::List(_) | Param::Map(_) => None,
        }
    }

    /// A scalar as it is sent. Only transports call this.
    pub fn revealed(&self) -> Option<String> {
        match self {
            Param::Secret(secret) => Some(secret.text.to_string()),
            other => other.text(),
        }
    }

    /// Every scalar in this value.
    pub fn leaves(&self) -> Vec<&Param> {
        match self {
            Param::List(items) => items.iter().flat_map(Param::leaves).collect(),
            Param::Map(entries) => entries.iter().flat_map(|(_, value)| value.leaves()).collect(),
            leaf => vec![leaf],
        }
    }

    /// Whether it could be sent as it is.
    pub fn is_known(&self) -> bool {
        let open = |leaf: &&Param| match leaf {
            Param::Text(value) => text::has_holes(value),
            leaf => matches!(leaf, Param::Late(_)),
        };
        !self.leaves().iter().any(open)
    }

    /// The steps whose results this value needs.
    pub fn sources(&self) -> Vec<StepId> {
        let source = |leaf: &Param| match leaf {
            Param::Late(late) => late.from.map(|(step, _)| step),
            _ => None,
        };
        self.leaves().into_iter().filter_map(source).collect()
    }

    /// This value with each late one replaced by what `lookup` finds for it.
    pub fn resolve(&self, lookup: &impl Fn(&Late) -> Option<Param>) -> Param {
        match self {
            Param::Late(late) => lookup(late).unwrap_or_else(|| self.clone()),
            Param::List(items) => Param::list(items.iter().map(|item| item.resolve(lookup))),
            Param::Map(entries) => Param::Map(entries.iter().map(|(k, v)| (k.clone(), v.resolve(lookup))).collect()),
            known => known.clone(),
        }
    }

    /// As JSON, with each scalar that is text or late rendered by `leaf`.
    pub fn render(&self, leaf: &impl Fn(&Param) -> Json) -> Json {
        match self {
            Param::Null => Json::Null,
            Param::Number(number) => (*number).into(),
            Param::Flag(flag) => (*flag).into(),
            Param::List(items) => items.iter().map(|item| item.render(leaf)).collect(),
            Param::Map(entries) => entries.iter().map(|(key, value)| (key.clone(), value.render(leaf))).collect(),
            Param::Text(_) | Param::Late(_) | Param::Secret(_) => leaf(self),
        }
    }

    /// As JSON, a late value being its description in angle brackets.
    pub fn to_json(&self) -> Json {
        self.render(&|leaf| match leaf {
            Param::Late(late) => format!("<{}>", text::shown(&late.what)).into(),
            leaf => text::shown(&leaf.text().unwrap_or_default()).into(),
        })
    }
}

impl From<&Json> for Param {
    fn from(json: &Json) -> Param {
        match json {
            Json::Null => Param::Null,
            Json::Bool(flag) => Param::Flag(*flag),
            Json::Number(number) => number.as_i64().map_or_else(|| number.to_string().into(), Param::Number),
            Json::String(text) => text.into(),
            Json::Array(items) => Param::list(items),
            Json::Object(map) => Param::Map(map.iter().map(|(key, value)| (key.clone(), value.into())).collect()),
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $make:expr,)*) => {$(
        impl From<$from> for Param {
            fn from(value: $from) -> Param {
                $make(value)
            }
        }
    )*};
}

conversions! {
    String => Param::Text,
    &str => |text: &str| Param::Text(text.to_owned()),
    &String => |text: &String| Param::Text(text.clone()),
    &tightship_iam::Arn => |arn: &tightship_iam::Arn| Param::Text(arn.to_string()),
    &Param => Param::clone,
    &Secret => |secret: &Secret| Param::Secret(secret.clone()),
    bool => Param::Flag,
    i64 => Param::Number,
}

impl<T: Into<Param>> From<Option<T>> for Param {
    fn from(value: Option<T>) -> Param {
        value.map_or(Param::Null, Into::into)
    }
}

impl<T: Into<Param>, const N: usize> From<[T; N]> for Param {
    fn from(items: [T; N]) -> Param {
        Param::list(items)
    }
}

/// A step's place in its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepId(pub usize);
