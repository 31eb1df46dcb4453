//! From Terraform's resources, however they were read, to an organisation with its keys and endpoints.

use serde_json::Value as Json;
use tightship_iam::Policy;
use tightship_source::{Field, FileId, Finding, Node, Problems, Sources, Span, Value};

use crate::landing::organisation::{Landing, ROOT, unread};
use crate::{KmsKey, Resources, VpcEndpoint};

/// The kind of a resource of this type, if it is one that is read.
pub(super) fn kind_of(name: &str) -> Option<&str> {
    const OTHERS: [&str; 6] =
        ["ebs_default_kms_key", "kms_key", "kms_key_policy", "kms_alias", "vpc_endpoint", "vpc_endpoint_policy"];
    name.strip_prefix("aws_organizations_").or(name.strip_prefix("aws_").filter(|kind| OTHERS.contains(kind)))
}

/// One instance of a resource. An `id` that is not known yet is its address.
#[derive(Debug)]
pub(super) struct Resource {
    pub(super) address: String,
    /// Its type, less the prefix.
    pub(super) kind: String,
    pub(super) values: Json,
    pub(super) span: Span,
    /// Whether a plan or a state says so of its content, which does not tell which part is meant.
    pub(super) is_sensitive: bool,
}

pub(super) fn unevaluated(address: &str, why: String, span: Span) -> Finding {
    unread(address, why, "give a plan or a state, as `terraform show -json` prints it", span)
}

impl Resource {
    fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    /// Its content, with each statement placed where its `Sid` stands, if that is in just one place of the `files`.
    fn content(&self, files: &[FileId], sources: &Sources) -> Result<Node, String> {
        let json: Json = self
            .text("content")
            .or(self.text("policy"))
            .ok_or("its content is not known yet")?
            .parse()
            .map_err(|_| "its content is not JSON")?;
        let mut content = Node::from_json(&json, self.span);
        let Value::Map(entries) = &mut content.value else { return Ok(content) };
        for entry in entries.iter_mut().filter(|entry| entry.key == "Statement") {
            let Value::List(statements) = &mut entry.value.value else { continue };
            for statement in statements {
                let Some(sid) = statement.text_at("Sid").map(|sid| format!("\"{sid}\"")) else { continue };
                let within = |file: &FileId| {
                    Vec::from_iter(
                        sources.text(*file).match_indices(&sid).map(|(at, _)| Span::new(*file, at..at + sid.len())),
                    )
                };
                if let [span] = files.iter().flat_map(within).collect::<Vec<_>>().as_slice() {
                    *statement = Node::from_json(&statement.to_json(), *span);
                }
            }
        }
        Ok(content)
    }
}

