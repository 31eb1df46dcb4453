"""Inputs of any size for each kind of guardrail and cluster file, which `growth` measures."""

import csv
import json
from collections.abc import Callable
from pathlib import Path

from documents import CONFIG, Command, Document, write
from measure import ROOT, TIGHTSHIP, once

EXAMPLES = ROOT / "examples"
ACCOUNT = "111122223333"
SUBSCRIPTION = "/subscriptions/11111111-2222-3333-4444-555555555555/providers/Microsoft.Authorization"


def scp(n: int) -> Document:
    condition = {"StringEquals": {f"aws:RequestTag/key-{n}": "no"}}
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "ec2:CreateVpc", "Resource": "*", "Condition": condition}]}


def checking(*paths: str | Path) -> Command:
    return ["check", write("config.yaml", [CONFIG]), *paths]


def save(name: str, text: str) -> str:
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def terraform(size: int) -> Command:
    def pair(n: int) -> str:
        return (
            f'resource "aws_organizations_policy" "p{n}" {{\n  name = "p{n}"\n  content = jsonencode({json.dumps(scp(n))})\n}}\n'
            f'resource "aws_organizations_policy_attachment" "p{n}" {{\n'
            f'  policy_id = aws_organizations_policy.p{n}.id\n  target_id = "r-ab12"\n}}\n'
        )

    return checking(save("terraform/main.tf", "".join(map(pair, range(size)))))


def state(size: int) -> Command:
    def pair(n: int) -> list[Document]:
        kinds = {
            "aws_organizations_policy": {"id": f"p-{n:08}", "name": f"p{n}", "content": json.dumps(scp(n))},
            "aws_organizations_policy_attachment": {"policy_id": f"p-{n:08}", "target_id": "r-ab12"},
        }
        return [{"address": f"{kind}.p{n}", "mode": "managed", "type": kind, "name": f"p{n}", "values": it} for kind, it in kinds.items()]

    module = {"resources": [each for n in range(size) for each in pair(n)]}
    return checking(write("state.json", [{"terraform_version": "1.9.0", "values": {"root_module": module}}], "\n"))


def template(size: int) -> Command:
    def resource(n: int) -> Document:
        properties = {"Type": "SERVICE_CONTROL_POLICY", "TargetIds": ["r-ab12"], "Content": scp(n)}
        return {"Type": "AWS::Organizations::Policy", "Properties": properties}

    return checking(write("template.json", [{"Resources": {f"P{n}": resource(n) for n in range(size)}}], "\n"))


def accelerator(size: int) -> Command:
    entry = "- {{name: p{0}, policy: p{0}.json, deploymentTargets: {{organizationalUnits: [Root]}}}}\n"
    for n in range(size):
        save(f"accelerator-{size}/p{n}.json", json.dumps(scp(n)))
    text = "enable: true\norganizationalUnits: [{name: Prod}]\nserviceControlPolicies:\n" + "".join(map(entry.format, range(size)))
    return checking(Path(save(f"accelerator-{size}/organization-config.yaml", text)).parent)


