"""GCP's organisation policies and deny policies over the whole install, from files and from a snapshot."""

import json

import pytest
from bed.cli import EXAMPLES

EXAMPLE = EXAMPLES / "gcp-policies"
CONFIG, PLACES, SHIELD = EXAMPLE / "install-config.yaml", "gcp.resourceLocations", "compute.requireShieldedVm"
ORGANISATION, FOLDER, PROJECT = "organizations/1", "folders/2", "projects/3"
MACHINE, FIREWALL = "compute.googleapis.com/Instance", "compute.googleapis.com/Firewall"
LAB = {"expression": "resource.matchTag('1/env', 'lab') && !resource.hasTagKey('1/strict')"}


def policy(name, *rules, on=ORGANISATION, key="spec", **spec):
    return {"name": f"{on}/policies/{name}", key: {"rules": list(rules)} | spec}


def allow(*values):
    return {"values": {"allowedValues": list(values)}}


def tag(value):
    return {"namespacedTagKey": "1/env", "namespacedTagValue": f"1/env/{value}"}


def custom(kind, condition, action="DENY"):
    name = f"{ORGANISATION}/customConstraints/custom.own"
    return {"name": name, "resourceTypes": [kind], "methodTypes": ["CREATE"], "condition": condition, "actionType": action}


def deny(**rule):
    rule = {"deniedPrincipals": ["principalSet://goog/public:all"], "deniedPermissions": ["storage.googleapis.com/buckets.*"]} | rule
    return {"name": "policies/cloudresourcemanager.googleapis.com%2Ffolders%2F2/denypolicies/d", "rules": [{"denyRule": rule}]}


def check(cli, documents, *more, config=CONFIG):
    return cli.json("check", config, cli.file("policies.json", documents), *more, code=None)


def test_a_limit_on_locations_refuses_another_region_and_not_its_own(cli):
    assert "`europe-west3`" in cli.json("check", EXAMPLE, code=1).findings("call-denied")[0]["help"]
    moved = cli.variant(CONFIG, "us-central1", "europe-west3")
    assert cli.json("check", moved, EXAMPLE / "policies.yaml").json["verdict"] == "allowed"


ELSEWHERE, ON = policy(PLACES, allow("in:eu-locations")), policy(SHIELD, {"enforce": True})
EXCEPT_LAB = policy(SHIELD, {"enforce": True}, {"enforce": False, "condition": LAB})


