"""Entra's token endpoint and Resource Manager on loopback: records each request, refuses what Azure refuses, and misbehaves on demand."""

import base64
import json
import random
import re
import ssl
import tempfile
import threading
import time
import traceback
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from .azure_calls import Calls
from .azure_tenant import CALLER, CLIENT, SUBSCRIPTION, TENANT
from .azure_wire import Malformed, Refusal, Request, understand

# The client's secret, and the only federated token that is accepted.
SECRET = "dummy"
AUDIENCES = [
    f"https://management.{domain}"
    for domain in (
        "azure.com",
        "core.windows.net",
        "usgovcloudapi.net",
        "core.usgovcloudapi.net",
        "chinacloudapi.cn",
        "core.chinacloudapi.cn",
    )
]


@dataclass
class Trouble:
    # The chance that a request gets 429, and how many of the next requests get it for certain.
    throttle: float = 0
    throttle_next: int = 0
    # The seconds in Retry-After.
    retry_after: int = 0
    # Listings begin with an empty page, and then give one item a page.
    page: bool = False
    # How many requests about a new group, identity or assignment miss it.
    hide: int = 0
    # How many assignments to a new identity get PrincipalNotFound, whether or not they state the principal's type.
    hide_principal: int = 0
    # How many requests find a group still being deleted.
    slow_delete: int = 1
    # Takes a request, and may raise a Refusal.
    refuse: object = None
    # Takes a write that has had its effect, and says whether its reply is dropped.
    drop: object = None
    random: object = field(default_factory=lambda: random.Random(1))


