"""An organisation, a folder and its projects: what they hold, and what each served method does to them."""

import base64
import hashlib
import itertools
import json
import re
from copy import deepcopy

from .gcp_wire import Malformed, Refusal, error_info, sparse, violation

PROJECT, HOST_PROJECT = "example-project", "example-network"
FOLDER, ORGANIZATION, CUSTOMER = "folders/2222", "organizations/1111", "C0example"
CALLER = f"installer@{PROJECT}.iam.gserviceaccount.com"
PERMISSIONS = frozenset(
    [f"iam.serviceAccounts.{verb}" for verb in ("actAs", "create", "delete", "get", "list", "update")]
    + [f"iam.serviceAccountKeys.{verb}" for verb in ("create", "delete", "get", "list")]
    + [f"resourcemanager.projects.{verb}" for verb in ("get", "getIamPolicy", "setIamPolicy")]
    + ["resourcemanager.folders.getIamPolicy", "resourcemanager.organizations.getIamPolicy", "resourcemanager.organizations.get"]
    + ["compute.instances.list", "iam.roles.get", "orgpolicy.policy.get", "serviceusage.services.list"]
)
# A few permissions stand for each predefined role's hundreds.
ROLES = {
    "roles/artifactregistry.reader": ["artifactregistry.repositories.downloadArtifacts"],
    "roles/compute.instanceAdmin": ["compute.disks.create", "compute.instances.create", "compute.instances.get"],
    "roles/compute.networkAdmin": ["compute.forwardingRules.create", "compute.networks.get", "compute.subnetworks.use"],
    "roles/compute.networkUser": ["compute.networks.get", "compute.subnetworks.use"],
    "roles/compute.securityAdmin": ["compute.firewalls.create"],
    "roles/compute.viewer": ["compute.instances.get", "compute.networks.get"],
    "roles/storage.admin": ["storage.buckets.create", "storage.objects.get"],
    "roles/viewer": ["compute.instances.get", "compute.networks.get"],
}
ROLES["roles/compute.admin"] = sorted({each for held in ROLES.values() for each in held if each.startswith("compute.")})
ROLES["roles/owner"] = sorted({each for held in ROLES.values() for each in held})
NO_ACCOUNTS, MANAGED_NO_ACCOUNTS = "iam.disableServiceAccountCreation", "iam.managed.disableServiceAccountCreation"
NO_KEYS, MANAGED_NO_KEYS = "iam.disableServiceAccountKeyCreation", "iam.managed.disableServiceAccountKeyCreation"
DOMAINS = "iam.allowedPolicyMemberDomains"
# What holds where nobody has set a policy. For a list constraint, None allows every value.
CONSTRAINTS = dict.fromkeys((NO_ACCOUNTS, MANAGED_NO_ACCOUNTS, NO_KEYS, MANAGED_NO_KEYS, "iam.managed.allowedPolicyMembers"), False)
CONSTRAINTS |= {"iam.disableCrossProjectServiceAccountUsage": True, DOMAINS: None}
CONSTRAINTS |= dict.fromkeys(
    "storage.publicAccessPrevention "
    "compute.requireShieldedVm compute.disableGlobalLoadBalancing storage.uniformBucketLevelAccess compute.managed.vmExternalIpAccess "
    "compute.managed.vmCanIpForward compute.managed.trustedImageProjects compute.managed.restrictNonConfidentialComputing".split(),
    False,
)
CONSTRAINTS |= dict.fromkeys(
    "gcp.resourceLocations gcp.restrictServiceUsage gcp.restrictNonCmekServices gcp.restrictCmekCryptoKeyProjects "
    "storage.restrictAuthTypes "
    "compute.vmExternalIpAccess compute.vmCanIpForward compute.trustedImageProjects compute.restrictNonConfidentialComputing "
    "compute.restrictSharedVpcSubnetworks compute.restrictCloudNATUsage compute.restrictLoadBalancerCreationForTypes "
    "compute.requireVpcFlowLogs".split()
)
MEMBER = r"(user|group|serviceAccount):[^@\s?]+@[^@\s?]+|domain:\S+|principal(Set)?://\S+|deleted:\w+:\S+\?uid=\d+"


def full(name):
    return name if "/" in name else f"projects/{name}"


