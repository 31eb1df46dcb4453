//! Tag policies and EC2 policies. Neither is IAM, but what each refuses can be said as a Deny.

use serde_json::{Value as Json, json};
use tightship_iam::{Layer, LayerKind, Policy};
use tightship_source::{Coverage, Field, Finding, Node, Span};

/// The kind of policy that this content is.
pub(crate) fn kind_of(content: &Node) -> Option<LayerKind> {
    let is_an_entry =
        |entry: &Node| ["tag_key", "tag_value", "enforced_for"].iter().any(|key| entry.get(key).is_some());
    match (content.entries().len(), content.get("tags"), content.get("ec2_attributes")) {
        (1, Some(tags), _) if tags.entries().iter().any(|entry| is_an_entry(&entry.value)) => Some(LayerKind::Tag),
        (1, _, Some(_)) => Some(LayerKind::Ec2),
        _ => None,
    }
}

/// A setting, with or without the operator that an attached policy wraps it in.
fn assigned(field: Field<'_>) -> Field<'_> {
    let is_wrapped = field.node().is_some_and(|node| node.entries().iter().any(|entry| entry.key.starts_with("@@")));
    if is_wrapped { field.at("@@assign") } else { field }
}

fn texts(field: Field<'_>) -> Vec<&str> {
    assigned(field).one_or_many().filter_map(Field::text).collect()
}

fn is_inherited(field: Field<'_>) -> bool {
    field.node().is_some_and(|node| node.get("@@append").or(node.get("@@remove")).is_some())
}

struct Denies<'n> {
    name: &'n str,
    statements: Vec<Node>,
}

impl Denies<'_> {
    fn add(&mut self, sid: &str, action: &str, resources: Json, condition: Json, span: Span) {
        let deny =
            json!({"Sid": sid, "Effect": "Deny", "Action": action, "Resource": resources, "Condition": condition});
        self.statements.push(Node::from_json(&deny, span));
    }

    fn leave(&self, field: Field<'_>, why: &str, give: &str) {
        let coverage = Coverage::of(self.name, format!("`{}` in `{}`", field.name(), self.name)).omitted(why, give);
        field.problems().push(Finding::not_judged(coverage, field.span()));
    }

    /// Only a tag that is sent, with a wrong value or spelling, is refused. A missing one never is.
    fn of_tag(&mut self, entry: Field<'_>) {
        let (values, types) = (entry.at("tag_value"), entry.at("enforced_for"));
        if is_inherited(values) || is_inherited(types) {
            let give = "give the output of `aws organizations describe-effective-policy --policy-type TAG_POLICY`";
            return self.leave(entry, "it changes what another policy says", give);
        }
        let arns = |kind: &str| match kind.split_once(':') {
            Some((service, "*" | "ALL_SUPPORTED")) | Some((service @ "s3", _)) => format!("arn:*:{service}:*:*:*"),
            Some((service, kind)) => format!("arn:*:{service}:*:*:{kind}/*"),
            None => format!("arn:*:{kind}:*:*:*"),
        };
        let resources: Json = texts(types).into_iter().map(arns).collect();
        if texts(types).is_empty() {
            return;
        }
        let key = assigned(entry.at("tag_key")).set_text().map_or(entry.name().to_lowercase(), str::to_owned);
        let sent = format!("aws:RequestTag/{key}");
        let misspelt = json!({"Null": {&sent: "false"}, "ForAllValues:StringNotEquals": {"aws:TagKeys": key}});
        self.add(&format!("{key}, spelt so"), "*", resources.clone(), misspelt, entry.span());
        if assigned(values).exists() {
            let unlisted = json!({"Null": {&sent: "false"}, "StringNotLike": {&sent: texts(values)}});
            self.add(&key, "*", resources, unlisted, values.span());
        }
    }

    fn of_ec2(&mut self, attribute: Field<'_>) {
        let is = |path, wanted: &str| assigned(attribute.path(path)).text() == Some(wanted);
        match attribute.name() {
            "instance_metadata_defaults" if is("http_tokens_enforced", "enabled") => {
                let optional = json!({"StringEquals": {"ec2:MetadataHttpTokens": "optional"}});
                self.add(
                    "http_tokens_enforced",
                    "ec2:RunInstances",
                    json!("arn:*:ec2:*:*:instance/*"),
                    optional,
                    attribute.span(),
                );
            }
            "allowed_images_settings" if is("state", "enabled") => {
                self.leave(attribute, "it turns on the image itself", "see that the criteria admit the cluster's AMI");
            }
            "vpc_block_public_access" if !is("internet_gateway_block.mode", "off") => {
                let give = "use `publish: Internal` with a way out that it leaves open, or have the VPC excluded";
                self.leave(attribute, "it drops traffic, and refuses no call", give);
            }
            _ => {}
        }
    }
}

/// The Deny that an account's own enforcement of IMDSv2 in a region comes to.
pub(crate) fn enforced_tokens(region: &str) -> Option<(LayerKind, Layer)> {
    let deny = json!({
        "Sid": "HttpTokensEnforced", "Effect": "Deny", "Action": "ec2:RunInstances",
        "Resource": format!("arn:*:ec2:{region}:*:instance/*"), "Condition": {"StringEquals": {"ec2:MetadataHttpTokens": "optional"}},
    });
    let policy = Policy::from_json("the account's instance metadata defaults", &json!({"Statement": deny})).ok()?;
    Some((LayerKind::Ec2, Layer::of([policy])))
}

/// The Denies that the `content` of a policy comes to.
pub(crate) fn denies(name: &str, content: Field<'_>) -> Policy {
    let mut denies = Denies { name, statements: Vec::new() };
    content.at("tags").entries().filter(|entry| !entry.name().starts_with("@@")).for_each(|entry| denies.of_tag(entry));
    content.at("ec2_attributes").entries().for_each(|attribute| denies.of_ec2(attribute));
    let mut document = Node::from_json(&json!({"Statement": []}), content.span());
    if let tightship_source::Value::Map(entries) = &mut document.value {
        entries
            .iter_mut()
            .for_each(|entry| entry.value.value = tightship_source::Value::List(denies.statements.clone()));
    }
    Policy::read(name, Field::new(&document, content.problems()))
}
