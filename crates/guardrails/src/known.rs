//! What can be known of the condition keys that depend on who calls, and what the user has said of the rest.

use tightship_iam::text::ID;
use tightship_iam::{Arn, Context};
use tightship_source::Field;

/// Keys that only the credentials of an EC2 instance carry.
const OF_AN_INSTANCE: [&str; 2] = ["ec2:SourceInstanceARN", "aws:Ec2InstanceSource*"];
const DELIVERY: &str = "ec2:RoleDelivery";

/// Where an actor's credentials come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// A user's keys, or a session of Identity Center.
    Person,
    /// A token of the cluster's, a node's profile, or a user that was made for an operator.
    Cluster,
}

impl Origin {
    pub(crate) fn settle(self, context: &mut Context) {
        // Other services add keys only to the credentials that they hand out, and issuers only to their own sessions.
        context.set_absent("*");
        ["aws:*", "identitystore:*", "saml:*"].into_iter().for_each(|family| context.set_unknown(family));
        match self {
            Origin::Person => OF_AN_INSTANCE.into_iter().chain([DELIVERY]).for_each(|key| context.set_absent(key)),
            Origin::Cluster => {
                ["identitystore:*", "saml:*"].into_iter().for_each(|family| context.set_absent(family));
                // AWS's SDKs ask the metadata service for a token first.
                context.set_one_of(DELIVERY, &[None, Some("2.0")]);
            }
        }
    }
}

/// The keys of a request to S3 that follow from its being sent by one of AWS's SDKs.
pub(crate) fn of_an_sdk(context: &mut Context) {
    if context.is_open("s3:TlsVersion") {
        context.set_one_of("s3:TlsVersion", &[Some("1.2"), Some("1.3")]);
    }
    if context.is_open("s3:signatureversion") {
        context.set("s3:signatureversion", "AWS4-HMAC-SHA256");
    }
}

/// A call that a service makes for a principal leaves from AWS's own network, which no policy of a customer's lists.
pub(crate) fn of_a_service(context: &mut Context) {
    ["aws:SourceIp", "aws:VpcSourceIp"].into_iter().for_each(|key| context.set_absent(key));
    context.set_one_of("aws:SourceVpc", &[None, Some("vpc-of-aws")]);
    context.set_one_of("aws:SourceVpce", &[None, Some("vpce-of-aws")]);
}

/// A token has the keys of its own issuer alone. With no name for that, any issuer's keys stay open but those of the
/// public ones, which AWS lists with the action.
pub(crate) fn of_a_token(provider: &Arn, request: &Context) -> Context {
    let (mut context, issuer) = (request.clone(), provider.resource().trim_start_matches("oidc-provider/"));
    context.retain(|key| key.starts_with("aws:") || key.starts_with("sts:"));
    if !tightship_iam::text::has_holes(issuer) {
        context.set_absent("*");
        context.set_unknown(&format!("{issuer}:*"));
        context.set(&format!("{issuer}:sub"), &format!("system:serviceaccount:{ID}:{ID}"));
        context.set("aws:FederatedProvider", provider.as_str());
    }
    context
}

/// A condition key that only the user can know, from `facts` in Settings.
#[derive(Clone, Debug, schemars::JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct StatedFact {
    /// The condition key, such as `aws:SourceIp`.
    pub key: String,
    /// One value, or a list for a key that has several.
    #[schemars(rename = "value", with = "Option<serde_json::Value>")]
    values: Vec<String>,
    #[schemars(skip)]
    is_a_list: bool,
    /// That requests do not have the key.
    #[schemars(with = "Option<bool>")]
    absent: bool,
    /// The one program that it holds for.
    pub actor: Option<String>,
}

impl StatedFact {
    pub fn read(field: Field<'_>) -> StatedFact {
        let value = field.only(&["key", "value", "absent", "actor"]).at("value");
        let absent = field.at("absent").flag() == Some(true);
        if absent == value.exists() {
            field.reject("a fact has either a `value` or `absent: true`");
        }
        StatedFact {
            key: field.at("key").required_text().to_owned(),
            values: value.one_or_many().map(|each| each.required_text().to_owned()).collect(),
            is_a_list: value.node().is_some_and(|node| node.text().is_none()),
            absent,
            actor: field.at("actor").set_text().map(str::to_owned),
        }
    }

    pub(crate) fn value(&self) -> Option<&str> {
        self.values.first().map(String::as_str)
    }

    /// Whether it says where a request comes from, and not whose.
    pub(crate) fn is_of_any_source(&self) -> bool {
        let key = self.key.to_ascii_lowercase();
        self.actor.is_none() && ["aws:sourceip", "aws:sourcevpc", "aws:vpc"].iter().any(|start| key.starts_with(start))
    }

    /// It settles a key that is open, and never overrules what is known.
    pub(crate) fn settle(&self, context: &mut Context) {
        if !context.is_open(&self.key) && !context.value(&self.key).is_some_and(tightship_iam::text::has_holes) {
            return;
        }
        match self.values.as_slice() {
            _ if self.absent => context.set_absent(&self.key),
            [one] if !self.is_a_list => context.set(&self.key, one),
            many => context.set_many(&self.key, many),
        }
    }
}
