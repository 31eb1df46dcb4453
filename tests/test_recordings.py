"""The forecast, held in both directions to what the real programs sent."""

import json
import re

import pytest
from bed import peer
from bed.authority import authorisations
from bed.cli import EXAMPLES
from bed.recordings import BUILDER, INFRA_ID, RECORDINGS

INSTALLS = [name for name, each in RECORDINGS.items() if each.actor == "installer"]
NEW_VPC = RECORDINGS["installer-capa-new-vpc"]


def forecast(cli, recording):
    return [each for each in cli.json("forecast", *recording.arguments).json["calls"] if each["actor"] == recording.actor]


def request_tags(call):
    return {key.removeprefix("aws:RequestTag/") for key in call["context"] if key.startswith("aws:RequestTag/")}


def sent(*recordings):
    return {action for each in recordings for request in each.requests for action in request.authorised_as}


def said_to_be_recorded(calls):
    """Their own actions, without those that they imply, as a launch does `iam:PassRole`."""
    own = (each for each in calls if each["operation"].split(":")[1] == each["action"].split(":")[1])
    return {each["action"] for each in own if each["evidence"] == "recorded"} - {"sts:GetCallerIdentity"}


@pytest.mark.parametrize("name", RECORDINGS)
def test_every_recorded_call_is_forecast_with_its_types_and_tags(cli, name):
    calls, missing = forecast(cli, RECORDINGS[name]), set()
    assert sent(RECORDINGS[name]) - {each["action"] for each in calls} == set()
    # The tags that `PutBucketTagging` sets are no condition keys.
    for request in (each for each in RECORDINGS[name].requests if each.operation != "PutBucketTagging"):
        for kind, tags in request.tags():
            alike = [each for each in calls if each["action"] in request.authorised_as and (not kind or f":{kind}/" in each["resource"])]
            if {tag["Key"] for tag in tags} not in map(request_tags, alike):
                missing.add((request.action, kind, *sorted(tag["Key"] for tag in tags)))
    assert missing == set()


@pytest.mark.parametrize("name", RECORDINGS)
def test_every_call_that_is_said_to_be_recorded_was(cli, name):
    claimed = said_to_be_recorded(forecast(cli, RECORDINGS[name]))
    assert claimed and claimed - sent(*(each for each in RECORDINGS.values() if each.actor == RECORDINGS[name].actor)) == set()


@pytest.mark.parametrize("name", [name for name, each in RECORDINGS.items() if each.actor in ("installer", "ccoctl")])
def test_a_whole_run_has_every_certain_call_that_is_recorded(cli, name):
    certain = [each for each in forecast(cli, RECORDINGS[name]) if not each["onlyIf"]]
    assert said_to_be_recorded(certain) - sent(RECORDINGS[name]) == set()


@pytest.mark.parametrize("release", ["4.10", "4.15", "4.16", "4.20", "4.22"])
def test_no_write_of_the_readme_example_is_known_only_by_its_action(cli, release):
    calls = cli.json("forecast", EXAMPLES / "locked-down", "--release", release).json["calls"]
    writes = [each for each in calls if not re.search(":(Describe|List|Get)", each["action"])]
    assert len(writes) > 100 and [each["id"] for each in writes if not each["hasFullContext"]] == []


def simulated(cli, policies, rows):
    """iam-simulate's decision for each authorisation."""
    questions = [
        {
            "request": {
                "principal": BUILDER,
                "action": action,
                "resource": resource if resource == "*" else resource.replace("*", "0123"),
                "resourceAccount": "111122223333",
                "context": {key: value for key, value in context.items() if value is not None},
            },
            "identity": policies,
        }
        for action, resource, context in rows
    ]
    return peer.decisions(cli, questions)


@pytest.mark.parametrize("knows_id", [True, False])
@pytest.mark.parametrize("name", INSTALLS)
def test_a_second_evaluator_allows_every_recorded_call_under_the_installers_policy(cli, name, knows_id):
    recording = RECORDINGS[name]
    printed = cli("policy", "--for", "installer", *(recording.arguments if knows_id else recording.inputs)).json
    rows = [row for number in range(4) for request in recording.requests for row in authorisations(request, recording.client(number))]
    rows = list({json.dumps(row): row for row in rows}.values())
    others = [
        ("ec2:TerminateInstances", "arn:aws:ec2:us-east-2:111122223333:instance/i-1", {"aws:ResourceTag/Name": "payroll"}),
        ("iam:DeleteRole", "arn:aws:iam::111122223333:role/admin", {}),
        ("s3:DeleteBucket", "arn:aws:s3:::payroll", {}),
    ]
    decisions = simulated(cli, printed if isinstance(printed, list) else [printed], rows + others)
    assert [(*row[:2], decision) for row, decision in zip(rows, decisions, strict=False) if decision != "Allowed"] == []
    assert decisions[len(rows) :] == ["ImplicitlyDenied"] * len(others)


def against(cli, records, form="json"):
    return cli("audit", cli.file("trail.json", {"Records": records}), "--against", *NEW_VPC.arguments, "--format", form, code=None)


def of_installer(result, rule):
    return {action for each in result.findings(rule) if each["actor"] == "installer" for action in each["actions"]}


def test_a_recorded_install_is_as_forecast(cli):
    result = against(cli, NEW_VPC.trail(BUILDER))
    assert result.findings("call-not-forecast") + result.findings("key-differs") == []
    assert result.json["summary"]["calls"] == result.json["summary"]["foreseen"] > 50
    # The recording has the provider's calls alone, and not the installer's own.
    assert "iam:CreateRole" in of_installer(result, "call-not-made")
    assert not of_installer(result, "call-not-made") & {request.action for request in NEW_VPC.requests}


def strayed():
    records = json.loads(json.dumps(NEW_VPC.trail(BUILDER)))
    vpc = next(each for each in records if each["eventName"] == "CreateVpc")
    vpc["requestParameters"]["TagSpecifications"][0]["Tags"].append({"Key": "example.com/payroll", "Value": "sam"})
    records.append(vpc | {"eventID": "new", "eventName": "CreateFlowLogs", "requestParameters": {"ResourceIds": ["vpc-0abc"]}})
    return [each for each in records if each["eventName"] != "CreateNatGateway"]


def test_a_trail_is_held_to_the_forecast_both_ways(cli):
    result = against(cli, strayed())
    assert of_installer(result, "call-not-forecast") == {"ec2:CreateFlowLogs"}
    assert "ec2:CreateVpc" in of_installer(result, "key-differs")
    assert "ec2:CreateNatGateway" in of_installer(result, "call-not-made")


@pytest.mark.parametrize("form", ["text", "json", "sarif"])
def test_the_comparison_names_no_account_name_or_address(cli, form):
    text = against(cli, strayed(), form).text
    private = ["111122223333", INFRA_ID, "demo", "builder", "payroll", "example.com", "192.0.2.10", "vpc-0", "trail.json", "cost-center"]
    assert "CreateFlowLogs" in text and [word for word in private if word in text] == []
