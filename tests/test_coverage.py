"""No silent green: the verdict, and what each report says that it left out."""

import base64
import json
import random

import pytest
import yaml
from bed.account import allow, deny, policy
from bed.cli import CALLER, EXAMPLES, GUARDRAILS, USER
from test_check import BYO, MANAGED, PLAINTEXT, ROUTER, check, config, denials, under

READY, ACCOUNT = EXAMPLES / "ready", EXAMPLES / "locked-down/account.json"
REQUESTS, HOSTED = EXAMPLES / "credentials-requests.yaml", EXAMPLES / "hostedcluster-private.yaml"


def left_out(result):
    return {each["what"] for each in result.json["coverage"] if not each["judged"]}


def settings(**fields):
    return {"apiVersion": "tightship/v1", "kind": "Settings", **fields}


def test_a_clean_set_up_is_quiet_and_allowed(cli):
    result = cli.json("check", READY, ACCOUNT, "--strict")
    assert (result.json["verdict"], result.json["findings"]) == ("allowed", [])
    assert not left_out(result) & {"SCPs", "RCPs", "the installer's policies", "the installer's calls"}


def test_what_was_never_given_is_listed_and_is_no_finding(cli):
    result = cli.json("check", READY, "--strict")
    assert result.json["findings"] == [] and left_out(result) >= {"SCPs", "RCPs", "the installer's policies"}
    assert all(each["why"] and each["give"] for each in result.json["coverage"] if not each["judged"])


@pytest.mark.parametrize(
    ("inputs", "verdict", "named"),
    [
        ([READY], "allowed", "SCPs"),
        ([READY, GUARDRAILS / "scp-require-imdsv2.json"], "unknown", "scp-require-imdsv2.json"),
        ([EXAMPLES / "locked-down"], "denied", "the operators' own rights"),
    ],
)
def test_every_format_has_the_verdict_and_what_was_left_out(cli, inputs, verdict, named):
    def run(form):
        return cli("check", *inputs, "--format", form, "--strict", code=int(verdict != "allowed"))

    last = " ".join(" ".join(run("text").out.splitlines()[-5:]).split())
    assert f"Verdict: {verdict}." in last and named in last.partition("Not judged:")[2]
    report, properties = run("json").json, run("sarif").json["runs"][0]["properties"]
    assert report["verdict"] == properties["verdict"] == verdict and report["coverage"] == properties["coverage"]
    assert f"Verdict: {verdict}." in run("html").out and named in run("html").out


