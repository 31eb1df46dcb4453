"""Node identities on GCP."""

import pytest
import yaml
from bed.cli import EXAMPLES
from bed.gcp import Lost
from bed.gcp_cloud import FOLDER, HOST_PROJECT, MANAGED_NO_ACCOUNTS, NO_ACCOUNTS, NO_KEYS, PROJECT
from test_export import run_tofu

CONFIG, SETTINGS = EXAMPLES / "gcp/install-config.yaml", EXAMPLES / "gcp/settings.yaml"
INPUTS = (CONFIG, SETTINGS)
MASTER, WORKER = (f"corp-orders-{pool}@{PROJECT}.iam.gserviceaccount.com" for pool in ("master", "worker"))
ROLES = {
    MASTER: {"roles/compute.instanceAdmin", "roles/compute.networkAdmin", "roles/compute.securityAdmin", "roles/storage.admin"},
    WORKER: {"roles/compute.viewer", "roles/storage.admin", "roles/artifactregistry.reader"},
}
UNTIL = {"title": "for a while", "expression": 'request.time < timestamp("2030-01-01T00:00:00Z")'}


def held(gcp):
    return {email: set(gcp.roles_of(email)) for email in gcp.accounts if email.startswith("corp-")}


def test_accounts_are_made_under_the_rule_with_the_printed_roles_beside_a_concurrent_change(gcp, cli):
    roles = {goal: cli("policy", "--for", goal, "--with-proof", *INPUTS).json for goal in ("apply", "destroy")}
    gcp.bind("roles/storage.admin", "user:ops@example.com", condition=UNTIL)
    gcp.audit()
    gcp.permissions = set(roles["apply"]["includedPermissions"])
    gcp.before_write(3, lambda: gcp.bind("roles/compute.viewer", "user:late@example.com"))
    result = cli.json("apply", *INPUTS, "--yes", "--out", "out")
    # The role is the project's, so the folder's policy is unread, and may limit which roles are granted.
    assert [step["verdict"] for step in result.json["steps"]] == ["allowed", "allowed", "unknown"] and held(gcp) == ROLES
    assert [each.refused for each in gcp.requests if each.verb == "setIamPolicy"] == ["ABORTED", None]
    amended = yaml.safe_load((cli.folder / "out/install-config.yaml").read_text())
    assert [pool["platform"]["gcp"]["serviceAccount"] for pool in (amended["controlPlane"], *amended["compute"])] == [MASTER, WORKER]
    assert cli.json("apply", *INPUTS, "--yes").actions == cli.json("apply", "out", SETTINGS, "--yes").actions == []
    gcp.permissions = set(roles["destroy"]["includedPermissions"])
    cli("destroy", *INPUTS, "--yes")
    left = str(gcp.policy())
    assert not held(gcp) and "corp-" not in left and all(kept in left for kept in ("late@", "for a while", "DATA_READ"))


def test_a_brought_account_is_verified_and_never_changed(gcp, cli):
    config = cli.variant(CONFIG, "    region:", f"    defaultMachinePlatform: {{serviceAccount: {MASTER}}}\n    region:")
    assert cli.json("apply", config, SETTINGS, "--yes", code=1).findings("brought-missing")
    gcp.add_account("corp-orders-master", roles=["roles/compute.admin", "roles/artifactregistry.reader"])
    assert "roles/storage.admin" in cli.json("apply", config, SETTINGS, "--yes", code=1).findings("role-permissions")[0]["message"]
    gcp.bind("roles/storage.admin", f"serviceAccount:{MASTER}", on=FOLDER)
    assert not cli.json("apply", config, SETTINGS, "--yes").json["findings"]
    gcp.permissions -= {"resourcemanager.folders.getIamPolicy"}
    assert cli.json("apply", config, SETTINGS, "--yes").findings("brought-unverified")
    cli("destroy", config, SETTINGS, "--yes")
    assert cli.json("apply", *INPUTS, "--yes", code=1).findings("not-ours") and cli.json("destroy", *INPUTS, "--yes").actions == []
    assert not gcp.writes()


LIMITED = {"title": "limited", "expression": "api.getAttribute('iam.googleapis.com/modifiedGrantsByRole', []).hasOnly(['roles/viewer'])"}


