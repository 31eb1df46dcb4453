"""Plants a marker wherever an input holds a secret, spoils the file at random, and searches every output for it."""

import json
import random

import pytest
import yaml
from bed.cli import EXAMPLES

MARK = "Zq7xMarkerKw9"
PULL = json.dumps({"auths": {"registry.example.com": {"auth": MARK}}})
CONFIG = f"""apiVersion: v1
baseDomain: example.com
metadata:
  name: shop
proxy:
  httpProxy: http://proxy:{MARK}@proxy.example.com:3128
platform:
  aws:
    region: us-east-1
    userTags:
      team: shop
pullSecret: '{PULL}'
"""
SECRET = f"""apiVersion: v1
kind: Secret
metadata: {{name: ebs-cloud-credentials, namespace: openshift-cluster-csi-drivers}}
stringData:
  aws_secret_access_key: {MARK}
  credentials: |
    [default]
    aws_secret_access_key = {MARK}
"""
INPUTS = {
    "install-config.yaml": CONFIG,
    "install-config.json": json.dumps(yaml.safe_load(CONFIG)),
    "secret.yaml": CONFIG + "---\n" + SECRET,
    "kubeconfig.yaml": f"apiVersion: v1\nkind: Config\nusers:\n- name: a\n  user:\n    token: {MARK}\n    client-key-data: {MARK}\n",
    "master.ign": json.dumps({"ignition": {"version": "3.2.0"}, "storage": {"files": [{"contents": {"source": f"data:,{MARK}"}}]}}),
    "hosts": f"[OSEv3:children]\nmasters\n[OSEv3:vars]\noreg_auth_password={MARK}\n"
    f"openshift_master_identity_providers=[{{'name': 'ldap', 'bindPassword': '{MARK}'}}]\n[masters]\nm1 ansible_ssh_pass={MARK}\n",
    "hosts.yaml": f"all:\n  vars:\n    oreg_auth_password: {MARK}\n  children:\n"
    f"    masters:\n      hosts:\n        m1: {{ansible_ssh_pass: {MARK}}}\n",
}
COMMANDS = [
    *[("check", "--format", form) for form in ("text", "json", "sarif", "html")],
    ("plan", "--offline", "-v"),
    ("plan", "--offline", "--format", "json"),
    ("request", "--out", "out", "--format", "html"),
    ("simulate", "iam"),
    ("audit",),
]


def spoilt(text, chance):
    """One slip of the kinds that people make: a character, a line break or an indentation, too many or too few."""
    lines = text.splitlines(keepends=True)
    row = chance.randrange(len(lines))
    line = lines[row]
    at = chance.choice([at for at in range(len(line)) if MARK not in line[max(0, at - len(MARK) + 1) : at + len(MARK)]])
    inserted = line[:at] + chance.choice(" \n\t'\":,{}[]#=") + line[at:]
    slips = [
        inserted,
        inserted,
        line[:at] + line[at + 1 :],
        " " * chance.choice([2, 4, 6]) + line,
        line.lstrip(),
        line.rstrip() + " ",
        line * 2,
    ]
    return "".join([*lines[:row], chance.choice(slips), *lines[row + 1 :]])


@pytest.mark.parametrize("name", INPUTS)
def test_no_output_holds_a_secret(cli, name):
    chance = random.Random(name)
    for text in [INPUTS[name]] + [spoilt(INPUTS[name], chance) for _ in range(16)]:
        cli.file(name, text)
        for command in COMMANDS:
            result = cli(*command, name, code=None)
            assert result.code in (0, 1, 2, 3) and MARK not in result.text, f"{command}\n{text}"


SLIPS = {
    "a wrapped identity provider": ("check", "hosts", INPUTS["hosts"].replace(" 'bindPassword'", "\n  'bindPassword'")),
    "a pull secret among the tags": ("plan --offline -v", "install-config.yaml", CONFIG.replace("pullSecret", "      pullSecret")),
    "a broken proxy and no pull secret": ("check", "install-config.yaml", CONFIG.replace(":3128", ": 3128").partition("pullSecret")[0]),
    "a config in place of questions": ("simulate iam", "install-config.yaml", CONFIG),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_common_slip_shows_no_secret(cli, slip):
    command, name, text = SLIPS[slip]
    cli.file(name, text)
    for form in ("text", "json", "sarif", "html"):
        result = cli(*command.split(), name, "--format", form, code=None)
        assert result.code in (1, 2) and name in result.text and MARK not in result.text, form


@pytest.mark.parametrize("form", ["text", "json", "sarif", "html"])
def test_no_output_holds_a_control_character(cli, form):
    config = cli.file("c.yaml", CONFIG.replace("team: shop", '"a\\e[2J\\x9b\\x7f\\u202e": b # \u202e'))
    result = cli("check", config, "--format", form, code=1)
    assert "tag-invalid" in result.out and not set("\x1b\x9b\x7f\u202e") & set(result.out + result.err)


def test_a_finding_quotes_only_its_part_of_a_line(cli):
    config = yaml.safe_load(CONFIG) | {"sshKey": MARK, "publish": "Sideways", "additionalTrustBundle": MARK}
    text = cli("check", cli.file("c.json", config), code=2).text
    assert '… "publish": "Sideways" …' in text and MARK not in text


def test_an_export_replaces_only_what_an_export_wrote(cli):
    export = ("export", EXAMPLES / "hostedcluster-private.yaml", "--to", "terraform", "--out", "out")
    cli(*export)
    cli(*export)
    own = cli.file("out/main.tf", "# ours\n")
    assert "did not write it" in cli(*export, code=2).text and own.read_text() == "# ours\n"