@pytest.mark.parametrize(
    ("aws", "more", "named"),
    [
        ({}, [{"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "metadata": {"name": "a"}}], "MachineSet"),
        ({}, [policy(deny())], "--scp"),
        ({}, [settings(azure={"identityResourceGroup": "a"})], "in Settings"),
        ({}, list(yaml.safe_load_all((EXAMPLES / "rbac-pki-role.yaml").read_text())), "--as"),
        ({}, [{**PLAINTEXT, "parameters": {"outpostPlacement": "x"}}], "outpostPlacement"),
        ({"quantumLinks": True}, [], "quantumLinks"),
        ({}, [settings(azure={"identityResourceGroup": "identities"})], "`azure` in Settings"),
        ({}, [settings(programs={"ccoctl": {}})], "`programs.ccoctl`"),
        ({}, [settings(programs={"hypershiftCLI": {}})], "`programs.hypershiftCLI`"),
    ],
)
def test_what_was_given_and_not_judged_fails_strict(cli, aws, more, named):
    result = cli.json("check", config(cli, aws, more), "--caller", USER, "--strict", code=1)
    assert result.json["verdict"] == "unknown" and named in json.dumps(result.findings("not-judged"))


def test_a_guardrail_that_meets_no_call_is_reported(cli):
    result = cli.json("check", EXAMPLES / "rbac-operator-held.yaml", *under(cli, deny()), "--strict", code=1)
    assert any("SCP" in each["message"] for each in result.findings("not-judged"))


def test_harmless_documents_and_files_stay_quiet(cli):
    cli.file("cluster/README.md", "# Ours")
    cli.file("cluster/namespace.yaml", {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}})
    config(cli).rename(cli.folder / "cluster/install-config.yaml")
    assert cli.json("check", "cluster", "--caller", USER, "--strict").json["verdict"] == "allowed"


def test_a_silenced_denial_passes_but_is_not_allowed(cli):
    silence = settings(silence=[{"rule": "call-denied", "reason": "the exemption is on its way"}])
    result = cli.json("check", config(cli, more=[silence]), *under(cli, deny("ec2:CreateVpc")), "--caller", USER, "--strict")
    assert result.json["verdict"] == "unknown"


def ingress_under_an_exemption(cli, role, *inputs):
    exempt = deny("route53:ChangeResourceRecordSets", Condition={"ArnNotLike": {"aws:PrincipalArn": f"arn:aws:iam::*:role/{role}"}})
    findings = check(cli, *inputs, *under(cli, exempt), caller=CALLER).json["findings"]
    return [each["rule"] for each in findings if each.get("actor") == "ingress-operator"]


def test_an_operator_is_judged_as_the_role_that_it_will_have(cli):
    made = "ledger-openshift-ingress-operator-cloud-credentials"
    assert ingress_under_an_exemption(cli, made, MANAGED) == ["call-unknown"]
    assert ingress_under_an_exemption(cli, made, MANAGED, REQUESTS) == []
    assert ingress_under_an_exemption(cli, made, MANAGED, REQUESTS, EXAMPLES / "settings.yaml") == ["call-denied"]
    assert ingress_under_an_exemption(cli, made, MANAGED, REQUESTS, READY / "secrets.yaml") == ["call-denied"]
    assert ingress_under_an_exemption(cli, "platform/corp-ledger-ingress", MANAGED, REQUESTS, READY / "secrets.yaml") == []


def test_a_secret_is_read_in_either_form_and_never_shown(cli):
    secrets = list(yaml.safe_load_all((READY / "secrets.yaml").read_text()))
    for secret in secrets:
        text = secret.pop("stringData")["credentials"] + "aws_secret_access_key = MARKER\n"
        secret["data"] = {"credentials": base64.b64encode(text.encode()).decode()}
    path = cli.file("secrets.yaml", yaml.dump_all(secrets))
    assert ingress_under_an_exemption(cli, "platform/corp-ledger-ingress", MANAGED, path) == []
    text = cli("check", MANAGED, path, *under(cli, deny()), code=1).text
    assert "MARKER" not in text and secrets[0]["data"]["credentials"][:40] not in text


def test_an_operator_has_the_role_that_a_snapshot_shows(cli):
    arn = "arn:aws:iam::111122223333:role/ops/ledger-openshift-ingress-operator-cloud-credentials"
    role = {"arn": arn, "policies": [{"name": "reads", "document": policy(allow(["elasticloadbalancing:*", "tag:*", "route53:List*"]))}]}
    snapshot = cli.file("roles.json", {"apiVersion": "tightship/v1", "kind": "Snapshot", "account": "111122223333", "principals": [role]})
    assert denials(check(cli, MANAGED, snapshot, caller=CALLER)) == {("ingress-operator", None, "route53:ChangeResourceRecordSets")}


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("111122223333:role/platform/corp-ledger-ingress", "444455556666:role/platform/corp-ledger-ingress", "444455556666"),
        ("arn:aws:iam::111122223333:role/platform/corp-ledger-ingress", "corp-ledger-ingress", "not the ARN"),
        ("web_identity_token_file", "token", "`web_identity_token_file`"),
    ],
)
def test_a_secret_that_gives_no_credentials_is_an_error(cli, old, new, named):
    result = check(cli, READY / "install-config.yaml", cli.variant(READY / "secrets.yaml", old, new), caller=CALLER)
    assert named in result.findings("secret-unusable")[0]["message"]


@pytest.mark.parametrize(("account", "is_trusted"), [("ingress-operator", True), ("*", True), ("router", False), (None, False)])
def test_an_operators_role_must_trust_its_service_account(cli, account, is_trusted):
    subject = {"StringLike": {"issuer.example.com:sub": f"system:serviceaccount:openshift-ingress-operator:{account}"}}
    provider = {"Federated": "arn:aws:iam::111122223333:oidc-provider/issuer.example.com"}
    trust = {
        "Effect": "Allow",
        "Action": "sts:*",
        "Principal": provider if account else {"Service": "ec2.amazonaws.com"},
        "Condition": subject,
    }
    role = {"arn": "arn:aws:iam::111122223333:role/platform/corp-ledger-ingress", "trust": policy(trust)}
    role["policies"] = [{"name": "all", "document": policy(allow())}]
    snapshot = cli.file("roles.json", {"apiVersion": "tightship/v1", "kind": "Snapshot", "account": "111122223333", "principals": [role]})
    assert bool(check(cli, READY, snapshot, caller=CALLER).findings("role-trust")) != is_trusted


def test_a_caller_that_the_snapshot_lacks_fails_strict(cli):
    result = cli.json("check", READY, ACCOUNT, "--caller", "arn:aws:iam::111122223333:role/platform/other", "--strict", code=1)
    assert "role/platform/other" in json.dumps(result.findings("not-judged"))


