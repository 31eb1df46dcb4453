"""Azure Policy over the whole install, from files and from a snapshot."""

import json

import pytest
from bed.azure_tenant import EXEMPTIONS, SUBSCRIPTION_SCOPE
from bed.cli import EXAMPLES

EXAMPLE = EXAMPLES / "azure-policy"
CONFIG, SIZES = EXAMPLE / "install-config.yaml", json.loads((EXAMPLE / "assignments.json").read_text())[0]
SUBSCRIPTION, AUTHORIZATION = SIZES["scope"], "providers/Microsoft.Authorization"
MACHINE, ACCOUNT = "Microsoft.Compute/virtualMachines", "Microsoft.Storage/storageAccounts"
RULES = "Microsoft.Network/networkSecurityGroups/securityRules[*]"
GROUP = "Microsoft.Resources/subscriptions/resourceGroups"


def of_type(kind, *conditions):
    return {"allOf": [{"field": "type", "equals": kind}, *conditions]}


def policy(name, condition, effect="deny", mode="Indexed", details=None, **assignment):
    """A definition and its assignment, as the CLI prints them."""
    rule = {"if": condition, "then": {"effect": effect, "details": details}}
    definition = {"id": f"{SUBSCRIPTION}/{AUTHORIZATION}/policyDefinitions/{name}", "mode": mode, "policyRule": rule}
    own = {"id": f"{SUBSCRIPTION}/{AUTHORIZATION}/policyAssignments/{name}", "name": name, "policyDefinitionId": definition["id"]}
    return [definition, own | assignment]


def refused(result):
    return {(each["actor"], action.split("/", 1)[1]) for each in result.findings("call-denied") for action in each["actions"]}


def check(cli, documents, *more, config=CONFIG):
    return cli.json("check", config, cli.file("policies.json", documents), *more, code=None)


def named(cli):
    return cli.variant(CONFIG, "    region:", "    resourceGroupName: orders-rg\n    region:")


def test_a_limit_on_sizes_refuses_the_machines_until_the_remedy_is_taken(cli):
    result = cli.json("check", EXAMPLE, code=1)
    assert refused(result) == {("installer", "virtualMachines/write"), ("machine-api", "virtualMachines/write")}
    assert "`platform.azure.defaultMachinePlatform.type`" in result.findings("call-denied")[0]["help"]
    sized = cli.variant(CONFIG, "    region:", "    defaultMachinePlatform: {type: standard_d8s_v5}\n    region:")
    assert check(cli, [SIZES], config=sized).json["verdict"] == "allowed"


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"enforcementMode": "DoNotEnforce"}, "allowed"),
        ({"notScopes": [f"{SUBSCRIPTION}/resourceGroups/ORDERS-rg"]}, "allowed"),
        ({"notScopes": [f"{SUBSCRIPTION}/resourceGroups/orders-r"]}, "denied"),
        ({"notScopes": ["/providers/Microsoft.Management/managementGroups/lab"]}, "unknown"),
        ({"scope": f"{SUBSCRIPTION}/resourceGroups/other"}, "allowed"),
        ({"scope": "/providers/Microsoft.Management/managementGroups/all"}, "denied"),
        ({"overrides": [{"kind": "policyEffect", "value": "Audit"}]}, "allowed"),
        ({"resourceSelectors": [{"selectors": [{"kind": "resourceLocation", "in": ["westus"]}]}]}, "allowed"),
        ({"resourceSelectors": [{"selectors": [{"kind": "resourceLocation", "in": ["eastus"]}]}]}, "denied"),
        ({"policyDefinitionId": f"/{AUTHORIZATION}/policyDefinitions/unseen"}, "unknown"),
    ],
)
def test_an_assignment_reaches_only_what_it_names(cli, change, verdict):
    result = check(cli, [SIZES | change], config=named(cli))
    assert result.json["verdict"] == verdict and (verdict != "unknown" or len(result.findings("call-unknown")) == 1)


