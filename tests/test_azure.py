"""Node identities on Azure."""

import json

import pytest
import yaml
from bed.azure_tenant import CALLER, CLIENT, CONTRIBUTOR, MANAGEMENT_GROUP, OWNER, READER, SUBSCRIPTION, TENANT, group_id, role_of
from bed.cli import EXAMPLES
from test_export import run_tofu

CONFIG, SETTINGS = EXAMPLES / "azure/install-config.yaml", EXAMPLES / "azure/settings.yaml"
INPUTS, ASSIGN = (CONFIG, SETTINGS), "Microsoft.Authorization/roleAssignments/write"


def shape(azure):
    """What the subscription holds, without the ids that Azure chooses."""
    return {id: (thing.get("tags"), thing.get("properties", {}).get("roleDefinitionId")) for id, thing in azure.state().items()}


def bringing(cli, azure, scope):
    for group in ("corp", "cluster"):
        azure.add_group(group)
    principal = azure.add_identity("corp", "corp-orders-nodes")["properties"]["principalId"]
    azure.add_assignment(principal, CONTRIBUTOR, scope)
    config = yaml.safe_load(CONFIG.read_text())
    listed = [{"name": "corp-orders-nodes", "resourceGroup": "corp", "subscription": SUBSCRIPTION}]
    identity = {"identity": {"type": "UserAssigned", "userAssignedIdentities": listed}}
    config["platform"]["azure"] |= {"resourceGroupName": "cluster", "defaultMachinePlatform": identity}
    return cli.file("config.json", config), SETTINGS


def test_identities_are_made_under_the_rule_with_the_printed_roles_and_removed(azure, cli):
    roles = {goal: cli("policy", "--for", goal, "--with-proof", *INPUTS).json for goal in ("apply", "destroy")}
    azure.add_identity(azure.add_group("theirs")["name"], "other")
    azure.grant_only(azure.add_role("apply", roles["apply"]["Actions"]))
    result = cli.json("apply", *INPUTS, "--yes", "--out", "out")
    assert {step["verdict"] for step in result.json["steps"]} == {"allowed"} and not result.json["findings"]
    amended = yaml.safe_load((cli.folder / "out/install-config.yaml").read_text())
    for pool in (amended["controlPlane"], *amended["compute"]):
        name = f"corp-orders-{pool['name']}"
        expected = {"name": name, "resourceGroup": "orders-identities-rg", "subscription": SUBSCRIPTION}
        assert pool["platform"]["azure"]["identity"]["userAssignedIdentities"] == [expected]
        assert azure.identities[name]["tags"] == {
            "cost-center": "4711",
            "tightship:cluster": "orders",
            "tightship:domain": "orders.example.com",
        }
        [held] = azure.assignments(azure.identities[name]["properties"]["principalId"])
        assert (role_of(held["properties"]), held["properties"]["scope"]) == (
            CONTRIBUTOR,
            group_id(amended["platform"]["azure"]["resourceGroupName"]),
        )
    assert cli.json("apply", *INPUTS, "--yes").actions == cli.json("apply", *INPUTS, "--infra-id", "orders-x7k2p", "--yes").actions == []
    assert cli.json("apply", "out", SETTINGS, "--yes").actions == []
    azure.grant_only(azure.add_role("destroy", roles["destroy"]["Actions"]))
    cli("destroy", *INPUTS, "--yes")
    assert (list(azure.groups), list(azure.identities)) == (["theirs"], ["other"]) and len(azure.state()) == 3


def test_a_brought_identity_is_verified_and_never_changed(azure, cli):
    inputs = bringing(cli, azure, group_id("cluster"))
    assert not cli.json("apply", *inputs, "--yes").json["findings"] and not cli.json("check", "--live", *inputs).json["findings"]
    cli("destroy", *inputs, "--yes")
    assert not azure.writes
    azure.add_resource("cluster", "Microsoft.Storage/storageAccounts", "stray")
    assert "holds `stray`" in cli.json("check", "--live", *inputs).findings("brought-unverified")[0]["message"]
    azure.remove(azure.identities["corp-orders-nodes"]["id"])
    assert cli.json("apply", *inputs, "--yes", code=1).findings("brought-missing")
    azure.reset()
    assert cli.json("apply", *bringing(cli, azure, group_id("corp")), "--yes", code=1).findings("role-permissions")


