"""`operator`, on a real API server of its own."""

import itertools
import json
import signal
import subprocess

import pytest
import yaml
from bed import account, operator
from bed.account import INFRA, state, tags
from bed.cli import CALLER, EXAMPLES, GUARDRAILS
from bed.hosted import PROGRAMS, REQUESTS, cluster
from bed.kube import WRITER, Server, binding, role, rule
from bed.operator import DEPLOY, PREFIX, Operator, eventually, node, put, service
from bed.running import machine_set
from bed.strict import Refusal
from test_hosted import LINKED, arrange_link, link_state
from test_load_balancers import BYO, ROUTER, refuse_tagging, rules

# Only for a change of leader, since a busy machine can cost a leader so short a Lease.
SHORT_LEASE = ("--lease-duration", 6)
MANAGED = {"annotations": {"tightship/managed": "true"}}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("operator"))
    started.own_config = operator.install(started)
    yield started
    started.stop()


@pytest.fixture(scope="module")
def defined(bare):
    operator.describe_cluster(bare)
    for kind in operator.DEFINITIONS:
        operator.define(bare, kind)
    return bare


class Scene:
    """The operators and objects of one test."""

    def __init__(self, kube, cli):
        self.kube, self.cli, self.operators, self.objects = kube, cli, [], []

    def start(self, *args, resync=1):
        env = {**self.cli.env, "KUBECONFIG": str(self.kube.own_config)}
        quick = ("--resync", resync, "--timeout", 1)
        self.operators.append(Operator(self.cli.folder / f"{len(self.operators)}.log", env, *quick, *args))
        return self.operators[-1]

    def put(self, manifest):
        self.objects.append(put(self.kube, manifest))
        return self.objects[-1]

    def network(self, aws):
        made = account.network(aws)
        for instance in made["nodes"]:
            self.put(node(instance))
        return made

    def get(self, made):
        code, found = self.kube.on("GET", made)
        return found if code == 200 else None

    def patch(self, made, **patch):
        assert self.kube.on("PATCH", made, patch)[0] == 200

    def condition(self, made, status, kind="LoadBalancerReady", reason=None):
        def find():
            conditions = self.get(made).get("status", {}).get("conditions", [])
            return [each for each in conditions if (each["type"], each["status"]) == (kind, status) and reason in (None, each["reason"])]

        return eventually(find)[0]

    def events(self, made, reason):
        listed = self.kube.request("GET", f"/api/v1/events?fieldSelector=involvedObject.uid={made['metadata']['uid']}")[1]
        return [each["message"] for each in listed["items"] if each["reason"] == reason]

    def event(self, made, reason):
        return eventually(lambda: self.events(made, reason))[0]

    def delete(self, made):
        self.kube.on("DELETE", made)
        eventually(lambda: not self.get(made))

    def close(self):
        for each in self.operators:
            each.stop()
            print(each.log.read_text())
        for each in self.objects:
            self.kube.on("PATCH", each, {"metadata": {"finalizers": None}})
            self.kube.on("DELETE", each)
        for each in self.operators:
            lines = [json.loads(line) for line in each.log.read_text().splitlines()]
            assert not [line for line in lines if "is forbidden" in line["message"]]


@pytest.fixture
def scene(defined, aws, cli):
    made = Scene(defined, cli)
    yield made
    made.close()


def under_own_policy(aws, cli, purpose="operator"):
    """Has the front enforce the operator's printed policy, and returns the flags that have the proof use it too."""
    policy = cli("policy", "--for", purpose, "--infra-id", INFRA).json
    aws.enforce(policy)
    account.role(aws, "AWSServiceRoleForElasticLoadBalancing", Path="/aws-service-role/elasticloadbalancing.amazonaws.com/")
    return "--policy", cli.file("policy.json", policy)


def test_it_starts_without_the_optional_kinds_and_takes_the_cluster_from_files(bare, aws, cli):
    scene = Scene(bare, cli)
    try:
        scene.network(aws)
        running = scene.start("--apply", BYO, "--infra-id", INFRA)
        scene.condition(scene.put(service("web")), "True")
        assert [running.get(path)[0] for path in ("/healthz", "/readyz", "/metrics", "/other")] == [200, 200, 200, 404]
        assert tags(aws.sent("CreateLoadBalancer")[0]["Tags"])["team"] == "payments"
        operator.define(bare, "HostedCluster")
        assert "does not exist" in scene.event(scene.put(cluster()), "BroughtMissing")
        assert running.stop() == 0
        assert bare.request("GET", "/apis/coordination.k8s.io/v1/namespaces/tightship/leases/tightship")[1]["spec"]["holderIdentity"] == ""
    finally:
        scene.close()


