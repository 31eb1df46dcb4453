"""`request`: the engineer's own steps, the changes that are asked for, and the letter."""

import hashlib
import json
import shutil

import pytest
import yaml
from bed import account, hosted
from bed.account import allow, deny, policy
from bed.cli import CALLER, EXAMPLES, USER

READY, LOCKED = EXAMPLES / "ready", EXAMPLES / "locked-down"
REGISTRY = "arn:aws:iam::111122223333:role/platform/corp-ledger-registry"


def ask(cli, *statements, inputs=(READY, "--caller", CALLER), flag="--scp", code=0):
    return cli.json("request", *inputs, flag, cli.file("p.json", policy(*statements)), "--out", "out", code=code).json


def letter(cli):
    return (cli.folder / "out/request.md").read_text()


def exempted(report):
    return {(each["principal"], action) for change in report["changes"] for each in change["exemptions"] for action in each["actions"]}


def decide(cli, principal, action, resource, **context):
    scp = json.loads((cli.folder / "out/guardrails/p.json").read_text())
    request = {"principal": principal, "action": action, "resource": resource, "context": {"aws:PrincipalArn": principal, **context}}
    question = {"request": request, "identity": [policy(allow())], "scps": [[policy(allow()), scp]]}
    return cli("simulate", "iam", "-", stdin=json.dumps(question)).json["decision"]


def test_doing_what_it_says_turns_the_readmes_example_green(cli, aws):
    shutil.copytree(LOCKED, cli.folder / "cluster")
    report = cli.json("request", "cluster", "--out", "out", code=1).json
    roles, tags = (each["step"] for each in report["ownSteps"])
    assert (report["clears"], report["suffices"], exempted(report)) == (False, True, {(CALLER, "ec2:CreateInternetGateway")})
    hosted.run(["git", "-C", cli.folder, "apply", "out/guardrails.patch"], cli.env)
    assert "set `propagateUserTags: true`" in tags
    config = cli.variant(cli.folder / "cluster/install-config.yaml", "    userTags:", "    propagateUserTags: true\n    userTags:")
    assert f"`roles.permissionsBoundary: {account.BOUNDARY}` in Settings; then `tightship apply --out DIR`" in roles
    settings = cli.file(
        "settings.yaml", {"apiVersion": "tightship/v1", "kind": "Settings", "roles": {"permissionsBoundary": account.BOUNDARY}}
    )
    account.boundary(aws)
    cli("check", config, "cluster/account.json", code=1)
    cli("apply", config, settings, "--out", "applied", "--yes")
    cli("check", "applied", settings, "cluster/account.json")


def test_the_letter_has_what_a_reviewer_needs(cli):
    cli.env["SOURCE_DATE_EPOCH"] = "1790000000"
    cli("request", LOCKED, "--out", "out", "--release", "4.19", code=1)
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in LOCKED.iterdir()]
    head = ["`ledger`", "`111122223333`", CALLER, "4.19", "2026-09-21"]
    change = ["The installer cannot make the cluster's network", "taken back once the install has ended", "ec2:CreateEgressOnly"]
    parts = ["What stays forbidden", "The statement before", "The statements in its place", "What was not judged", "Signature"]
    assert [each for each in (*digests, *head, *change, *parts) if each not in letter(cli)] == []


def test_an_exemption_is_for_one_principal_one_action_and_the_clusters_own_bucket(cli):
    report = ask(cli, deny(["s3:PutBucketPublic*", "s3:PutAccountPublicAccessBlock"], Sid="Public"))
    block, own = "s3:PutBucketPublicAccessBlock", "arn:aws:s3:::ledger-x7k2p-image-registry-eu-west-2-abc"
    assert exempted(report) == {(REGISTRY, block)} and "as long as the cluster runs" in letter(cli)
    assert decide(cli, REGISTRY, block, own) == "allowed"
    others = [(REGISTRY, block, "arn:aws:s3:::payroll"), (CALLER, block, own), (REGISTRY, "s3:PutAccountPublicAccessBlock", "*")]
    assert {decide(cli, *each) for each in others} == {"explicitDeny"}


def test_a_statement_on_every_bucket_or_role_is_limited_too(cli):
    ask(cli, deny("s3:DeleteBucket", "arn:aws:s3:::*"))
    buckets = [f"arn:aws:s3:::{name}" for name in ("openshift-bootstrap-data-ledger-x7k2p", "audit-logs")]
    assert [decide(cli, CALLER, "s3:DeleteBucket", each) for each in buckets] == ["allowed", "explicitDeny"]
    ask(cli, deny("iam:PutRolePolicy", "arn:aws:iam::*:role/*"), inputs=(LOCKED / "install-config.yaml", "--caller", CALLER))
    assert decide(cli, CALLER, "iam:PutRolePolicy", "arn:aws:iam::111122223333:role/admin") == "explicitDeny"
    assert "may come by rights that it does not hold itself" in letter(cli)