@pytest.mark.parametrize(
    ("arrange", "verdict"),
    [
        (lambda a: a.grant_only(CONTRIBUTOR), "denied"),
        (lambda a: a.grant_only(OWNER, scope=MANAGEMENT_GROUP), "allowed"),
        (lambda a: a.grant_only(CONTRIBUTOR, a.add_role("granter", ["microsoft.authorization/*/WRITE"])), "allowed"),
        (lambda a: (a.grant_only(CONTRIBUTOR), a.add_assignment(a.add_member(), OWNER)), "allowed"),
        (lambda a: (a.grant_only(CONTRIBUTOR), a.add_group("orders-r"), a.add_assignment(CALLER, OWNER, group_id("orders-r"))), "denied"),
        (lambda a: (a.grant_only(CONTRIBUTOR), a.add_assignment(CALLER, OWNER, condition="x")), "unknown"),
        (lambda a: a.add_denial(["*/write"], not_actions=["Microsoft.Resources/*"]), "denied"),
        (lambda a: a.add_denial([ASSIGN], exclude=[CALLER]), "allowed"),
        (lambda a: a.add_denial([ASSIGN], children=False), "allowed"),
        (lambda a: a.add_denial([ASSIGN], principals=[a.add_member()]), "unknown"),
        (lambda a: a.add_denial([ASSIGN], condition="x"), "unknown"),
        (lambda a: a.add_policy("naming", scope=MANAGEMENT_GROUP), "unknown"),
        (lambda a: a.add_policy("naming", mode="DoNotEnforce"), "allowed"),
        (lambda a: a.add_lock(level="ReadOnly"), "denied"),
        (lambda a: a.grant_only(a.add_role("blind", ["*"], ["Microsoft.Authorization/denyAssignments/read"])), "unknown"),
    ],
)
def test_the_verdict_on_assigning_a_role_is_the_same_live_and_from_a_snapshot(azure, cli, arrange, verdict):
    arrange(azure)
    stored, code = cli.file("snapshot.json", cli("snapshot", *INPUTS).out), int(verdict == "denied")
    for result in (cli.json("plan", *INPUTS, code=code), cli.json("plan", "--offline", *INPUTS, stored, code=code)):
        assert {step["verdict"] for step in result.json["steps"] if step["action"] == ASSIGN} == {verdict}
    if verdict != "unknown":
        cli("apply", *INPUTS, "--yes", code=code)
        assert bool(azure.writes) == (verdict == "allowed")


def test_check_forecasts_the_installer_from_a_stored_snapshot(cli):
    [refusal] = cli.json("check", EXAMPLES / "azure", code=1).findings("call-denied")
    assert (refusal["actor"], refusal["actions"]) == ("installer", [ASSIGN])
    assert "were not checked" in cli("check", *INPUTS).text


def test_killed_at_any_write_or_in_a_difficult_cloud_it_ends_the_same(azure, cli):
    states = {"destroy": shape(azure)}
    cli("apply", *INPUTS, "--yes")
    states["apply"] = shape(azure)
    cli("destroy", *INPUTS, "--yes")
    for last in range(1, 7):
        for command in ("apply", "destroy"):
            azure.after_write(len(azure.writes) + last, lambda: cli.process.kill(), lose=True)
            cli(command, *INPUTS, "--yes", code=-9)
            cli(command, *INPUTS, "--yes")
            assert shape(azure) == states[command]
    vars(azure.trouble).update(
        throttle=0.2, page=True, hide=2, hide_principal=2, slow_delete=3, drop=lambda request: len(azure.writes) % 3 == 0
    )
    for command in ("apply", "destroy"):
        cli(command, *INPUTS, "--yes")
        azure.settle()
        assert shape(azure) == states[command]


def test_what_is_not_ours_or_is_in_use_stays(azure, cli):
    cli("apply", *INPUTS, "--yes")
    azure.remove(azure.identities["corp-orders-worker"]["id"])
    assert len(cli.json("apply", *INPUTS, "--yes").actions) == 3
    machine = azure.add_machine("orders-rg", "node", azure.identities["corp-orders-master"])
    assert "`node`" in cli.json("destroy", *INPUTS, "--yes", code=1).findings("in-use")[0]["message"]
    azure.remove(machine["id"])
    azure.add_resource("orders-identities-rg", "Microsoft.KeyVault/vaults", "theirs")
    azure.grant_only(azure.add_role("partly blind", ["*"], ["Microsoft.KeyVault/*"]))
    assert len(cli.json("destroy", *INPUTS, "--yes").findings("left-behind")) == 2 and len(azure.groups) == 2
    azure.add_identity("orders-identities-rg", "corp-orders-master")
    assert cli.json("apply", *INPUTS, "--yes", code=1).findings("not-ours")
    assert cli.json("destroy", *INPUTS, "--yes").actions == []


