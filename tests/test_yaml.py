"""Holds the reading of YAML to kubectl's, and reads what other tools leave."""

import json
import random
import subprocess

import pytest
from bed.account import deny, policy
from bed.cli import EXAMPLES, ROOT
from bed.kube import WRITER, binding, role, rule

MANAGED = EXAMPLES / "install-config-managed.yaml"
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: one\n  namespace: shop\ndata:\n"
BODIES = [
    '  a: \'{\n  "b": "c"\n}\'\n  d: e\n',
    '  a: "one\ntwo \\\n  three\\tx\\u00e9"\n',
    "  {a: b,\nc: d, e: 'f''g',\n}\n",
    "  a: |\n    one\n\n     two\n  b: >-\n    three\n    four\n  c: |+\n    five",
    "  a: &x one two\n    three # four\n  b: *x\n  ? c\n  : !!str five\n",
    "  <<: {a: b, c: d}\n  c: e\n  f:\tg#h\n",
    "  {a: !x, b: c}\n",
]


def mutated(text, chance):
    for _ in range(chance.randint(1, 2)):
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(["", " ", "  ", "\n", "\t", *"'\"#:,{}[]|>-\\"]) + text[at + chance.randint(0, 1) :]
    return text


def test_what_kubectl_reads_is_read_the_same(cli):
    chance, outcomes = random.Random(19), set()
    for body in BODIES[:-1] + [mutated(chance.choice(BODIES[:-1]), chance) for _ in range(150)]:
        path = cli.file("map.yaml", HEAD + body)
        command = [ROOT / ".testbed/programs/bin/kubectl", "label", "--local", "-f", path, "x=y", "-o", "json"]
        theirs = subprocess.run(command, env=cli.env, capture_output=True, text=True, check=False)
        ours = cli.json("plan", "--offline", path, code=None)
        outcomes.add(theirs.returncode)
        if theirs.returncode != 0:
            assert ours.code == 2 or "error converting YAML" not in theirs.stderr, body
            continue
        data = json.loads(theirs.stdout).get("data")
        # The server takes only text here, and a key that is given twice is refused on purpose.
        if isinstance(data, dict) and all(isinstance(value, str) for value in data.values()) and "twice" not in ours.out:
            assert ours.code == 0, body
            assert ours.json["steps"][0]["params"]["body"]["data"] == data, body
    assert outcomes == {0, 1}


@pytest.mark.parametrize("body", [BODIES[-1], "  a: !%FF b\n", '  a: "b\\'])
def test_what_trips_the_parser_is_an_error_and_no_more(cli, body):
    result = cli("check", cli.file("map.yaml", HEAD + body), code=2)
    assert "map.yaml:" in result.text and "panic" not in result.text


def as_ci(cli, *paths, code=1):
    held = cli.file("held.json", [role("writer", "shop", WRITER), binding("writer", "shop", "ci")])
    return cli.json("check", *paths, "--held", held, "--as", "ci", code=code)


def test_a_slip_stops_the_run_only_in_a_document_that_is_read(cli):
    reader = json.dumps(role("reader", "shop", rule("secrets", "get")))
    slip = "kind: {}\napiVersion: {}\nmetadata:\n  name: a\n  labels: {{app: a, app: b}}\n---\n"
    assert as_ci(cli, cli.file("chart.yaml", slip.format("Deployment", "apps/v1") + reader)).findings("rbac-escalation")
    assert "given twice" in as_ci(cli, cli.file("chart.yaml", slip.format("Role", "rbac.authorization.k8s.io/v1") + reader), code=2).out


def test_the_items_of_a_typed_list_have_its_kind(cli):
    item = role("reader", "shop", rule("secrets", "get"))
    listed = {"apiVersion": item.pop("apiVersion"), "kind": item.pop("kind") + "List", "items": [item]}
    assert as_ci(cli, cli.file("roles.json", listed)).findings("rbac-escalation")


def test_the_install_config_is_read_in_its_config_map(cli):
    kept = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "cluster-config-v1"},
        "data": {"install-config": MANAGED.read_text()},
    }
    scp = cli.file("scp.json", policy(deny("ec2:CreateVpc")))
    assert cli.json("check", cli.file("map.json", kept), "--scp", scp, code=1).findings("call-denied")


@pytest.mark.parametrize(
    "leave", [lambda text: text, lambda text: [text], lambda text: {"Content": text}, lambda text: {"Document": json.loads(text)}]
)
def test_a_policy_is_read_as_a_query_leaves_it(cli, leave):
    scp = cli.file("scp.json", json.dumps(leave(json.dumps(policy(deny("ec2:CreateVpc"))))))
    assert cli.json("check", MANAGED, "--scp", scp, code=1).findings("call-denied")


@pytest.mark.parametrize("join", [json.dumps, lambda texts: "\n".join(map(json.dumps, texts))])
def test_records_are_read_as_a_query_leaves_them(cli, join):
    records = json.loads((EXAMPLES / "cloudtrail-tag-after-create.json").read_text())["Records"]
    assert cli.json("audit", cli.file("events.json", join(list(map(json.dumps, records)))), code=1).findings("tagged-after-create")


def test_no_file_of_a_folder_is_dropped_without_a_word(cli):
    cli.file("in/config.yaml", MANAGED.read_text())
    cli.file("in/.scp.json", policy(deny("ec2:*")))
    cli.file("in/group_vars/scp.json", policy(deny("ec2:*")))
    text = cli("check", "in", code=None).text
    assert "in/.scp.json" in text and "in/group_vars/scp.json" in text


@pytest.mark.parametrize(
    ("text", "limit"), [("[" + "1," * 8_000_000 + "1]", "values"), ("[" + "1," * 500_000 + "1]", "documents")], ids=len
)
def test_a_file_of_too_many_values_is_refused(cli, text, limit):
    assert f"000 {limit}" in cli("check", cli.file("many.json", text), code=2).text