def machines(**fields):
    return {"defaultMachinePlatform": fields}


def subnets(*roles):
    return {"vpc": {"subnets": [{"id": f"subnet-0{n}", "roles": [{"type": role} for role in each]} for n, each in enumerate(roles)]}}


@pytest.mark.parametrize(
    ("aws", "top", "named"),
    [
        ({"hostedZone": "Z1"}, {}, "`hostedZone` without subnets"),
        ({"hostedZoneRole": CALLER, **subnets([])}, {"credentialsMode": "Passthrough"}, "without `hostedZone`"),
        ({"hostedZone": "Z1", "hostedZoneRole": CALLER, **subnets([])}, {}, "mints"),
        ({"publicIpv4Pool": "ipv4pool-ec2-1"}, {"publish": "Internal"}, "`publicIpv4Pool`"),
        (subnets(["ClusterNode"]), {}, "`BootstrapNode`"),
        (subnets(["ClusterNod"]), {}, "`ClusterNod`"),
        (machines(zones=["eu-west-2a"]), {}, "`eu-west-2a`"),
        (machines(additionalSecurityGroupIDs=["sg-1"]), {}, "security groups without subnets"),
        (machines(rootVolume={"type": "io1"}), {}, "without `iops`"),
        ({"serviceEndpoints": [{"name": "ec2", "url": "http://ec2.example.com"}]}, {}, "`url`"),
        ({}, {"fips": True, "sshKey": "ssh-ed25519 AAAA"}, "Ed25519"),
        ({}, {"fips": "Yes", "sshKey": "ssh-ed25519 AAAA"}, "Ed25519"),
        ({}, {"capabilities": {"baselineCapabilitySet": "None"}}, "`CloudCredential`"),
        ({}, {"networking": {"machineNetwork": [{"cidr": "10.130.0.0/16"}]}}, "`clusterNetwork` of `10.128.0.0/14`"),
        ({}, {"networking": {"serviceNetwork": ["10.0.0.0/8"]}}, "`serviceNetwork`"),
        ({}, {"controlPlane": {"name": "master", "replicas": 0}}, "0 replicas"),
        ({"subnets": ["private-a"]}, {}, "`private-a` as a subnet"),
        (machines(additionalSecurityGroupIDs=["nodes"]), {}, "`nodes` as a security group"),
        (machines(rootVolume={"size": -1}), {}, "negative"),
        ({"region": "us-east-1", **machines(zones=["us-east-1"])}, {}, "the zone `us-east-1`"),
        ({"region": "us-gov-west-1"}, {}, "`aws-us-gov`"),
    ],
)
def test_what_the_installer_refuses_before_its_first_call(cli, aws, top, named):
    assert any(named in each["message"] for each in check(cli, config(cli, aws, **top)).findings("installer-refuses"))


@pytest.mark.parametrize("caller", [CALLER, "arn:aws:sts::111122223333:assumed-role/AWSReservedSSO_Admin_0123/sam", USER])
@pytest.mark.parametrize("mode", [None, "Mint", "Passthrough", "Manual"])
def test_temporary_credentials_need_manual_mode(cli, caller, mode):
    result = check(cli, config(cli, **({"credentialsMode": mode} if mode else {})), caller=caller)
    assert bool(result.findings("installer-refuses")) == (caller != USER and mode != "Manual")


def test_a_field_that_the_release_lacks_is_reported_and_not_forecast(cli):
    inputs = config(cli, machines(iamProfile="nodes")), *under(cli, deny("iam:CreateRole")), "--release"
    old, new = check(cli, *inputs, "4.16"), check(cli, *inputs, "4.17")
    assert old.findings("field-unsupported") and denials(old) == {("installer", None, "iam:CreateRole")}
    assert new.json["findings"] == []


@pytest.mark.parametrize(
    ("action", "resource", "decision"),
    [
        ("iam:CreatePolicyVersion", "arn:aws:iam::aws:policy/ReadOnlyAccess", False),
        ("iam:GetPolicy", "arn:aws:iam::aws:policy/ReadOnlyAccess", True),
        ("iam:TagRole", "arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Admin_0123", False),
        ("iam:PutRolePolicy", "arn:aws:iam::111122223333:role/aws-service-role/elasticloadbalancing.amazonaws.com/A", False),
        ("iam:PutRolePolicy", "arn:aws:iam::111122223333:role/ours", True),
    ],
)
def test_what_aws_keeps_cannot_be_changed_by_an_administrator(cli, action, resource, decision):
    request = {"principal": USER, "action": action, "resource": resource, "resourceAccount": "111122223333"}
    answer = cli("simulate", "iam", "-", stdin=json.dumps({"id": 1, "request": request, "identity": [policy(allow())]})).json
    assert (answer["decision"] == "allowed") == decision