@pytest.mark.parametrize(
    ("expiry", "verdict"),
    [
        (None, "allowed"),
        ("2999-01-01T00:00:00Z", "allowed"),
        ("2020-01-01T00:00:00Z", "denied"),
        ("2020-01-01T00:00:00", "denied"),
        ("2020-01-01", "denied"),
        ("soon", "denied"),
    ],
)
def test_an_exemption_holds_until_it_expires(cli, expiry, verdict):
    properties = {"policyAssignmentId": SIZES["id"].upper(), "exemptionCategory": "Waiver", "expiresOn": expiry}
    exemption = {"id": f"{SUBSCRIPTION}/resourceGroups/orders-rg/{AUTHORIZATION}/policyExemptions/e", "properties": properties}
    assert check(cli, {"value": [SIZES, exemption]}, config=named(cli)).json["verdict"] == verdict


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (of_type(ACCOUNT, {"field": f"{ACCOUNT}/publicNetworkAccess", "notEquals": "Disabled"}), {"installer", "registry-operator"}),
        (of_type(ACCOUNT, {"field": f"{ACCOUNT}/allowCrossTenantReplication", "exists": "false"}), {"registry-operator"}),
        (of_type(MACHINE, {"field": "name", "like": "orders-*-worker-*"}, {"field": "Microsoft.Compute/imageId", "exists": False}), set()),
        (of_type(MACHINE, {"field": f"{MACHINE}/storageProfile.osDisk.diskSizeGB", "greater": 512}), {"installer"}),
        (of_type(MACHINE, {"value": "[toUpper(take(field('name'), 3))]", "match": "OR?"}), {"installer", "machine-api"}),
        (
            of_type(
                "Microsoft.Network/networkSecurityGroups",
                {"count": {"field": RULES, "where": {"field": f"{RULES}.sourceAddressPrefix", "equals": "Internet"}}, "greater": 0},
            ),
            {"cloud-controller"},
        ),
        (
            of_type(
                MACHINE,
                {
                    "count": {"value": ["a", "cost-center"], "name": "k", "where": {"field": "tags", "containsKey": "[current('k')]"}},
                    "equals": 1,
                },
            ),
            {"installer", "machine-api"},
        ),
    ],
)
def test_conditions_see_each_programs_own_request(cli, condition, expected):
    result = check(cli, policy("p", condition))
    assert {actor for actor, _ in refused(result)} == expected and result.findings("call-unknown") == []
    assert check(cli, policy("p", condition, "audit")).json["verdict"] == "allowed"


@pytest.mark.parametrize(
    ("condition", "name"),
    [
        ({"field": f"{MACHINE}/novel.thing", "equals": "a"}, "novel.thing"),
        ({"value": "[utcNow()]", "greater": "2020"}, "utcnow"),
        ({"value": "[subscription().tags['a']]", "equals": "b"}, "subscription's tags"),
        ({"field": "name", "like": "*-x*"}, "`name`"),
        ({"value": "[" + "concat(" * 5000 + "]", "equals": "b"}, "cannot be read"),
    ],
)
def test_what_is_not_modelled_is_one_unknown_by_name(cli, condition, name):
    [finding] = check(cli, policy("p", of_type(MACHINE, condition))).findings("call-unknown")
    assert name in finding["message"]


def test_modify_and_append_come_before_deny_also_through_the_group(cli):
    lacks = {"field": "tags['owner']", "exists": False}
    require = policy("require", lacks)
    assert ("cloud-controller", "publicIPAddresses/write") in refused(check(cli, require))
    on_group = policy("add", of_type(GROUP, lacks), "append", "All", [{"field": "tags['owner']", "value": "us"}])
    inherited = "[resourceGroup().tags['owner']]"
    operations = {"operations": [{"operation": "add", "field": "tags['owner']", "value": inherited}]}
    inherit = policy("inherit", {"allOf": [lacks, {"value": inherited, "notEquals": ""}]}, "modify", details=operations)
    assert check(cli, require + inherit).json["verdict"] == "denied"
    assert check(cli, require + inherit + on_group).json["verdict"] == "allowed"
    assert check(cli, require + inherit, config=named(cli)).json["verdict"] == "unknown"


def initiative():
    definition, _ = policy("place", {"field": "location", "notIn": "[parameters('places')]"})
    part = {
        "policyDefinitionId": definition["id"],
        "policyDefinitionReferenceId": "where",
        "parameters": {"places": {"value": "[parameters('all')]"}},
    }
    whole = {"id": f"{SUBSCRIPTION}/{AUTHORIZATION}/policySetDefinitions/s", "policyDefinitions": [part]}
    return [definition, whole, SIZES | {"policyDefinitionId": whole["id"], "parameters": {"all": {"value": ["West Europe", "global"]}}}]