def test_the_installers_credentials_file_is_enough(azure, cli):
    for name in ("TENANT_ID", "CLIENT_ID", "CLIENT_SECRET", "SUBSCRIPTION_ID"):
        del cli.env[f"AZURE_{name}"]
    assert "AZURE_SUBSCRIPTION_ID" in cli("plan", *INPUTS, code=2).text
    stored = {"subscriptionId": SUBSCRIPTION, "tenantId": TENANT, "clientId": CLIENT, "clientSecret": "dummy"}
    cli.file(".azure/osServicePrincipal.json", json.dumps(stored).encode("utf-16"))
    azure.grant_only(READER)
    assert cli.json("plan", *INPUTS, code=1).findings("call-denied")
    cli.file(".azure/osServicePrincipal.json", stored | {"clientSecret": "mistaken"})
    assert "mistaken" not in cli("plan", *INPUTS, code=3).text


def test_the_export_is_valid(cli):
    assert not cli.json("export", *INPUTS, "--to", "terraform", "--out", "out").json["findings"]
    run_tofu(cli, "validate")
    cli("export", *INPUTS, "--to", "script", "--out", "out", code=2)


def configured(cli, **fields):
    config = yaml.safe_load(CONFIG.read_text())
    config["platform"]["azure"] |= fields
    return cli.file("config.json", config)


def test_what_is_put_in_our_group_during_a_destroy_stays(azure, cli):
    cli("apply", *INPUTS, "--yes")
    azure.before_write(len(azure.writes) + 1, lambda: azure.add_resource("orders-identities-rg", "Microsoft.KeyVault/vaults", "theirs"))
    assert "holds `theirs`" in cli("destroy", *INPUTS, "--yes").text
    azure.settle()
    assert any(id.endswith("/theirs") for id in azure.state()) and not azure.identities


def test_an_identity_that_one_pool_brings_stays(azure, cli):
    cli("apply", CONFIG, "--yes", "--out", "out")
    config = yaml.safe_load((cli.folder / "out/install-config.yaml").read_text())
    del config["compute"][0]["platform"]
    assert cli.json("destroy", cli.file("c.json", config), "--yes").actions == [] and len(azure.identities) == 1


@pytest.mark.parametrize(("infra", "code"), [("orders-abcde", 0), ("orders-eu-abcde", 1), ("prod-abcde", 1)])
def test_no_role_is_given_on_another_clusters_group(azure, cli, infra, code):
    azure.add_group("used", tags={f"kubernetes.io_cluster.{infra}": "owned"})
    inputs = (configured(cli, resourceGroupName="used"), SETTINGS)
    assert ("belongs to the cluster" in cli("check", "--live", *inputs, code=code).text) == (code == 1)
    cli("apply", *inputs, "--yes", code=code)
    assert bool(azure.writes) == (code == 0)


def test_the_printed_role_remakes_an_identity_and_sees_a_full_group(azure, cli):
    inputs = (configured(cli, resourceGroupName="full"), SETTINGS)
    azure.add_resource("full", "Microsoft.KeyVault/vaults", "v")
    # A listing shows only the kinds that its caller may read.
    azure.grant_only(azure.add_role("apply", [*cli("policy", "--with-proof", *inputs).json["Actions"], "Microsoft.KeyVault/*/read"]))
    assert "holds `v`" in cli("apply", *inputs, "--yes").text
    azure.remove(azure.identities["corp-orders-worker"]["id"])
    assert ASSIGN in cli.json("apply", *inputs, "--yes").actions


def test_an_owner_of_two_groups_cleans_up_after_the_clusters_has_gone(azure, cli):
    for group in ("ids", "cluster"):
        azure.add_group(group)
    azure.grant_only(OWNER, scope=group_id("ids"))
    azure.add_assignment(CALLER, OWNER, group_id("cluster"))
    settings = cli.file("s.yaml", SETTINGS.read_text() + "azure:\n  identityResourceGroup: ids\n")
    inputs = (configured(cli, resourceGroupName="cluster"), settings, "--yes")
    cli("apply", *inputs)
    azure.remove(group_id("cluster"))
    cli("destroy", *inputs)
    assert not azure.identities


def test_a_named_group_that_nobody_will_make_must_exist(azure, cli):
    inputs = bringing(cli, azure, f"/subscriptions/{SUBSCRIPTION}")
    azure.remove(group_id("cluster"))
    assert cli.json("check", "--live", *inputs, code=1).findings("brought-missing")