@pytest.mark.parametrize(
    ("documents", "verdict"),
    [
        ([policy(PLACES, allow("in:us-locations"))], "allowed"),
        ([policy(PLACES, allow("in:us-east1-locations"))], "denied"),
        ([policy(PLACES, allow("in:atlantis-locations"))], "unknown"),
        ([policy(PLACES, allow("in:eu-locations"), key="dryRunSpec")], "allowed"),
        ([ELSEWHERE, policy(PLACES, allow("in:us-locations"), on=FOLDER, inheritFromParent=True)], "allowed"),
        ([policy(PLACES, allow("in:us-locations")), policy(PLACES, allow("in:eu-locations"), on=PROJECT)], "denied"),
        ([policy(PLACES, {"denyAll": True}), policy(PLACES, allow("in:us-locations"), on=PROJECT, inheritFromParent=True)], "denied"),
        ([ELSEWHERE, policy(PLACES, on=FOLDER, reset=True)], "allowed"),
        ([ELSEWHERE, policy(PLACES, on="projects/another", reset=True)], "denied"),
        ([policy(PLACES, allow("in:us-locations"), on=FOLDER), policy(PLACES, allow("in:eu-locations"), on="folders/9")], "unknown"),
        ([{"constraint": f"constraints/{PLACES}", "listPolicy": {"deniedValues": ["in:us-locations"]}}], "denied"),
        ([{"constraint": f"constraints/{SHIELD}", "booleanPolicy": {}}], "allowed"),
        ([ON, policy(SHIELD, {"enforce": False}, on=PROJECT)], "allowed"),
        ([ON, policy(SHIELD, {"enforce": False}, on=PROJECT), policy(PLACES, {"allowAll": True}, on="projects/4")], "unknown"),
        ([policy(SHIELD, {"enforce": True}, on="projects/another")], "unknown"),
        ([policy(SHIELD, {"enforce": True}, on=FOLDER), {"constraint": f"constraints/{SHIELD}", "booleanPolicy": {}}], "unknown"),
        ([ON, {"constraint": f"constraints/{SHIELD}", "boolean_policy": {"enforced": True}}], "denied"),
        ([policy(SHIELD, {"enforce": "TRUE"})], "denied"),
        ([policy(PLACES, {"values": {"allowed_values": ["in:eu-locations"]}})], "denied"),
        ([policy("storage.restrictAuthTypes", {"values": {"deniedValues": ["in:ALL_HMAC_SIGNED_REQUESTS"]}})], "allowed"),
        ([deny(deniedPermissions=["compute.googleapis.com/*.get"])], "denied"),
        ([deny(deniedPermissions=["iam.googleapis.com/roles.create"])], "unknown"),
        ([EXCEPT_LAB], "unknown"),
        ([EXCEPT_LAB, tag("lab")], "allowed"),
        ([EXCEPT_LAB, tag("prod")], "denied"),
        ([policy("compute.trustedImageProjects", allow("projects/rhcos-cloud"))], "allowed"),
        ([policy("compute.restrictLoadBalancerCreationForTypes", allow("in:INTERNAL"))], "denied"),
        ([policy("storage.uniformBucketLevelAccess", {"enforce": True})], "unknown"),
        ([policy("compute.somethingNew", {"enforce": True})], "unknown"),
        ([policy("sql.restrictPublicIp", {"enforce": True})], "allowed"),
        ([policy("gcp.restrictServiceUsage", allow("compute.googleapis.com", "storage.googleapis.com"))], "denied"),
        ([deny()], "denied"),
        ([deny(exceptionPermissions=["storage.googleapis.com/*.*"])], "allowed"),
        ([deny(exceptionPrincipals=["principal://goog/subject/a@example.com"])], "unknown"),
        ([deny(denialCondition=LAB), tag("prod")], "allowed"),
    ],
)
def test_policies_are_inherited_and_judged(cli, documents, verdict):
    assert check(cli, documents).json["verdict"] == verdict


@pytest.mark.parametrize(
    ("constraint", "verdict"),
    [
        (custom(MACHINE, "resource.machineType.contains('/machineTypes/e2-')", "ALLOW"), "denied"),
        (custom(MACHINE, "resource.machineType.contains('/machineTypes/n2-')", "ALLOW"), "allowed"),
        (custom(MACHINE, "resource.networkInterfaces.exists(n, size(n.accessConfigs) > 0)"), "denied"),
        (custom(MACHINE, "resource.novel == 1"), "unknown"),
        (custom("compute.googleapis.com/TargetTcpProxy", "resource.proxyHeader == 'NONE'"), "unknown"),
        (custom("iam.googleapis.com/ServiceAccount", "!has(resource.description)"), "unknown"),
        (custom(FIREWALL, "resource.sourceRanges.exists(r, r == '0.0.0.0/0')"), "denied"),
        (custom("storage.googleapis.com/Bucket", "resource.name.matches('^orders-')", "ALLOW"), "allowed"),
        (custom("storage.googleapis.com/Bucket", "resource.name ==="), "unknown"),
        (custom(MACHINE, "has(resource.metadata) && size(resource.metadata.items) > 0"), "unknown"),
        (custom(MACHINE, "!has(resource.labels.team)"), "denied"),
        (custom(MACHINE, "resource.name.endsWith('-0')"), "unknown"),
        (custom(MACHINE, "resource.hasDirectTagKey('1/env')", "ALLOW") | {"methodTypes": ["GOVERN_TAGS"]}, "denied"),
        (custom("iam.googleapis.com/AllowPolicy", "size(resource.bindings) > 0") | {"methodTypes": ["UPDATE"]}, "unknown"),
        (custom(FIREWALL, "!has(resource.targetTags)"), "allowed"),
        (custom(FIREWALL, "resource.allowed.exists(a, a.IPProtocol == 'all')"), "denied"),
        (custom(FIREWALL, "'0.0.0.0/0' in resource.sourceRanges && resource.allowed.containsFirewallPort('tcp', '80')"), "denied"),
        (custom(FIREWALL, "'0.0.0.0/0' in resource.sourceRanges && resource.allowed.containsFirewallPort('tcp', '3389')"), "allowed"),
    ],
)
def test_a_custom_constraint_counts_where_it_is_enforced(cli, constraint, verdict):
    assert check(cli, [constraint, policy("custom.own", {"enforce": True})]).json["verdict"] == verdict
    assert check(cli, [constraint, policy("custom.own", {"enforce": False})]).json["verdict"] == "allowed"


