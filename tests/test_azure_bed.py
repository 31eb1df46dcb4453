"""The Azure test server, driven by Microsoft's own clients, so that what it accepts does not rest on our reading of the protocol."""

import base64
import json
from types import SimpleNamespace

import pytest
import requests
from azure.core.exceptions import AzureError, ClientAuthenticationError, HttpResponseError
from azure.identity import ClientSecretCredential
from azure.mgmt.authorization.v2022_04_01 import AuthorizationManagementClient
from azure.mgmt.authorization.v2022_04_01.models import RoleAssignmentCreateParameters
from azure.mgmt.msi import v2022_01_31_preview, v2024_11_30
from azure.mgmt.resource.locks import ManagementLockClient
from azure.mgmt.resource.policy import PolicyClient
from azure.mgmt.resource.resources import ResourceManagementClient
from bed.azure import SECRET
from bed.azure_tenant import (
    CALLER,
    CLIENT,
    CONTRIBUTOR,
    MANAGEMENT_GROUP,
    OWNER,
    READER,
    SUBSCRIPTION,
    SUBSCRIPTION_SCOPE,
    TENANT,
    group_id,
    guid,
    role_id,
)

PLACE = {"location": "eastus"}
CLUSTER = group_id("cluster")
IDENTITY = f"{CLUSTER}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes"


@pytest.fixture
def bed(azure_server, monkeypatch):
    # These would send the client to a regional authority, or to the metadata service to learn its region.
    for name in ("AZURE_REGIONAL_AUTHORITY_NAME", "MSAL_FORCE_REGION"):
        monkeypatch.delenv(name, raising=False)
    azure_server.reset()
    yield azure_server
    assert not azure_server.faults, azure_server.faults[0]


def transport(bed):
    return {"connection_verify": str(bed.ca), "use_env_settings": False, "retry_connect": 0, "retry_read": 0, "retry_backoff_factor": 0}


def credential(bed, secret=SECRET):
    return ClientSecretCredential(TENANT, CLIENT, secret, authority=bed.url, disable_instance_discovery=True, **transport(bed))


@pytest.fixture
def sdk(bed):
    def client(kind):
        return kind(credential(bed), SUBSCRIPTION, base_url=bed.url, polling_interval=0, **transport(bed))

    resources, authorization = client(ResourceManagementClient), client(AuthorizationManagementClient)
    return SimpleNamespace(
        groups=resources.resource_groups,
        resources=resources.resources,
        identities=client(v2024_11_30.ManagedServiceIdentityClient).user_assigned_identities,
        preview=client(v2022_01_31_preview.ManagedServiceIdentityClient).user_assigned_identities,
        assignments=authorization.role_assignments,
        roles=authorization.role_definitions,
        denials=authorization.deny_assignments,
        policies=client(PolicyClient).policy_assignments,
        locks=client(ManagementLockClient).management_locks,
    )


def assign(sdk, principal, name=None, role=CONTRIBUTOR):
    body = RoleAssignmentCreateParameters(
        role_definition_id=role_id(role, CLUSTER), principal_id=principal, principal_type="ServicePrincipal", description="ours"
    )
    return sdk.assignments.create(CLUSTER, name or guid(), body)


def refusal(call, *args):
    with pytest.raises(HttpResponseError) as raised:
        call(*args)
    return raised.value.status_code, raised.value.error.code


def names(things):
    return sorted(thing.name for thing in things)


def test_a_token_names_the_caller(bed):
    token = credential(bed).get_token(f"{bed.url}/.default").token
    claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    assert (claims["oid"], claims["tid"]) == (CALLER, TENANT)
    with pytest.raises(ClientAuthenticationError, match="AADSTS7000215"):
        credential(bed, "wrong").get_token(f"{bed.url}/.default")


def test_things_are_made_read_and_deleted(bed, sdk):
    before = bed.state()
    assert refusal(sdk.identities.get, "cluster", "nodes") == (404, "ResourceGroupNotFound")
    sdk.groups.create_or_update("cluster", PLACE | {"tags": {"Owner": "us"}})
    assert refusal(sdk.groups.create_or_update, "cluster", {"location": "westus"}) == (409, "InvalidResourceGroupLocation")
    assert refusal(sdk.identities.get, "cluster", "nodes") == (404, "ResourceNotFound")
    identity = sdk.identities.create_or_update("cluster", "nodes", PLACE | {"tags": {"Owner": "us"}})
    assert sdk.identities.get("CLUSTER", "nodes").principal_id == identity.principal_id
    assert names(sdk.groups.list(filter="tagName eq 'owner' and tagValue eq 'us'")) == ["cluster"]
    assert [(each.name, each.tags) for each in sdk.resources.list(filter="tagName eq 'owner' and tagValue eq 'us'")] == [("nodes", None)]

    name = assign(sdk, identity.principal_id).name
    assert sdk.assignments.get(CLUSTER, name).description == "ours"
    assert refusal(assign, sdk, identity.principal_id) == (409, "RoleAssignmentExists")
    assert refusal(assign, sdk, identity.principal_id, name, READER) == (400, "RoleAssignmentUpdateNotPermitted")
    sdk.identities.delete("cluster", "nodes")
    assert sdk.assignments.delete(CLUSTER, name).name == name
    assert sdk.assignments.delete(CLUSTER, name) is None

    deletion = sdk.groups.begin_delete("cluster")
    deletion.result()
    assert [request.status for request in bed.sent("delete_group") + bed.sent("poll")] == [202, 202, 200]
    assert bed.state() == before


