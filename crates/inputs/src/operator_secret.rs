//! A Secret that gives an operator its credentials for AWS. Only the role's ARN is kept of what it holds.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tightship_iam::Arn;
use tightship_source::{Document, Span};

#[derive(Clone, Debug)]
pub struct OperatorSecret {
    pub namespace: String,
    pub name: String,
    pub span: Span,
    /// Nothing if it holds a user's keys, which do not say whose they are.
    pub role: Option<Arn>,
    /// Why the AWS SDK gets no credentials from it.
    pub fault: Option<&'static str>,
}

impl OperatorSecret {
    /// Nothing, if it is a Secret of another kind.
    pub(crate) fn read(document: &Document) -> Option<OperatorSecret> {
        const KEY_ID: &str = "aws_access_key_id";
        let (root, metadata) = (&document.root, document.root.get("metadata")?);
        let value = |key| match root.get("stringData").and_then(|plain| plain.text_at(key)) {
            Some(text) => Some(text.to_owned()),
            None => String::from_utf8(BASE64_STANDARD.decode(root.get("data")?.text_at(key)?.trim()).ok()?).ok(),
        };
        let profile = value("credentials");
        let setting = |name| {
            let pairs = profile.iter().flat_map(|profile| profile.lines()).filter_map(|line| line.split_once('='));
            pairs.filter(|(key, _)| key.trim() == name).map(|(_, value)| value.trim()).next()
        };
        let role = setting("role_arn").and_then(|arn| arn.parse::<Arn>().ok()).filter(|arn| arn.is("role"));
        let sources = ["web_identity_token_file", "source_profile", "credential_source"];
        let fault = match (setting("role_arn"), &role) {
            (None, _) => setting(KEY_ID).map(drop).or(value(KEY_ID).map(drop)).map(|()| None)?,
            (Some(_), None) => Some("its `role_arn` is not the ARN of a role"),
            _ if sources.into_iter().all(|key| setting(key).is_none()) => Some("it has no `web_identity_token_file`"),
            _ => None,
        };
        let name = metadata.entry("name")?;
        let namespace = metadata.text_at("namespace")?.to_owned();
        Some(OperatorSecret { namespace, name: name.value.text()?.to_owned(), span: name.key_span, role, fault })
    }
}
