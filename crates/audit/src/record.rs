//! A CloudTrail record, borrowed from its file's text. Most are only counted, so the parameters stay unparsed.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

#[derive(Debug, Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// A field's text; empty if it is missing.
pub(crate) fn text<'t>(field: &'t Option<Text<'_>>) -> &'t str {
    field.as_ref().map_or("", |text| &text.0)
}

pub(crate) fn raw(field: Option<&RawValue>) -> &str {
    field.map_or("null", RawValue::get)
}

/// A record, or one of the wrappers that records come in.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(borrow)]
    user_identity: Option<Identity<'a>>,
    pub(crate) event_time: Option<Text<'a>>,
    event_source: Option<Text<'a>>,
    pub(crate) event_name: Option<Text<'a>>,
    pub(crate) aws_region: Option<Text<'a>>,
    user_agent: Option<Text<'a>>,
    pub(crate) error_code: Option<Text<'a>>,
    pub(crate) error_message: Option<Text<'a>>,
    pub(crate) request_parameters: Option<&'a RawValue>,
    pub(crate) response_elements: Option<&'a RawValue>,
    pub(crate) resources: Option<&'a RawValue>,
    #[serde(rename = "eventID")]
    pub(crate) event_id: Option<Text<'a>>,
    event_type: Option<Text<'a>>,
    recipient_account_id: Option<Text<'a>>,
    /// S3's wrapper, and that of `lookup-events`.
    #[serde(rename = "Records", alias = "Events")]
    pub(crate) records: Option<Vec<Record<'a>>>,
    /// The record itself, as a string in an item of `lookup-events`.
    #[serde(rename = "CloudTrailEvent")]
    pub(crate) inner: Option<Text<'a>>,
    pub(crate) digest_start_time: Option<IgnoredAny>,
    pub(crate) insight_details: Option<IgnoredAny>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity<'a> {
    #[serde(borrow)]
    arn: Option<Text<'a>>,
    account_id: Option<Text<'a>>,
    invoked_by: Option<Text<'a>>,
    session_context: Option<Session<'a>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session<'a> {
    #[serde(borrow)]
    session_issuer: Option<Issuer<'a>>,
}

#[derive(Debug, Deserialize)]
struct Issuer<'a> {
    #[serde(borrow)]
    arn: Option<Text<'a>>,
}

impl<'a> Record<'a> {
    /// A record of which only the action is known.
    pub(crate) fn named(source: &'a str, name: &'a str) -> Record<'a> {
        Record { event_source: Some(Text(source.into())), event_name: Some(Text(name.into())), ..Record::default() }
    }

    /// The role with its path, or else the user or the service.
    pub(crate) fn principal(&self) -> &str {
        let Some(identity) = &self.user_identity else { return "someone" };
        let issuer = identity.session_context.as_ref().and_then(|session| session.session_issuer.as_ref());
        let names = [issuer.map_or("", |issuer| text(&issuer.arn)), text(&identity.arn), text(&identity.invoked_by)];
        names.into_iter().find(|name| !name.is_empty()).unwrap_or("someone")
    }

    pub(crate) fn account(&self) -> &str {
        let own = || self.user_identity.as_ref().map_or("", |identity| text(&identity.account_id));
        Some(text(&self.recipient_account_id)).filter(|id| !id.is_empty()).unwrap_or_else(own)
    }

    pub(crate) fn is_by_a_service(&self) -> bool {
        self.user_identity.as_ref().is_some_and(|identity| identity.invoked_by.is_some())
    }

    pub(crate) fn is_call(&self) -> bool {
        matches!(text(&self.event_type), "" | "AwsApiCall")
    }

    /// The service, as policies name it.
    pub(crate) fn service(&self) -> &str {
        match text(&self.event_source).split('.').next().unwrap_or_default() {
            "monitoring" => "cloudwatch",
            "tagging" => "tag",
            service => service,
        }
    }

    /// The event's name, or its action's where CloudTrail's name is neither that nor the operation's.
    pub(crate) fn operation(&self) -> &str {
        let name = text(&self.event_name);
        match self.service() {
            "s3" => tightship_call::s3_action(name),
            // These append their API's version, which begins with a year.
            "lambda" | "cloudfront" => name.split("20").next().unwrap_or(name),
            _ => name,
        }
    }

    pub(crate) fn action(&self) -> String {
        tightship_call::action(self.service(), self.operation())
    }

    pub(crate) fn is_read(&self) -> bool {
        tightship_call::is_read(self.operation())
    }

    pub(crate) fn is_denied(&self) -> bool {
        let code = text(&self.error_code).trim_start_matches("Client.");
        code.starts_with("AccessDenied") || code.starts_with("Unauthorized") || code == "AuthorizationError"
    }

    /// The program in the user agent: the first product that is not a library, or else the first.
    pub(crate) fn program(&self) -> &str {
        const LIBRARIES: [&str; 10] =
            ["aws-sdk", "ua/", "os/", "lang/", "md/", "api/", "m/", "cfg/", "APN/", "HashiCorp/"];
        let mut products = text(&self.user_agent).trim_start_matches('[').split(' ');
        let is_program = |word: &&str| word.contains('/') && !LIBRARIES.iter().any(|library| word.starts_with(library));
        products.clone().find(is_program).or_else(|| products.next()).unwrap_or_default()
    }
}