def test_request_takes_the_free_step_and_writes_the_narrowest_policy(cli):
    documents = [ON, policy("compute.trustedImageProjects", allow("projects/ours"))]
    result = cli.json("request", CONFIG, cli.file("policies.json", documents), "--out", "out", code=None).json
    [waiver] = result["waivers"]
    assert result["suffices"] and "secureBoot: Enabled" in result["ownSteps"][0]["step"]
    assert waiver["document"]["spec"] == {"inheritFromParent": True, "rules": [allow("projects/rhcos-cloud")]}
    secure = cli.variant(CONFIG, "    region:", "    defaultMachinePlatform: {secureBoot: Enabled}\n    region:")
    assert check(cli, documents, cli.folder / "out" / "exemptions", config=secure).json["verdict"] == "allowed"


def test_a_listing_without_rules_is_refused(cli):
    assert "describe" in cli("check", CONFIG, cli.file("p.json", [{"constraint": SHIELD, "booleanPolicy": "SET"}]), code=2).text


def test_a_snapshot_has_the_constraints_and_the_permissions(gcp, cli):
    def verdicts():
        stored = cli.file("snapshot.json", cli("snapshot", CONFIG).out)
        live, offline = (cli.json("check", CONFIG, how, code=None) for how in ("--live", stored))
        assert live.json["verdict"] == offline.json["verdict"]
        return offline.json["verdict"], {each["policy"] for each in offline.findings("call-denied")}

    assert verdicts() == ("allowed", set())
    gcp.constrain(PLACES, ["in:eu-locations"])
    gcp.custom["custom.own"] = custom("compute.googleapis.com/Network", "resource.mtu < 1500")
    assert verdicts() == ("denied", {PLACES, "custom.own"})
    gcp.may_install = ("compute.", "storage.")
    assert "dns.managedZones.create" in cli("check", CONFIG, "--live", code=1).text


@pytest.mark.parametrize(
    "document", [policy("storage.publicAccessPrevention", {"enforce": True}), policy("iam.allowedPolicyMemberDomains", allow("C0example"))]
)
def test_only_manual_mode_may_need_a_public_bucket(cli, document):
    assert check(cli, [document]).json["verdict"] == "allowed"
    manual = cli.variant(CONFIG, "metadata:", "credentialsMode: Manual\nmetadata:")
    assert "ccoctl may be refused" in check(cli, [document], config=manual).findings("call-unknown")[0]["message"]


def with_fields(cli, fields):
    return cli.variant(CONFIG, "    region:", f"    {fields}\n    region:")


def test_only_some_constraints_see_a_machines_own_tags(cli):
    tagged = with_fields(cli, "userTags: [{parentID: '1', key: env, value: lab}]")
    assert check(cli, [EXCEPT_LAB, tag("prod")], config=tagged).json["verdict"] == "denied"
    mandatory = custom(MACHINE, "resource.hasDirectTagKey('1/env')", "ALLOW") | {"methodTypes": ["GOVERN_TAGS"]}
    assert check(cli, [mandatory, policy("custom.own", {"enforce": True})], config=tagged).json["verdict"] == "allowed"


