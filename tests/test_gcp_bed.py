"""The GCP test server, driven by Google's own client."""

import json
import time
from http.client import HTTPException

import httplib2
import pytest
from bed import gcp_cloud as cloud
from bed.gcp import Lost
from bed.gcp_cloud import FOLDER, ORGANIZATION, PROJECT
from bed.gcp_wire import SCOPE, Key, document
from google.auth import crypt, jwt
from googleapiclient import discovery
from googleapiclient.errors import HttpError

PARENT = f"projects/{PROJECT}"
ROLE = "roles/compute.viewer"


class Http(httplib2.Http):
    """Signs as a key file does, with no credentials object that might look anything up elsewhere."""

    def __init__(self, gcp, key=None):
        super().__init__(proxy_info=None, timeout=10)
        key, now = key or json.loads(gcp.key_file.read_text()), int(time.time())
        claims = {"iss": key["client_email"], "sub": key["client_email"], "scope": SCOPE, "aud": None, "iat": now - 10, "exp": now + 3610}
        self.url, self.token = gcp.url, jwt.encode(crypt.RSASigner.from_service_account_info(key), claims).decode()

    def request(self, uri, method="GET", body=None, headers=None, **options):
        assert uri.startswith(f"{self.url}/")
        try:
            return super().request(uri, method, body, {**(headers or {}), "authorization": f"Bearer {self.token}"}, **options)
        finally:
            self.close()


def client(gcp, service, version="v1"):
    endpoint = gcp.environment()[f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service.upper()}"]
    return discovery.build_from_document(document(service, version), http=Http(gcp), client_options={"api_endpoint": endpoint})


@pytest.fixture
def accounts(gcp):
    return client(gcp, "iam").projects().serviceAccounts()


@pytest.fixture
def projects(gcp):
    return client(gcp, "cloudresourcemanager").projects()


def refusal(call):
    with pytest.raises(HttpError) as caught:
        call.execute()
    error = json.loads(caught.value.content)["error"]
    assert error["code"] == caught.value.status_code
    return error


def create(accounts, account_id="demo-worker"):
    return accounts.create(name=PARENT, body={"accountId": account_id, "serviceAccount": {"description": "ours"}})


def read(projects, version=3):
    return projects.getIamPolicy(resource=PROJECT, body={"options": {"requestedPolicyVersion": version}}).execute()


def write(projects, policy, **more):
    return projects.setIamPolicy(resource=PROJECT, body={"policy": policy, **more})


def grant(projects, email, role=ROLE):
    policy = read(projects)
    policy["bindings"].append({"role": role, "members": [f"serviceAccount:{email}"]})
    return write(projects, policy)


def pages(collection, method, **params):
    request = getattr(collection, method)(**params)
    while request:
        yield (page := request.execute())
        request = getattr(collection, f"{method}_next")(request, page)


def test_an_account_from_creation_to_a_deleted_member(gcp, accounts, projects):
    before = gcp.state()
    assert accounts.list(name=PARENT).execute() == {}
    made = create(accounts).execute()
    assert refusal(create(accounts))["status"] == "ALREADY_EXISTS"
    accounts.patch(name=made["name"], body={"serviceAccount": {"displayName": "Worker"}, "updateMask": "displayName"}).execute()
    assert accounts.get(name=made["name"]).execute() == made | {"displayName": "Worker"}
    grant(projects, made["email"]).execute()
    assert gcp.roles_of(made["email"]) == {ROLE}

    accounts.delete(name=f"{PARENT}/serviceAccounts/{made['uniqueId']}").execute()
    assert refusal(accounts.get(name=made["name"]))["code"] == 404
    assert refusal(accounts.get(name=f"projects/-/serviceAccounts/{made['email']}"))["code"] == 403
    policy = write(projects, read(projects)).execute()
    assert policy["bindings"].pop(0)["members"] == [f"deleted:serviceAccount:{made['email']}?uid={made['uniqueId']}"]
    write(projects, policy).execute()
    assert gcp.state() == before
    assert [request.verb for request in gcp.writes()] == ["create", "patch", "setIamPolicy", "delete", "setIamPolicy", "setIamPolicy"]