def test_listings_are_filtered_and_paged(bed, sdk):
    bed.trouble.page = True
    identities = [bed.add_identity("cluster", name) for name in ("one", "two")]
    for name in ("master", "worker"):
        bed.add_machine("cluster", name, identities[0])
    bed.grant_only()
    bed.add_assignment(bed.add_member(bed.add_member()), OWNER, MANAGEMENT_GROUP, name="inherited")
    bed.add_assignment(CALLER, READER, CLUSTER, name="below")
    bed.add_assignment(identities[0], READER, name="other")
    bed.add_denial(["*/delete"], CLUSTER, exclude=[CALLER])
    bed.add_policy("above", MANAGEMENT_GROUP, mode="DoNotEnforce", not_scopes=[CLUSTER])
    bed.add_policy("below", CLUSTER)
    bed.add_lock(CLUSTER)

    assert names(sdk.identities.list_by_subscription()) == ["one", "two"]
    assert names(sdk.resources.list_by_resource_group("cluster")) == ["master", "one", "two", "worker"]
    assert names(sdk.preview.list_associated_resources("cluster", "one")) == ["master", "worker"]
    for wanted, found in {
        "atScope()": ["inherited", "other"],
        f"assignedTo('{CALLER}')": ["below", "inherited"],
        f"atScope() and assignedTo('{CALLER}')": ["inherited"],
        f"principalId eq '{CALLER}'": ["below"],
    }.items():
        assert names(sdk.assignments.list_for_scope(SUBSCRIPTION_SCOPE, filter=wanted)) == found
    [denial] = sdk.denials.list_for_scope(CLUSTER, filter="atScope()")
    assert (denial.principals[0].type, denial.exclude_principals[0].id) == ("SystemDefined", CALLER)
    [policy] = sdk.policies.list(filter="atScope()")
    assert (policy.properties.enforcement_mode, policy.properties.not_scopes) == ("DoNotEnforce", [CLUSTER])
    assert [lock.level for lock in sdk.locks.list_by_scope(CLUSTER)] == ["CanNotDelete"]
    assert "Microsoft.Authorization/*/Write" in sdk.roles.get_by_id(role_id(CONTRIBUTOR, "/")).permissions[0].not_actions
    assert not bed.writes


def test_roles_denials_policies_and_locks_are_enforced(bed, sdk):
    identity = bed.add_identity("cluster", "nodes")["properties"]["principalId"]
    bed.grant_only(CONTRIBUTOR)
    assert refusal(assign, sdk, identity) == (403, "AuthorizationFailed")
    team = bed.add_member()
    bed.add_assignment(team, bed.add_role("assigner", ["microsoft.authorization/*/write"]), MANAGEMENT_GROUP)
    denial = bed.add_denial(["*/write"], principals=[team])
    assert refusal(assign, sdk, identity) == (403, "DenyAssignmentAuthorizationFailed")
    denial["properties"]["doNotApplyToChildScopes"] = True
    assign(sdk, identity)
    bed.add_policy("tagged", denies=lambda request: "tags" not in request.body)
    assert refusal(sdk.groups.create_or_update, "other", PLACE) == (403, "RequestDisallowedByPolicy")
    bed.add_lock(IDENTITY)
    assert refusal(sdk.groups.begin_delete, "cluster") == (409, "ScopeLocked")
    assert [request.operation for request in bed.writes] == ["put_assignment"]


def test_it_misbehaves_on_demand(bed, sdk):
    bed.add_group("cluster")
    bed.trouble.throttle_next = bed.trouble.hide = bed.trouble.hide_principal = bed.trouble.retry_after = 1
    principal = sdk.identities.create_or_update("cluster", "nodes", PLACE).principal_id
    assert [request.status for request in bed.requests] == [429, 201]
    assert refusal(sdk.identities.get, "cluster", "nodes") == (404, "ResourceNotFound")
    sdk.identities.get("cluster", "nodes")
    assert refusal(assign, sdk, principal) == (400, "PrincipalNotFound")

    seen = []
    for interrupt in (bed.before_write, bed.after_write):
        interrupt(2, lambda: seen.append(len(bed.assignments(principal))), lose=True)
        with pytest.raises(AzureError, match="Connection aborted"):
            assign(sdk, principal)
    assert seen == [0, 1] and len(bed.writes) == 2


@pytest.mark.parametrize(
    ("target", "body", "code"),
    [
        (CLUSTER, PLACE, "MissingApiVersionParameter"),
        (f"{IDENTITY}?api-version=2022-04-01", PLACE, "InvalidApiVersionParameter"),
        (f"{IDENTITY}/more?api-version=2024-11-30", PLACE, "InvalidResourceType"),
        (f"{IDENTITY}?api-version=2024-11-30&force=1", PLACE, "UnsupportedQuery"),
        (f"{IDENTITY}.1?api-version=2024-11-30", PLACE, "BadRequest"),
        (f"{IDENTITY}?api-version=2024-11-30", PLACE | {"properties": {"principalId": CALLER}}, "InvalidRequestContent"),
        (f"{CLUSTER}?api-version=2025-04-01", {}, "LocationRequired"),
        (f"{CLUSTER}?api-version=2025-04-01", PLACE | {"name": "cluster"}, "InvalidRequestContent"),
        (f"{CLUSTER}?api-version=2025-04-01", PLACE | {"tags": {"count": 1}}, "InvalidRequestContent"),
        (f"{CLUSTER}?api-version=2025-04-01", PLACE | {"tags": {"a/b": "c"}}, "InvalidTagNameCharacters"),
    ],
)
def test_a_malformed_request_is_a_fault(bed, target, body, code):
    bed.add_group("cluster")
    with requests.Session() as session:
        session.trust_env = False
        reply = session.put(bed.url + target, json=body, headers={"Authorization": f"Bearer {bed.token()}"}, verify=bed.ca)
    assert reply.json()["error"]["code"] == code
    assert code in bed.faults.pop() and not bed.writes
