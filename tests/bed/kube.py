"""A real kube-apiserver on loopback."""

import json
import os
import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

from .hosted import PROGRAMS

SCRIPT = Path(__file__).with_name("kube.sh")
ENV = {"PATH": f"{PROGRAMS / 'bin'}:{os.environ['PATH']}"}
GROUP = "rbac.authorization.k8s.io"


def free_ports(count):
    """The first of `count` consecutive free ports, below the range that the kernel hands out."""
    for start in range(20000 + os.getpid() % 1000 * 10, 32000, count):
        try:
            for port in range(start, start + count):
                socket.create_server(("127.0.0.1", port)).close()
            return start
        except OSError:
            continue
    raise OSError("no free ports")


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, free_ports(3)
        subprocess.run([SCRIPT, "up", folder, str(self.port)], env=ENV, check=True, stdout=subprocess.DEVNULL)
        self.kubeconfig = folder / "kubeconfig"
        context = ssl.create_default_context(cafile=folder / "tls.crt")
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))

    def stop(self):
        subprocess.run([SCRIPT, "down", self.folder], env=ENV, check=True)

    def request(self, method, path, body=None, user=None):
        headers = {"Authorization": f"Bearer {(self.folder / 'token').read_text().strip()}", "Content-Type": "application/json"}
        headers |= {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        headers |= {"Impersonate-User": user} if user else {}
        request = urllib.request.Request(f"https://127.0.0.1:{self.port}{path}", body and json.dumps(body).encode(), headers, method=method)
        try:
            with self.opener.open(request, timeout=30) as response:
                return response.status, json.load(response)
        except urllib.error.HTTPError as error:
            return error.code, json.load(error) if "json" in error.headers["Content-Type"] else None

    def path(self, manifest):
        namespace = manifest["metadata"].get("namespace")
        group = "/api/v1" if manifest["apiVersion"] == "v1" else f"/apis/{manifest['apiVersion']}"
        return f"{group}{f'/namespaces/{namespace}' if namespace else ''}/{manifest['kind'].lower()}s"

    def create(self, manifest, user=None, query=""):
        return self.request("POST", self.path(manifest) + query, manifest, user)

    def on(self, method, manifest, body=None, **options):
        return self.request(method, f"{self.path(manifest)}/{manifest['metadata']['name']}{options.pop('query', '')}", body, **options)

    def namespace(self, name):
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})

    def settle(self, namespace):
        """Waits until the authorizer has seen every role and binding so far: a new pair of each kind takes effect."""
        self.serial = getattr(self, "serial", 0) + 1
        name = f"settle-{self.serial}"
        for scope, resource in ((namespace, "pods"), (None, "services")):
            self.create(role(name, scope, rule(resource, "list")))
            self.create(binding(name, scope, name))
        deadline = time.monotonic() + 30
        while any(self.request("GET", f"/api/v1/namespaces/{namespace}/{each}", user=name)[0] != 200 for each in ("pods", "services")):
            assert time.monotonic() < deadline
            time.sleep(0.01)


def rule(resources, verbs, group="", **more):
    return {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split(), **more}


def manifest(kind, name, namespace, by):
    metadata = {
        "name": name,
        **({"namespace": namespace} if namespace else {}),
        **({"annotations": {"tightship/created-by": by}} if by else {}),
    }
    return {"apiVersion": f"{GROUP}/v1", "kind": kind if namespace else f"Cluster{kind}", "metadata": metadata}


def role(name, namespace, *rules, by=None):
    return {**manifest("Role", name, namespace, by), "rules": list(rules)}


def binding(name, namespace, user, by=None, kind=None, to=None):
    reference = {"apiGroup": GROUP, "kind": kind or ("Role" if namespace else "ClusterRole"), "name": to or name}
    return {
        **manifest("RoleBinding", name, namespace, by),
        "roleRef": reference,
        "subjects": [{"apiGroup": GROUP, "kind": "User", "name": user}],
    }


WRITER = rule("roles rolebindings", "create update patch delete", GROUP)