def test_conditions_need_version_3_and_audit_configs_need_the_mask(gcp, projects):
    assert read(projects)["version"] == 1
    gcp.bind(ROLE, "user:guest@example.com", condition="request.time < timestamp('2030-01-01T00:00:00Z')")
    gcp.audit()
    before, policy = gcp.state(), read(projects)
    del policy["auditConfigs"]
    write(projects, policy).execute()
    assert gcp.state() == before

    old = read(projects, 1)
    assert old["bindings"][0]["role"].startswith(f"{ROLE}_withcond_")
    assert refusal(write(projects, old))["code"] == 400
    write(projects, {"bindings": old["bindings"]}, updateMask="bindings,auditConfigs").execute()
    assert gcp.policy()["bindings"][0] == {"role": ROLE, "members": ["user:guest@example.com"]}
    assert "auditConfigs" not in gcp.policy()


def test_a_concurrent_change_aborts_a_write(gcp, projects):
    email = gcp.add_account("brought")
    gcp.before_write(1, lambda: gcp.bind("roles/viewer", "user:other@example.com"))
    assert refusal(grant(projects, email))["status"] == "ABORTED"
    assert len(grant(projects, email).execute()["bindings"]) == 3


def test_each_service_learns_of_a_new_account_late(gcp, accounts, projects):
    gcp.trouble.hide, gcp.trouble.hide_as = 1, 403
    made = create(accounts).execute()
    assert refusal(accounts.get(name=made["name"]))["code"] == 403
    accounts.get(name=made["name"]).execute()
    assert "does not exist" in refusal(grant(projects, made["email"]))["message"]
    grant(projects, made["email"]).execute()


def test_the_callers_permissions_are_enforced(gcp, accounts, projects):
    email, asked = gcp.add_account("brought"), ["iam.serviceAccounts.create", "resourcemanager.projects.setIamPolicy"]
    gcp.permissions -= {"iam.serviceAccounts.create", "iam.serviceAccounts.actAs"}
    gcp.permissions_on[email], gcp.grantable = {"iam.serviceAccounts.actAs"}, {ROLE}
    assert projects.testIamPermissions(resource=PROJECT, body={"permissions": asked}).execute() == {"permissions": asked[1:]}
    acting = {"permissions": ["iam.serviceAccounts.actAs"]}
    assert accounts.testIamPermissions(resource=gcp.accounts[email]["name"], body=acting).execute() == acting
    assert refusal(create(accounts))["details"][0]["metadata"] == {"permission": asked[0]}
    assert refusal(grant(projects, email, "roles/storage.admin"))["code"] == 403
    assert not gcp.writes()
    gcp.disabled_services.add("iam")
    assert refusal(accounts.list(name=PARENT))["details"][0]["reason"] == "SERVICE_DISABLED"


@pytest.mark.parametrize("constraint", [cloud.NO_ACCOUNTS, cloud.MANAGED_NO_ACCOUNTS])
def test_a_constraint_is_inherited_and_overridden(gcp, accounts, projects, constraint):
    policies = client(gcp, "orgpolicy", "v2").projects().policies()
    gcp.constrain(constraint)
    assert policies.getEffectivePolicy(name=f"{PARENT}/policies/{constraint}").execute()["spec"] == {"rules": [{"enforce": True}]}
    assert constraint in json.dumps(refusal(create(accounts))["details"])
    gcp.constrain(constraint, False, on=PROJECT)
    assert (
        projects.getEffectiveOrgPolicy(resource=PARENT, body={"constraint": f"constraints/{constraint}"}).execute()["booleanPolicy"] == {}
    )
    create(accounts).execute()


def test_members_are_limited_to_the_allowed_customers(gcp, projects):
    email = gcp.add_account("brought")
    gcp.constrain(cloud.DOMAINS, ["C0other"])
    assert refusal(grant(projects, email))["status"] == "FAILED_PRECONDITION"
    gcp.constrain(cloud.DOMAINS, [cloud.CUSTOMER])
    grant(projects, email).execute()