@pytest.mark.parametrize("kind", [{}, {"type": "nlb"}], ids=["classic", "nlb"])
def test_a_service_is_served_followed_and_removed_under_the_printed_policy(scene, aws, cli, kind):
    network = scene.network(aws)
    flags = under_own_policy(aws, cli)
    before = state(aws)
    aws.faults.refuse = refuse_tagging
    running = scene.start("--apply", *flags)
    made, theirs = scene.put(service("web", **kind)), scene.put(service("theirs", ours=False))
    scene.condition(made, "True")
    assert scene.get(made)["status"]["loadBalancer"]["ingress"][0]["hostname"].endswith("amazonaws.com")
    [created] = aws.sent("CreateLoadBalancer")
    assert tags(created["Tags"]).items() >= {"cost-center": "4711", "tightship:domain": "payments.example.com"}.items()
    assert not [request for request in aws.requests if request.operation in ("CreateTags", "AddTags")]
    aws.faults.refuse = None

    def targets():
        now = state(aws)
        return [len(each["Instances"]) for each in now["classic"]] + [len(each["Targets"]) for each in now["targets"]]

    assert targets() == [2]
    scene.patch(node(network["nodes"][0]), metadata={"labels": {"node.kubernetes.io/exclude-from-external-load-balancers": ""}})
    eventually(lambda: targets() == [1])
    spec = {"ports": [{"port": 8443}], "loadBalancerSourceRanges": ["198.51.100.0/24"]}
    scene.patch(made, spec=spec, metadata={"annotations": {PREFIX + "additional-resource-tags": "tier=web"}})
    eventually(lambda: all(text in str(state(aws)) for text in ("8443", "198.51.100", "'tier'")) and "0.0.0.0/0" not in ingress(aws))
    scene.patch(made, metadata={"annotations": {PREFIX + "additional-resource-tags": None}, "finalizers": None})
    eventually(lambda: "'tier'" not in str(state(aws)))
    running.rest(passes=4)
    writes, version = len(aws.writes()), scene.get(made)["metadata"]["resourceVersion"]
    running.rest(passes=4)
    assert (len(aws.writes()), scene.get(made)["metadata"]["resourceVersion"]) == (writes, version)
    assert len(scene.events(made, "Ready")) == 1 and "finalizers" not in scene.get(theirs)["metadata"]
    scene.patch(made, metadata={"annotations": {PREFIX + "healthcheck-interval": "nonsense"}})
    scene.condition(made, "False", reason="InvalidInput")
    scene.delete(made)
    assert state(aws) == before and not aws.denied() and not [each for each in aws.writes() if each.service == "iam"]


def test_the_first_load_balancer_of_an_account_makes_its_linked_role_under_the_printed_policy(scene, aws, cli):
    scene.network(aws)
    aws.enforce(cli("policy", "--for", "operator", "--infra-id", INFRA).json)
    scene.start("--apply")
    scene.condition(scene.put(service("web")), "True")
    assert not aws.denied()


def registered(aws):
    elbv2 = aws.client("elbv2")
    classic = [each["Instances"] for each in aws.client("elb").describe_load_balancers()["LoadBalancerDescriptions"]]
    groups = [
        elbv2.describe_target_health(TargetGroupArn=each["TargetGroupArn"]) for each in elbv2.describe_target_groups()["TargetGroups"]
    ]
    return [sorted(each["InstanceId"] for each in held) for held in classic] + [
        sorted(each["Target"]["Id"] for each in group["TargetHealthDescriptions"]) for group in groups
    ]


def test_a_node_that_leaves_costs_at_most_three_calls_for_each_load_balancer(scene, aws):
    first, second = scene.network(aws)["nodes"]
    running = scene.start("--apply", resync=300)
    ports = {"ports": [{"name": "a", "port": 80}, {"name": "b", "port": 443}]}
    made = [scene.put(service(f"web-{number}", spec=ports, **({"type": "nlb"} if number % 2 else {}))) for number in range(4)]
    assert [scene.condition(each, "True") for each in made]
    passes = running.metric("reconciles_total", "Node")
    aws.requests.clear()
    scene.delete(node(first))
    eventually(lambda: registered(aws) == [[second]] * 6 and running.metric("reconciles_total", "Node") > passes)
    assert len(aws.requests) <= 3 * len(made)