@pytest.mark.parametrize(
    ("arrange", "rule", "words"),
    [
        (lambda g: g.permissions.remove("resourcemanager.projects.setIamPolicy"), "call-denied", "setIamPolicy"),
        (lambda g: g.constrain(NO_ACCOUNTS), "call-denied", NO_ACCOUNTS),
        (lambda g: g.constrain(MANAGED_NO_ACCOUNTS), "call-denied", MANAGED_NO_ACCOUNTS),
        (lambda g: g.constrain(NO_KEYS), "call-denied", NO_KEYS),
        (lambda g: (g.constrain(NO_ACCOUNTS), g.disabled_services.add("orgpolicy")), "call-denied", NO_ACCOUNTS),
        (lambda g: g.permissions.remove("orgpolicy.policy.get"), "call-unknown", "could not be read"),
        (lambda g: g.bind("roles/owner", "group:admins@example.com", condition=LIMITED), "call-unknown", "limits which roles"),
    ],
)
def test_what_bites_is_the_same_live_and_from_a_snapshot(gcp, cli, arrange, rule, words):
    gcp.permissions = set(gcp.permissions)
    arrange(gcp)
    stored, code = cli.file("snapshot.json", cli("snapshot", *INPUTS).out), int(rule == "call-denied")
    for command in (("plan", "--offline", stored), ("check", stored), ("check", "--live"), ("apply", "--yes")):
        assert words in str(cli.json(*command, *INPUTS, code=code).findings(rule)), command
    assert bool(gcp.writes()) != code


def test_keys_matter_only_where_the_cluster_would_mint_them(gcp, cli):
    gcp.constrain(NO_KEYS)
    cli("plan", cli.variant(CONFIG, "baseDomain", "credentialsMode: Manual\nbaseDomain"))
    gcp.permissions -= {"iam.serviceAccountKeys.create"}
    cli("plan", CONFIG)
    cli("plan", cli.variant(CONFIG, "baseDomain", "credentialsMode: Mint\nbaseDomain"), code=1)


def test_check_forecasts_the_cluster_from_a_stored_snapshot(cli):
    [refusal] = cli.json("check", EXAMPLES / "gcp", code=1).findings("call-denied")
    assert (refusal["actor"], refusal["policy"]) == ("credentials-operator", NO_KEYS)


@pytest.mark.parametrize("hide_as", [404, 403])
def test_killed_at_any_write_or_in_a_difficult_cloud_it_ends_the_same(gcp, cli, hide_as):
    def kill():
        cli.process.kill()
        raise Lost

    before = gcp.state()
    vars(gcp.trouble).update(throttle=0.1, page=True, hide=2, hide_as=hide_as)
    for last in (1, 2, 3):
        for command in ("apply", "destroy"):
            gcp.after_write(last, kill)
            cli(command, *INPUTS, "--yes", code=-9)
            cli(command, *INPUTS, "--yes")
            assert held(gcp) == ROLES if command == "apply" else gcp.state() == before


def test_a_shared_vpc_and_a_machine_that_uses_the_account(gcp, cli):
    config, before = cli.variant(CONFIG, "    region:", f"    networkProjectID: {HOST_PROJECT}\n    region:"), gcp.state()
    cli("apply", config, SETTINGS, "--yes")
    assert "roles/compute.networkAdmin" in gcp.roles_of(MASTER, HOST_PROJECT)
    cli("destroy", config, SETTINGS, "--yes")
    assert gcp.state() == before
    cli("apply", *INPUTS, "--yes")
    gcp.trouble.page = True
    for name, email in (("other", None), ("node", WORKER)):
        gcp.add_instance(name, email)
    assert "`node`" in cli.json("destroy", *INPUTS, "--yes", code=1).findings("in-use")[0]["message"]


@pytest.mark.parametrize("name", ["Corp-{role}", "corp-{cluster}", "a-very-long-prefix-for-{cluster}-{role}"])
def test_a_name_that_gcp_would_refuse_is_caught_offline(cli, name):
    assert cli.json("plan", "--offline", CONFIG, cli.variant(SETTINGS, "corp-{cluster}-{role}", name), code=1).findings("name-invalid")


def test_the_export_is_valid_and_takes_nothing_from_anyone(cli):
    assert not cli.json("export", *INPUTS, "--to", "terraform", "--out", "out").json["findings"]
    assert (cli.folder / "out/main.tf").read_text().count('resource "google_project_iam_member"') == 7
    run_tofu(cli, "validate")


def test_an_account_that_one_pool_brings_stays(gcp, cli):
    cli("apply", *INPUTS, "--yes")
    config = yaml.safe_load(CONFIG.read_text())
    config["compute"][0]["platform"] = {"gcp": {"serviceAccount": MASTER}}
    cli("destroy", cli.file("c.json", config), SETTINGS, "--yes")
    assert held(gcp) == ROLES


def test_its_own_output_passes_in_a_shared_vpc_whatever_the_description_says(gcp, cli):
    config = cli.variant(CONFIG, "    region:", f"    networkProjectID: {HOST_PROJECT}\n    region:")
    settings = cli.file("s.yaml", SETTINGS.read_text() + "  description: 'see tightship:cluster=x'\n")
    cli("apply", config, settings, "--yes", "--out", "out")
    assert cli.json("apply", config, settings, "--yes").actions == cli.json("apply", "out", settings, "--yes").actions == []


def test_the_bindings_of_a_deleted_account_are_named(gcp, cli):
    cli("apply", *INPUTS, "--yes")
    gcp.remove_account(WORKER)
    assert f"deleted:serviceAccount:{WORKER}" in cli.json("destroy", *INPUTS, "--yes").findings("left-behind")[0]["help"]