def grants(bindings):
    """Each role, condition and member of a policy. The service merges bindings and keeps no order."""
    return {(each["role"], json.dumps(each.get("condition"), sort_keys=True), member) for each in bindings for member in each["members"]}


def bindings(granted):
    groups = itertools.groupby(sorted(granted), lambda grant: grant[:2])
    return [
        sparse({"role": role, "members": [grant[2] for grant in group], "condition": json.loads(condition)})
        for (role, condition), group in groups
    ]


class Cloud:
    """Wherever a helper takes `on`, that is a project id, FOLDER or ORGANIZATION."""

    def empty(self):
        self.serial = itertools.count(1)
        self.accounts, self.instances, self.constraints, self.roles = {}, [], {}, {}
        # The custom constraints, by their short names. Each is enforced.
        self.custom, self.tags = {}, []
        # The services in which the caller holds all that an install needs.
        self.may_install = ("compute.", "dns.", "storage.")
        self.parents, self.numbers, self.grants, self.etags, self.audit_configs = {}, {}, {}, {}, {}
        # What the caller holds everywhere, and what it holds instead on one project, folder or organisation.
        # Under an account's e-mail address, what it holds there as well.
        self.permissions, self.permissions_on = set(PERMISSIONS), {}
        # The only roles that the caller may grant or revoke, as under a modifiedGrantsByRole condition. None for any.
        self.grantable = None
        self.disabled_services = set()
        # How many more requests are told that an account does not exist, by service and address. Each service learns on its own.
        self.hidden = {}
        for name, parent in ((ORGANIZATION, None), (FOLDER, ORGANIZATION), (PROJECT, FOLDER), (HOST_PROJECT, FOLDER)):
            self.add_container(name, parent)
        for role, permissions in ROLES.items():
            self.add_role(role, permissions)
        self.bind("roles/owner", "user:owner@example.com")

    def add_container(self, name, parent=FOLDER):
        """Adds a project or a folder, or moves one. With no parent it is outside the organisation."""
        self.parents[full(name)] = parent
        self.numbers.setdefault(full(name), str(100_000_000_000 + next(self.serial)))
        self.store(full(name), self.grants.get(full(name), set()))

    def add_account(self, account_id, project=PROJECT, roles=(), **fields):
        """Gives the e-mail address. `fields` are the API's: displayName, description, disabled."""
        email, unique = f"{account_id}@{project}.iam.gserviceaccount.com", str(10**20 + next(self.serial))
        given = {"name": f"projects/{project}/serviceAccounts/{email}", "projectId": project, "email": email}
        self.accounts[email] = given | {"uniqueId": unique, "oauth2ClientId": unique, "etag": "MDEwMjE5MjA="} | sparse(fields)
        for role in roles:
            self.bind(role, email, on=project)
        return email

    def remove_account(self, email):
        """Its bindings stay behind, naming a deleted member."""
        member, unique = f"serviceAccount:{email}", self.accounts.pop(email)["uniqueId"]
        for name, granted in self.grants.items():
            if held := {grant for grant in granted if grant[2] == member}:
                self.store(name, granted - held | {(*grant[:2], f"deleted:{member}?uid={unique}") for grant in held})

    def add_role(self, name, permissions, **fields):
        self.roles[name] = sparse({"name": name, "includedPermissions": list(permissions), "stage": "GA", "etag": "AA=="} | fields)

    def bind(self, role, member, on=PROJECT, condition=None):
        """A bare address is a service account's. A condition is an expression, or the whole object."""
        condition = {"title": "limited", "expression": condition} if isinstance(condition, str) else condition
        binding = {"role": role, "members": [member if ":" in member else f"serviceAccount:{member}"], "condition": condition}
        self.store(full(on), self.grants[full(on)] | grants([binding]))

    def audit(self, service="allServices", log_type="DATA_READ", on=PROJECT):
        self.audit_configs.setdefault(full(on), []).append({"service": service, "auditLogConfigs": [{"logType": log_type}]})
        self.store(full(on), self.grants[full(on)])

    def constrain(self, constraint, value=True, on=ORGANIZATION):
        """The value is a boolean, or for DOMAINS the allowed customers. The policy nearest to a project wins."""
        assert constraint in CONSTRAINTS, constraint
        self.constraints[full(on), constraint] = value

    def add_instance(self, name, email=None, zone="us-central1-a", project=PROJECT, status="RUNNING"):
        link = f"https://www.googleapis.com/compute/v1/projects/{project}/zones/{zone}"
        accounts = [{"email": email, "scopes": ["https://www.googleapis.com/auth/cloud-platform"]}] if email else []
        instance = {"kind": "compute#instance", "name": name, "zone": link, "selfLink": f"{link}/instances/{name}", "status": status}
        self.instances.append(sparse(instance | {"serviceAccounts": accounts}))

    def roles_of(self, email, on=PROJECT):
        """The roles bound right there, without a condition."""
        return {role for role, condition, member in self.grants[full(on)] if (condition, member) == ("null", f"serviceAccount:{email}")}

    def policy(self, on=PROJECT):
        """The policy at version 3, without its etag."""
        return sparse({"bindings": bindings(self.grants[full(on)]), "auditConfigs": deepcopy(self.audit_configs.get(full(on)))})

    def state(self):
        """All that a client can change. Etags are left out, so that a change which was undone compares equal."""
        return {"accounts": deepcopy(self.accounts), "policies": {name: self.policy(name) for name in self.grants}}

    def store(self, name, granted):
        self.grants[name] = granted
        self.etags[name] = base64.b64encode(b"\x07\x06\xfb\xff" + next(self.serial).to_bytes(4)).decode()

    def container(self, resource):
        """The project, folder or organisation that a name starts with. A project answers to its number too."""
        name = "/".join(resource.split("/")[:2])
        return next((known for known, number in self.numbers.items() if name == f"projects/{number}"), name)

    def ancestry(self, name):
        return [name, *self.ancestry(self.parents[name])] if name else []

    def effective(self, name, constraint):
        if constraint in self.custom:
            return True
        if constraint not in CONSTRAINTS:
            raise Malformed(f"unknown constraint {constraint}", "NOT_FOUND")
        found = (self.constraints[each, constraint] for each in self.ancestry(name) if (each, constraint) in self.constraints)
        return next(found, CONSTRAINTS[constraint])

    def held(self, name):
        if name not in self.parents:
            return set()
        return next((held for on, held in self.permissions_on.items() if full(on) == name), self.permissions)

    def authorize(self, request, permission, account=None):
        """Gives the container. One that does not exist is refused in the same words as one that is forbidden."""
        name = full(account["projectId"]) if account else self.container(request.resource)
        if permission in self.held(name) or (account and permission in self.permissions_on.get(account["email"], ())):
            return name
        raise denial(request, permission)

    def is_hidden(self, request, email):
        left = self.hidden.get((request.service, email), 0)
        self.hidden[request.service, email] = max(left - 1, 0)
        return left > 0

    def account(self, request, permission):
        _, project, _, key = request.resource.split("/")
        found = next((each for each in self.accounts.values() if key in (each["email"], each["uniqueId"])), None)
        if found and project != "-" and self.container(request.resource) != full(found["projectId"]):
            found = None
        if permission:
            self.authorize(request, permission, found)
        if found and not self.is_hidden(request, found["email"]):
            return found
        if project == "-" or (found and self.trouble.hide_as == 403):
            raise denial(request, permission or "iam.serviceAccounts.get")
        raise Refusal("NOT_FOUND", "Unknown service account")

    def page(self, request, items, size):
        """The items of one page, and the next token. The token needs escaping in a query, as real ones may."""
        token = request.params.get("pageToken") or "from+/0="
        if not (found := re.fullmatch(r"from\+/(\d+)=", token)):
            raise Malformed(f"invalid page token {token!r}")
        start = int(found[1])
        end = start + (1 if self.trouble.page else size)
        return items[start:end], f"from+/{end}=" if end < len(items) else None

    def get_account(self, request):
        return self.account(request, "iam.serviceAccounts.get")

    def list_accounts(self, request):
        name = self.authorize(request, "iam.serviceAccounts.list")
        own = [each for each in self.accounts.values() if full(each["projectId"]) == name and not self.is_hidden(request, each["email"])]
        accounts, token = self.page(request, own, min(request.params.get("pageSize") or 20, 100))
        return sparse({"accounts": accounts, "nextPageToken": token})

    def create_account(self, request):
        name = self.authorize(request, "iam.serviceAccounts.create")
        project, account_id = name.removeprefix("projects/"), request.body.get("accountId", "")
        if not re.fullmatch("[a-z][-a-z0-9]{4,28}[a-z0-9]", account_id):
            raise Malformed(f"invalid account id {account_id!r}")
        fields = assignable(request.body.get("serviceAccount", {}))
        if self.effective(name, NO_ACCOUNTS):
            raise violation(
                NO_ACCOUNTS, f"{name}/serviceAccounts/?configvalue=", "Service account creation is not allowed on this project."
            )
        if self.effective(name, MANAGED_NO_ACCOUNTS):
            constraint = f"constraints/{MANAGED_NO_ACCOUNTS}"
            detail = error_info("CUSTOM_ORG_POLICY_VIOLATION", customConstraints=constraint, resource=name)
            raise Refusal("FAILED_PRECONDITION", f"Operation denied by org policy on resource '{name}': [\"{constraint}\"].", detail)
        if f"{account_id}@{project}.iam.gserviceaccount.com" in self.accounts:
            raise Refusal("ALREADY_EXISTS", f"Service account {account_id} already exists within project {name}.")
        email = self.add_account(account_id, project, **fields)
        self.hidden |= {(service, email): self.trouble.hide for service in ("iam", "cloudresourcemanager")}
        return self.accounts[email]

    def patch_account(self, request):
        account = self.account(request, "iam.serviceAccounts.update")
        fields, mask = assignable(request.body.get("serviceAccount", {})), request.body.get("updateMask", "").split(",")
        if not set(mask) <= set(fields):
            raise Malformed(f"invalid update mask {mask}")
        changed = {name: fields[name] for name in mask}
        self.accounts[account["email"]] = sparse(account | changed)
        # Only the masked fields are sure to come back.
        return sparse({"name": account["name"]} | changed)

    def delete_account(self, request):
        self.remove_account(self.account(request, "iam.serviceAccounts.delete")["email"])
        return {}

    def test_account(self, request):
        account = self.account(request, None)
        held = {*self.held(full(account["projectId"])), *self.permissions_on.get(account["email"], ())}
        return tested(request, held, r"iam\.serviceAccount(?!s\.(create|list)$).*")

    def get_role(self, request):
        if not request.resource.startswith("roles/"):
            self.authorize(request, "iam.roles.get")
        if request.resource not in self.roles:
            raise Refusal("NOT_FOUND", f"The role named {request.resource} was not found.")
        return self.roles[request.resource]

    def test_project(self, request):
        name = self.container(request.resource)
        if name not in self.parents:
            raise denial(request, "resourcemanager.projects.get")
        asked = [each for each in request.body.get("permissions", []) if each.startswith(self.may_install)]
        return tested(request, {*self.held(name), *asked}, r"(?!resourcemanager\.(folders|organizations)\.).*")

    def get_project(self, request):
        name = self.authorize(request, "resourcemanager.projects.get")
        project, parent = {"projectId": name.removeprefix("projects/")}, self.parents[name]
        if request.document["version"] == "v3":
            return sparse(project | {"name": f"projects/{self.numbers[name]}", "state": "ACTIVE", "parent": parent})
        return sparse(project | {"projectNumber": self.numbers[name], "lifecycleState": "ACTIVE", "parent": parent and resource_id(parent)})

    def get_organization(self, request):
        name, owner = self.authorize(request, "resourcemanager.organizations.get"), {"directoryCustomerId": CUSTOMER}
        return {"name": name, "displayName": "example.com"} | (owner if request.document["version"] == "v3" else {"owner": owner})

    def list_tags(self, request):
        if request.params["parent"].removeprefix("//cloudresourcemanager.googleapis.com/") not in self.parents:
            raise Malformed("the parent is no project's full name")
        return sparse({"effectiveTags": self.tags})

    def get_ancestry(self, request):
        name = self.authorize(request, "resourcemanager.projects.get")
        return {"ancestor": [{"resourceId": resource_id(each)} for each in self.ancestry(name)]}

    def get_policy(self, request):
        name = self.authorize(request, f"resourcemanager.{request.operation}")
        return self.view(name, version(request.body.get("options", {}).get("requestedPolicyVersion", 0)))

    def view(self, name, requested):
        """Version 3 is given only when it is both asked for and needed. Below it, a condition turns into a suffix of the role."""
        policy = self.policy(name)
        conditional = [each for each in policy.get("bindings", []) if "condition" in each]
        for each in conditional if requested < 3 else []:
            each["role"] += "_withcond_" + hashlib.sha256(json.dumps(each.pop("condition")).encode()).hexdigest()[:20]
        return {"version": 3 if conditional and requested == 3 else 1, "etag": self.etags[name]} | policy

    def set_policy(self, request):
        name = self.authorize(request, "resourcemanager.projects.setIamPolicy")
        policy, mask = request.body.get("policy"), (request.body.get("updateMask") or "bindings,etag").split(",")
        if policy is None or not set(mask) <= {"bindings", "etag", "auditConfigs", "version"}:
            raise Malformed(f"no policy, or an invalid update mask {mask}")
        specified, old = version(policy.get("version", 0)), self.grants[name]
        check_bindings(policy.get("bindings", []), specified)
        if policy.get("etag") and policy["etag"].translate(str.maketrans("-_", "+/")) != self.etags[name]:
            raise Refusal("ABORTED", "There were concurrent policy changes. Please retry the whole read-modify-write.")
        if policy.get("etag") and specified < 3 and any(condition != "null" for _, condition, _ in old):
            raise Refusal("INVALID_ARGUMENT", f"Specified policy version ({specified}) must be at least 3.")
        # With no etag to stop it, a policy that was read below version 3 comes back without its conditions.
        given = {(role.partition("_withcond_")[0], *rest) for role, *rest in grants(policy.get("bindings", []))}
        new = given if "bindings" in mask else old
        if self.grantable is not None and not {role for role, _, _ in new ^ old} <= set(self.grantable):
            raise Refusal("PERMISSION_DENIED", "Policy update access denied.")
        if len(new) > 1500:
            raise Refusal("INVALID_ARGUMENT", "The policy has more than 1500 members.")
        for role in sorted({grant[0] for grant in new} - {grant[0] for grant in old} - set(self.roles)):
            raise Refusal("INVALID_ARGUMENT", f"Role {role} is not supported for this resource.")
        for member in sorted({member for _, _, member in new - old}):
            self.admit(request, name, member)
        if "auditConfigs" in mask:
            self.audit_configs[name] = policy.get("auditConfigs", [])
        self.store(name, new)
        return self.view(name, specified)

    def admit(self, request, name, member):
        """Refuses a new member that does not exist, or that the organisation shuts out."""
        kind, _, email = member.partition(":")
        if kind == "serviceAccount":
            if email not in self.accounts or self.is_hidden(request, email):
                raise Refusal("INVALID_ARGUMENT", f"Service account {email} does not exist.")
            ours = ORGANIZATION in self.ancestry(full(self.accounts[email]["projectId"]))
        else:
            ours = email.endswith("@example.com")
        allowed = self.effective(name, DOMAINS)
        if allowed is not None and not (ours and CUSTOMER in allowed):
            message = "One or more users named in the policy do not belong to a permitted customer."
            raise violation(DOMAINS, f"orgpolicy:{name}?configvalue={email}", message)

    def get_constraint_v1(self, request):
        name, given = self.authorize(request, "orgpolicy.policy.get"), request.body.get("constraint", "")
        if not given.startswith("constraints/"):
            raise Malformed(f"invalid constraint name {given!r}")
        value = self.effective(name, given.removeprefix("constraints/"))
        if isinstance(value, bool):
            # The specification does not promise that this older API sees managed constraints, so here it does not.
            return {"constraint": given, "booleanPolicy": sparse({"enforced": value and ".managed." not in given})}
        listed = {"allowedValues": list(value)} if value else {"allValues": "ALLOW" if value is None else "DENY"}
        return {"constraint": given, "listPolicy": listed}

    def get_constraint_v2(self, request):
        name, constraint = self.authorize(request, "orgpolicy.policy.get"), request.resource.rpartition("/")[2]
        value = self.effective(name, constraint)
        if isinstance(value, bool):
            rule = {"enforce": value}
        else:
            rule = {"values": {"allowedValues": list(value)}} if value else {"allowAll" if value is None else "denyAll": True}
        return {"name": f"projects/{self.numbers[name]}/policies/{constraint}", "spec": {"rules": [rule]}}

    def list_custom_constraints(self, request):
        return sparse({"customConstraints": list(self.custom.values())})

    def list_instances(self, request):
        name, size = self.authorize(request, "compute.instances.list"), request.params.get("maxResults") or 500
        if size > 500 or "filter" in request.params:
            raise Malformed("maxResults is at most 500, and this server evaluates no filter")
        instances, token = self.page(request, [each for each in self.instances if f"/{name}/" in each["zone"]], size)
        zones = {}
        for each in instances:
            zones.setdefault("zones/" + each["zone"].rpartition("/")[2], {"instances": []})["instances"].append(each)
        items = {"zones/us-east1-b": {"warning": {"code": "NO_RESULTS_ON_PAGE", "message": "no results"}}} | zones
        items = {scope: found for scope, found in items.items() if scope not in self.trouble.unreachable}
        if self.trouble.unreachable and not request.params.get("returnPartialSuccess"):
            raise Refusal("UNAVAILABLE", "A zone is unreachable.")
        listing = {"kind": "compute#instanceAggregatedList", "items": items, "nextPageToken": token}
        return sparse(listing | {"unreachables": list(self.trouble.unreachable)})

    SERVED = {
        "iam.projects.serviceAccounts.get": get_account,
        "iam.projects.serviceAccounts.list": list_accounts,
        "iam.projects.serviceAccounts.create": create_account,
        "iam.projects.serviceAccounts.patch": patch_account,
        "iam.projects.serviceAccounts.delete": delete_account,
        "iam.projects.serviceAccounts.testIamPermissions": test_account,
        "iam.roles.get": get_role,
        "iam.projects.roles.get": get_role,
        "iam.organizations.roles.get": get_role,
        "cloudresourcemanager.effectiveTags.list": list_tags,
        "cloudresourcemanager.projects.get": get_project,
        "cloudresourcemanager.projects.getAncestry": get_ancestry,
        "cloudresourcemanager.projects.getEffectiveOrgPolicy": get_constraint_v1,
        "cloudresourcemanager.projects.getIamPolicy": get_policy,
        "cloudresourcemanager.projects.setIamPolicy": set_policy,
        "cloudresourcemanager.projects.testIamPermissions": test_project,
        "cloudresourcemanager.folders.getIamPolicy": get_policy,
        "cloudresourcemanager.organizations.get": get_organization,
        "cloudresourcemanager.organizations.getIamPolicy": get_policy,
        "orgpolicy.projects.policies.getEffectivePolicy": get_constraint_v2,
        "orgpolicy.organizations.customConstraints.list": list_custom_constraints,
        "compute.instances.aggregatedList": list_instances,
    }


