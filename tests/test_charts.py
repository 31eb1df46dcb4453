"""A whole chart, written by a project's administrator, on Kubernetes and on OpenShift."""

import pytest
from bed.kube import WRITER, binding, role, rule

ADMIN = binding("admin", "shop", "dev", kind="ClusterRole")


def thing(api, kind, namespace=None, **more):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": "one", **({"namespace": namespace} if namespace else {})}, **more}


def check(cli, chart, *flags, held=(ADMIN,), code=0):
    return cli(
        "check", cli.file("chart.json", chart), "--held", cli.file("held.json", held), "--as", "dev", "-n", "shop", *flags, code=code
    )


def verdict(cli, chart, *flags, **options):
    return check(cli, chart, *flags, "--format", "json", code=None, **options).json["verdict"]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (rule("routes routes/custom-host", "create", "route.openshift.io"), "allowed"),
        (rule("buildconfigs", "get delete", "build.openshift.io", attributeRestrictions=None), "allowed"),
        (rule("routes/custom-host", "update", "route.openshift.io"), "denied"),
        (rule("securitycontextconstraints", "use", "security.openshift.io"), "denied"),
        (rule("certificates", "get", "cert-manager.io"), "unknown"),
        (rule("nodes", "get"), "denied"),
    ],
)
def test_what_a_projects_administrator_may_grant(cli, wanted, expected):
    assert verdict(cli, role("wanted", "shop", wanted)) == expected


def test_a_role_that_was_given_whole_leaves_no_doubt(cli):
    wanted = role("wanted", "shop", rule("certificates", "get", "cert-manager.io"))
    assert verdict(cli, wanted, held=[role("own", "shop", WRITER), binding("own", "shop", "dev")]) == "denied"


@pytest.mark.parametrize(
    ("name", "release", "expected"),
    [("restricted-v2", "4.11", "allowed"), ("restricted-v2", "4.10", "unknown"), ("anyuid", "4.20", "denied")],
)
def test_default_roles_follow_the_release(cli, name, release, expected):
    wanted = binding("scc", "shop", "app", kind="ClusterRole", to=f"system:openshift:scc:{name}")
    assert verdict(cli, wanted, "--release", release) == expected


def test_every_object_is_refused_as_the_real_server_refuses_it(kube, cli):
    kube.namespace("shop")
    kube.create(ADMIN)
    kube.settle("shop")
    cluster = [
        ("storage.k8s.io/v1", "StorageClass", "storageclasses"),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"),
    ]
    local = [("v1", "ResourceQuota", "resourcequotas"), ("v1", "Secret", "secrets"), ("apps/v1", "Deployment", "deployments")]
    local += [("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"), ("networking.k8s.io/v1", "Ingress", "ingresses")]
    refused = set()
    for api, kind, resource in cluster + local:
        place = "/namespaces/shop" if (api, kind, resource) in local else ""
        status, _ = kube.request("POST", f"/{'api' if api == 'v1' else 'apis'}/{api}{place}/{resource}?dryRun=All", thing(api, kind), "dev")
        refused |= {resource} if status == 403 else set()
    chart = [thing(api, kind) for api, kind, _ in cluster + local]
    for flags in ((), ("--live",)):
        found = check(cli, chart, *flags, "--format", "json", code=1).findings("rbac-forbidden")
        assert {each["resource"] for each in found} == refused and len(refused) == 3


def test_a_large_chart_gives_a_short_report(cli):
    chart = [
        each for n in range(40) for each in (role(f"r{n}", None, rule("pods", "get")), role(f"r{n}", "shop", rule(f"nodes/{n}", "get")))
    ]
    text = check(cli, chart, code=1).out
    assert len(text.splitlines()) < 60 and "ClusterRole (40)" in text and "cannot write 40 objects" in text
    assert len(check(cli, chart, "--format", "json", code=1).json["findings"]) == 80