@pytest.mark.parametrize("kind", [{}, {"type": "nlb"}], ids=["classic", "nlb"])
@pytest.mark.parametrize("edit", [{"internal": "true"}, {"healthcheck-interval": "nonsense"}, {"type": "external"}], ids=str)
def test_targets_follow_the_nodes_after_an_edit_that_is_refused(scene, aws, kind, edit):
    first, second = account.network(aws)["nodes"]
    scene.put(node(first))
    scene.start("--apply", resync=300)
    scene.condition(made := scene.put(service("web", **kind)), "True")
    scene.patch(made, metadata={"annotations": {PREFIX + key: value for key, value in edit.items()}})
    scene.condition(made, "False")
    scene.put(node(second))
    eventually(lambda: registered(aws) == [[first, second]])
    scene.delete(node(first))
    eventually(lambda: registered(aws) == [[second]])


def test_what_was_just_made_and_is_not_listed_yet_is_not_orphaned(scene, aws):
    scene.network(aws)
    before, _ = state(aws), scene.start("--apply")
    aws.faults.lag = 6
    aws.faults.hold = lambda request: request.operation == "CreateSecurityGroup" and scene.kube.on("DELETE", service("web"))
    made = scene.put(service("web"))
    eventually(lambda: not scene.get(made))
    assert aws.sent("CreateSecurityGroup") and state(aws) == before


def ingress(aws):
    return str([each["IpPermissions"] for each in state(aws)["groups"]])


def test_a_health_rule_that_two_services_need_outlasts_the_first(scene, aws):
    group = scene.network(aws)["group"]
    scene.start("--apply", resync=300)
    health = {"type": "nlb", "healthcheck_port": "10256", "healthcheck_protocol": "HTTP", "healthcheck_path": "/healthz"}
    made = []
    for name in ("web", "api"):
        made.append(scene.put(service(name, **health)))
        scene.condition(made[-1], "True")
    for each, stays in zip(made, (True, False), strict=True):
        scene.delete(each)
        assert (10256 in [port for _, port, _ in rules(aws, group)]) == stays


def test_a_tag_is_noted_before_it_is_put_on(scene, aws):
    scene.network(aws)
    made, noted = scene.put(service("web", additional_resource_tags="tier=web")), []
    aws.faults.hold = lambda request: request.is_write and noted.append(scene.get(made)["metadata"]["annotations"].get("tightship/tags"))
    scene.start("--apply")
    scene.condition(made, "True")
    assert set(noted) == {"cost-center,tier"}


def test_the_events_of_a_burst_are_all_raised_once_even_if_the_operator_is_stopped(scene, aws):
    network = scene.network(aws)
    aws.client("ec2").create_security_group(GroupName="shared", Description="shared", VpcId=network["vpc"])
    made = [scene.put(service(f"web-{number}", security_groups="shared")) for number in range(24)]
    running = scene.start("--apply", "--max-calls", 2, resync=300)
    eventually(lambda: len(aws.sent("RegisterInstancesWithLoadBalancer")) >= 6)
    assert running.stop() == 0
    ready = [each for each in made if scene.get(each)["status"]["loadBalancer"]]
    assert len(ready) >= 6 and all(len(scene.events(each, "Changed")) == 1 for each in ready)
    scene.start("--apply", resync=300)
    for each in made:
        scene.event(each, "Ready")
        scene.event(each, "Changed")
    assert {len(scene.events(each, "Ready")) for each in made} == {1}


def test_a_service_that_stops_being_a_load_balancer_loses_it(scene, aws):
    scene.network(aws)
    before, _ = state(aws), scene.start("--apply")
    scene.condition(made := scene.put(service("web")), "True")
    scene.patch(made, spec={"type": "ClusterIP"})
    eventually(lambda: "finalizers" not in scene.get(made)["metadata"])
    assert state(aws) == before and not scene.get(made)["status"].get("conditions")