def test_an_initiative_passes_its_parameters_on(cli):
    assert "such as `westeurope`" in check(cli, initiative()).findings("call-denied")[0]["help"]
    assert check(cli, initiative(), config=cli.variant(CONFIG, "eastus", "westeurope")).json["verdict"] == "allowed"


def test_request_writes_an_exemption_that_suffices_and_impact_sees_a_new_assignment(cli):
    result = cli.json("request", EXAMPLE, "--out", "out", code=None).json
    assert result["suffices"] and "resourceGroupName: orders-rg" in result["ownSteps"][0]["step"]
    assert "approved-sizes" in (cli.folder / "out" / "request.md").read_text()
    assert check(cli, [SIZES], cli.folder / "out" / "exemptions", config=named(cli)).json["verdict"] == "allowed"
    lenient = cli.file("now.json", [SIZES | {"enforcementMode": "DoNotEnforce"}])
    assert "cannot launch or replace a worker" in cli("impact", CONFIG, lenient, "--with", EXAMPLE / "assignments.json", code=1).text


def test_what_is_given_and_not_judged_is_said(cli):
    assert "no assignment" in check(cli, initiative()[:1]).findings("not-judged")[0]["message"]
    assert "4.17" in check(cli, [SIZES], "--release", "4.16").findings("not-judged")[0]["message"]


def test_a_snapshot_has_the_definitions_and_the_exemptions(azure, cli):
    assignment = azure.add_policy("no-machines")
    azure.definitions[assignment["properties"]["policyDefinitionId"]] = {"policyRule": {"if": of_type(MACHINE), "then": {"effect": "deny"}}}
    for verdict in ("denied", "allowed"):
        stored = cli.file("snapshot.json", cli("snapshot", CONFIG).out)
        assert [cli.json("check", CONFIG, how, code=None).json["verdict"] for how in (stored, "--live")] == [verdict] * 2
        azure.attach(SUBSCRIPTION_SCOPE, EXEMPTIONS, "e", {"policyAssignmentId": assignment["id"], "exemptionCategory": "Waiver"})


def test_a_file_does_not_hide_that_the_assignments_could_not_be_read(azure, cli):
    stored = json.loads(cli("snapshot", CONFIG).out)
    stored["reads"] |= {key: {"unread": "AuthorizationFailed"} for key in stored["reads"] if key.startswith("arm:ListPolicies")}
    result = check(cli, [SIZES | {"enforcementMode": "DoNotEnforce"}], cli.file("snapshot.json", stored))
    assert result.json["verdict"] == "unknown" and "could not be read" in result.findings("call-unknown")[0]["message"]


GROUP_DELETION = "subscriptions/resourceGroups/delete"


@pytest.mark.parametrize(
    ("kind", "mode", "cascade", "expected"),
    [
        (MACHINE, "All", "deny", {"virtualMachines/delete"}),
        (MACHINE, "Indexed", "allow", {"virtualMachines/delete"}),
        (MACHINE, "Indexed", None, {"virtualMachines/delete", GROUP_DELETION}),
        (ACCOUNT, "Indexed", "deny", {GROUP_DELETION}),
        ("Microsoft.KeyVault/vaults", "Indexed", "deny", set()),
    ],
)
def test_deny_action_sees_what_is_deleted_and_what_goes_with_its_group(cli, kind, mode, cascade, expected):
    details = {"actionNames": ["delete"], "cascadeBehaviors": {"resourceGroup": cascade}}
    guard = policy("keep", of_type(kind, {"field": "tags.cost-center", "exists": True}), "denyAction", mode, details)
    assert {action for _, action in refused(check(cli, guard))} == expected


def modify(name, field, value, operation="addOrReplace", kind=MACHINE, **more):
    return policy(name, of_type(kind), "modify", details={"operations": [{"operation": operation, "field": field, "value": value}]} | more)


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        (modify("b", "tags['env']", "dev"), "denied"),
        (modify("b", "tags['env']", "prod"), "allowed"),
        (modify("b", "tags['env']", "dev", conflictEffect="audit"), "allowed"),
        (modify("b", "tags['env']", "dev", "add"), "unknown"),
        (modify("b", f"{ACCOUNT}/publicNetworkAccess", "Disabled", kind=ACCOUNT), "unknown"),
        (modify("b", f"{ACCOUNT}/minimumTlsVersion", "TLS1_2", kind=ACCOUNT), "allowed"),
    ],
)
def test_a_change_may_conflict_with_another_or_shut_the_program_out(cli, other, verdict):
    assert check(cli, modify("a", "tags['env']", "prod") + other).json["verdict"] == verdict


