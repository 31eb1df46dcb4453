"""Credentials are found as the AWS CLI finds them, and a plan says whose they are."""

import hashlib
import os
import pty
import subprocess
import sys

import pytest
from bed.azure import secure
from bed.cli import BINARY, CALLER, EXAMPLES
from bed.front import ACCOUNT, Front
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

CONFIG = EXAMPLES / "install-config-managed.yaml"
KEYS = "aws_access_key_id = {}\naws_secret_access_key = dummy\n".format
ROLE = f"role_arn = {CALLER}\n"
PROFILES = f"""
[default]
{KEYS("default")}
[profile base]
{KEYS("base")}
[profile role]
{ROLE}source_profile = base
external_id = agreed
duration_seconds = 900
role_session_name = me
[profile chained]
{ROLE}source_profile = role
[profile itself]
{ROLE}source_profile = itself
{KEYS("itself")}
[profile inherited]
{ROLE}credential_source = Environment
[profile mfa]
{ROLE}source_profile = base
mfa_serial = GAHT12345678
[profile process]
credential_process = echo '{{"Version": 1, "AccessKeyId": "process", "SecretAccessKey": "dummy"}}'
[profile loop]
{ROLE}source_profile = loop
[profile orphan]
{ROLE}source_profile = gone
[profile sourceless]
{ROLE}
"""
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def arrange(cli, variables=None):
    cli.file(".aws/config", PROFILES)
    cli.env = {name: value for name, value in (cli.env | (variables or {})).items() if value is not None}


def signers(aws):
    """Who signed each step on the way to the first question, a role's session being `session`."""
    first = [request.operation for request in aws.requests].index("GetCallerIdentity")
    return ["session" if request.key in aws.sessions else request.key for request in aws.requests[: first + 1]]


@pytest.mark.parametrize(
    ("profile", "variables", "expected"),
    [
        (None, {}, ["tester"]),
        (None, NO_KEYS, ["default"]),
        (None, {"AWS_PROFILE": "base"}, ["tester"]),
        (None, {"AWS_PROFILE": "base", **NO_KEYS}, ["base"]),
        (None, {"AWS_DEFAULT_PROFILE": "base", **NO_KEYS}, ["base"]),
        ("base", {}, ["base"]),
        ("default", {"AWS_PROFILE": "base"}, ["default"]),
        ("process", {}, ["process"]),
        ("role", {}, ["base", "session"]),
        ("chained", {}, ["base", "session", "session"]),
        ("itself", {}, ["itself", "session"]),
        ("inherited", {}, ["tester", "session"]),
    ],
)
def test_calls_are_signed_by_whom_the_aws_cli_signs_them(aws, cli, profile, variables, expected):
    arrange(cli, variables)
    flags = ["--profile", profile] if profile else []
    cli("snapshot", *flags)
    assert signers(aws) == expected
    aws.requests.clear()
    command = [sys.executable, "-m", "awscli", "sts", "get-caller-identity", "--region", "us-east-1", *flags]
    subprocess.run(command, env=cli.env, check=True, capture_output=True)
    assert signers(aws) == expected


def test_each_side_of_a_link_has_its_own_profile(aws, cli):
    arrange(cli)
    cli("snapshot", "--cluster-profile", "base", "--management-profile", "process")
    assert [request.key for request in aws.requests if request.operation == "GetCallerIdentity"] == ["base", "process"]


def test_a_role_is_assumed_with_all_of_its_profile(aws, cli):
    arrange(cli)
    cli("snapshot", "--profile", "role")
    assert aws.sent("AssumeRole") == [{"RoleArn": CALLER, "RoleSessionName": "me", "ExternalId": "agreed", "DurationSeconds": 900}]


@pytest.mark.parametrize(
    ("flags", "variables", "said"),
    [
        (["--profile", "bsae"], {}, "the AWS profile `bsae` was not found; did you mean `base`?"),
        (["--cluster-profile", "nobody"], {}, "the AWS profile `nobody` was not found"),
        ([], {"AWS_PROFILE": "nobody"}, "the AWS profile `nobody` was not found"),
        (["--profile", "loop"], {}, "`loop` leads back to itself"),
        (["--profile", "orphan"], {}, "`gone`, which was not found"),
        (["--profile", "sourceless"], {}, "needs exactly one of"),
        ([], {"AWS_SECRET_ACCESS_KEY": None}, "`AWS_SECRET_ACCESS_KEY` is not"),
    ],
)
def test_a_faulty_choice_of_credentials_stops_before_any_call(aws, cli, flags, variables, said):
    arrange(cli, variables)
    assert said in cli("destroy", CONFIG, "--yes", *flags, code=2).text
    assert not aws.requests