# The properties. Each cluster is one of the examples, with the inputs that tell more about it.
CLUSTERS = [
    ([MANAGED], [["--caller", CALLER], ["--infra-id", "ledger-x7k2p"], [REQUESTS], [READY / "secrets.yaml"], ["--release", "4.20"]]),
    ([READY / "install-config.yaml"], [["--caller", CALLER], ["--infra-id", "ledger-x7k2p"], [REQUESTS], [READY / "secrets.yaml"]]),
    ([BYO, ROUTER], [["--caller", USER], ["--infra-id", "payments-x7k2p"], [REQUESTS]]),
    ([HOSTED], [["--caller", CALLER], [EXAMPLES / "settings.yaml"]]),
]
BY_PRINCIPAL = deny(["route53:Change*", "ec2:Create*"], Condition={"ArnNotLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/platform/*"}})
BY_ADDRESS = deny("s3:*", Condition={"NotIpAddress": {"aws:SourceIp": "192.0.2.0/24"}})


def flat(arguments):
    return [word for each in arguments for word in each]


def open_questions(result):
    of_programs = (each for each in result.findings("call-unknown") if each["actor"] != "caller")
    # A CredentialsRequest is a policy too, and may refuse what is called only in some case.
    of_programs = (each for each in of_programs if not str(each["policy"]).startswith("CredentialsRequest"))
    return {(each["actor"], each["policy"], each["sid"], action) for each in of_programs for action in each["actions"]}


@pytest.mark.parametrize("seed", range(16))
def test_adding_an_input_never_makes_a_known_answer_unknown(cli, seed):
    chance = random.Random(seed)
    cluster, facts = CLUSTERS[seed % len(CLUSTERS)]
    guardrails = [*chance.sample(sorted(GUARDRAILS.glob("*.json")), 3), cli.file("principals.json", policy(BY_PRINCIPAL))]
    given = [*cluster, *flat(["--scp", path] for path in guardrails)]
    before = cli.json("check", *given, code=None)
    for more in chance.sample(facts, len(facts)):
        given += more
        after = cli.json("check", *given, code=None)
        assert open_questions(after) <= open_questions(before), more
        before = after


@pytest.mark.parametrize("seed", range(16))
def test_removing_an_input_never_gives_a_silent_pass(cli, seed):
    chance = random.Random(seed)
    cluster, facts = CLUSTERS[seed % 3]
    doubtful = {flag: policy(allow(), BY_ADDRESS) for flag in ("--policy", "--boundary")}
    doubtful |= {"--scp": policy(BY_ADDRESS), "--rcp": policy({**BY_ADDRESS, "Principal": "*"})}
    cause = chance.choice([[flag, cli.file(f"{flag[2:]}.json", document)] for flag, document in doubtful.items()])
    given = [cause, *chance.sample(facts, chance.randint(1, len(facts)))]
    whole = cli.json("check", *cluster, *flat(given), code=None)
    assert whole.json["verdict"] != "allowed"
    for removed in given:
        less = cli.json("check", *cluster, *flat(each for each in given if each is not removed), code=None)
        assert left_out(less) - left_out(whole) if removed is cause else less.json["verdict"] != "allowed", removed


@pytest.mark.parametrize("release", ["4.10", "4.15", "4.16", "4.22"])
@pytest.mark.parametrize("number", range(len(CLUSTERS)))
def test_an_scp_that_denies_just_one_call_gives_a_finding(cli, number, release):
    given = [*CLUSTERS[number][0], *CLUSTERS[number][1][0], "--release", release]
    # No SCP binds the exchange of a token, which has no principal in the account.
    calls = {(each["actor"], each["action"], each["resource"]) for each in cli.json("forecast", *given).json["calls"]}
    calls = sorted(each for each in calls if each[0] != "token-exchange")
    statements = [deny(action, resource, Sid=f"Call{n}") for n, (_, action, resource) in enumerate(calls)]
    alone = [[n] for n in random.Random(release).sample(range(len(calls)), 5)]
    for chosen in [range(len(calls)), *alone]:
        findings = cli.json("check", *given, *under(cli, *(statements[n] for n in chosen)), code=None).json["findings"]
        found = {(each.get("actor"), each.get("sid")) for each in findings}
        assert [calls[n] for n in chosen if (calls[n][0], f"Call{n}") not in found] == []