def test_records_and_the_region_limit_what_nothing_else_does(cli):
    change, names = "route53:ChangeResourceRecordSets", "route53:ChangeResourceRecordSetsNormalizedRecordNames"
    ask(cli, deny([change, "ec2:DescribeImages"]))
    records = (["api.ledger.example.com"], ["api.ledger.example.com", "www.example.com"])
    answers = [decide(cli, CALLER, change, "arn:aws:route53:::hostedzone/Z1", **{names: each}) for each in records]
    answers += [decide(cli, CALLER, "ec2:DescribeImages", "*", **{"aws:RequestedRegion": each}) for each in ("eu-west-2", "ap-south-1")]
    assert answers == ["allowed", "explicitDeny"] * 2


def test_what_a_part_of_the_cluster_begins_during_the_install_is_not_to_be_taken_back(cli):
    [change] = ask(cli, deny("ec2:DescribeDhcpOptions"))["changes"]
    [own] = [each for each in change["exemptions"] if each["actors"] == ["machine-api"]]
    assert own["phases"] == ["install", "running"] and f"`{own['principal']}` must stay as long as the cluster runs" in letter(cli)


def test_a_refusal_that_the_change_only_blurs_is_not_cleared(cli):
    report = ask(cli, deny("ec2:CreateSecurityGroup"), code=1)
    assert report["changes"] and "cloud-controller" in report["left"][0] and not report["suffices"]
    assert "would still be stopped, by 1 fault" in letter(cli)


def test_no_step_leads_to_machines_that_are_too_small_or_to_a_tag_that_is_refused(cli):
    small = deny("ec2:RunInstances", "arn:aws:ec2:*:*:instance/*", Condition={"StringNotLike": {"ec2:InstanceType": "*.micro"}})
    report = ask(cli, small)
    assert report["changes"] and not report["ownSteps"]
    tagged = deny("ec2:RunInstances", "arn:aws:ec2:*:*:instance/*", Condition={"StringNotEquals": {"aws:RequestTag/env": ["prod", "dev"]}})
    assert "`prod`, `dev`" in ask(cli, tagged, code=1)["ownSteps"][0]["step"]


def test_what_only_the_destroy_needs_can_wait(cli):
    report = ask(cli, deny("route53:DeleteHostedZone"))
    assert report["changes"][0]["exemptions"][0]["phases"] == ["destroy"] and "can wait until then" in letter(cli)


def test_a_step_that_costs_nothing_is_taken_and_nothing_is_asked(cli):
    report = ask(
        cli,
        deny("ec2:RunInstances", "arn:aws:ec2:*:*:instance/*", Condition={"StringNotEquals": {"ec2:InstanceType": "m7i.xlarge"}}),
        code=1,
    )
    assert report["suffices"] and not report["changes"] and "`m7i.xlarge`" in report["ownSteps"][0]["step"]
    assert (cli.folder / "out/guardrails.patch").read_text() == ""


def test_a_remedy_that_brings_a_new_refusal_is_not_offered(cli):
    def helps(*statements):
        scp = cli.file("scp.json", policy(*statements))
        found = cli.json("check", EXAMPLES / "install-config-managed.yaml", "--scp", scp, "--caller", CALLER, code=1)
        return found.findings("call-denied")[0]["help"]

    lock = deny("ec2:CreateVpc", Condition={"StringNotEquals": {"aws:RequestedRegion": ["eu-west-1", "eu-west-2"]}})
    assert "such as `eu-west-1`, `eu-west-2`, with its own zones" in helps(lock)
    assert "such as `eu-west-2`, with" in helps(
        lock, deny("ec2:CreateSubnet", Condition={"StringEquals": {"aws:RequestedRegion": "eu-west-1"}})
    )


def test_a_generated_name_is_never_exempted(cli):
    config = cli.variant(LOCKED / "install-config.yaml", "credentialsMode: Manual", "credentialsMode: Mint")
    report = ask(cli, deny("s3:PutBucketPublicAccessBlock"), inputs=(config, "--caller", USER), code=1)
    assert not report["changes"] and "no pattern would fit it alone" in report["unmet"][0] and "Manual" in report["unmet"][0]
    report = ask(cli, deny("elasticloadbalancing:ConfigureHealthCheck"), inputs=(config, "--caller", USER), code=1)
    assert {who for who, _ in exempted(report)} == {"arn:aws:iam::111122223333:role/ledger-master-role"}
    assert report["suffices"] and "tightship apply" in report["ownSteps"][0]["step"]


