"""The objects of running clusters."""

import copy

import yaml

from .account import deny, policy
from .cli import EXAMPLES

TEMPLATE = (EXAMPLES / "fleet/clusters/ledger.yaml").read_text()
INFRA, ACCOUNT = "ledger-k4v9z", "111122223333"


def objects(name="ledger", region="eu-west-2", account=ACCOUNT, without=()):
    text = TEMPLATE.replace("ledger", name).replace("eu-west-2", region).replace(ACCOUNT, account)
    return [each for each in yaml.safe_load_all(text) if each["kind"] not in without]


def one(kind, **cluster):
    return next(each for each in objects(**cluster) if each["kind"] == kind)


def machine_set(name=None, replicas=3, **provider):
    made = one("MachineSet")
    made["metadata"]["name"] = name or made["metadata"]["name"]
    made["spec"]["replicas"] = replicas
    made["spec"]["template"]["spec"]["providerSpec"]["value"] |= provider
    return made


def control_plane(state="Active", **provider):
    template = copy.deepcopy(machine_set(iamInstanceProfile={"id": f"{INFRA}-master-profile"}, **provider)["spec"]["template"])
    template["failureDomains"] = {"platform": "AWS", "aws": [{"placement": {"availabilityZone": f"eu-west-2{zone}"}} for zone in "abc"]}
    spec = {"replicas": 3, "state": state, "template": {"machines_v1beta1_machine_openshift_io": template}}
    metadata = {"name": "cluster", "namespace": "openshift-machine-api"}
    return {"apiVersion": "machine.openshift.io/v1", "kind": "ControlPlaneMachineSet", "metadata": metadata, "spec": spec}


def request(name, namespace, secret, *actions):
    provider = {"kind": "AWSProviderSpec", "statementEntries": [{"effect": "Allow", "action": list(actions), "resource": "*"}]}
    return {
        "apiVersion": "cloudcredential.openshift.io/v1",
        "kind": "CredentialsRequest",
        "metadata": {"name": name, "namespace": "openshift-cloud-credential-operator"},
        "spec": {"secretRef": {"name": secret, "namespace": namespace}, "providerSpec": provider},
    }


def stored_config(**fields):
    config = {"apiVersion": "v1", "baseDomain": "example.com", "metadata": {"name": "ledger"}, "platform": {"aws": {"region": "eu-west-2"}}}
    metadata = {"name": "cluster-config-v1", "namespace": "kube-system"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"install-config": yaml.dump(config | fields)}}


def save(cli, documents, name="cluster.yaml"):
    return cli.file(name, yaml.dump_all(documents))


def scp(cli, action, resource="*", name="scp.json", **more):
    return cli.file(name, policy(deny(action, resource, **more)))