/// The keys and the endpoints. A policy, like an alias, may be a resource of its own that points at one of them.
fn brought(resources: &[Resource], files: &[FileId], sources: &Sources, problems: &Problems) -> Resources {
    let of_kind = |kind: &'static str| resources.iter().filter(move |each| each.kind == kind);
    let pointing = |kind, attribute: &'static str, at: &'_ Resource| {
        let names = [at.text("id"), at.text("arn"), Some(&at.address)];
        Vec::from_iter(
            of_kind(kind).filter(|each| each.text(attribute).is_some_and(|name| names.contains(&Some(name)))),
        )
    };
    let policy = |own: &Resource, others: Vec<&Resource>| {
        let holder = others.into_iter().chain([own]).find(|each| each.text("policy").is_some())?;
        let content =
            holder.content(files, sources).map_err(|why| problems.push(unevaluated(&holder.address, why, holder.span)));
        Some(Policy::read_template(&own.address, Field::new(&content.ok()?, problems)).into())
    };
    let key = |each: &Resource| {
        let aliases = pointing("kms_alias", "target_key_id", each).into_iter().filter_map(|alias| alias.text("name"));
        let names =
            each.text("arn").into_iter().chain(aliases).chain([each.address.as_str()]).map(str::to_owned).collect();
        let state = (each.values.get("is_enabled") == Some(&Json::Bool(false))).then(|| "Disabled".to_owned());
        KmsKey {
            state,
            spec: each.text("customer_master_key_spec").map(str::to_owned),
            policy: policy(each, pointing("kms_key_policy", "key_id", each)),
            ..KmsKey::named(names, each.span)
        }
    };
    let endpoint = |each: &Resource| {
        let id = |name, prefix| each.text(name).filter(|id| id.starts_with(prefix)).map(str::to_owned);
        let policy = policy(each, pointing("vpc_endpoint_policy", "vpc_endpoint_id", each));
        Some(VpcEndpoint {
            id: id("id", "vpce-"),
            vpc: id("vpc_id", "vpc-"),
            policy,
            ..VpcEndpoint::to(each.text("service_name")?)?
        })
    };
    // What a policy or an alias points at may have been made elsewhere.
    let strays = |kind: &'static str, attribute: &'static str, at: &'static str| {
        let is_stray = move |each: &&Resource| {
            !of_kind(at).any(|own| pointing(kind, attribute, own).iter().any(|it| it.address == each.address))
        };
        of_kind(kind).filter(is_stray).map(move |each| (each, each.text(attribute).map(str::to_owned)))
    };
    let of_policies = strays("kms_key_policy", "key_id", "kms_key").map(|(each, key)| KmsKey {
        policy: policy(each, Vec::new()),
        ..KmsKey::named(Vec::from_iter(key), each.span)
    });
    let of_aliases = strays("kms_alias", "target_key_id", "kms_key")
        .filter_map(|(each, key)| Some(KmsKey::named(vec![key?, each.text("name")?.to_owned()], each.span)));
    for (each, _) in strays("vpc_endpoint_policy", "vpc_endpoint_id", "vpc_endpoint") {
        let give = "give the policy as `--endpoint-policy SERVICE=FILE`, or give a snapshot";
        problems.push(unread(&each.address, "its endpoint is not among these resources".into(), give, each.span));
    }
    for each in of_kind("ebs_default_kms_key") {
        let give = "give a snapshot of the cluster's account in its place";
        problems.push(unread(&each.address, "nothing says which account and region it is for".into(), give, each.span));
    }
    Resources {
        keys: of_kind("kms_key").map(key).chain(of_policies).chain(of_aliases).collect(),
        endpoints: of_kind("vpc_endpoint").filter_map(endpoint).collect(),
        ..Resources::default()
    }
}

pub(super) fn landing(resources: &[Resource], files: &[FileId], sources: &mut Sources, problems: &Problems) -> Landing {
    let mut landing = Landing { resources: brought(resources, files, sources, problems), ..Landing::default() };
    let of_kind = |kind: &'static str| resources.iter().filter(move |each| each.kind == kind);
    for each in of_kind("account").chain(of_kind("organizational_unit")) {
        let id = each.text("id").unwrap_or(&each.address);
        landing.parents.insert(id.to_owned(), each.text("parent_id").unwrap_or(ROOT).to_owned());
        landing.aliases.extend(each.text("name").map(|name| (name.to_owned(), id.to_owned())));
    }
    let mut targets = std::collections::BTreeMap::<_, Vec<_>>::new();
    for each in of_kind("policy_attachment") {
        match each.text("policy_id").zip(each.text("target_id")) {
            Some((policy, target)) => targets.entry(policy).or_default().push(target.to_owned()),
            None => problems.push(unevaluated(&each.address, "what it attaches is not known yet".into(), each.span)),
        }
    }
    for each in of_kind("policy") {
        let attached =
            targets.remove(each.text("id").unwrap_or(&each.address)).ok_or("nothing here attaches it".to_owned());
        let (name, kind) =
            (each.text("name").unwrap_or(&each.address), each.text("type").unwrap_or("SERVICE_CONTROL_POLICY"));
        match each.content(files, sources).and_then(|content| Ok((content, attached?))) {
            Ok((content, targets)) => {
                let statements = content.get("Statement").filter(|_| each.is_sensitive).into_iter();
                let statements = statements.flat_map(|all| all.items().iter().chain([all]));
                statements.filter_map(|it| it.get("Condition")).for_each(|it| sources.keep_secret(&it.to_json()));
                landing.add((name, kind), &content, targets, each.span, problems);
            }
            Err(why) => problems.push(unevaluated(&each.address, why, each.span)),
        }
    }
    let is_of_a_stranger = |each: &&Resource| {
        each.text("policy_id").is_some_and(|id| !id.ends_with("FullAWSAccess") && targets.contains_key(id))
    };
    for each in of_kind("policy_attachment").filter(is_of_a_stranger) {
        problems.push(unevaluated(&each.address, "its policy is not among these resources".into(), each.span));
    }
    landing
}