def test_nothing_is_left_of_balancers_that_go_together_fail_half_way_or_change_their_group(scene, aws):
    network = scene.network(aws)
    aws.client("ec2").create_security_group(GroupName="shared", Description="shared", VpcId=network["vpc"])
    before, _ = state(aws), scene.start("--apply")
    made = [scene.put(service(f"web-{number}", type="nlb")) for number in range(3)]
    assert [scene.condition(each, "True") for each in made]
    scene.patch(made[0], metadata={"annotations": {PREFIX + "security-groups": "shared"}})
    eventually(lambda: len(state(aws)["groups"]) == len(before["groups"]) + 2)

    def refuse(request):
        if request.operation == "CreateLoadBalancer":
            raise Refusal("TooManyLoadBalancers")

    aws.faults.refuse = refuse
    made.append(scene.put(service("half", type="nlb", security_groups="shared")))
    scene.condition(made[-1], "False", reason="QuotaReached")
    scene.condition(scene.put(service("other", type="external")), "False", reason="ServiceUnsupported")
    for each in made:
        scene.kube.on("DELETE", each)
    eventually(lambda: not any(map(scene.get, made)))
    assert state(aws) == before


def test_by_default_it_reports_once_and_writes_nothing(scene, aws, cli):
    scene.network(aws)
    account.role(aws, f"{INFRA}-master-role")
    flags = (*under_own_policy(aws, cli, "operator-report"), "--scp", GUARDRAILS / "scp-require-tag-on-create.json")
    scene.put(role("writer", "shop", WRITER))
    scene.put(binding("writer", "shop", "deployer"))
    running = scene.start(*flags)
    ours, theirs, hosted = scene.put(service("web")), scene.put(service("theirs", ours=False)), scene.put(cluster())
    escalating = scene.put(role("pki", "shop", rule("secrets", "get"), by="deployer"))
    assert "ec2:CreateSecurityGroup" in scene.event(ours, "Pending")
    eventually(lambda: "SecurityGroupNeedsCostCenter" in str(scene.events(theirs, "CallDenied")))
    assert "secrets" in scene.event(escalating, "RbacEscalation") and scene.event(hosted, "BroughtMissing")
    # An object's metrics follow the last of its Events.
    eventually(
        lambda: running.metric("findings", 'name="theirs"', "call-denied") == 2 and running.metric("pending_changes", 'name="web"') > 0
    )
    running.rest(passes=6)
    running.stop()
    scene.start(*flags).rest(passes=6)
    assert len(scene.events(ours, "Pending")) == len(scene.events(escalating, "RbacEscalation")) == 1
    scene.patch(role("writer", "shop"), rules=[WRITER, rule("secrets", "get")])
    assert scene.event(escalating, "Resolved")
    assert not [each for each in aws.requests if each.is_write] and not aws.denied() and "finalizers" not in scene.get(ours)["metadata"]


def test_drift_in_a_credentials_requests_role_is_reported(scene, aws, cli):
    request = next(yaml.safe_load_all(REQUESTS.read_text()))
    cli(
        "apply",
        BYO,
        cli.file("one.json", request),
        "--infra-id",
        INFRA,
        "--only",
        f"CredentialsRequest/{request['metadata']['name']}",
        "--yes",
    )
    running, made = scene.start("--apply", BYO), scene.put(request)
    running.rest("CredentialsRequest")
    assert not scene.events(made, "Drift")
    [name] = account.iam_state(aws)["roles"]
    aws.client("iam").delete_role_policy(RoleName=name, PolicyName=name)
    aws.requests.clear()
    assert "iam:PutRolePolicy" in scene.event(made, "Drift") and not aws.writes()


def test_a_denied_plan_names_the_statement_and_sends_nothing(scene, aws, cli):
    scene.network(aws)
    scp = account.policy(account.deny("elasticloadbalancing:CreateLoadBalancer", Sid="NoBalancers"))
    scene.start("--apply", "--scp", cli.file("scp.json", scp))
    made = scene.put(service("web"))
    assert "NoBalancers" in scene.condition(made, "False", reason="CallDenied")["message"]
    assert "NoBalancers" in scene.event(made, "CallDenied")
    scene.delete(made)
    assert not [each for each in aws.requests if each.is_write]