def test_ancestors_and_their_roles(gcp, projects):
    gcp.bind(ROLE, "group:nodes@example.com", on=FOLDER)
    ancestors = [each["resourceId"] for each in projects.getAncestry(projectId=PROJECT).execute()["ancestor"]]
    assert [f"{each['type']}s/{each['id']}" for each in ancestors] == [PARENT, FOLDER, ORGANIZATION]
    for version in ("v2", "v3"):
        assert client(gcp, "cloudresourcemanager", version).folders().getIamPolicy(resource=FOLDER).execute()["bindings"][0]["role"] == ROLE
    for version, name in (("v1", {"projectId": PROJECT}), ("v3", {"name": PARENT})):
        manager = client(gcp, "cloudresourcemanager", version)
        assert "bindings" not in manager.organizations().getIamPolicy(resource=ORGANIZATION).execute()
        assert cloud.CUSTOMER in json.dumps(manager.organizations().get(name=ORGANIZATION).execute())
        assert manager.projects().get(**name).execute()["projectId"] == PROJECT
    assert client(gcp, "iam").roles().get(name=ROLE).execute()["includedPermissions"]


def test_listings_page(gcp, accounts):
    emails = [gcp.add_account(f"account-{number}") for number in range(21)]
    assert [len(page["accounts"]) for page in pages(accounts, "list", name=PARENT)] == [20, 1]
    gcp.trouble.page = True
    gcp.add_instance("one", emails[0])
    gcp.add_instance("two", zone="us-central1-b")
    fields = "nextPageToken,items/*/instances(name,serviceAccounts/email)"
    listed = list(pages(client(gcp, "compute").instances(), "aggregatedList", project=PROJECT, fields=fields))
    assert listed[0]["items"]["zones/us-central1-a"] == {"instances": [{"name": "one", "serviceAccounts": [{"email": emails[0]}]}]}
    assert listed[1]["items"]["zones/us-central1-b"] == {"instances": [{"name": "two"}]}


def test_throttling_and_lost_replies(gcp, accounts):
    def lose():
        raise Lost

    def attempt(account_id):
        # The transport may send again by itself, and then be told that the account exists.
        with pytest.raises((HttpError, HTTPException, ConnectionError)):
            create(accounts, account_id).execute()

    gcp.trouble.throttle = 1
    assert refusal(create(accounts))["code"] == 429
    gcp.trouble.throttle = 0
    gcp.after_write(1, lose)
    attempt("by-hook")
    gcp.trouble.drop = lambda request: request.is_write
    attempt("by-drop")
    assert len(gcp.accounts) == len(gcp.writes()) == 2


@pytest.mark.parametrize(
    "method, path, body, fault",
    [
        ("POST", f"/iam/v1/{PARENT}/serviceAccounts", {"accountId": "short"}, "account id"),
        ("POST", f"/iam/v1/{PARENT}/serviceAccounts", {"accountId": "long-enough", "serviceAccount": {"labels": {}}}, "no field labels"),
        ("POST", f"/iam/v1/{PARENT}/serviceAccounts", {"accountId": "long-enough", "serviceAccount": {"description": "é" * 129}}, "256"),
        ("GET", f"/iam/v1/{PARENT}/serviceAccounts?maxResults=1", None, "parameter maxResults"),
        ("POST", f"/iam/v1/{PARENT}:getIamPolicy", {}, "no discovery document"),
        ("POST", f"/cloudresourcemanager/v1/{FOLDER}:getIamPolicy", {}, "no discovery document"),
        ("POST", f"/cloudresourcemanager/v1/{PARENT}:setIamPolicy", {"policy": {"version": "3"}}, "integer"),
        ("POST", f"/cloudresourcemanager/v1/{PARENT}:setIamPolicy", {"policy": {"bindings": [{"role": ROLE}]}}, "members"),
        ("DELETE", f"/cloudresourcemanager/v1/{PARENT}", None, "not served"),
        ("GET", "/computeMetadata/v1/", None, "metadata"),
    ],
)
def test_a_request_outside_the_specification_is_a_fault(gcp, method, path, body, fault):
    response, _ = Http(gcp).request(
        gcp.url + path, method, None if body is None else json.dumps(body), {"content-type": "application/json"}
    )
    assert response.status in (400, 404)
    assert fault in gcp.faults.pop()
    assert not gcp.writes()


def test_another_key_is_a_fault(gcp, accounts):
    stranger = Http(gcp, Key(cloud.CALLER).file(PROJECT, gcp.url))
    with pytest.raises(HttpError, match="401"):
        accounts.list(name=PARENT).execute(http=stranger)
    assert "authentication" in gcp.faults.pop()