@pytest.mark.parametrize(
    ("setting", "condition"),
    [
        ("ultraSSDCapability: Enabled", {"field": f"{MACHINE}/additionalCapabilities.ultraSSDEnabled", "equals": True}),
        (
            "osDisk: {securityProfile: {securityEncryptionType: VMGuestStateOnly}}",
            {"field": f"{MACHINE}/storageProfile.osDisk.managedDisk.securityProfile.securityEncryptionType", "exists": True},
        ),
        ("zones: ['1', '3']", {"field": f"{MACHINE}/zones[*]", "equals": "3"}),
    ],
)
def test_a_pools_fields_reach_the_request(cli, setting, condition):
    def actors(own):
        config = cli.variant(CONFIG, "    region:", f"    defaultMachinePlatform: {{{own}}}\n    region:")
        result = check(cli, policy("p", of_type(MACHINE, condition)), config=config)
        assert result.findings("call-unknown") == []
        return {actor for actor, _ in refused(result)}

    assert (actors(setting), actors("zones: ['2']")) == ({"installer", "machine-api"}, set())


@pytest.mark.parametrize(
    "condition",
    [
        of_type("Microsoft.Network/loadBalancers/inboundNatRules"),
        of_type("Microsoft.Compute/galleries/images", {"field": "Microsoft.Compute/galleries/images/hyperVGeneration", "equals": "V1"}),
        of_type(MACHINE, {"field": "identity.userAssignedIdentities", "exists": True}),
        of_type(MACHINE, {"field": f"{MACHINE}/osProfile.linuxConfiguration.ssh", "exists": True}),
    ],
)
def test_what_the_installer_always_sends_is_seen(cli, condition):
    assert "installer" in {actor for actor, _ in refused(check(cli, policy("p", condition, mode="All")))}


@pytest.mark.parametrize(("pattern", "verdict"), [("RG-????", "allowed"), ("rg-????", "denied")])
def test_a_groups_name_keeps_its_case(cli, pattern, verdict):
    config = cli.variant(CONFIG, "    region:", "    resourceGroupName: RG-PROD\n    region:")
    documents = policy("p", {"value": "[resourceGroup().name]", "notMatch": pattern})
    assert check(cli, documents, "--release", "4.18", "--strict", config=config).json["verdict"] == verdict


ABOVE = "/providers/Microsoft.Management/managementGroups"


@pytest.mark.parametrize(
    ("scope", "more", "verdict"),
    [
        (f"{ABOVE}/corp", [], "allowed"),
        (f"{ABOVE}/sandbox", [], "unknown"),
        (SUBSCRIPTION, [], "unknown"),
        (SUBSCRIPTION, ["--account", SUBSCRIPTION.split("/")[2]], "allowed"),
        (SUBSCRIPTION, ["--account", "99999999-9999-9999-9999-999999999999"], "denied"),
        (f"{SUBSCRIPTION}/resourceGroups/other", [], "denied"),
    ],
)
def test_an_exemption_from_a_management_groups_assignment_must_be_over_the_cluster(cli, scope, more, verdict):
    assignment = SIZES | {"id": f"{ABOVE}/corp/{AUTHORIZATION}/policyAssignments/a", "scope": f"{ABOVE}/corp"}
    exemption = {"id": f"{scope}/{AUTHORIZATION}/policyExemptions/e", "policyAssignmentId": assignment["id"], "exemptionCategory": "Waiver"}
    assert check(cli, [assignment, exemption], *more).json["verdict"] == verdict
    assert "`--account`" in cli("request", CONFIG, cli.file("a.json", assignment), "--out", "out", code=1).text


def test_remedies_are_values_that_azure_and_the_installer_take(cli):
    def help_for(condition, mode="Indexed"):
        return check(cli, policy("p", condition, mode=mode)).findings("call-denied")[0]["help"]

    assert "resourceGroupName: rg-orders`" in help_for(of_type(GROUP, {"field": "name", "notLike": "rg-*"}), "All")
    assert "such as `westeurope`\n" in help_for({"field": "location", "notIn": ["global", "europe", "westeurope"]})
    assert "userTags" not in help_for(of_type(MACHINE, {"field": "tags['Cost Center']", "exists": False}))
    assert "holds a space" in cli("check", cli.variant(CONFIG, "cost-center", "Cost Center"), code=1).text
