//! A StorageClass of the EBS driver, which decides how the cluster's volumes are made.

use tightship_call::Tags;
use tightship_source::{Field, Span};

#[derive(Clone, Debug)]
pub struct StorageClass {
    pub name: String,
    pub span: Span,
    /// Where it is not said, the account's default decides.
    pub encrypted: Option<bool>,
    pub volume_type: String,
    pub iops: Option<String>,
    pub throughput: Option<String>,
    pub key: Option<String>,
    pub tags: Tags,
}

impl StorageClass {
    /// Nothing, if another driver provides it.
    pub(crate) fn read(root: Field<'_>) -> Option<StorageClass> {
        // The driver also serves the classes of the provisioner that Kubernetes once had built in.
        let default_type = match root.at("provisioner").text()? {
            "ebs.csi.aws.com" => "gp3",
            "kubernetes.io/aws-ebs" => "gp2",
            _ => return None,
        };
        // The driver ignores the case of its parameters.
        let parameters = || root.at("parameters").entries();
        let parameter = |name: &str| parameters().find(|field| field.name().eq_ignore_ascii_case(name));
        let specifications = parameters().filter(|field| field.name().starts_with("tagSpecification"));
        let tag = |(key, value): (&str, &str)| {
            (key.to_owned(), if value.contains("{{") { tightship_iam::text::ANY.to_string() } else { value.to_owned() })
        };
        Some(StorageClass {
            name: root.path("metadata.name").text().unwrap_or_default().to_owned(),
            span: parameter("encrypted").unwrap_or(root.path("metadata.name")).span(),
            encrypted: parameter("encrypted").and_then(Field::flag),
            volume_type: parameter("type").and_then(Field::set_text).unwrap_or(default_type).to_owned(),
            iops: parameter("iops").and_then(Field::set_text).map(str::to_owned),
            throughput: parameter("throughput").and_then(Field::set_text).map(str::to_owned),
            key: parameter("kmsKeyId").and_then(Field::set_text).map(str::to_owned),
            tags: Tags(specifications.filter_map(|field| field.text()?.split_once('=')).map(tag).collect()),
        })
    }
}
