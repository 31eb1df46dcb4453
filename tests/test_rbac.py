"""RBAC: `check`, `--fix` and `apply`, offline and against a real kube-apiserver."""

import itertools
import json
import random
import re

import pytest
import yaml
from bed.cli import EXAMPLES
from bed.kube import GROUP, WRITER, binding, role, rule

PKI, HELD = EXAMPLES / "rbac-pki-role.yaml", EXAMPLES / "rbac-operator-held.yaml"
OPERATOR = "system:serviceaccount:hcp:control-plane-operator"
SECRETS = rule("secrets", "get")
ESCALATE = {"apiGroups": [GROUP], "resources": ["roles"], "verbs": ["escalate"]}
ADMIN = {"apiGroup": GROUP, "kind": "ClusterRole", "name": "cluster-admin"}


def documents(path):
    return list(yaml.safe_load_all(path.read_text()))


def write(cli, name, *objects):
    return cli.file(name, "# kept\n" + yaml.dump_all(json.loads(json.dumps(objects)), sort_keys=False))


def chain(namespace):
    """The installer grants a, which grants b, which grants c a rule that nobody above it holds."""
    links = [("a", None), ("b", "a"), ("c", "b")]
    objects = [
        each
        for name, by in links
        for each in (role(name, namespace, SECRETS if name == "c" else WRITER, by=by), binding(name, namespace, name, by))
    ]
    return objects[4:] + objects[2:4] + objects[:2], [role("installer", namespace, WRITER), binding("installer", namespace, "installer")]


def test_the_seven_missing_permissions_are_named(cli):
    [finding] = cli.json("check", PKI, "--held", HELD, "--as", OPERATOR, code=1).json["findings"]
    expected = [
        (resource, verb)
        for resource in ("certificaterevocationrequests", "certificatesigningrequestapprovals")
        for verb in ("get", "list", "watch")
    ]
    assert sorted((each["resource"], each["verb"]) for each in finding["missing"]) == sorted(
        [*expected, ("certificaterevocationrequests/status", "patch")]
    )
    assert [finding["line"], finding["related"][0]["line"]] == [25, 28] and "`escalate`" in finding["help"]


def test_the_write_is_refused_before_the_fix_and_accepted_after_it(kube, cli):
    held, [wanted] = cli.variant(HELD), documents(PKI)
    kube.namespace("hcp")
    for each in documents(held):
        kube.create(each)
    kube.settle("hcp")
    assert "not currently held" in kube.create(wanted, OPERATOR)[1]["message"]
    cli("check", PKI, "--held", held, "--as", OPERATOR, "--fix")
    assert held.read_text().startswith(HELD.read_text().split("---")[0]) and len(documents(held)[0]["rules"]) == 7
    # The file is mended, but the deployed role is the one that counts.
    assert len(cli.json("check", PKI, "--live", "--held", held, "--as", OPERATOR, code=1).findings("rbac-escalation")[0]["missing"]) == 7
    kube.on("PUT", documents(held)[0], documents(held)[0])
    kube.settle("hcp")
    cli("check", PKI, "--live", "--as", OPERATOR)
    assert kube.create(wanted, OPERATOR)[0] == 201


def test_a_chain_is_reported_at_every_link_repaired_in_one_run_and_applied(kube, cli):
    objects, held = chain("chain")
    inputs = (write(cli, "in.yaml", *objects), "--held", write(cli, "held.yaml", *held), "--as", "installer")
    refused = cli.json("check", *inputs, code=1).findings("rbac-escalation")
    assert {(each["user"], each["object"]) for each in refused} >= {
        ("b", "Role chain/c"),
        ("a", "Role chain/b"),
        ("installer", "Role chain/a"),
    }
    assert cli.json("check", *inputs, "--fix").json["findings"] == []
    everything = documents(inputs[0]) + documents(inputs[2])
    assert [each["rules"][-1] for each in everything if "rules" in each] == [SECRETS] * 4 and inputs[0].read_text().startswith("# kept\n")
    kube.namespace("chain")
    assert cli.json("apply", inputs[0], "--as", "installer", "--yes", code=1).findings("rbac-forbidden")
    assert kube.on("GET", objects[-2])[0] == 404
    cli("apply", inputs[2], "--yes")
    steps = cli.json("apply", inputs[0], "--as", "installer", "--yes").json["steps"]
    assert [(step["params"]["as"], step["subject"], step["verdict"]) for step in steps] == [
        (by, f"{kind} chain/{name}", "allowed")
        for by, name in (("installer", "a"), ("a", "b"), ("b", "c"))
        for kind in ("Role", "RoleBinding")
    ]
    assert cli.json("apply", inputs[0], "--as", "installer", "--yes").actions == []
    cli("destroy", inputs[0], "--as", "installer", "--yes")
    assert [kube.on("GET", each)[0] for each in everything] == [404] * 6 + [200] * 2