def descriptions(size: int) -> Command:
    def endpoint(n: int) -> Document:
        named = {"VpcEndpointId": f"vpce-{n:017x}", "VpcId": f"vpc-{n:017x}", "ServiceName": "com.amazonaws.eu-west-2.s3"}
        allow = {"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}
        return named | {"State": "available", "PolicyDocument": json.dumps({"Statement": [allow]})}

    subnets = [{"SubnetId": f"subnet-{n:017x}", "VpcId": f"vpc-{n:017x}", "OwnerId": ACCOUNT} for n in range(size)]
    aliases = [{"AliasArn": f"arn:aws:kms:eu-west-2:{ACCOUNT}:alias/k{n}", "TargetKeyId": f"{n:032x}"} for n in range(size)]
    listings = {"VpcEndpoints": list(map(endpoint, range(size))), "Subnets": subnets, "Aliases": aliases}
    files = [write(f"{key}.json", [{key: listed}], "\n") for key, listed in listings.items()]
    return ["check", EXAMPLES / "shared-vpc/install-config.yaml", *files]


def rosa(size: int) -> Command:
    pools = (f"SIZE={n % 4 + 2}\nrosa create machinepool -c basket --name p{n} --instance-type m6i.${{SIZE}}xlarge\n" for n in range(size))
    script = save("create.sh", (EXAMPLES / "rosa/create-cluster.sh").read_text() + "".join(pools))
    return ["check", script, "--scp", EXAMPLES / "guardrails"]


def machine_sets(size: int) -> Command:
    documents = (EXAMPLES / "fleet/clusters/search.yaml").read_text().split("---\n")
    [one] = [each for each in documents if "kind: MachineSet" in each]
    more = (one.replace("worker-us-east-1a", f"pool-{n}").replace("volumeSize: 120", f"volumeSize: {120 + n}") for n in range(size))
    return ["check", save("cluster.yaml", "---\n".join([*documents, *more])), "--scp", EXAMPLES / "guardrails"]


def assignments(size: int) -> Command:
    def pair(n: int) -> list[Document]:
        # A resource takes 50 tags.
        tag = f"tags['key-{n % 400}']"
        adding = {"effect": "modify", "details": {"operations": [{"operation": "add", "field": tag, "value": "[field('location')]"}]}}
        test, then = ({"exists": False}, adding) if n % 10 == 0 else ({"equals": "[concat('n', 'o')]"}, {"effect": "deny"})
        definition = {"id": f"{SUBSCRIPTION}/policyDefinitions/p{n}", "policyRule": {"if": {"field": tag} | test, "then": then}}
        return [definition, {"id": f"{SUBSCRIPTION}/policyAssignments/p{n}", "policyDefinitionId": definition["id"]}]

    policies = save("assignments.json", json.dumps([each for n in range(size) for each in pair(n)], indent=1))
    return ["check", EXAMPLES / "azure-policy/install-config.yaml", policies]


def constraints(size: int) -> Command:
    def pair(n: int) -> list[Document]:
        about = {"resourceTypes": ["compute.googleapis.com/Instance"], "methodTypes": ["CREATE"], "actionType": "DENY"}
        own = {"name": f"organizations/1/customConstraints/custom.c{n}", "condition": f"resource.machineType.contains('/x{n}-')"}
        return [own | about, {"name": f"organizations/1/policies/custom.c{n}", "spec": {"rules": [{"enforce": True}]}}]

    policies = save("constraints.json", json.dumps([each for n in range(size) for each in pair(n)], indent=1))
    return ["check", EXAMPLES / "gcp-policies/install-config.yaml", policies]


def rows(size: int) -> Command:
    query = once([TIGHTSHIP, "audit", "--print-sql", "logs.trail"], None, None, (0,), True).output
    header = [column.split()[-1] for column in query.rsplit("SELECT", 1)[1].split("FROM")[0].split(",")]
    who, when = f"arn:aws:iam::{ACCOUNT}:user/ci", "2026-03-04T09:00:00Z"
    with Path("result.csv").open("w") as file:
        saved = csv.writer(file, quoting=csv.QUOTE_ALL)
        saved.writerow(header)
        for n in range(size):
            call = ["iam.amazonaws.com", "CreateRole", "AwsApiCall", who, "false", "", when, str(n), ACCOUNT, "us-east-1", "", ""]
            saved.writerow(["", "true", "true", "1", *call, json.dumps({"roleName": f"r{n}"}), ""])
    return ["audit", "result.csv", "--scp", EXAMPLES / "guardrails/scp-role-boundary-and-path.json"]


READERS: list[tuple[str, int, Callable[[int], Command]]] = [
    ("check: SCPs in .tf files", 10, terraform),
    ("check: SCPs in a state", 10, state),
    ("check: SCPs in a template", 10, template),
    ("check: the accelerator's SCPs", 10, accelerator),
    ("check: endpoints, subnets, aliases", 20, descriptions),
    ("check: ROSA's machine pools", 5, rosa),
    ("check: MachineSets", 5, machine_sets),
    ("check: Azure's assignments", 50, assignments),
    ("check: GCP's custom constraints", 10, constraints),
    ("audit: rows from Athena", 200, rows),
]
