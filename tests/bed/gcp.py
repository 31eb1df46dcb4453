"""GCP's IAM, Resource Manager, Org Policy and Compute on loopback: records each request, and misbehaves on demand."""

import json
import random
import tempfile
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from . import gcp_wire
from .gcp_cloud import CALLER, PROJECT, Cloud
from .gcp_wire import Key, Malformed, Refusal, error_info


class Lost(Exception):
    """Raised by a hook to close the connection with no reply. Before a write, the write is lost too."""


@dataclass
class Trouble:
    # The share of requests that get a 429.
    throttle: float = 0
    # One item a page.
    page: bool = False
    # How many requests about a new account are told that it does not exist, by each of IAM and Resource Manager.
    hide: int = 0
    # IAM says so with 404 or, misleadingly, 403.
    hide_as: int = 404
    # Zones that Compute cannot list, such as "zones/us-central1-a".
    unreachable: tuple = ()
    revoked_key: bool = False
    # Takes a request, and may raise a Refusal.
    refuse: object = None
    # Takes a request that has had its effect, and says whether its reply is dropped.
    drop: object = None
    random: object = field(default_factory=lambda: random.Random(1))


class Gcp(Cloud, ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock, self.key, self.folder = threading.RLock(), Key(CALLER), tempfile.TemporaryDirectory()
        self.key_file = Path(self.folder.name) / "key.json"
        self.key_file.write_text(json.dumps(self.key.file(PROJECT, f"{self.url}/token")))
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
        self.folder.cleanup()

    def reset(self):
        with self.lock:
            self.empty()
            # `faults` has the requests that break the specification, or that this server does not serve.
            self.trouble, self.requests, self.faults, self.hooks = Trouble(), [], [], {}

    def environment(self):
        """Points a client here. The metadata server is pinned here too, where asking it is a fault."""
        endpoints = {f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{each.upper()}": self.url + gcp_wire.prefix(each) for each in gcp_wire.VERSIONS}
        metadata = dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_IP"), self.url.removeprefix("http://"))
        return endpoints | metadata | {"GOOGLE_APPLICATION_CREDENTIALS": str(self.key_file), "AWS_EC2_METADATA_DISABLED": "true"}

    def writes(self):
        return [request for request in self.requests if request.is_write and not request.refused]

    def sent(self, verb):
        """The accepted requests of a method, named by its end: `create`, `projects.getIamPolicy`."""
        return [request for request in self.requests if f".{request.operation}".endswith(f".{verb}") and not request.refused]

    def before_write(self, number, hook):
        """Calls `hook()` once, on the first attempt at the nth write from now. Hooks hold the lock: helpers work, requests wait."""
        self.hooks["before", len(self.writes()) + number] = hook

    def after_write(self, number, hook):
        """Calls `hook()` once the nth write from now has had its effect, before its reply is sent."""
        self.hooks["after", len(self.writes()) + number] = hook

    def run_hook(self, moment, request):
        if request.is_write and (hook := self.hooks.pop((moment, len(self.writes())), None)):
            hook()

    def answer(self, method, target, headers, body):
        """The status and body of the reply; None to drop it."""
        request = None
        try:
            if target.startswith("/computeMetadata") or "metadata-flavor" in headers:
                raise Malformed("the metadata server was asked", "NOT_FOUND")
            request = gcp_wire.parse(method, target, headers, body)
            self.requests.append(request)
            reply = self.perform(request)
        except Lost:
            request.refused = "LOST"
            return None
        except Refusal as refusal:
            if isinstance(refusal, Malformed):
                self.faults.append(f"{method} {target}: {refusal.message}")
            if request:
                request.refused = refusal.status
            return refusal.code, refusal.body(request and request.service)
        try:
            self.run_hook("after", request)
        except Lost:
            return None
        return None if self.trouble.drop and self.trouble.drop(request) else (200, reply)

    def perform(self, request):
        self.key.verify(request)
        if request.method["id"] not in self.SERVED:
            raise Malformed(f"{request.method['id']} is not served here", "NOT_FOUND")
        if self.trouble.revoked_key:
            raise Refusal("UNAUTHENTICATED", "Request had invalid authentication credentials.")
        host = f"{request.service}.googleapis.com"
        if request.service in self.disabled_services:
            detail = error_info("SERVICE_DISABLED", service=host, consumer=f"projects/{self.numbers[f'projects/{PROJECT}']}")
            raise Refusal("PERMISSION_DENIED", f"{host} has not been used in project {PROJECT} before or it is disabled.", detail)
        if self.trouble.random.random() < self.trouble.throttle:
            raise Refusal("RESOURCE_EXHAUSTED", "Quota exceeded.", error_info("RATE_LIMIT_EXCEEDED", service=host))
        if self.trouble.refuse:
            self.trouble.refuse(request)
        self.run_hook("before", request)
        return gcp_wire.encode(request, self.SERVED[request.method["id"]](self, request))

    def handle_error(self, *_):
        """A client that is killed resets its connection, which is no fault."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        gcp, length = self.server, int(self.headers.get("Content-Length", 0))
        body, answer = self.rfile.read(length), None
        # A body that stops short is from a client that was killed while it sent.
        if len(body) == length:
            with gcp.lock:
                try:
                    answer = gcp.answer(self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, body)
                except Exception:
                    gcp.faults.append(traceback.format_exc())
                    answer = 400, Malformed("the test server failed").body(None)
        if answer is None:
            self.close_connection = True
            return
        content = json.dumps(answer[1]).encode()
        self.send_response(answer[0])
        self.send_header("Content-Type", "application/json; charset=UTF-8")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass
