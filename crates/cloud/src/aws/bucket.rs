//! Reads the objects of an S3 bucket.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tightship_call::{Reply, Session, Target, params};

use crate::{Client, Clouds, Failure, FailureKind};

#[derive(Debug)]
pub struct Bucket<'a> {
    client: &'a Client<Clouds>,
    name: &'a str,
    target: Target,
}

impl<'a> Bucket<'a> {
    pub fn new(client: &'a Client<Clouds>, name: &'a str, region: &str) -> Bucket<'a> {
        Bucket { client, name, target: Target::aws(Session::Main, "", region) }
    }

    pub async fn keys(&self, prefix: &str) -> Result<Vec<String>, Failure> {
        let (mut keys, mut token, mut tokens) = (Vec::new(), None::<String>, BTreeSet::new());
        loop {
            let params = params! {"Bucket": self.name, "Prefix": prefix, "ContinuationToken": token};
            let page = self.client.read(&self.target.call("s3:ListObjectsV2", params)).await?;
            // XML does not tell a list of one from its item.
            let objects =
                page.at("Contents").as_array().map_or(std::slice::from_ref(page.at("Contents")), Vec::as_slice);
            keys.extend(objects.iter().map(|object| object.text("Key").to_owned()).filter(|key| !key.is_empty()));
            token = match page.text("NextContinuationToken") {
                "" => return Ok(keys),
                next if tokens.insert(next.to_owned()) => Some(next.to_owned()),
                _ => return Err(Failure::new(FailureKind::Rejected, "the pages of `s3:ListBucket` do not end")),
            };
        }
    }

    pub async fn objects(&self, keys: &[String]) -> Vec<Result<Vec<u8>, Failure>> {
        let get = async |key: &String| {
            let reply =
                self.client.read(&self.target.call("s3:GetObject", params! {"Bucket": self.name, "Key": key})).await?;
            let binary = reply.at("Base64").as_str().and_then(|text| STANDARD.decode(text).ok());
            Ok(binary.unwrap_or_else(|| reply.text("Body").into()))
        };
        futures::future::join_all(keys.iter().map(get)).await
    }
}
