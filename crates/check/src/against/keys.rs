//! How the keys of an authorisation that was asked for differ from those of one that was forecast.

use serde_json::Value as Json;
use tightship_call::Authorisation;
use tightship_iam::Truth;
use tightship_iam::text::{ANY, equals, has_holes};

use super::anonymous;

/// One key, with nothing left in it that names anything.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Difference {
    pub(super) key: String,
    pub(super) how: How,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum How {
    NotForecast,
    NotSent,
    /// What was sent and what was forecast, if they may be shown.
    Value(Option<(String, String)>),
}

impl Difference {
    pub(super) fn sentence(&self) -> String {
        let key = &self.key;
        match &self.how {
            How::NotForecast => format!("`{key}` was sent, and is forecast to be absent"),
            How::NotSent => format!("`{key}` is forecast, and was not sent"),
            How::Value(Some((sent, forecast))) => format!("`{key}` was `{sent}`, and is forecast as `{forecast}`"),
            How::Value(None) => format!("`{key}` has another value than is forecast"),
        }
    }
}

/// The keys that a record can show. It does not have a resource's tags or owner, and the tags say what `aws:TagKeys` does.
fn recordable(row: &Authorisation) -> Vec<(&str, Vec<String>)> {
    let is_recordable =
        |key: &str| !(key.contains(":ResourceTag/") || key.ends_with(":ResourceAccount") || key == "aws:TagKeys");
    let texts = |value: Json| match value {
        Json::Array(items) => items.iter().filter_map(Json::as_str).map(str::to_owned).collect(),
        one => Vec::from_iter(one.as_str().map(str::to_owned)),
    };
    row.context.present().filter(|(key, _)| is_recordable(key)).map(|(key, value)| (key, texts(value))).collect()
}

fn may_be(sent: &str, forecast: &str) -> bool {
    has_holes(sent) || equals(sent, forecast) != Truth::No
}

pub(super) fn differences(sent: &Authorisation, forecast: &Authorisation) -> Vec<Difference> {
    let (made, expected, mut all) = (recordable(sent), recordable(forecast), Vec::new());
    let mut differ = |key: &str, how| all.push(Difference { key: anonymous::key(key), how });
    for (key, values) in &made {
        let is_foreseen = |wanted: &[String]| values.iter().all(|value| wanted.iter().any(|each| may_be(value, each)));
        let mut candidates = expected.iter().filter(|(own, _)| may_be(key, own)).peekable();
        match candidates.peek().copied() {
            None if forecast.context.lacks(key) => differ(key, How::NotForecast),
            Some((_, wanted)) if !candidates.any(|(_, wanted)| is_foreseen(wanted)) => {
                differ(key, How::Value(anonymous::values(key, values).zip(anonymous::values(key, wanted))));
            }
            _ => {}
        }
    }
    for (key, _) in &expected {
        if sent.context.lacks(key) && !made.iter().any(|(own, _)| may_be(own, key)) {
            differ(key, How::NotSent);
        }
    }
    let fits = |arn: &String| {
        arn.contains('*') || forecast.resources.iter().any(|own| may_be(arn, &own.replace('*', &ANY.to_string())))
    };
    if !sent.resources.iter().any(fits) {
        differ("the resource's ARN", How::Value(None));
    }
    all
}