def test_a_missing_profile_is_not_buried_among_the_other_sources_of_credentials(aws, cli):
    arrange(cli, {"AWS_PROFILE": "nobody", **NO_KEYS})
    text = cli("destroy", CONFIG, "--yes", code=2).text
    assert "the AWS profile `nobody` was not found" in text and "\\n" not in text and "Ec2InstanceMetadata" not in text


def test_having_no_credentials_is_said_in_one_line(aws, cli):
    cli.env = {name: value for name, value in cli.env.items() if name not in NO_KEYS}
    assert cli.json("plan", CONFIG, code=3).findings("call-failed")[0]["notes"] == ["no AWS credentials were found"]


def test_an_mfa_code_is_asked_for_once_on_the_terminal(aws, cli):
    arrange(cli)
    command = [BINARY, "snapshot", "--profile", "mfa", "--management-role", CALLER]
    unattended = subprocess.run(command, env=cli.env, capture_output=True, text=True, start_new_session=True)
    assert unattended.returncode == 3 and "needs an MFA code for" in unattended.stderr and not aws.requests

    ours, theirs = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", "--wait", *command], env=cli.env, stdin=theirs, stdout=subprocess.DEVNULL) as process:
        shown = b""
        while b"GAHT12345678: " not in shown:
            shown += os.read(ours, 100)
        os.write(ours, b"123456\n")
        assert process.wait(60) == 0
    os.close(ours)
    os.close(theirs)
    assert [(each.get("SerialNumber"), each.get("TokenCode")) for each in aws.sent("AssumeRole")] == [
        ("GAHT12345678", "123456"),
        (None, None),
    ]


def test_a_session_of_aws_login_signs_with_its_cached_keys(aws, cli):
    key = ec.generate_private_key(ec.SECP256R1())
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    token = {
        "accessKeyId": "login",
        "secretAccessKey": "dummy",
        "sessionToken": "x",
        "accountId": ACCOUNT,
        "expiresAt": "2099-01-01T00:00:00Z",
    }
    cached = {"accessToken": token, "tokenType": "aws_sigv4", "refreshToken": "x", "idToken": "x", "clientId": "x", "dpopKey": pem.decode()}
    cli.file(f".aws/login/cache/{hashlib.sha256(CALLER.encode()).hexdigest()}.json", cached)
    cli.file(".aws/config", f"[profile work]\nlogin_session = {CALLER}\n")
    cli("snapshot", "--profile", "work")
    assert signers(aws) == ["login"]


@pytest.mark.parametrize("by_variable", [True, False])
@pytest.mark.parametrize("source", ["source_profile = base", "web_identity_token_file = token"])
def test_a_private_authority_is_trusted_for_the_calls_that_fetch_credentials(cli, source, by_variable):
    with Front() as aws:
        aws.socket = secure(cli.folder).wrap_socket(aws.socket, server_side=True)
        cli.env |= dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS"), aws.url.replace("http:", "https:"))
        cli.file("token", "dummy")
        profile = f"[profile base]\n{KEYS('base')}[profile work]\n{ROLE}{source}\n"
        cli.file(".aws/config", profile + "ca_bundle = ca.pem\n" * (not by_variable))
        cli.env |= {"AWS_CA_BUNDLE": "ca.pem"} if by_variable else {}
        cli("snapshot", "--profile", "work")
        aws.shutdown()
    assert signers(aws)[-1] == "session"


@pytest.mark.parametrize("form", ["text", "json"])
def test_the_question_names_the_account_and_the_caller(aws, cli, form):
    arrange(cli)
    where = f"AWS account {ACCOUNT}, as arn:aws:sts::{ACCOUNT}:assumed-role/installer/me"
    assert f"changes in {where}? [y/N]" in cli("apply", CONFIG, "--profile", "role", "--format", form, stdin="n\n", code=3).err
    assert f"In {where}." in cli("plan", CONFIG, "--profile", "role").text
    assert cli.json("destroy", CONFIG, "--profile", "role").json["accounts"][0]["account"] == ACCOUNT