def test_only_what_we_applied_is_changed_or_deleted(kube, cli):
    def config(name, value):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "maps"}, "data": {"a": value}}

    kube.namespace("maps")
    kube.create(config("theirs", "1"))
    for value in (1, 2):
        cli("apply", write(cli, "ours.yaml", config("ours", value)), "--yes")
        assert kube.on("GET", config("ours", 0))[1]["data"] == {"a": str(value)}
    both = write(cli, "both.yaml", config("ours", 2), config("theirs", 2))
    assert cli.json("apply", both, "--yes", code=1).findings("not-ours")
    cli("destroy", both, "--yes")
    assert kube.on("GET", config("ours", 0))[0] == 404 and kube.on("GET", config("theirs", 0))[1]["data"] == {"a": "1"}


def test_a_fix_never_widens_a_cluster_role_for_a_namespaced_need(cli):
    held = write(cli, "held.yaml", role("op", None, WRITER), binding("op", None, "op"))
    cli("check", write(cli, "in.yaml", role("new", "one", SECRETS)), "--held", held, "--as", "op", "--fix")
    kept, _, added, bound = documents(held)
    assert kept["rules"] == [WRITER] and added == role("op-grantor", "one", SECRETS) and bound == binding("op-grantor", "one", "op")


def test_settings_name_creators_and_a_service_version_counts_as_held(cli):
    permissions = [{"serviceAccountName": "op", "rules": [WRITER]}]
    version = write(
        cli,
        "csv.yaml",
        {
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "ClusterServiceVersion",
            "metadata": {"name": "op.v1", "namespace": "placeholder"},
            "spec": {"install": {"spec": {"permissions": permissions}}},
        },
    )
    settings = {
        "apiVersion": "tightship/v1",
        "kind": "Settings",
        "rbac": {"createdBy": [{"name": "operand-*", "user": "system:serviceaccount:one:op"}]},
    }
    inputs = (write(cli, "in.yaml", role("operand-a", "one", SECRETS), settings), "--held", version, "-n", "one")
    assert cli.json("check", *inputs, code=1).findings("rbac-escalation")
    cli("check", *inputs, "--fix")
    assert documents(version)[0]["spec"]["install"]["spec"]["permissions"][0]["rules"] == [WRITER, SECRETS]


def test_piped_manifests_are_linted(cli):
    piped = yaml.dump_all([{"kind": "Deployment"}, role("a", "one", rule("pods", "put")), binding("b", "one", "x")])
    findings = cli.json("check", "-", stdin=piped).json["findings"]
    assert [each["rule"] for each in findings] == ["input-skipped", "rbac-verb-unknown", "rbac-role-missing", "not-judged"]
    assert "`update`" in findings[1]["help"]


def test_an_earlier_object_in_the_batch_counts_for_a_later_one(cli):
    held = write(cli, "held.yaml", role("op", "one", WRITER, SECRETS), binding("op", "one", "op"))
    shrunk, later = role("op", "one", WRITER), role("new", "one", SECRETS)
    cli("check", write(cli, "in.yaml", later, shrunk), "--held", held, "--as", "op")
    cli("check", write(cli, "in.yaml", shrunk, later), "--held", held, "--as", "op", code=1)


def random_case(rng, number):
    namespace, user = f"case-{number}", f"user-{number}"

    def some(*choices):
        return " ".join(rng.sample(choices, rng.randint(1, 2)))

    def rules():
        return [
            rule(
                some("pods", "pods/log", "*", "*/log", "secrets"),
                some("get", "list", "*", "put"),
                rng.choice(["", "", "apps", "*"]),
                **({"resourceNames": some("a", "b").split()} if rng.random() < 0.25 else {}),
            )
            for _ in range(rng.randint(1, 2))
        ]

    writing = rule(
        "*",
        rng.choice(["create update"] * 6 + ["create", "update", "create update escalate", "create update bind"]),
        GROUP,
        **({"resourceNames": [f"target-{number}"]} if rng.random() < 0.15 else {}),
    )
    scope, wanted = rng.choice([namespace, namespace, None]), rules()
    held = rules() + rules() + wanted * (rng.random() < 0.3)
    objects = [role(user, scope, writing, *held), binding(user, scope, user), role(f"target-{number}", namespace, *wanted)]
    target = rng.choice(
        [
            role(f"new-{number}", rng.choice([namespace, None]), *wanted),
            role(f"target-{number}", namespace, *wanted, SECRETS),
            binding("new", namespace, "x", to=rng.choice([f"target-{number}"] * 3 + ["absent"])),
        ]
    )
    verb = "update" if target["metadata"]["name"].startswith("target") else "create"
    return {
        "id": namespace,
        "objects": objects,
        "user": user,
        "groups": ["system:authenticated"],
        "write": {"verb": verb, "object": target},
    }


