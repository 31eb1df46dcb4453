"""The operator as a process, running as its own service account with the shipped RBAC."""

import json
import re
import subprocess
import time
import urllib.error
import urllib.request

import yaml
from botocore.exceptions import ClientError

from .account import INFRA
from .cli import BINARY, ROOT
from .schemas import SCHEMAS

DEPLOY = ROOT / "deploy"
PREFIX = "service.beta.kubernetes.io/aws-load-balancer-"
HYPERSHIFT = "hypershift.openshift.io/v1beta1"
DEFINITIONS = {
    "Infrastructure": "config.openshift.io/v1",
    "CredentialsRequest": "cloudcredential.openshift.io/v1",
    "HostedCluster": HYPERSHIFT,
    "HostedControlPlane": HYPERSHIFT,
    "AWSEndpointService": HYPERSHIFT,
}


def eventually(check, seconds=40):
    """The first result of `check` that is true."""
    deadline = time.monotonic() + seconds

    def look():
        try:
            return check()
        except ClientError as error:
            # What was listed may be gone by the time it is described.
            if "NotFound" not in error.response["Error"]["Code"]:
                raise
            return None

    while not (result := look()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def put(kube, manifest):
    kube.namespace(manifest["metadata"].get("namespace", "default"))
    code, made = kube.create(manifest)
    assert code == 201, made
    return made


def hold(kube, manifest):
    """Creates an object with its status, and a definition that takes any fields if its kind is OpenShift's."""
    if manifest["apiVersion"].split("/")[0].endswith("openshift.io"):
        anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        define(kube, manifest["kind"], (manifest["apiVersion"], anything, "namespace" in manifest["metadata"]))
    made = put(kube, manifest)
    if "status" in manifest:
        assert kube.on("PUT", made, {**made, "status": manifest["status"]}, query="/status")[0] == 200
    return made


def define(kube, kind, form=None):
    api, fields, is_namespaced = form or (DEFINITIONS[kind], SCHEMAS[kind], kind != "Infrastructure")
    (group, version), schema = api.split("/"), {"openAPIV3Schema": fields}
    spec = {
        "group": group,
        "scope": "Namespaced" if is_namespaced else "Cluster",
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}],
    }
    metadata = {"name": f"{kind.lower()}s.{group}"}
    kube.create({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec})
    eventually(lambda: kube.request("GET", f"/apis/{group}/{version}/{kind.lower()}s")[0] == 200)


def install(kube):
    """Creates the shipped account and RBAC, and returns a kubeconfig with that account's token."""
    for name in ("base/account.yaml", "base/rbac.yaml", "apply/rbac.yaml"):
        for manifest in yaml.safe_load_all((DEPLOY / name).read_text()):
            put(kube, manifest) if manifest["kind"] != "Namespace" else kube.create(manifest)
    kube.settle("tightship")
    token = kube.request("POST", "/api/v1/namespaces/tightship/serviceaccounts/tightship/token", {"spec": {}})[1]["status"]["token"]
    config = yaml.safe_load(kube.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": token}
    config["contexts"][0]["context"]["namespace"] = "tightship"
    path = kube.folder / "operator.kubeconfig"
    path.write_text(json.dumps(config))
    return path


def describe_cluster(kube):
    define(kube, "Infrastructure")
    made = put(kube, {"apiVersion": DEFINITIONS["Infrastructure"], "kind": "Infrastructure", "metadata": {"name": "cluster"}})
    status = {
        "infrastructureName": INFRA,
        "apiServerInternalURI": "https://api-int.payments.example.com:6443",
        "platformStatus": {"type": "AWS", "aws": {"region": "us-east-1", "resourceTags": [{"key": "cost-center", "value": "4711"}]}},
    }
    assert kube.on("PUT", made, {**made, "status": status}, query="/status")[0] == 200


def node(instance):
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": instance}, "spec": {"providerID": f"aws:///us-east-1a/{instance}"}}


def service(name, ours=True, spec=None, **annotations):
    annotations = {PREFIX + key.replace("_", "-"): value for key, value in annotations.items()}
    spec = {"type": "LoadBalancer", "ports": [{"port": 443}], **({"loadBalancerClass": "tightship/aws"} if ours else {}), **(spec or {})}
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": name, "namespace": "shop", "annotations": annotations},
        "spec": spec,
    }


class Operator:
    def __init__(self, log, env, *args, binary=BINARY):
        self.log = log
        with log.open("w") as stream:
            command = [binary, "operator", "--listen", "127.0.0.1:0", *map(str, args)]
            self.process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream)
        self.address = eventually(lambda: re.search(r"listening on ([\d.:]+)", log.read_text())).group(1)

    def get(self, path):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{self.address}{path}", timeout=10) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, ""

    def metric(self, name, *labels):
        lines = [line for line in self.get("/metrics")[1].splitlines() if line.startswith(f"tightship_{name}")]
        return sum(float(line.split()[-1]) for line in lines if all(label in line for label in labels))

    def rest(self, kind="Service", passes=2):
        """Waits for some more passes."""
        enough = self.metric("reconciles_total", kind) + passes
        eventually(lambda: self.metric("reconciles_total", kind) >= enough)

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)
