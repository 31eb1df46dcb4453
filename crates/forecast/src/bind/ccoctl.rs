//! What ccoctl makes, where Settings say that it is run.

use tightship_call::Tags;
use tightship_iam::Arn;
use tightship_iam::text::ID;
use tightship_inputs::Cluster;
use tightship_source::Span;

use crate::bindings::Bindings;

/// The name of the role for a Secret, under this `--name`.
pub(super) fn role_name(name: &str, namespace: &str, secret: &str) -> String {
    format!("{name}-{namespace}-{secret}").chars().take(64).collect()
}

/// Its `--name`, if it is run.
pub(super) fn name(cluster: &Cluster) -> Option<&str> {
    cluster.settings.programs.ccoctl.as_ref().map(|ccoctl| ccoctl.name.as_deref().unwrap_or(cluster.name()))
}

/// The role that it makes for a Secret, if it is run.
pub(super) fn role(cluster: &Cluster, namespace: &str, secret: &str) -> Option<Arn> {
    Some(cluster.target.iam_arn("role", "/", &role_name(name(cluster)?, namespace, secret)))
}

/// `stock` has the namespace and name of each Secret that no CredentialsRequest among the inputs names.
pub(super) fn bind<'a>(
    bindings: Bindings,
    cluster: &'a Cluster,
    stock: impl Iterator<Item = (&'a str, &'a str)>,
) -> Bindings {
    let (own, target) = (cluster.settings.programs.ccoctl.as_ref(), &cluster.target);
    let (name, span) = (name(cluster).unwrap_or(cluster.name()), own.map_or(Span::NOWHERE, |own| own.span));
    let is_private = own.is_some_and(|own| own.has_private_bucket);
    let host =
        if is_private { format!("{ID}.cloudfront.net") } else { format!("{name}-oidc.s3.{}.{ID}", target.region) };
    let given = cluster
        .credentials_requests
        .iter()
        .map(|each| (each.secret_namespace.as_str(), each.secret_name.as_str(), each.name.span));
    let stock = stock.map(|(namespace, secret)| (namespace, secret, span));
    let roles = given
        .chain(stock)
        .map(|(namespace, secret, span)| Bindings::at(span).set("roleName", role_name(name, namespace, secret)));
    bindings
        .set("ccoctl", own.is_some())
        .set("ccoctlName", name)
        .set("ccoctlIssuer", host)
        .set(
            "ccoctlTags",
            &Tags::default().with(format!("openshift.io/cloud-credential-operator/{name}"), "owned").with("Name", name),
        )
        .set("privateBucket", is_private)
        .set("boundary", cluster.settings.roles.boundary.as_ref().map(|boundary| &boundary.value))
        .place("ccoctl", span)
        .list("ccoctlRoles", roles)
}
