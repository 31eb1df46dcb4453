"""Google's side of the wire: requests are read by its discovery documents, and callers are known by a signed token."""

import base64
import json
import re
import time
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import parse_qsl, unquote, urlsplit

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from googleapiclient.discovery_cache import get_static_doc

VERSIONS = {"iam": ["v1"], "cloudresourcemanager": ["v1", "v2", "v3"], "orgpolicy": ["v2"], "compute": ["v1"]}
SCOPE = "https://www.googleapis.com/auth/cloud-platform"
CODES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
}
TYPES = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int}
WRITES = ("create", "patch", "delete", "setIamPolicy")


class Refusal(Exception):
    """An error that a correct client can meet. `status` is a key of CODES."""

    def __init__(self, status, message, *details):
        super().__init__(message)
        self.status, self.code, self.message, self.details = status, CODES[status], message, list(details)

    def body(self, service):
        error = {"code": self.code, "message": self.message, "status": self.status, "details": self.details}
        if service == "compute":
            reason = {403: "forbidden", 404: "notFound", 429: "rateLimitExceeded"}.get(self.code, "invalid")
            error["errors"] = [{"message": self.message, "domain": "global", "reason": reason}]
            if not self.details:
                del error["status"]
        return {"error": sparse(error)}


class Malformed(Refusal):
    """An error that only a mistake in the client explains."""

    def __init__(self, message, status="INVALID_ARGUMENT"):
        super().__init__(status, message)


