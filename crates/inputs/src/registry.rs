//! The image registry's Config, which decides whether it has a bucket, whose that is, and how images are encrypted.

use tightship_source::{Field, Span};

use crate::Given;

#[derive(Clone, Debug)]
pub struct Registry {
    pub span: Span,
    /// It is false for a registry that is removed, or that keeps its images anywhere but in AWS's S3.
    pub uses_s3: bool,
    /// The operator makes a bucket of this name only if there is none.
    pub bucket: Option<Given>,
    pub region: Option<String>,
    /// Whether the operator sets the bucket up. Where it is not said, it does if it has made the bucket.
    pub is_managed: Option<bool>,
    pub encrypts: bool,
    pub key: Option<Given>,
}

impl Registry {
    /// What a cluster has if nobody writes a Config.
    pub fn default_at(span: Span) -> Registry {
        Registry { span, uses_s3: true, bucket: None, region: None, is_managed: None, encrypts: false, key: None }
    }

    pub(crate) fn read(root: Field<'_>) -> Registry {
        let (state, storage) = (root.path("spec.managementState"), root.path("spec.storage"));
        let s3 = storage.at("s3").without_slips(&["bucket", "encrypt", "keyID"]);
        let is_elsewhere =
            storage.entries().any(|each| !["s3", "managementState"].contains(&each.name()) && each.exists())
                || s3.at("regionEndpoint").set_text().is_some_and(|url| !url.contains(".amazonaws."));
        Registry {
            span: s3.or(state).or(root.at("kind")).span(),
            uses_s3: state.one_of(&["Managed", "Unmanaged", "Removed", "Force"]) != Some("Removed") && !is_elsewhere,
            bucket: Given::text(s3.at("bucket")),
            region: s3.at("region").set_text().map(|_| crate::region(s3.at("region")).value),
            is_managed: storage.at("managementState").one_of(&["Managed", "Unmanaged"]).map(|state| state == "Managed"),
            encrypts: s3.at("encrypt").flag() == Some(true),
            key: Given::text(s3.at("keyID")),
        }
    }
}