@pytest.mark.parametrize(
    ("fields", "condition"),
    [
        ("zones: [us-central1-a]", "resource.machineType.contains('us-central1-a')"),
        ("onHostMaintenance: Terminate", "resource.scheduling.onHostMaintenance == 'TERMINATE'"),
        ("confidentialCompute: IntelTrustedDomainExtensions", "resource.confidentialInstanceConfig.confidentialInstanceType == 'TDX'"),
    ],
)
def test_a_pools_fields_reach_the_request(cli, fields, condition):
    documents = [custom(MACHINE, condition), policy("custom.own", {"enforce": True})]
    configs = (with_fields(cli, f"defaultMachinePlatform: {{{own}}}") for own in (fields, "zones: [us-central1-b]"))
    assert [check(cli, documents, config=config).json["verdict"] for config in configs] == ["denied", "allowed"]


def test_a_rule_that_gcp_would_not_take_is_refused(cli):
    assert "has a field or a shape" in cli("check", CONFIG, cli.file("p.json", policy(SHIELD, {"enforced": True})), code=2).text


@pytest.mark.parametrize(
    ("holder", "verdict"), [("projects/999", "denied"), ("projects/100000000005", "allowed"), ("organizations/1111", "unknown")]
)
def test_only_the_projects_own_policy_surely_lifts_what_a_snapshot_has(cli, holder, verdict):
    lifted = policy("iam.disableServiceAccountKeyCreation", {"enforce": False}, on=holder)
    stored = json.loads((EXAMPLES / "gcp" / "snapshot.json").read_text())
    for key, answer in stored["reads"].items():
        if key.startswith("orgpolicy:"):
            answer["found"]["spec"] = {"rules": [{"enforce": key.endswith("iam.disableserviceaccountkeycreation")}]}
    assert check(cli, [lifted], cli.file("snapshot.json", stored)).json["verdict"] == verdict


def test_a_snapshot_has_the_projects_tags(gcp, cli):
    for value, verdict in (("lab", "allowed"), ("prod", "denied")):
        gcp.tags = [tag(value)]
        policies = cli.file("policies.json", [EXCEPT_LAB | {"name": f"projects/example-project/policies/{SHIELD}"}])
        stored = cli.file("snapshot.json", cli("snapshot", CONFIG, policies).out)
        assert cli.json("check", CONFIG, policies, stored, code=None).json["verdict"] == verdict


def denying(*values):
    return {"values": {"deniedValues": list(values)}}


IMAGES, SERVICES = "compute.trustedImageProjects", ["compute.googleapis.com", "storage.googleapis.com", "bigquery.googleapis.com"]


@pytest.mark.parametrize(
    ("documents", "spec"),
    [
        ([policy("compute.vmExternalIpAccess", {"denyAll": True}, on=PROJECT)], {"rules": [{"allowAll": True}]}),
        ([policy("compute.restrictCloudNATUsage", {"denyAll": True})], {"rules": [allow("under:projects/example-project")]}),
        ([policy("gcp.restrictNonCmekServices", denying(*SERVICES))], {"rules": [denying(SERVICES[2])]}),
        (
            [policy(IMAGES, allow("projects/ours"), on=PROJECT)],
            {"inheritFromParent": False, "rules": [allow("projects/ours"), allow("projects/rhcos-cloud")]},
        ),
    ],
)
def test_a_waiver_can_be_applied_and_keeps_what_else_holds(cli, documents, spec):
    result = cli.json("request", CONFIG, cli.file("policies.json", documents), "--out", "out", code=None).json
    assert [each["document"]["spec"] for each in result["waivers"]] == [spec] and result["suffices"]


def test_remedies_are_values_that_the_installer_takes(cli):
    def help_for(*documents):
        return check(cli, list(documents)).findings("call-denied")[0]["help"]

    assert "such as `ours`," in help_for(policy(IMAGES, allow("under:folders/123", "projects/ours")))
    family = custom(MACHINE, "resource.machineType.contains('/machineTypes/e2-')", "ALLOW")
    assert "such as `e2-standard-4`," in help_for(family, policy("custom.own", {"enforce": True}))