def test_a_rule_quota_is_a_named_condition(scene, aws):
    scene.network(aws)
    scene.start("--apply")

    def ranges(first, count):
        return {"loadBalancerSourceRanges": [f"198.51.{number}.0/24" for number in range(first, first + count)]}

    made = scene.put(service("web", spec=ranges(0, 40)))
    scene.condition(made, "False", reason="RuleQuotaReached")
    for first in (0, 100):
        scene.patch(made, spec=ranges(first, 25))
        eventually(lambda first=first: f"198.51.{first}.0" in ingress(aws))
        scene.condition(made, "True")


def test_the_finalizer_outlasts_a_restart_and_the_holder_is_named(scene, aws):
    network = scene.network(aws)
    before, first = state(aws), scene.start("--apply")
    scene.condition(made := scene.put(service("web")), "True")
    listeners, groups = (
        [{"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 80}],
        aws.sent("CreateLoadBalancer")[0]["SecurityGroups"],
    )
    aws.client("elb").create_load_balancer(
        LoadBalancerName="squatter", Listeners=listeners, Subnets=network["public"], SecurityGroups=groups
    )
    scene.kube.on("DELETE", made)
    assert "load balancer squatter" in scene.event(made, "StillHeld")
    first.stop()
    reporting = scene.start()
    assert scene.event(made, "CleanupWaits")
    reporting.stop()
    scene.start("--apply").rest(passes=1)
    assert scene.get(made)
    aws.client("elb").delete_load_balancer(LoadBalancerName="squatter")
    eventually(lambda: not scene.get(made))
    assert state(aws) == before


def arrange(scene, aws, cli, **spec):
    hosted, link = (yaml.safe_load(path.read_text()) for path in arrange_link(aws, cli)[:2])
    hosted["metadata"] |= MANAGED
    hosted["spec"] |= spec
    return scene.put(hosted), link


def test_a_private_cluster_with_role_paths_gets_its_endpoint(scene, aws, cli):
    hosted, link = arrange(scene, aws, cli)
    flags = under_own_policy(aws, cli)
    before, _, link = link_state(aws), scene.start("--apply", *flags), scene.put(link)
    assert scene.condition(link, "True", "AWSEndpointAvailable")["reason"] == "AWSSuccess"
    assert link_state(aws).items() >= LINKED.items() and not aws.sent("CreateTags")
    [endpoint], status = aws.client("ec2").describe_vpc_endpoints()["VpcEndpoints"], scene.get(link)["status"]
    assert (status["endpointID"], status["endpointServiceName"]) == (endpoint["VpcEndpointId"], endpoint["ServiceName"])
    assert status["dnsNames"] == ["api.orders.hypershift.local"] and status["dnsZoneID"].isalnum() and status["securityGroupID"]
    scene.condition(hosted, "True", "AWSEndpointServiceAvailable")
    scene.delete(hosted)
    eventually(lambda: "finalizers" not in scene.get(link)["metadata"])
    assert link_state(aws) == before and not aws.denied()


def test_upstream_is_not_fought_until_it_is_paused(scene, aws, cli):
    hosted, link = arrange(scene, aws, cli)
    deployment = next(yaml.safe_load_all((DEPLOY / "base/deployment.yaml").read_text()))
    scene.put(deployment | {"metadata": {"name": "operator", "namespace": "hypershift"}})
    scene.put(deployment | {"metadata": {"name": "control-plane-operator", "namespace": "clusters-orders"}})
    plane = scene.put({**link, "kind": "HostedControlPlane", "spec": {}})
    before, _, link = link_state(aws), scene.start("--apply"), scene.put(link)
    assert "hypershift-operator" in scene.event(link, "UpstreamActive")
    scene.patch(hosted, spec={"pausedUntil": "true"})
    eventually(lambda: "control-plane-operator" in str(scene.events(link, "UpstreamActive")))
    assert not aws.writes()
    scene.patch(plane, spec={"pausedUntil": "2999-01-01T00:00:00Z"})
    scene.condition(link, "True", "AWSEndpointAvailable")
    assert "status" not in scene.get(hosted)
    kept = {key: scene.get(link)["metadata"][key] for key in ("name", "annotations", "finalizers")}
    copy = scene.put({**link, "metadata": {**kept, "namespace": "clusters-billing"}})
    scene.kube.on("DELETE", copy)
    assert scene.event(copy, "BroughtMissing") and link_state(aws).items() >= LINKED.items()
    scene.delete(link)
    assert link_state(aws) == before


@pytest.mark.parametrize("last", [1, 4])
def test_a_leader_killed_in_mid_pass_leaves_no_duplicate_or_orphan(scene, aws, last):
    scene.network(aws)
    before, leader = state(aws), scene.start("--apply", *SHORT_LEASE)
    eventually(lambda: leader.metric("leader"))
    second, counter = scene.start("--apply"), itertools.count(1)

    def kill(request):
        is_last = request.is_write and next(counter) == last
        if is_last:
            leader.process.kill()
        return is_last

    eventually(lambda: second.get("/readyz")[0] == 200)
    assert second.metric("leader") == 0
    aws.faults.drop = kill
    kept, dropped = scene.put(service("kept", type="nlb")), scene.put(service("dropped"))
    assert leader.process.wait(30) == -9
    scene.kube.on("DELETE", dropped)
    scene.condition(kept, "True")
    eventually(lambda: not scene.get(dropped))
    assert [len(state(aws)[kind]) for kind in ("balancers", "targets", "classic", "groups")] == [1, 1, 0, 2]
    scene.delete(kept)
    assert state(aws) == before


def test_a_leader_that_was_frozen_gives_way(scene):
    first = scene.start(*SHORT_LEASE)
    eventually(lambda: first.metric("leader"))
    second = scene.start()
    first.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: second.metric("leader"))
    finally:
        first.process.send_signal(signal.SIGCONT)
    assert first.process.wait(10) == 3


def test_web_identity_credentials_refresh_and_calls_are_bounded(scene, aws, cli):
    scene.network(aws)
    token, arn = cli.file("token", "first"), account.role(aws, "tightship")
    del cli.env["AWS_ACCESS_KEY_ID"], cli.env["AWS_SECRET_ACCESS_KEY"]
    cli.env |= {"AWS_ROLE_ARN": arn, "AWS_WEB_IDENTITY_TOKEN_FILE": str(token)}
    aws.faults.session_seconds, aws.faults.delay = 122, 0.01
    running = scene.start("--apply", "--max-calls", 2)
    scene.condition(scene.put(service("web")), "True")
    token.write_text("second")
    eventually(lambda: aws.tokens[-1] == "second")
    assert aws.most_in_flight <= 3 and "second" not in running.log.read_text()


def test_the_manifests_build_and_pass_our_own_check(defined, cli):
    built = subprocess.run([PROGRAMS / "bin" / "kustomize", "build", DEPLOY / "apply"], check=True, capture_output=True, text=True).stdout
    [deployment] = [each for each in yaml.safe_load_all(built) if each["kind"] == "Deployment"]
    assert deployment["spec"]["template"]["spec"]["containers"][0]["args"][-1] == "--apply"
    assert defined.create(deployment, query="?dryRun=All&fieldValidation=Strict")[0] == 201
    cli("check", DEPLOY, "--strict", "--as", "admin", "--as-group", "system:masters")


def test_an_infrastructure_object_is_a_services_cluster_on_the_command_line_too(cli):
    result = cli.json("plan", "--offline", EXAMPLES / "infrastructure.yaml", ROUTER, "--caller", CALLER)
    assert "iam:CreateRole" not in result.actions and f'"{INFRA}"' in json.dumps(result.json["steps"][0])


def test_the_cluster_says_by_itself_what_its_machines_will_be_refused(scene, aws, cli):
    machines = machine_set(metadataServiceOptions={"authentication": "Optional"}, placement={"region": "us-east-1"})
    machines["metadata"]["labels"] = {}
    scene.objects.append(operator.hold(scene.kube, machines))
    scene.start("--scp", GUARDRAILS / "scp-require-imdsv2.json")
    infrastructure = scene.kube.request("GET", "/apis/config.openshift.io/v1/infrastructures/cluster")[1]
    eventually(lambda: [each for each in scene.events(infrastructure, "CallDenied") if "machine-api is refused `ec2:RunInstances`" in each])
    resolved = len(scene.events(infrastructure, "Resolved"))
    required = {"metadataServiceOptions": {"authentication": "Required"}}
    scene.patch(scene.objects[-1], spec={"template": {"spec": {"providerSpec": {"value": required}}}})
    eventually(lambda: len(scene.events(infrastructure, "Resolved")) > resolved)