def error_info(reason, domain="googleapis.com", **metadata):
    return {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": domain, "metadata": metadata}


def violation(constraint, subject, message):
    violations = [{"type": f"constraints/{constraint}", "subject": subject, "description": message}]
    detail = {"@type": "type.googleapis.com/google.rpc.PreconditionFailure", "violations": violations}
    return Refusal("FAILED_PRECONDITION", message, detail)


def sparse(message):
    """Google leaves out a field that has its default value."""
    return {name: value for name, value in message.items() if value}


@dataclass
class Request:
    service: str
    # The method's id without the service, such as `projects.serviceAccounts.create`.
    operation: str
    # From the path and the query.
    params: dict
    body: dict
    headers: dict = field(repr=False)
    method: dict = field(repr=False)
    document: dict = field(repr=False)
    # The status of the error, if it got one.
    refused: str | None = None

    @property
    def verb(self):
        return self.operation.rpartition(".")[2]

    @property
    def is_write(self):
        return self.verb in WRITES

    @property
    def resource(self):
        """The full name of what the path points at. Some methods take a bare project id."""
        name = self.params[self.method["parameterOrder"][0]]
        return name if "/" in name else f"projects/{name}"


@cache
def document(service, version):
    return json.loads(get_static_doc(service, version))


def prefix(service):
    """Each service has a path of its own, so that a request to the wrong endpoint is noticed."""
    return "/" + (document(service, VERSIONS[service][0])["servicePath"] or f"{service}/")


def methods(resource):
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from methods(child)


@cache
def routes(service, http_method):
    def expression(method):
        def variable(found):
            reserved, name = found.groups()
            shape = method["parameters"][name].get("pattern", ".+").strip("^$") if reserved else "[^/]+"
            return f"(?P<{name}>{shape})"

        return re.compile(re.sub(r"\{(\+?)(\w+)\}", variable, method["path"]))

    documents = [document(service, version) for version in VERSIONS[service]]
    found = [(expression(method), method, each) for each in documents for method in methods(each) if method["httpMethod"] == http_method]
    # A plain name would swallow a custom verb, so paths that end in one come first.
    return sorted(found, key=lambda route: ":" not in route[1]["path"])


def parse(http_method, target, headers, body):
    url = urlsplit(target)
    service = next((service for service in VERSIONS if url.path.startswith(prefix(service))), None)
    for expression, method, described in routes(service, http_method) if service else []:
        if found := expression.fullmatch(url.path.removeprefix(prefix(service))):
            in_path = [(name, unquote(value), "path") for name, value in found.groupdict().items()]
            in_query = [(name, value, "query") for name, value in parse_qsl(url.query, keep_blank_values=True)]
            params = parameters(in_path + in_query, described["parameters"] | method["parameters"])
            if http_method in ("POST", "PATCH") and "content-length" not in headers:
                raise Malformed("no Content-Length")
            content = payload(body, headers, method, described)
            return Request(service, method["id"].partition(".")[2], params, content, headers, method, described)
    raise Malformed("no discovery document has this method", "NOT_FOUND")


def parameters(given, known):
    params = {}
    for name, value, location in given:
        schema = known.get(name, {})
        if schema.get("location") != location or name in params:
            raise Malformed(f"unknown or repeated parameter {name}")
        shape = {"integer": r"\d+", "boolean": "true|false"}.get(schema["type"], schema.get("pattern", ".*"))
        if not re.fullmatch(shape, value) or value not in schema.get("enum", [value]):
            raise Malformed(f"parameter {name} cannot be {value!r}")
        params[name] = value if schema["type"] == "string" else json.loads(value)
    return params


def payload(body, headers, method, described):
    if not body:
        return {}
    if "request" not in method:
        raise Malformed("this method takes no body")
    if headers.get("content-type", "").partition(";")[0] != "application/json":
        raise Malformed("the body is not declared as JSON")
    try:
        return conform(json.loads(body), method["request"], described, "body")
    except ValueError as error:
        raise Malformed(str(error)) from None


def conform(value, schema, described, where):
    """The value without its nulls, which stand for absent fields. Raises ValueError if it departs from the schema."""
    schema = described["schemas"][schema["$ref"]] if "$ref" in schema else schema
    if type(value) is not TYPES.get(schema["type"], type(value)):
        raise ValueError(f"{where} must be of type {schema['type']}")
    if schema["type"] == "array":
        return [conform(item, schema["items"], described, f"{where}[{index}]") for index, item in enumerate(value)]
    if schema["type"] == "object":
        schemas = {name: schema.get("properties", {}).get(name, schema.get("additionalProperties")) for name in value}
        if unknown := [name for name in value if schemas[name] is None]:
            raise ValueError(f"{where} has no field {unknown[0]}")
        return {name: conform(item, schemas[name], described, f"{where}.{name}") for name, item in value.items() if item is not None}
    shape = {"byte": r"[\w+/-]*={0,2}", "google-fieldmask": r"([\w.]+(,[\w.]+)*)?"}.get(schema.get("format"))
    if value not in schema.get("enum", [value]) or (shape and not re.fullmatch(shape, value)):
        raise ValueError(f"{where} cannot be {value!r}")
    return value


def encode(request, reply):
    """Holds our own reply to the schema too, and cuts it down to the `fields` asked for."""
    reply = conform(reply, request.method["response"], request.document, "reply")
    return select(reply, selection(re.findall(r"[\w*]+|\S", request.params.get("fields", ""))))


def selection(tokens):
    """Consumes a selector such as `a,b/c(d,e)`, and gives its paths."""
    paths = []
    while tokens and (token := tokens.pop(0)) != ")":
        if token == "(":
            stem = paths.pop()
            paths += [stem + path for path in selection(tokens)]
        elif token == "/":
            paths[-1].append(tokens.pop(0))
        elif token != ",":
            paths.append([token])
    return paths


def select(value, paths):
    if isinstance(value, list):
        return [select(item, paths) for item in value]
    if not isinstance(value, dict) or not paths or [] in paths:
        return value
    below = {name: [path[1:] for path in paths if path[0] in (name, "*")] for name in value}
    return {name: select(item, below[name]) for name, item in value.items() if below[name]}


class Key:
    """A throwaway service-account key."""

    ID = "0" * 40

    def __init__(self, email):
        self.email, self.private = email, rsa.generate_private_key(65537, 2048)

    def file(self, project, token_uri):
        pem = self.private.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        return {
            "type": "service_account",
            "project_id": project,
            "private_key_id": self.ID,
            "private_key": pem.decode(),
            "client_email": self.email,
            "token_uri": token_uri,
        }

    def verify(self, request):
        """Accepts a JWT that the key signed for itself, for either the whole platform or the one service."""
        try:
            scheme, token = request.headers["authorization"].split(" ")
            header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in token.split("."))
            self.private.public_key().verify(signature, token.rpartition(".")[0].encode(), padding.PKCS1v15(), hashes.SHA256())
            header, claims = json.loads(header), json.loads(claims)
            scope, audience = claims.get("scope"), claims.get("aud")
            good = (
                (scheme, header["alg"], header["kid"]) == ("Bearer", "RS256", self.ID)
                and claims["iss"] == claims["sub"] == self.email
                and claims["iat"] - 60 <= time.time() < claims["exp"] <= claims["iat"] + 3900
                and (SCOPE in scope.split() and not audience if scope else audience == request.document["rootUrl"])
            )
        except (KeyError, ValueError, InvalidSignature):
            good = False
        if not good:
            raise Malformed("Request had invalid authentication credentials.", "UNAUTHENTICATED")