def not_held(message):
    """The single permissions that the server lists in a refusal."""
    rules = [
        {key: re.findall(r'"(.*?)"', items) for key, items in re.findall(r"(\w+):\[(.*?)\]", line)} for line in message.splitlines()[1:]
    ]
    lists = [[each.get(key, [None]) for key in ("APIGroups", "Resources", "ResourceNames", "Verbs")] for each in rules if "Verbs" in each]
    return {permission for each in lists for permission in itertools.product(*each)}


def test_random_writes_are_judged_as_the_real_server_judges_them(kube, cli):
    cases = [random_case(random.Random(number), number) for number in range(200)]
    for case in cases:
        kube.namespace(case["id"])
        assert all(kube.create(each)[0] == 201 for each in case["objects"])
    kube.settle(cases[-1]["id"])
    real, lacking = [], []
    for case in cases:
        target, options = case["write"]["object"], {"user": case["user"], "query": "?dryRun=All"}
        status, reply = kube.create(target, **options) if case["write"]["verb"] == "create" else kube.on("PUT", target, target, **options)
        real.append(
            {200: "allowed", 201: "allowed", 404: "missingRole"}.get(status)
            or ("escalation" if "not currently held" in reply["message"] else "forbidden")
        )
        lacking.append(not_held(reply.get("message", "")))
    answers = cli("simulate", "rbac", "-", stdin="\n".join(map(json.dumps, cases))).out.splitlines()
    assert [json.loads(line)["decision"] for line in answers] == real and len(set(real)) == 4
    named = [json.loads(line).get("missing", []) for line in answers]
    assert [{tuple(map(each.get, ("apiGroup", "resource", "resourceName", "verb"))) for each in missing} for missing in named] == lacking


@pytest.mark.parametrize("wanted", [binding("b", "ns", "cluster-admin") | {"roleRef": ADMIN}, role("r", "ns", ESCALATE)])
def test_a_fix_never_lifts_the_check_itself(cli, wanted):
    held = write(cli, "held.yaml", role("w", "ns", WRITER), binding("w", "ns", "w"))
    before = held.read_text()
    assert cli.json("check", write(cli, "in.yaml", wanted), "--held", held, "--as", "w", "--fix", code=1).findings("rbac-escalation")
    assert held.read_text() == before


def test_a_live_fix_is_made_once_and_then_awaits_deployment(kube, cli):
    kube.namespace("ahead")
    held = write(cli, "held.yaml", role("w", "ahead", WRITER), binding("w", "ahead", "w"))
    cli("apply", held, "--yes")
    for _ in range(2):
        answer = cli.json(
            "check", write(cli, "in.yaml", role("r", "ahead", SECRETS)), "--live", "--held", held, "--as", "w", "--fix", code=1
        )
        assert [each.get("rules") for each in documents(held)] == [[WRITER, SECRETS], None]
        assert "not deployed yet" in answer.findings("rbac-escalation")[0]["notes"][0]


def test_our_keys_are_dropped_and_those_of_others_stay(kube, cli):
    def config(labels, data):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c", "namespace": "keys", "labels": labels}, "data": data}

    first = write(cli, "in.yaml", config({"a": "1"}, {"a": "1"}))
    assert cli.json("apply", first, "--yes", code=1).findings("brought-missing")
    kube.namespace("keys")
    cli("apply", first, "--yes")
    stored = kube.on("GET", config({}, {}))[1]
    kube.on("PUT", stored, stored | {"data": {"a": "1", "b": "2"}})
    assert cli.json("apply", first, "--yes").actions == []
    cli("apply", write(cli, "in.yaml", config({}, {"a": "1"})), "--yes")
    stored = kube.on("GET", stored)[1]
    assert "labels" not in stored["metadata"] and stored["data"] == {"a": "1", "b": "2"}


def test_a_misspelt_kind_is_an_error(cli):
    assert cli.json("check", write(cli, "in.yaml", role("a", "ns", SECRETS), role("b", "ns", SECRETS) | {"kind": "role"}), code=2).json[
        "findings"
    ]
