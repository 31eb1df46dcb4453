//! Route 53's and S3's requests, whose parameters are spread over the path, the query, headers and an XML body.

use base64::Engine;
use quick_xml::escape::escape as escape_xml;
use reqwest::Method;
use sha2::{Digest, Sha256};
use tightship_call::{Call, Param};

use super::wire::{Request, escape};

/// Where an operation's body comes from.
#[derive(Clone, Copy)]
enum Body {
    None,
    /// Every parameter that is not placed elsewhere, under `<Operation>Request`.
    Rest,
    Xml(&'static str),
    Text(&'static str),
}

/// Each operation's method, path and body. `{Name}` is a parameter; an absent one drops its part of the query.
fn route(api: &str) -> Option<(Method, &'static str, Body)> {
    Some(match api {
        "route53:ChangeResourceRecordSets" => {
            (Method::POST, "/2013-04-01/hostedzone/{HostedZoneId}/rrset/", Body::Rest)
        }
        "route53:ChangeTagsForResource" => (Method::POST, "/2013-04-01/tags/{ResourceType}/{ResourceId}", Body::Rest),
        "route53:CreateHostedZone" => (Method::POST, "/2013-04-01/hostedzone", Body::Rest),
        "route53:DeleteHostedZone" => (Method::DELETE, "/2013-04-01/hostedzone/{Id}", Body::None),
        "route53:GetHostedZone" => (Method::GET, "/2013-04-01/hostedzone/{Id}", Body::None),
        "route53:ListHostedZonesByName" => (Method::GET, "/2013-04-01/hostedzonesbyname?dnsname={DNSName}", Body::None),
        "route53:ListResourceRecordSets" => {
            let path = "/2013-04-01/hostedzone/{HostedZoneId}/rrset?name={StartRecordName}&type={StartRecordType}&identifier={StartRecordIdentifier}";
            (Method::GET, path, Body::None)
        }
        "route53:ListTagsForResource" => (Method::GET, "/2013-04-01/tags/{ResourceType}/{ResourceId}", Body::None),
        "s3:CreateBucket" => (Method::PUT, "/{Bucket}", Body::Xml("CreateBucketConfiguration")),
        "s3:DeleteBucket" => (Method::DELETE, "/{Bucket}", Body::None),
        "s3:DeleteObject" => (Method::DELETE, "/{Bucket}/{Key}", Body::None),
        "s3:GetBucketEncryption" => (Method::GET, "/{Bucket}?encryption", Body::None),
        "s3:PutBucketEncryption" => {
            (Method::PUT, "/{Bucket}?encryption", Body::Xml("ServerSideEncryptionConfiguration"))
        }
        "s3:GetBucketPolicy" => (Method::GET, "/{Bucket}?policy", Body::None),
        "s3:GetBucketTagging" => (Method::GET, "/{Bucket}?tagging", Body::None),
        "s3:GetObject" => (Method::GET, "/{Bucket}/{Key}", Body::None),
        "s3:GetObjectTagging" => (Method::GET, "/{Bucket}/{Key}?tagging", Body::None),
        "s3:GetPublicAccessBlock" => (Method::GET, "/{Bucket}?publicAccessBlock", Body::None),
        "s3:ListObjectsV2" => (
            Method::GET,
            "/{Bucket}?list-type=2&max-keys={MaxKeys}&prefix={Prefix}&continuation-token={ContinuationToken}",
            Body::None,
        ),
        "s3:PutBucketPolicy" => (Method::PUT, "/{Bucket}?policy", Body::Text("Policy")),
        "s3:PutBucketTagging" => (Method::PUT, "/{Bucket}?tagging", Body::Xml("Tagging")),
        "s3:PutObject" => (Method::PUT, "/{Bucket}/{Key}", Body::Text("Body")),
        "s3:PutPublicAccessBlock" => {
            (Method::PUT, "/{Bucket}?publicAccessBlock", Body::Xml("PublicAccessBlockConfiguration"))
        }
        "s3control:GetPublicAccessBlock" => (Method::GET, "/v20180820/configuration/publicAccessBlock", Body::None),
        _ => return None,
    })
}

pub(super) fn encode(call: &Call) -> Option<Request> {
    let (method, template, body) = route(&call.api())?;
    let params = &call.params;
    let fill = |part: &str| match part.split_once('{') {
        None => Some(part.to_owned()),
        Some((before, name)) => {
            let value = params.at(name.trim_end_matches('}')).text()?;
            // Route 53 returns a zone's id with a prefix that it does not take back. A key's slashes stay.
            Some(
                before.to_owned()
                    + &value.trim_start_matches("/hostedzone/").split('/').map(escape).collect::<Vec<_>>().join("/"),
            )
        }
    };
    let (path, query) = template.split_once('?').unwrap_or((template, ""));
    let mut path = path.split('/').map(fill).collect::<Option<Vec<_>>>()?.join("/");
    let query: Vec<_> = query
        .split('&')
        .filter(|part| !part.is_empty())
        .filter_map(fill)
        .map(|part| part.replace('/', "%2F"))
        .collect();
    if !query.is_empty() {
        path = format!("{path}?{}", query.join("&"));
    }

    let s3 = call.service == "s3";
    let namespace =
        if s3 { "http://s3.amazonaws.com/doc/2006-03-01/" } else { "https://route53.amazonaws.com/doc/2013-04-01/" };
    let document =
        |root: &str, content: &Param| format!("<{root} xmlns=\"{namespace}\">{}</{root}>", xml(root, content));
    let body = match body {
        Body::None => String::new(),
        Body::Text(name) => params.at(name).revealed()?,
        Body::Xml(name) => document(name, params.at(name)),
        Body::Rest => {
            let rest = params
                .entries()
                .iter()
                .filter(|(name, _)| !template.contains(&format!("{{{name}}}")))
                .cloned()
                .collect();
            document(&format!("{}Request", call.operation), &Param::Map(rest))
        }
    };

    let mut headers =
        Vec::from_iter(params.at("ExpectedBucketOwner").text().map(|owner| ("x-amz-expected-bucket-owner", owner)));
    headers.extend(params.at("AccountId").text().map(|account| ("x-amz-account-id", account)));
    if !body.is_empty() {
        headers.push(("content-type", params.at("ContentType").text().unwrap_or("application/xml".into())));
    }
    if s3 && !body.is_empty() && call.operation != "CreateBucket" {
        headers.push(("x-amz-sdk-checksum-algorithm", "SHA256".into()));
        headers
            .push(("x-amz-checksum-sha256", base64::engine::general_purpose::STANDARD.encode(Sha256::digest(&body))));
    }
    if call.operation == "PutObject" {
        let part = |tag: &Param, name| escape(&tag.at(name).text().unwrap_or_default());
        let tags: Vec<_> = params
            .at("Tagging")
            .items()
            .iter()
            .map(|tag| format!("{}={}", part(tag, "Key"), part(tag, "Value")))
            .collect();
        headers.push(("x-amz-tagging", tags.join("&")));
        headers.extend(params.at("ServerSideEncryption").text().map(|kind| ("x-amz-server-side-encryption", kind)));
    }
    Some(Request { method, path, headers, body: body.into_bytes() })
}

/// The content of the element `name`.
fn xml(name: &str, param: &Param) -> String {
    let element = |name: &str, param| format!("<{name}>{}</{name}>", xml(name, param));
    match param {
        Param::Map(entries) => {
            // S3 puts no element around its rules.
            entries
                .iter()
                .map(|(name, value)| if name == "Rules" { xml(name, value) } else { element(name, value) })
                .collect()
        }
        Param::List(items) => items.iter().map(|item| element(super::xml::item_name(name), item)).collect(),
        leaf => escape_xml(leaf.text().unwrap_or_default()).into_owned(),
    }
}
