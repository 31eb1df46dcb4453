//! Keys, endpoints and subnets as the AWS CLI describes them.

use std::sync::Arc;

use tightship_iam::Policy;
use tightship_source::{Document, Field, Problems, Sources, parse};

use crate::{KmsKey, Resources, Subnet, VpcEndpoint};

/// A policy that is JSON or a string of it. A string becomes a file of its own, so that findings can point into it.
pub(crate) fn policy(name: &str, field: Field<'_>, sources: &mut Sources) -> Option<Arc<Policy>> {
    let node = field.node()?;
    let Some(text) = node.text() else { return Some(Policy::read_template(name, field).into()) };
    let inner = sources.add_from(node.span, &format!("{} ({name})", sources.name(node.span.file)), text);
    let documents = parse(sources, inner).map_err(|error| field.problems().push(error)).ok()?;
    Some(Policy::read_template(name, documents.first()?.field(field.problems())).into())
}

/// The output of `kms describe-key`, `kms list-aliases`, `ec2 describe-vpc-endpoints` or `ec2 describe-subnets`.
pub(crate) fn read(document: &Document, sources: &mut Sources, problems: &Problems) -> Option<Resources> {
    let (root, text) = (document.field(problems), |field: Field<'_>| field.set_text().map(str::to_owned));
    ["KeyMetadata", "Aliases", "VpcEndpoints", "Subnets"].into_iter().find(|name| document.root.get(name).is_some())?;
    let key = Some(root.at("KeyMetadata")).filter(|key| key.exists()).map(|key| KmsKey {
        state: text(key.at("KeyState")),
        spec: text(key.at("KeySpec")),
        ..KmsKey::named(vec![key.at("Arn").required_text().to_owned()], key.span())
    });
    let alias = |each: Field<'_>| {
        let (alias, id) = (text(each.at("AliasArn"))?, text(each.at("TargetKeyId"))?);
        Some(KmsKey::named(vec![format!("{}:key/{id}", alias.split_once(":alias/")?.0), alias], each.span()))
    };
    let endpoint = |each: Field<'_>| {
        let (id, bare) =
            (each.at("VpcEndpointId").required_text(), VpcEndpoint::to(each.at("ServiceName").required_text())?);
        let policy = policy(id, each.at("PolicyDocument"), sources);
        Some(VpcEndpoint { id: Some(id.to_owned()), vpc: text(each.at("VpcId")), policy, ..bare })
    };
    let subnet = |each: Field<'_>| {
        let [id, vpc, owner] = ["SubnetId", "VpcId", "OwnerId"].map(|name| each.at(name).required_text().to_owned());
        (id, Subnet { vpc, owner, way_out: None })
    };
    Some(Resources {
        keys: key.into_iter().chain(root.at("Aliases").items().filter_map(alias)).collect(),
        endpoints: root.at("VpcEndpoints").items().filter_map(endpoint).collect(),
        subnets: root.at("Subnets").items().map(subnet).collect(),
        listed_vpcs: Vec::new(),
    })
}
