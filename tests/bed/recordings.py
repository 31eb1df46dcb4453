"""The requests that real programs sent to an emulator, from `tests/recordings`."""

import json
from dataclasses import dataclass
from types import SimpleNamespace

import yaml

from .authority import LINKED_ROLE, MAKES, PREFIXES, S3_ACTIONS
from .cli import ROOT

BUILDER, INFRA_ID, REGION = "arn:aws:iam::111122223333:user/builder", "demo-x7k2p", "us-east-2"


@dataclass
class Request:
    service: str
    operation: str
    params: dict
    step: str
    region: str = REGION

    @property
    def action(self):
        return f"{'elasticloadbalancing' if self.service.startswith('elb') else self.service}:{self.operation}"

    @property
    def authorised_as(self):
        """The actions by which policies know it."""
        if self.operation == "CreateDistributionWithTags":
            return {"cloudfront:CreateDistribution", "cloudfront:TagResource"}
        return {"s3:" + S3_ACTIONS.get(self.operation, self.operation) if self.service == "s3" else self.action}

    def tags(self):
        """Each resource type that the request tags, or None where it names no type, with the tags."""
        params = self.params.get("DistributionConfigWithTags", self.params)
        own = params.get("Tags") or params.get("Tagging") or []
        own = own.get("TagSet", own.get("Items")) if isinstance(own, dict) else own
        typed = [(each["ResourceType"], each["Tags"]) for each in params.get("TagSpecifications", [])]
        return [*typed, *([(None, own)] if own and isinstance(own, list) else [])]


@dataclass
class Recording:
    name: str
    actor: str
    inputs: list
    requests: list

    @property
    def arguments(self):
        return [*self.inputs, "--infra-id", INFRA_ID, "--caller", BUILDER]

    def client(self, number):
        """Stands in for boto3. A recording has no replies, so a thing has the tags of its type's create of this number."""

        def born(makes):
            creates = [tags for request in self.requests for kind, tags in request.tags() if makes(request.operation, kind)]
            return creates[number % len(creates)] if creates else []

        def describe_tags(Filters=None, ResourceArns=None):
            if Filters:
                wanted = next(kind for prefix, kind in PREFIXES.items() if Filters[0]["Values"][0].startswith(prefix))
                return {"Tags": born(lambda operation, kind: kind == wanted and kind in MAKES.get(operation, []))}
            wanted = "create" + ResourceArns[0].split(":")[5].split("/")[0]
            return {"TagDescriptions": [{"Tags": born(lambda operation, _: operation.lower() == wanted)}]}

        def get_role(RoleName):
            return RoleName != LINKED_ROLE and {"Role": {"Arn": f"arn:aws:iam::111122223333:role/{RoleName}"}}

        def get_instance_profile(InstanceProfileName):
            return {"InstanceProfile": {"Roles": [{"RoleName": InstanceProfileName.replace("-profile", "-role")}]}}

        return lambda _service: SimpleNamespace(describe_tags=describe_tags, get_role=get_role, get_instance_profile=get_instance_profile)

    def trail(self, principal):
        """The requests as the CloudTrail records of a user."""
        identity = {"type": "IAMUser", "arn": principal, "accountId": "111122223333"}
        return [
            {
                "eventID": f"{self.name}-{number}",
                "eventTime": "2026-03-04T09:00:00Z",
                "eventSource": request.action.split(":")[0] + ".amazonaws.com",
                "eventName": request.operation,
                "awsRegion": REGION,
                "recipientAccountId": "111122223333",
                "sourceIPAddress": "192.0.2.10",
                "userIdentity": identity,
                "requestParameters": request.params,
            }
            | ({"apiVersion": "2012-06-01" if request.service == "elb" else "2015-12-01"} if request.service.startswith("elb") else {})
            for number, request in enumerate(self.requests)
        ]


def read(index):
    for name, about in yaml.safe_load(index.read_text()).items():
        lines = map(json.loads, (index.parent / f"{name}.jsonl").read_text().splitlines())
        requests = [Request(each["service"], each["action"], each["params"], each["step"]) for each in lines]
        inputs = [index.parent / "inputs" / f"{stem}.yaml" for stem in about["inputs"]]
        yield name, Recording(name, about["actor"], inputs, [each for each in requests if each.action != "sts:GetCallerIdentity"])


RECORDINGS = dict(each for index in sorted((ROOT / "tests/recordings").glob("*/index.yaml")) for each in read(index))
