"""Whatever the cloud or the machine does to a run, running it again ends in the same state."""

import itertools

import pytest
from bed import account
from bed.account import INFRA, state
from bed.cli import EXAMPLES
from bed.front import Faults
from bed.strict import Refusal
from test_load_balancers import AS_NLB, BYO, ROUTER

MANAGED = EXAMPLES / "install-config-managed.yaml"


@pytest.fixture(params=["classic", "nlb"])
def job(request, aws, cli):
    """One made role, one brought role and a load balancer: the arguments, and the states before and after."""
    account.brought_roles(aws)
    account.network(aws)
    config = cli.variant(BYO, "      iamRole: corp-payments-master-role\n", "")
    args = (config, cli.variant(ROUTER, *(AS_NLB if request.param == "nlb" else ())), "--infra-id", INFRA, "--yes")
    before = state(aws)
    cli("apply", *args)
    after, writes = state(aws), {"apply": len(aws.writes())}
    cli("destroy", *args)
    writes["destroy"] = len(aws.writes()) - writes["apply"]
    return args, {"apply": after, "destroy": before}, writes


def test_killed_after_any_write_it_recovers(aws, cli, job):
    args, expected, writes = job
    for last in range(1, writes["apply"] + 1):
        for command in ("apply", "destroy"):
            if last <= writes[command]:
                counter = itertools.count(1)

                def kill(request, counter=counter, last=last, process=lambda: cli.process):
                    if request.is_write and next(counter) == last:
                        process().kill()
                        return True
                    return False

                aws.faults = Faults(drop=kill)
                cli(command, *args, code=-9)
                aws.faults = Faults()
            cli(command, *args)
            assert state(aws) == expected[command], f"{command} killed after write {last}"


@pytest.mark.parametrize("faults", [{"throttle": 1 / 3}, {"page": True}, {"hide": 2}], ids=str)
def test_a_difficult_cloud_gives_the_same_state(aws, cli, job, faults):
    args, expected, _ = job
    aws.faults = Faults(**faults)
    cli("apply", *args)
    assert state(aws) == expected["apply"]
    aws.hidden.clear()
    assert cli.json("apply", *args).actions == []
    cli("destroy", *args)
    assert state(aws) == expected["destroy"]


def test_after_a_lost_reply_it_looks_before_it_repeats(aws, cli, job):
    args, expected, writes = job
    aws.faults = Faults(drop=lambda request: request.is_write)
    for command in ("apply", "destroy"):
        aws.requests.clear()
        cli(command, *args)
        assert state(aws) == expected[command]
        assert len([request for request in aws.requests if request.is_write]) == writes[command]


def test_a_lost_create_that_stays_hidden_is_not_duplicated(aws, cli, job):
    args, expected, _ = job
    aws.faults = Faults(hide=2, drop=lambda request: request.operation in ("CreateRole", "CreateSecurityGroup"))
    cli("apply", *args)
    assert state(aws) == expected["apply"]


def test_independent_calls_overlap_within_the_bound(aws, cli):
    aws.faults.delay = 0.2
    cli("apply", MANAGED, "--yes")
    assert 4 <= aws.most_in_flight <= 10


@pytest.mark.parametrize("refusal", [("LimitExceeded",), ("Throttling",), ("NoSuchEntity",), ("ServiceFailure", "oops", 500)], ids=str)
def test_a_call_that_keeps_failing_ends_the_run_with_what_remains(aws, cli, refusal):
    def refuse(request):
        if request.operation == "AddRoleToInstanceProfile":
            raise Refusal(*refusal)

    aws.faults.refuse = refuse
    result = cli.json("apply", MANAGED, "--yes", "--timeout", "1", "--out", "out", code=3)
    assert refusal[0] in str(result.findings("call-failed"))
    statuses = {(step["action"], step["status"] == "done") for step in result.json["steps"]}
    assert ("iam:CreateRole", True) in statuses and ("iam:AddRoleToInstanceProfile", False) in statuses
    assert not (cli.folder / "out").exists()


def test_no_connection_is_unfinished_work(cli):
    assert "--offline" in cli("plan", MANAGED, "--timeout", "1", code=3).text
