"""The commands, output and links that the docs show."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
import yaml
from bed import account, hosted
from bed.athena import Athena
from bed.cli import BINARY, CALLER, EXAMPLES, GUARDRAILS, ROOT
from bed.kube import role, rule
from test_athena import answer
from test_hosted import arrange_link
from test_stack import Cluster

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
TRAIL = EXAMPLES / "cloudtrail-tag-after-create.json"


def name_of(page):
    return str(page.relative_to(DOCS if DOCS in page.parents else ROOT))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def steps(page):
    """Each block of commands, with the output that is shown after it."""
    found = []
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
        assert language in ("sh", "text", "yaml", "json", "rust", ""), language
        if language == "sh":
            found.append([text, ""])
        elif language == "text":
            found[-1][1] += text
    return found


def commands(script):
    lines = script.replace("\\\n", "").replace("cargo run -q --no-default-features --", "tightship").splitlines()
    words = [shlex.split(line, comments=True) for line in lines]
    return [each[each.index("tightship") + 1 :] for each in words if each[:1] == ["tightship"] or "| tightship" in " ".join(each)]


def assert_shown(shown, printed):
    """A line with only an ellipsis stands for what is left out."""
    parts = (re.escape(" ".join(part.split())) for part in shown.split("\n…\n"))
    assert re.search(".*".join(parts), " ".join(printed.split())), f"shown:\n{shown}\nprinted:\n{printed}"


def run(cli, words, code, instead):
    words, saved = (words[:-2], words[-1]) if ">" in words else (words, None)
    agreed = ["--yes"] * (words[0] in ("apply", "destroy"))
    result = cli(*(instead.get(word, word) for word in words), *agreed, code=code, stdin=instead.get("stdin", ""))
    assert result.out or words[0] == "man"
    if saved:
        cli.file(saved, result.out)
    return result.text


def follow_the_tutorial(page, folder, env):
    """Runs it in one shell, as its reader would, with `tightship` on the PATH of `env`."""
    script = "".join(f'{text}echo "@@ $?"\n' for text, _ in steps(page))
    done = subprocess.run(["bash"], input=script, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    *parts, _ = re.split(r"^@@ (\d+)\n", done.stdout, flags=re.M)
    assert list(map(int, parts[1::2])) == [0, 0, 1, 0, 0, 0, 0, 1], done.stdout
    for (_, shown), printed in zip(steps(page), parts[::2], strict=True):
        assert_shown(shown, printed)
    return yaml.safe_load((folder / ".github/workflows/tightship.yaml").read_text())


def test_the_tutorial_runs_in_an_empty_folder(cli):
    workflow = follow_the_tutorial(DOCS / "tutorial.md", cli.folder, cli.env | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"})
    [gate] = commands(workflow["jobs"]["check"]["steps"][-1]["run"])
    assert "Verdict: allowed" in cli(*gate).text


def put(cli, **files):
    for name, source in files.items():
        cli.file(name.replace("_", "-") + ".yaml", (EXAMPLES / source).read_text())


def audit(cli, need):
    need("aws").athena = Athena(answer)
    s3 = need("aws").client("s3")
    s3.create_bucket(Bucket="trail")
    s3.put_object(Bucket="trail", Key="AWSLogs/a.json", Body=cli.file("AWSLogs/a.json", TRAIL.read_text()).read_bytes())
    put(cli, settings="settings.yaml", install_config="install-config-byo.yaml")
    cli.file("metadata.json", {"clusterName": "payments", "infraID": account.INFRA})
    shutil.copytree(GUARDRAILS, cli.folder / "scps")
    shutil.copy(GUARDRAILS / "scp-create-tags-only-on-create.json", cli.folder / "proposed.json")
    cli.file(".openshift_install.log", f"User: {CALLER} is not authorized to perform: ec2:CreateInternetGateway with an explicit deny")
    return {"ARN": json.loads(TRAIL.read_text())["Records"][0]["userIdentity"]["arn"]}


def azure(cli, need):
    need("azure")
    put(cli, install_config="azure/install-config.yaml", settings="azure/settings.yaml")


def installing(cli, need):
    aws = need("aws")
    account.boundary(aws)
    put(cli, install_config="install-config-managed.yaml")
    (cli.folder / "guardrails").mkdir()
    shutil.copy(GUARDRAILS / "scp-role-boundary-and-path.json", cli.folder / "guardrails")


def forecast(cli, need):
    installing(cli, need)
    need("aws").client("organizations").create_organization()


def owning(cli, need):
    installing(cli, need)
    cli.file("hostedcluster.yaml", yaml.dump(hosted.cluster(brought=False, additionalAllowedPrincipals=[])))


def balancing(cli, need):
    account.network(need("aws"))
    cli.variant(EXAMPLES / "install-config-managed.yaml", "name: ledger", "name: payments").rename(cli.folder / "install-config.yaml")
    cli.file("metadata.json", {"clusterName": "payments", "infraID": account.INFRA})
    put(cli, router="service-router.yaml")


def linking(cli, need):
    arrange_link(need("aws"), cli)[0].rename(cli.folder / "hostedcluster.yaml")
    cli.file(".aws/credentials", "[management]\naws_access_key_id = tester\naws_secret_access_key = dummy\n")


def granting(cli, need):
    need("kube")
    return {"stdin": json.dumps(role("reader", "shop", rule("secrets", "get")))}


def stack(cli, need):
    cluster = Cluster(need("aws"), cli).bring()
    shutil.copytree(cluster.folder, cli.folder, dirs_exist_ok=True)
    cli.file("install-config.yaml", yaml.dump(cluster.config))


def tls(cli, need):
    return dict.fromkeys(("master1:8443", "node1:10250"), f"127.0.0.1:{need('kube').port}")


# What each page takes the reader to have, and how its commands then end.
READERS = {
    "README.md": (None, [1]),
    "ask-for-an-exemption.md": (None, [1]),
    "build-the-infrastructure.md": (stack, [0, 0, 0]),
    "check-an-install.md": (forecast, [1, 0, 0, 0, 1, 0, 0]),
    "check-azure-or-gcp.md": (azure, [1, 1, 1, 0, 0, 0]),
    "check-rosa.md": (None, [1, 0, 1]),
    "connect-a-private-cluster.md": (linking, [1, 0]),
    "enforce-tls.md": (tls, [1, 1, 0, 1]),
    "find-out-what-was-refused.md": (audit, [1, 1, 1, 1, 0]),
    "fix-rbac.md": (granting, [1, 1]),
    "gate-in-ci.md": (None, [0, 1]),
    "install.md": (None, [0]),
    "run-the-operator.md": (None, [0]),
    "tag-load-balancers.md": (balancing, [1, 0]),
    "test-a-new-guardrail.md": (None, [1, 1, 0]),
    "use-a-shared-vpc.md": (None, [1, 0, 0, 0]),
    "use-your-own-roles.md": (owning, [0, 0, 0, 0, 0, 0]),
    "reference/audit.md": (audit, [0, 0]),
}


@pytest.mark.parametrize("page", [page for page in PAGES if steps(page) and page.name != "tutorial.md"], ids=name_of)
def test_a_pages_commands_run_in_order_and_print_what_it_shows(cli, request, page):
    arrange, codes = READERS[name_of(page)]
    (cli.folder / "examples").symlink_to(EXAMPLES)
    instead, codes = (arrange and arrange(cli, request.getfixturevalue)) or {}, iter(codes)
    for script, shown in steps(page):
        assert_shown(shown, " ".join(run(cli, words, next(codes), instead) for words in commands(script)))
    assert next(codes, None) is None


def test_each_example_of_the_help_runs(aws, cli, server):
    examples = re.findall(r": `(tightship .*)`$", (DOCS / "reference/commands.md").read_text(), re.M)
    audit(cli, lambda _: aws)
    (cli.folder / "settings.yaml").unlink()
    installing(cli, lambda _: aws)
    shutil.copytree(EXAMPLES / "fleet/clusters", cli.folder / "clusters")
    shutil.copytree(EXAMPLES / "tls", cli.folder, dirs_exist_ok=True)
    put(cli, tls="settings-tls.yaml")
    cli.file("questions.jsonl", (ROOT / "tests/cases/iam.jsonl").read_text().partition("\n")[0])
    instead = {"api.example.com:6443": f"127.0.0.1:{server.port}", "2026-03-01": "2025-03-01"}
    assert len(examples) > 15
    for example in examples:
        [words] = commands(example)
        assert example in cli(*words[: 2 if words[0] == "tls" else 1], "--help").text
        # The operator never ends in a cluster, and here it has none.
        refused = {"check": 1, "request": 1, "explain": 1, "audit": 1, "operator": 3}
        code = 1 if words[1] == "probe" else refused.get(words[0], 0)
        run(cli, words, code, instead) if words[0] != "operator" else cli(*words, code=code)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    index = DOCS / "reference/README.md" if page.parent.name == "reference" and page.name != "README.md" else PAGES[0]
    assert page == index or f"({page.relative_to(index.parent)})" in index.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (path, anchor)


def test_the_pages_that_the_product_names_exist():
    sources = (ROOT / "crates").rglob("*.rs")
    named = {page for path in sources for page in re.findall(r"[` ](docs/[\w/-]+\.md)", path.read_text())}
    assert len(named) > 3 and [page for page in named if not (ROOT / page).exists()] == []
