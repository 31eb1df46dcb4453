"""`audit --athena` and `--print-sql`, with Athena's API behind the front. `on_trino.py` runs the SQL."""

import csv
import io
import json
import re
import signal
import threading

import pytest
from bed.athena import Athena
from bed.strict import Refusal

ROLE = "arn:aws:iam::111122223333:role/master"
ATHENA = ("audit", "--athena", "logs.trail")


def answer(sql):
    """A group that is made bare and tagged, and seven denials, in the columns that the query names."""
    columns = re.sub(r"\S+ AS ", "", sql[sql.rindex("SELECT ") + 7 : sql.rindex("FROM")]).replace(",", " ").split()
    tagging = {"resourcesSet": {"items": [{"resourceId": "sg-1"}]}, "tagSet": {"items": [{"key": "a", "value": "b"}]}}
    common = {
        "tightship_v1": re.search("'(.*)' AS tightship_v1", sql)[1],
        "selected": "true",
        "events": "1",
        "eventsource": "ec2.amazonaws.com",
        "principal": ROLE,
        "eventtime": "2026-01-01T00:00:00Z",
    }
    rows = [
        {"eventname": "CreateSecurityGroup", "eventid": "1", "requestparameters": "{}", "more": '{"groupId":"sg-1"}'},
        {"eventname": "CreateTags", "eventid": "2", "requestparameters": json.dumps(tagging)},
        {"eventname": "CreateVpc", "eventid": "3", "events": "7", "errorcode": "Client.UnauthorizedOperation"},
    ]
    return [columns, *([(common | row).get(name) for name in columns] for row in rows)], 5_000_000


def told(result):
    return result.json["summary"], sorted(each["rule"] for each in result.json["findings"])


WHOLE = ({"events": 9, "denied": 7}, ["call-was-denied", "tagged-after-create"])


def test_it_polls_and_pages_through_throttling_and_starts_one_query(aws, cli):
    aws.athena, throttled, dropped = Athena(answer, page=1), set(), []

    def throttle_each_once(request):
        if request.service == "athena" and request.operation not in throttled:
            throttled.add(request.operation)
            raise Refusal("TooManyRequestsException", "slow down")

    aws.faults.refuse = throttle_each_once
    aws.faults.drop = lambda request: request.operation == "StartQueryExecution" and not dropped and not dropped.append(request)
    result = cli.json(*ATHENA, "--workgroup", "audit", "--output-location", "s3://results/", code=1)
    assert told(result) == WHOLE and result.json["athena"] == {"queryId": "query-0", "scannedBytes": 5_000_000}
    first, again = aws.sent("StartQueryExecution")
    assert first == again and (first["WorkGroup"], first["ResultConfiguration"]) == ("audit", {"OutputLocation": "s3://results/"})
    assert [len(aws.sent(name)) for name in ("GetQueryExecution", "GetQueryResults", "StopQueryExecution")] == [3, 4, 0]


@pytest.mark.parametrize(("state", "said"), [("FAILED", "TABLE_NOT_FOUND"), ("CANCELLED", "CANCELLED")])
def test_a_query_that_does_not_succeed_gives_no_verdict(aws, cli, state, said):
    aws.athena = Athena(answer, states=["RUNNING", state])
    text = cli(*ATHENA, code=3).text
    assert said in text and "Audited" not in text


def test_a_page_that_is_refused_gives_no_verdict(aws, cli):
    def refuse(request):
        if "NextToken" in request.params:
            raise Refusal("AccessDeniedException", "no more")

    aws.athena, aws.faults.refuse = Athena(answer, page=2), refuse
    assert "athena:GetQueryResults" in cli(*ATHENA, code=3).text


def test_an_interrupt_stops_the_query(aws, cli):
    aws.athena, polled = Athena(answer, states=["RUNNING"]), threading.Event()
    aws.faults.hold = lambda request: request.operation == "GetQueryExecution" and polled.set()
    with cli.start(*ATHENA) as process:
        assert polled.wait(60)
        process.send_signal(signal.SIGINT)
        assert "query-0 is stopped" in process.communicate(timeout=60)[0] and process.returncode == 3
    assert aws.sent("StopQueryExecution") == [{"QueryExecutionId": "query-0"}]


@pytest.mark.parametrize(
    ("partitions", "tests"),
    [
        (("account", "region", "timestamp"), ["\"timestamp\" AS varchar) >= '2025/12/31'", "\"account\" AS varchar) IN ('111122223333')"]),
        (("year", "month", "day"), ['CAST("day" AS integer) >= 20251231']),
    ],
)
def test_the_tables_own_partitions_narrow_the_scan(aws, cli, partitions, tests):
    aws.athena = Athena(answer, partitions=partitions)
    cli(*ATHENA, "--since", "2026-01-01T00:00:00Z", "--account", "111122223333", code=1)
    [started] = aws.sent("StartQueryExecution")
    assert [each for each in tests if each not in started["QueryString"]] == []


def test_the_printed_query_keeps_names_as_text_and_its_result_is_a_trail(cli):
    sql = cli("audit", "--print-sql", 'my"db.trail', "--principal", "o'brien").out
    assert sql.startswith("WITH ") and sql.endswith("FROM folded\n") and '"my""db"."trail"' in sql and "'o''brien'" in sql
    saved = io.StringIO()
    csv.writer(saved, quoting=csv.QUOTE_ALL).writerows(answer(sql)[0])
    result = cli.file("result.csv", saved.getvalue())
    assert told(cli.json("audit", result, code=1)) == WHOLE
    assert "folded already" in cli("audit", result, "--principal", "other", code=3).text


def test_a_filter_holds_no_control_character_and_an_idle_partition_is_named(cli):
    assert "control character" in cli("audit", "--print-sql", "logs.trail", "--cluster", "a\x1b[2J", code=2).err
    result = cli("audit", "--print-sql", "logs.trail", "--since", "2026-03-01", "--partitions", "timestamp,acount")
    assert "`acount`" in result.err and "timestamp" not in result.err and "acount" not in result.out
