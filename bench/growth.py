"""Each command at a usual size, at ten times that and at a hundred. A step may cost 15 times the CPU and memory."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from documents import CONFIG, Command, Document, write
from measure import TIGHTSHIP, once
from readers import READERS

RBAC = "rbac.authorization.k8s.io"
MOST = 15
# Below this, the time is mostly that of starting a process.
LEAST_CPU = 0.02


def rule(groups: str, resources: str, verbs: str = "get list watch") -> Document:
    return {"apiGroups": groups.split(" "), "resources": resources.split(), "verbs": verbs.split()}


def role(name: str, namespace: str, *rules: Document, **labels: str) -> Document:
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": f"{RBAC}/v1", "kind": "Role" if namespace else "ClusterRole", "metadata": metadata, "rules": rules}


def binding(namespace: str, kind: str, to: str, user: str) -> Document:
    head = {"apiVersion": f"{RBAC}/v1", "kind": "RoleBinding" if namespace else "ClusterRoleBinding"}
    grant = {"roleRef": {"kind": kind, "name": to}, "subjects": [{"kind": "User", "name": user}]}
    return head | {"metadata": {"name": f"{to}-{user}", "namespace": namespace}} | grant


def as_ci(batch: Iterable[Document], held: Iterable[Document]) -> Command:
    return ["check", write("batch.yaml", batch), "--held", write("held.yaml", held), "--as", "ci"]


def bindings(size: int) -> Command:
    label = {f"{RBAC}/aggregate-to-edit": "true"}
    parts = [role(f"part-{n}", "", rule(f"g{n}.example.com", "things"), **label) for n in range(size)]
    return as_ci(
        (binding(f"team-{n}", "ClusterRole", "edit", "dev") for n in range(size)), [*parts, binding("", "ClusterRole", "admin", "ci")]
    )


def wide_rule(size: int) -> Command:
    wide = rule("a b c d e", " ".join(f"r{n}" for n in range(size)))
    return as_ci([role("wide", "shop", wide)], [binding("shop", "ClusterRole", "admin", "ci")])


def cluster_roles(size: int) -> Command:
    label = {f"{RBAC}/aggregate-to-view": "true"}
    parts = (role(f"part-{n}", "", rule(f"g{n}.example.com", "things"), **label) for n in range(size))
    return as_ci(parts, [binding("", "ClusterRole", "cluster-admin", "ci")])


def fixes(size: int) -> Command:
    writer = rule(RBAC, "roles", "create")
    held = (each for n in range(size) for each in (role("ci", f"t{n}", writer), binding(f"t{n}", "Role", "ci", "ci")))
    return [*as_ci((role("reader", f"t{n}", rule("", "pods")) for n in range(size)), held), "--fix"]


def services(*command: str) -> Callable[[int], Command]:
    def service(n: int) -> Document:
        metadata = {"name": f"web-{n}", "namespace": "shop", "uid": f"{n:08x}-0000-4000-8000-000000000000"}
        spec = {"type": "LoadBalancer", "ports": [{"port": 443, "nodePort": 30000 + n}]}
        return {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}

    config = CONFIG | {"credentialsMode": "Manual"}
    return lambda size: [
        *command,
        write("config.yaml", [config]),
        write("services.yaml", map(service, range(size))),
        "--infra-id",
        "shop-x1",
    ]


def statements(*command: str) -> Callable[[int], Command]:
    def deny(n: int) -> Document:
        condition = {"Null": {f"aws:RequestTag/key-{n}": "true"}}
        return {"Statement": [{"Effect": "Deny", "Action": "ec2:CreateVpc", "Resource": "*", "Condition": condition}]}

    return lambda size: [*command, write("config.yaml", [CONFIG]), "--scp", write("scp.yaml", map(deny, range(size)))]


def event(n: int, action: str, request: Document, response: Document | None = None) -> Document:
    service, name = action.split(":")
    when = {"eventTime": f"2026-03-04T{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}Z", "eventID": f"{name}-{n}", "awsRegion": "us-east-1"}
    who = {"userIdentity": {"type": "IAMUser", "arn": "arn:aws:iam::111122223333:user/ci"}, "recipientAccountId": "111122223333"}
    return (
        when
        | who
        | {"eventSource": f"{service}.amazonaws.com", "eventName": name, "requestParameters": request, "responseElements": response}
    )


def retagged(size: int) -> Command:
    def tagging(n: int) -> Document:
        request = {"resourcesSet": {"items": [{"resourceId": "sg-1"}]}, "tagSet": {"items": [{"key": "beat", "value": str(n)}]}}
        return event(n, "ec2:CreateTags", request) if n else event(n, "ec2:CreateSecurityGroup", {}, {"groupId": "sg-1"})

    return ["audit", write("trail.json", map(tagging, range(size)), "\n")]


def trail_of_roles(size: int) -> Command:
    trail = write("trail.json", (event(n, "iam:CreateRole", {"roleName": f"r{n}"}) for n in range(size)), "\n")
    return ["policy", "--from-trail", trail, "--caller", "arn:aws:iam::111122223333:user/ci"]


def hosts(size: int) -> Command:
    Path("hosts").write_text("[nodes]\n" + "".join(f"node{n}.example.com zone={n % 3}\n" for n in range(size)))
    return ["inventory", "hosts"]


def denials(size: int) -> Command:
    line = (
        "User: arn:aws:iam::111122223333:user/ci is not authorized to perform: iam:CreateRole on resource: arn:aws:iam::111122223333:role/r"
    )
    Path("install.log").write_text("".join(f"{line}{n}\n" for n in range(size)))
    return ["explain", "install.log"]


def questions(size: int) -> Command:
    asked = {
        "objects": [binding("shop", "ClusterRole", "view", "ci")],
        "user": "ci",
        "access": {"verb": "get", "resource": "pods"},
    }
    return ["simulate", "rbac", write("questions.jsonl", (asked for _ in range(size)), "\n")]


WORK: list[tuple[str, int, Callable[[int], Command]]] = [
    ("check: bindings to a large role", 100, bindings),
    ("check: resources in one rule", 50, wide_rule),
    ("check: aggregated ClusterRoles", 100, cluster_roles),
    ("check --fix: roles in one file", 50, fixes),
    ("check: SCPs", 10, statements("check")),
    ("init: SCPs", 10, statements("init", "--out", "-")),
    ("check: Services", 20, services("check")),
    ("forecast: Services", 20, services("forecast")),
    ("plan: Services", 20, services("plan", "--offline")),
    ("policy: Services", 20, services("policy")),
    *[
        (f"export, {form}: Services", 20, services("export", "--to", form, "--out", form))
        for form in ("script", "terraform", "cloudformation")
    ],
    ("audit: taggings of one group", 500, retagged),
    ("policy --from-trail: roles", 200, trail_of_roles),
    ("explain: denials", 100, denials),
    ("inventory: hosts", 100, hosts),
    ("simulate: questions", 100, questions),
    *READERS,
]


def run(scratch: Path) -> None:
    os.chdir(scratch)
    too_steep = []
    for name, usual, make in WORK:
        runs = [[once([TIGHTSHIP, *make(usual * times)], None, None, (0, 1), False) for _ in range(3)] for times in (1, 10, 100)]
        cpu = [max(LEAST_CPU, min(each.cpu for each in costs)) for costs in runs]
        memory = [min(each.megabytes for each in costs) for costs in runs]
        ratios = [figures[step + 1] / figures[step] for figures in (cpu, memory) for step in (0, 1)]
        shown = "CPU {:4.1f}x {:4.1f}x, memory {:4.1f}x {:4.1f}x".format(*ratios)
        print(f"  {name:34}{usual * 100:6}: {cpu[2]:6.2f} s CPU {memory[2]:5.0f} MB; {shown}", flush=True)
        too_steep += [name] if max(ratios) > MOST else []
    if too_steep:
        raise SystemExit(f"these grow faster than their input: {'; '.join(too_steep)}")
