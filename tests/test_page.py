"""The review page and the letter, as Chromium builds it."""

import json
from html.parser import HTMLParser

import pytest
from bed import browser
from bed.account import deny, policy
from bed.cli import CALLER, EXAMPLES, GUARDRAILS

MARKUP = "\"'></pre></title><img src=x onerror=alert(1)><script>document.body.remove()</script>&lt;"
CONFIG = EXAMPLES / "locked-down/install-config.yaml"


class Page(HTMLParser):
    def __init__(self, cli, *args, code):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        path = cli.file("page.html", cli(*args, "--format", "html", code=code).out)
        self.feed(browser.run(cli, "--dump-dom", path.as_uri()))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    def is_inert(self):
        active = [name for name, value in self.attributes if name.startswith(("on", "src")) or (name == "href" and value[0] != "#")]
        return not active and not {"img", "script", "link", "iframe"} & set(self.tags)


def test_check_has_the_verdict_grid_lines_fix_and_assumptions(cli):
    page = Page(cli, "check", EXAMPLES / "locked-down", code=1)
    for part in ("Do not go ahead: 3 errors", "2 actions refused", 'cost-center: "4712"', "propagateUserTags: true", "What was assumed"):
        assert part in page.text
    assert page.is_inert() and page.tags.count("article") == 5 and "pullSecret" not in page.text


@pytest.mark.parametrize("command", [("check",), ("plan", "--offline"), ("request", "--out", "out")])
def test_markup_in_a_tag_a_statement_or_a_file_name_stays_text(cli, command):
    tagged = cli.variant(CONFIG, '"4712"', json.dumps(MARKUP))
    statement = deny("iam:*", Sid=MARKUP, Condition={"StringNotEquals": {"aws:RequestTag/cost-center": "1"}})
    scp = cli.file("<img src=y>.json", policy(statement))
    page = Page(cli, *command, tagged, "--scp", scp, "--caller", CALLER, code=None)
    assert page.is_inert() and MARKUP in page.text and "<img src=y>.json" in page.text


def test_check_has_the_letters_head_and_whole_statements_and_no_plan(cli):
    page = Page(cli, "check", EXAMPLES / "locked-down", code=1)
    assert all(part in page.text for part in (CALLER, "OpenShift release", "SHA-256", "ec2:CreateEgressOnlyInternetGateway"))
    assert "svg" not in page.tags


@pytest.mark.parametrize("command", [("check",), ("request", "--out", "out")], ids=["check", "request"])
def test_nothing_spills_on_a_wide_screen_a_phone_or_paper(cli, command):
    inputs = (EXAMPLES / "ready", "--scp", GUARDRAILS, "--scp", cli.file("s3.json", policy(deny("s3:*"))), "--caller", CALLER)
    page = cli.file("page.html", cli(*command, *inputs, "--format", "html", code=1).out)
    wide, narrow, paper = browser.layout(cli, page, 1400), browser.layout(cli, page, 360), browser.layout(cli, page, 672, is_paper=True)
    assert [each["spilt"] for each in (wide, narrow, paper)] == [[], [], []] and wide["elements"] > 200
    assert (wide["columns"], narrow["columns"]) == (2 if "request" in command else 1, 1)
    assert 2 <= browser.printed_pages(cli, page) <= 40


def test_a_plan_is_a_graph_of_its_steps(cli):
    args = ("plan", "--offline", EXAMPLES / "private-cluster", "--scp", GUARDRAILS)
    page = Page(cli, *args, code=0)
    assert page.tags.count("rect") >= len(cli.json(*args).actions) > 30 and "path" in page.tags and "after 1" in page.text


def test_markup_in_a_trail_stays_text(cli):
    records = json.loads((EXAMPLES / "cloudtrail-tag-after-create.json").read_text())["Records"]
    trail = cli.file("t.json", {"Records": [each | {"userAgent": "<img>"} for each in records]})
    page = Page(cli, "audit", trail, code=1)
    assert page.is_inert() and "<img>" in page.text and "Verdict: denied" in page.text


def test_the_page_is_never_greener_than_the_run(cli):
    def page(*args, code=0):
        return cli("check", *args, "--format", "html", code=code).out

    role, managed = EXAMPLES / "rbac-pki-role.yaml", EXAMPLES / "install-config-managed.yaml"
    assert "Verdict: unknown" in page(role) and "Verdict: unknown" in page(EXAMPLES / "azure/install-config.yaml")
    assert '"row">Kubernetes RBAC</th><td class="error">' in page(role, "--as", "nobody", code=1)
    scp = cli.file("x, y.json", policy(deny("ec2:CreateVpc")))
    assert page(managed, "--scp", scp, code=1).count('scope="row"') == 1
    silence = {"apiVersion": "tightship/v1", "kind": "Settings", "silence": [{"rule": "call-denied", "reason": "agreed"}]}
    assert "Settings silence what would be an error" in page(
        EXAMPLES / "install-config-byo.yaml", cli.file("s.json", silence), "--scp", cli.file("p.json", policy(deny("ec2:RunInstances")))
    )