def denial(request, permission):
    if request.service == "cloudresourcemanager":
        return Refusal("PERMISSION_DENIED", "The caller does not have permission")
    if request.service == "compute":
        return Refusal("PERMISSION_DENIED", f"Required '{permission}' permission for '{request.resource}'")
    detail = error_info("IAM_PERMISSION_DENIED", "iam.googleapis.com", permission=permission)
    return Refusal("PERMISSION_DENIED", f"Permission '{permission}' denied on resource (or it may not exist).", detail)


def resource_id(name):
    kind, _, key = name.partition("/")
    return {"type": kind.removesuffix("s"), "id": key}


def assignable(account):
    for name, limit in (("displayName", 100), ("description", 256)):
        if len(account.get(name, "").encode()) > limit:
            raise Malformed(f"{name} is longer than {limit} bytes")
    return {name: account.get(name, "") for name in ("displayName", "description")}


def tested(request, held, applicable):
    asked = request.body.get("permissions", [])
    if len(asked) > 100:
        raise Malformed("more than 100 permissions")
    for permission in asked:
        if not re.fullmatch(r"\w+\.\w+\.\w+", permission) or not re.fullmatch(applicable, permission):
            raise Malformed(f"Permission {permission} is not valid for this resource.")
    return sparse({"permissions": [permission for permission in asked if permission in held]})


def version(number):
    if number not in (0, 1, 3):
        raise Malformed(f"invalid policy version {number}")
    return number or 1


def check_bindings(given, specified):
    for each in given:
        if not each.get("role") or not each.get("members") or not all(re.fullmatch(MEMBER, member) for member in each["members"]):
            raise Malformed(f"a binding needs a role and well-formed members: {each}")
        if "condition" in each and (specified < 3 or not each["condition"].get("expression")):
            raise Malformed(f"a condition needs an expression and policy version 3: {each}")