def test_a_caller_that_is_not_named_is_asked_for(cli):
    report = ask(cli, deny("route53:CreateHostedZone"), inputs=(READY,), code=1)
    assert not report["changes"] and "`--caller`" in report["unmet"][0]


@pytest.mark.parametrize("flag", ["--policy", "--boundary"])
def test_a_missing_allow_is_added_for_the_caller_alone(cli, flag):
    report = ask(cli, {"Effect": "Allow", "NotAction": "route53:CreateHostedZone", "Resource": "*"}, flag=flag)
    [added] = report["changes"][0]["after"]
    assert (added["Effect"], added["Action"], added["Condition"]["ArnLike"]) == (
        "Allow",
        "route53:CreateHostedZone",
        {"aws:PrincipalArn": CALLER},
    )


def test_tokens_are_let_through_an_rcp_by_their_issuer(cli):
    settings = cli.file("s.json", {"apiVersion": "tightship/v1", "kind": "Settings", "issuerURL": "https://oidc.example.com/ledger"})
    outsiders = deny(
        "sts:AssumeRoleWithWebIdentity", Principal="*", Condition={"StringNotEqualsIfExists": {"aws:PrincipalOrgID": "o-corp"}}
    )
    [change] = ask(cli, outsiders, inputs=(READY, settings, "--caller", CALLER), flag="--rcp")["changes"]
    assert change["exemptions"][0]["key"] == "oidc.example.com/ledger:sub" and "aws:PrincipalArn" not in json.dumps(change["after"])


@pytest.mark.parametrize(("room", "says"), [(330, "no room for more conditions"), (60, "cannot be done within AWS's limit")])
def test_awss_size_limit_is_kept(cli, room, says):
    statements = [deny(["s3:PutBucketPublicAccessBlock", "s3:PutBucketAcl"]), deny("sqs:*", ["arn:aws:sqs:*:*:" + "q" * 3000] * 3)]
    statements[1]["Resource"][0] += "q" * (10_240 - room - len(json.dumps(policy(*statements), separators=(",", ":"))))
    ask(cli, *statements, code=int("cannot" in says))
    after = json.loads((cli.folder / "out/guardrails/p.json").read_text())
    assert says in letter(cli) and len(json.dumps(after, separators=(",", ":"))) <= 10_240


def test_strict_also_asks_for_what_a_program_can_do_without(cli):
    assert not ask(cli, deny("s3:PutLifecycleConfiguration"))["changes"] and "Not asked for" in letter(cli)
    report = ask(cli, deny("s3:PutLifecycleConfiguration"), inputs=(READY, "--caller", CALLER, "--strict"), code=None)
    assert exempted(report) == {(REGISTRY, "s3:PutLifecycleConfiguration")}


def test_two_clusters_share_one_change(cli):
    config = yaml.safe_load((READY / "install-config.yaml").read_text())
    for name in ("ledger", "orders"):
        cli.file(f"fleet/{name}/install-config.yaml", config | {"metadata": {"name": name}})
    report = ask(cli, deny("s3:PutBucketPolicy"), inputs=("fleet", "--caller", CALLER))
    assert len(report["changes"]) == 1 and all(f"openshift-bootstrap-data-{name}-" in letter(cli) for name in ("ledger", "orders"))


def test_markup_in_a_statement_stays_text_in_the_markdown(cli):
    ask(cli, deny("route53:CreateHostedZone", Sid="a` <img src=x> [b](https://example.com) |\n# c"))
    prose = "".join(letter(cli).split("```")[::2])
    outside_names = "".join(prose.split("`")[::2])
    assert "<img" not in outside_names.replace(r"\<", "") and "\n# c" not in prose and "https://" not in outside_names


def test_it_writes_over_nothing_but_its_own_files(cli):
    scp = cli.file("out/guardrails/p.json", policy(deny("route53:CreateHostedZone")))
    before, inputs = scp.read_text(), ("request", READY, "--caller", CALLER, "--scp")
    assert "would overwrite the input" in cli(*inputs, scp, "--out", "out", code=2).text
    theirs = cli.file("docs/request.md", "my own notes")
    assert "tightship did not write it" in cli(*inputs, scp, "--out", "docs", code=2).text
    assert (scp.read_text(), theirs.read_text(), list(theirs.parent.iterdir())) == (before, "my own notes", [theirs])
    assert cli(*inputs, scp, "--out", "new").out == cli(*inputs, scp, "--out", "new").out