class Azure(Calls):
    def __init__(self):
        self.folder, self.lock = tempfile.TemporaryDirectory(), threading.RLock()
        self.server = Server(self, Path(self.folder.name))
        self.url, self.ca = f"https://127.0.0.1:{self.server.server_port}", Path(self.folder.name) / "ca.pem"
        self.reset()
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def reset(self):
        """An empty subscription, of which the caller is Owner."""
        with self.lock:
            super().reset()
            self.trouble, self.requests, self.faults, self.logins = Trouble(), [], [], []
            self.tokens, self.hooks, self.pages = {}, {}, []

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
        self.folder.cleanup()

    def environment(self):
        return {
            "AZURE_TENANT_ID": TENANT,
            "AZURE_CLIENT_ID": CLIENT,
            "AZURE_CLIENT_SECRET": SECRET,
            "AZURE_SUBSCRIPTION_ID": SUBSCRIPTION,
            "AZURE_AUTHORITY_HOST": self.url,
            "AZURE_RESOURCE_MANAGER_ENDPOINT": self.url,
            "SSL_CERT_FILE": str(self.ca),
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    @property
    def writes(self):
        """The writes that were carried out, whether or not their replies arrived."""
        return [request for request in self.requests if request.is_write and request.status and not request.refused]

    def sent(self, operation):
        return [request for request in self.requests if request.operation == operation]

    def before_write(self, n, hook=None, lose=False):
        """Calls `hook()` once, when the nth of `writes` arrives. With `lose`, that write is neither done nor answered."""
        self.hooks["before", n] = hook, lose

    def after_write(self, n, hook=None, lose=False):
        """Calls `hook()` once, when the nth of `writes` is done but not yet answered. With `lose`, it never is."""
        self.hooks["after", n] = hook, lose

    def interrupted(self, when, n):
        hook, lose = self.hooks.pop((when, n), (None, False))
        if hook:
            hook()
        return lose

    def token(self, principal=CALLER, audience=AUDIENCES[0]):
        now = int(time.time())
        claims = {"aud": audience, "iat": now, "nbf": now, "exp": now + 3599, "appid": CLIENT, "oid": principal, "tid": TENANT}
        parts = (
            base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({"typ": "JWT", "alg": "none"}, claims)
        )
        token = ".".join(parts) + "."
        self.tokens[token] = principal
        return token

    def login(self, tenant, form):
        def refused(status, error, number, why):
            return status, {"error": error, "error_description": f"AADSTS{number}: {why}", "error_codes": [number]}

        self.logins.append(form)
        audience, _, last = form.get("scope", "").rpartition("/")
        if tenant != TENANT:
            return refused(400, "invalid_request", 90002, f"Tenant '{tenant}' not found.")
        if form.get("grant_type") != "client_credentials":
            return refused(400, "unsupported_grant_type", 70003, "Only client credentials are served.")
        if form.get("client_id") != CLIENT:
            return refused(400, "unauthorized_client", 700016, "The application was not found in the directory.")
        if form.get("client_secret", form.get("client_assertion")) != SECRET:
            return refused(401, "invalid_client", 7000215, "Invalid client secret provided.")
        if last != ".default" or audience.rstrip("/") not in (self.url, *AUDIENCES):
            self.faults.append(f"a token for '{form.get('scope')}' is no use to Resource Manager")
            return refused(400, "invalid_scope", 70011, "The scope is not valid.")
        return 200, {"token_type": "Bearer", "expires_in": 3599, "ext_expires_in": 3599, "access_token": self.token(audience=audience)}

    def answer(self, method, target, headers, body):
        """The status, the document and perhaps the headers of the reply; None to drop it."""
        request = Request.of(method, target)
        if method == "POST" and (tenant := re.fullmatch(r"/([^/]+)/oauth2/v2\.0/token", request.path)):
            return self.login(tenant.group(1), dict(parse_qsl(body.decode())))
        if method == "GET" and (tenant := re.fullmatch(r"(/[^/]+)/v2\.0/\.well-known/openid-configuration", request.path)):
            base = self.url + tenant.group(1)
            endpoints = {"token_endpoint": f"{base}/oauth2/v2.0/token", "authorization_endpoint": f"{base}/oauth2/v2.0/authorize"}
            return 200, {"issuer": f"{base}/v2.0", **endpoints}
        self.requests.append(request)
        try:
            self.admit(request, headers, body)
            if request.is_write and self.interrupted("before", len(self.writes) + 1):
                return None
            reply = self.serve(request)
        except Refusal as refusal:
            if isinstance(refusal, Malformed):
                self.faults.append(f"{method} {target}: {refusal}")
            request.status, request.refused = refusal.status, refusal.code
            return refusal.status, {"error": {"code": refusal.code, "message": refusal.message}}, refusal.headers
        request.status = reply[0]
        if request.is_write and (self.interrupted("after", len(self.writes)) or (self.trouble.drop and self.trouble.drop(request))):
            return None
        return reply

    def admit(self, request, headers, body):
        trouble, ticket = self.trouble, request.path.partition("/operationresults/")[2]
        if request.method == "GET" and ticket in self.deletions and "api-version" in request.query:
            request.operation, request.name = "poll", ticket
        else:
            understand(request, headers.get("Content-Type", ""), body)
        if request.method in ("PUT", "POST") and "Content-Length" not in headers:
            raise Malformed("LengthRequired", "A PUT or POST needs a Content-Length, even when it has no body.", 411)
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        if scheme != "Bearer":
            raise Malformed("AuthenticationFailed", "The request has no bearer token.", 401)
        if token not in self.tokens:
            raise Refusal(401, "InvalidAuthenticationToken", "The access token is invalid.")
        request.caller = self.tokens[token]
        if trouble.throttle_next or trouble.random.random() < trouble.throttle:
            trouble.throttle_next = max(trouble.throttle_next - 1, 0)
            raise Refusal(429, "TooManyRequests", "Slow down.", {"Retry-After": trouble.retry_after})
        if trouble.refuse:
            trouble.refuse(request)

    def serve(self, request):
        if (marker := request.query.get("$skiptoken")) is not None:
            if not (number := re.fullmatch(r"page(\d+)==", marker)) or int(number.group(1)) >= len(self.pages):
                raise Malformed("InvalidSkipToken", f"'{marker}' came from no nextLink.")
            rest, total = self.pages[int(number.group(1))]
            return self.page(request, rest, total, 1)
        reply = self.call(request)
        return self.page(request, reply, len(reply), 0 if self.trouble.page else len(reply)) if isinstance(reply, list) else reply

    def page(self, request, items, total, size):
        page = {"value": items[:size]} | ({"totalCount": total} if request.operation == "list_associated" else {})
        if items[size:]:
            query = urlencode(request.query | {"$skiptoken": f"page{len(self.pages)}=="}, quote_via=quote)
            page["nextLink"] = f"{self.url}{quote(request.path)}?{query}"
            self.pages.append((items[size:], total))
        return 200, page


def secure(folder):
    """A TLS context for 127.0.0.1, signed by a new authority whose certificate is left in `folder` as ca.pem."""
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    authority, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def certify(name, holder, *extensions):
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("testbed authority", name))
        builder = x509.CertificateBuilder(
            issuer, subject, holder.public_key(), x509.random_serial_number(), now - timedelta(days=1), now + timedelta(days=7)
        )
        builder = builder.add_extension(x509.BasicConstraints(holder is authority, None), critical=True)
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(holder.public_key()), critical=False)
        builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key()), critical=False)
        for extension in extensions:
            builder = builder.add_extension(extension, critical=False)
        return builder.sign(authority, hashes.SHA256()).public_bytes(pem)

    signs_certificates = x509.KeyUsage(*[False] * 5, key_cert_sign=True, crl_sign=False, encipher_only=False, decipher_only=False)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    leaf = certify("testbed", key, address, x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]))
    (folder / "ca.pem").write_bytes(certify("testbed authority", authority, signs_certificates))
    (folder / "server.pem").write_bytes(leaf + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    return context


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, azure, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.azure, self.context = azure, secure(folder)

    def finish_request(self, connection, address):
        # The handshake runs on the connection's own thread. A client that is killed, or distrusts us, is no fault of ours.
        try:
            with self.context.wrap_socket(connection, server_side=True) as secured:
                super().finish_request(secured, address)
        except OSError:
            pass


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        azure, length = self.server.azure, int(self.headers.get("Content-Length", 0))
        body, answer = self.rfile.read(length), None
        with azure.lock:
            try:
                # A client that died while sending asked for nothing.
                if len(body) == length:
                    answer = azure.answer(self.command, self.path, self.headers, body)
            except Exception:
                azure.faults.append(traceback.format_exc())
                answer = 400, {"error": {"code": "BadRequest", "message": "The test server failed."}}
            if answer is None:
                self.close_connection = True
                return
            status, document, headers = (*answer, {})[:3]
            content = b"" if document is None else json.dumps(document).encode()
        self.send_response(status)
        for name, value in (headers | ({"Content-Type": "application/json; charset=utf-8"} if content else {})).items():
            self.send_header(name, str(value))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = respond

    def log_message(self, *_):
        pass
