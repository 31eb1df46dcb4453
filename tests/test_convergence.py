"""Nothing is made twice and nothing in use is removed, whatever else happens in the account."""

import contextlib
import json
import signal
import threading
import time

import pytest
import yaml
from bed import account, hosted
from bed.account import INFRA, allow, deny, iam_state, policy, tags
from bed.cli import CALLER, EXAMPLES
from bed.front import Faults
from bed.hosted import public_key
from bed.strict import Refusal
from test_hosted import arrange_link, link_state
from test_load_balancers import AS_NLB, BYO, PREFIX, ROUTER
from test_stack import Cluster

MANAGED = EXAMPLES / "install-config-managed.yaml"


class Job:
    """The arguments of one kind of work, and what the account holds after a quiet `apply` and before it."""

    def __init__(self, aws, cli, args, state):
        self.aws, self.cli, self.args, self.state = aws, cli, args, state
        self.before = state()
        self("apply")
        self.after, self.creates = state(), [each.operation for each in aws.writes()]
        self("destroy")

    def __call__(self, command, **options):
        return self.cli.json(command, *self.args, "--yes", **options)

    def start(self, *words):
        return self.cli.start(*words, *self.args)

    def settles(self):
        """One more run leaves what a quiet one does, and `destroy` leaves nothing."""
        self.aws.faults = Faults()
        self("apply")
        assert self.state() == self.after
        self("destroy")
        assert self.state() == self.before


def small_stack(aws, cli):
    cluster = Cluster(aws, cli).from_nothing("a")
    cluster.config["controlPlane"]["replicas"] = cluster.config["compute"][0]["replicas"] = 1
    cli.file("in/install-config.yaml", yaml.dump(cluster.config))
    return cluster


@pytest.fixture(params=["stack", "link", "balancers", "roles"])
def job(request, aws, cli):
    if request.param == "stack":
        cluster = small_stack(aws, cli)
        return Job(aws, cli, [cluster.folder], cluster.state)
    if request.param == "link":
        return Job(aws, cli, arrange_link(aws, cli)[:2], lambda: link_state(aws))
    if request.param == "balancers":
        account.network(aws)
        classic = cli.file("classic.json", service("classic", 1, type=None))
        return Job(aws, cli, [EXAMPLES / "infrastructure.yaml", classic, cli.variant(ROUTER, *AS_NLB)], lambda: account.state(aws))
    inputs = [cli.file("hosted.json", hosted_cluster("orders", BUCKET + "orders")), public_key(cli)]
    return Job(aws, cli, inputs, lambda: (iam_state(aws), objects(aws)))


def question(process):
    said = ""
    while "[y/N]" not in said:
        said += process.stdout.read(1) or pytest.fail(f"it asked nothing: {said}")


def test_lagging_listings_and_a_lost_reply_make_nothing_twice(job, aws):
    lost = {"ModifyVpcAttribute", "ModifyVpcEndpointServicePermissions", "RegisterTargets", "PutRolePolicy"}
    aws.faults = Faults(lag=1.5, drop=lambda request: request.operation in lost and not lost.remove(request.operation))
    job("apply")
    job.settles()


def test_a_new_vpc_that_no_listing_shows_is_not_made_again_after_a_failed_call(aws, cli):
    cluster, failures = small_stack(aws, cli), [Refusal("Unavailable", "try again", 503)]

    def refuse(request):
        # Only the VPC lags: waiting as long for everything else would take a minute.
        aws.consistency.made = [each for each in aws.consistency.made if each[1] == "vpcId"]
        if request.operation == "ModifyVpcAttribute" and failures:
            raise failures.pop()

    aws.faults = Faults(lag=8, refuse=refuse)
    cluster("apply")
    assert not failures and len(aws.sent("CreateVpc")) == 1


@pytest.mark.parametrize("after", [1, 6])
def test_a_rerun_that_cannot_see_what_an_interrupted_run_made(job, aws, after):
    writes = []

    def interrupt(request):
        writes.extend([request] * request.is_write)
        if request.is_write and len(writes) == after:
            first.send_signal(signal.SIGINT)

    aws.faults = Faults(lag=2, hold=interrupt)
    first = job.start("apply", "--yes")
    first.communicate(timeout=120)
    assert first.returncode in (0, 130)
    job("apply")
    job.settles()


def test_two_runs_at_once(job, aws):
    barriers = {operation: threading.Barrier(2) for operation in job.creates}

    def in_step(request):
        with contextlib.suppress(KeyError, threading.BrokenBarrierError):
            barriers[request.operation].wait(0.3)

    aws.faults = Faults(hold=in_step)
    for each in [job.start("apply", "--yes", "--timeout", 5) for _ in range(2)]:
        each.communicate(timeout=150)
    job.settles()


@pytest.mark.parametrize("command", ["apply", "destroy"])
def test_a_late_answer_does_not_carry_out_the_old_plan(job, aws, command):
    if command == "destroy":
        job("apply")
    waiting = job.start(command)
    question(waiting)
    job(command)
    writes = len(aws.writes())
    assert "Nothing to do" in waiting.communicate("y\n", timeout=120)[0]
    assert (waiting.returncode, len(aws.writes())) == (0, writes)


def test_a_plan_that_has_changed_is_put_to_the_user_again(aws, cli):
    cli("apply", MANAGED, "--yes")
    waiting = cli.start("destroy", MANAGED)
    question(waiting)
    aws.client("iam").untag_role(RoleName="ledger-worker-role", TagKeys=["tightship:cluster"])
    said = waiting.communicate("y\ny\n", timeout=60)[0]
    assert "[y/N]" in said and list(iam_state(aws)["roles"]) == ["ledger-worker-role"]


def test_a_provider_that_is_replaced_while_destroy_asks_stays(aws, cli):
    cluster, iam = cli.file("orders.json", hosted_cluster("orders", "https://" + hosted.ISSUER)), aws.client("iam")
    cli("apply", cluster, "--yes")
    waiting = cli.start("destroy", cluster)
    question(waiting)
    iam.delete_open_id_connect_provider(OpenIDConnectProviderArn=hosted.PROVIDER)
    iam.create_open_id_connect_provider(Url="https://" + hosted.ISSUER, ClientIDList=["openshift"], ThumbprintList=["0" * 40])
    waiting.communicate("y\ny\n", timeout=60)
    left = iam_state(aws)
    assert list(left["providers"]) == [hosted.PROVIDER] and not left["roles"]


def test_a_thing_is_confirmed_to_be_ours_just_before_it_is_deleted(aws, cli):
    cli("apply", MANAGED, "--yes")

    def adopt(request):
        if request.operation == "RemoveRoleFromInstanceProfile" and "worker" in request.params["RoleName"]:
            aws.client("iam").untag_role(RoleName="ledger-worker-role", TagKeys=["tightship:cluster"])

    aws.faults = Faults(hold=adopt)
    assert cli.json("destroy", MANAGED, "--yes").findings("not-ours")
    assert list(iam_state(aws)["roles"]) == ["ledger-worker-role"]


def test_ctrl_c_waits_for_the_calls_under_way_and_sends_no_more(aws, cli):
    def interrupt(request):
        if request.operation == "CreateRole":
            running.send_signal(signal.SIGINT) if request.params["RoleName"].endswith("worker-role") else None
            time.sleep(1)

    aws.faults = Faults(hold=interrupt)
    running = cli.start("apply", MANAGED, "--yes")
    said = running.communicate(timeout=60)[0]
    assert running.returncode == 130 and "done    iam:CreateRole role ledger-worker-role" in said and not aws.sent("PutRolePolicy")


def test_ctrl_c_during_a_launch_and_a_second_run_make_each_machine_once(aws, cli):
    cluster, interrupted, released = small_stack(aws, cli), threading.Event(), threading.Event()

    def interrupt(request):
        if request.operation == "RunInstances" and "master-0" in str(request.params["TagSpecifications"]) and not interrupted.is_set():
            interrupted.set()
            first.send_signal(signal.SIGINT)
            time.sleep(4)
            released.set()

    aws.faults = Faults(hold=interrupt)
    first = cli.start("apply", cluster.folder, "--yes")
    first.communicate(timeout=120)
    assert first.returncode == 130 and released.is_set()
    cluster("apply")
    assert sum(len(each["Instances"]) for each in cluster.ec2.describe_instances()["Reservations"]) == 3


def test_a_token_is_the_same_in_every_run_until_its_thing_is_gone(aws, cli):
    cluster = small_stack(aws, cli)

    def tokens():
        return {
            step["subject"]: step["params"]["ClientToken"] for step in cluster("plan").json["steps"] if step["action"] == "ec2:RunInstances"
        }

    first = tokens()
    assert first == tokens() and len(set(first.values())) == 3
    cluster("apply")
    assert {each["ClientToken"] for each in aws.sent("RunInstances")} == set(first.values())
    after = cluster.state()
    cluster.ec2.terminate_instances(InstanceIds=[cluster.machines()["worker-0"]["InstanceId"]])
    [(subject, token)] = tokens().items()
    assert token != first[subject]
    cluster("apply")
    assert cluster.state() == after


def twin_of(ec2, vpc):
    """What a second run leaves: another VPC with our tags, and a gateway, a subnet and a group of the same names."""

    def like(kind, thing):
        return {"TagSpecifications": [{"ResourceType": kind, "Tags": thing["Tags"]}]}

    ours = {"Filters": [{"Name": "vpc-id", "Values": [vpc["VpcId"]]}]}
    twin = ec2.create_vpc(CidrBlock=vpc["CidrBlock"], **like("vpc", vpc))["Vpc"]["VpcId"]
    [gateway] = ec2.describe_internet_gateways()["InternetGateways"]
    gateway = ec2.create_internet_gateway(**like("internet-gateway", gateway))["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=twin)
    ec2.allocate_address(Domain="vpc", **like("elastic-ip", ec2.describe_addresses()["Addresses"][0]))
    group = next(each for each in ec2.describe_security_groups(**ours)["SecurityGroups"] if each["GroupName"].endswith("-node"))
    ec2.create_security_group(GroupName=group["GroupName"], Description="twin", VpcId=twin, **like("security-group", group))
    subnet = ec2.describe_subnets(**ours)["Subnets"][0]
    return ec2.create_subnet(VpcId=twin, CidrBlock=subnet["CidrBlock"], AvailabilityZone="eu-west-2a", **like("subnet", subnet))["Subnet"]


def test_a_twin_goes_unless_it_is_used_or_the_caller_may_not_remove_it(aws, cli):
    cluster = small_stack(aws, cli)
    before, least = cluster.state(), cli.file("least.json", cluster("policy", "--caller", CALLER).json)
    cluster("apply")
    after, [vpc] = cluster.state(), [each for each in cluster.ec2.describe_vpcs()["Vpcs"] if not each["IsDefault"]]
    subnet = twin_of(cluster.ec2, vpc)
    spared = cluster("apply", "--policy", least, "--caller", CALLER)
    assert spared.actions == [] and subnet["VpcId"] in spared.findings("left-behind")[0]["message"]
    [theirs] = cluster.ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1, SubnetId=subnet["SubnetId"])["Instances"]
    assert cluster("apply").actions == ["ec2:ReleaseAddress"]
    cluster.ec2.terminate_instances(InstanceIds=[theirs["InstanceId"]])
    assert "ec2:DeleteVpc" in cluster("apply").actions and cluster.state() == after
    twin_of(cluster.ec2, vpc)
    cluster("destroy")
    assert cluster.state() == before


def test_destroy_outlasts_what_aws_says_while_a_dependency_goes_and_names_a_holder_under_its_policy(aws, cli):
    cluster = small_stack(aws, cli)
    before, least = cluster.state(), cluster("policy", "--for", "destroy", "--with-proof", "--caller", CALLER).json
    cluster("apply")
    refusals = {
        "ReleaseAddress": [("AuthFailure", "You do not have permission to access the specified resource.")] * 2,
        "DeleteSecurityGroup": [("InvalidGroup.InUse",)],
        "DeleteSubnet": [("DependencyViolation",)] * 100,
    }

    def refuse(request):
        if refusals.get(request.operation):
            raise Refusal(*refusals[request.operation].pop())

    aws.enforce(least)
    aws.faults = Faults(refuse=refuse)
    cluster("destroy", "--timeout", 2, code=3)
    assert aws.sent("DescribeNetworkInterfaces")
    refusals["DeleteSubnet"].clear()
    cluster("destroy")
    assert cluster.state() == before and not any(refusals.values())


BUCKET = "https://corp-oidc.s3.us-east-1.amazonaws.com/"


def hosted_cluster(name, issuer):
    document = hosted.cluster(brought=False, additionalAllowedPrincipals=[])
    document["metadata"]["name"] = name
    document["spec"] |= {"infraID": f"{name}-x7k2p", "issuerURL": issuer}
    return document


def objects(aws):
    s3 = aws.client("s3")
    return [
        each["Key"] for bucket in s3.list_buckets()["Buckets"] for each in s3.list_objects_v2(Bucket=bucket["Name"]).get("Contents", [])
    ]


@pytest.mark.parametrize("paths", [("orders", "billing"), ("shared", "shared")], ids=["one bucket", "one issuer"])
@pytest.mark.parametrize("first", [0, 1])
def test_what_clusters_share_goes_with_its_last_user(aws, cli, paths, first):
    key, s3 = public_key(cli), aws.client("s3")
    clusters = [
        cli.file(f"{name}.json", hosted_cluster(name, BUCKET + path)) for name, path in zip(("orders", "billing"), paths, strict=True)
    ]

    def served():
        [statement] = json.loads(s3.get_bucket_policy(Bucket="corp-oidc")["Policy"])["Statement"]
        assert {arn.partition("/")[2] for arn in statement["Resource"]} == set(objects(aws))
        assert {arn.split("/")[-1] for arn in iam_state(aws)["providers"]} == {each.split("/")[0] for each in objects(aws)}
        return {each.split("/")[0] for each in objects(aws)}

    for each in [*clusters, *clusters]:
        cli("apply", each, key, "--yes")
    assert served() == set(paths)
    cli("destroy", clusters[first], key, "--yes")
    assert served() == {paths[1 - first]}
    cli("destroy", clusters[1 - first], key, "--yes")
    assert not any(iam_state(aws).values()) and s3.list_buckets()["Buckets"] == []


def test_a_provider_stays_for_another_teams_role(aws, cli):
    cluster = cli.file("orders.json", hosted_cluster("orders", "https://" + hosted.ISSUER))
    cli("apply", cluster, "--yes")
    account.role(aws, "backup", trust=hosted.trusting())
    assert "`backup`" in cli.json("destroy", cluster, "--yes").findings("left-behind")[0]["message"]
    assert list(iam_state(aws)["providers"]) == [hosted.PROVIDER]


def test_a_brought_bucket_that_does_not_serve_the_documents_is_named(aws, cli):
    aws.client("s3").create_bucket(Bucket="corp-oidc")
    inputs = cli.file("orders.json", hosted_cluster("orders", BUCKET + "orders")), public_key(cli)
    assert cli.json("plan", *inputs).findings("issuer-unserved")
    public = policy(allow("s3:GetObject", "arn:aws:s3:::corp-oidc/*", Principal="*"))
    aws.client("s3").put_bucket_policy(Bucket="corp-oidc", Policy=json.dumps(public))
    assert not cli.json("plan", *inputs).findings("issuer-unserved")


def test_what_an_earlier_config_made_is_removed_or_named(aws, cli):
    cli("apply", cli.file("orders.json", hosted_cluster("orders", "https://oidc.example.com/odrers")), "--yes")
    corrected = cli.file("orders.json", hosted_cluster("orders", "https://oidc.example.com/orders"))
    refused = cli.json("plan", corrected, "--scp", cli.file("scp.json", policy(deny("iam:DeleteOpenIDConnectProvider"))))
    assert "odrers" in refused.findings("left-behind")[0]["message"]
    cli("apply", corrected, "--yes")
    assert [arn.split("/")[-1] for arn in iam_state(aws)["providers"]] == ["orders"]
    renamed = cli.file("settings.json", {"apiVersion": "tightship/v1", "kind": "Settings", "roles": {"name": "corp-{cluster}-{role}"}})
    former = set(iam_state(aws)["roles"])
    assert {each["message"].split("`")[1] for each in cli.json("apply", corrected, renamed, "--yes").findings("left-behind")} == former


def test_the_profile_of_a_pool_that_now_brings_another_is_named(aws, cli):
    cli("apply", MANAGED, "--yes")
    config = yaml.safe_load(MANAGED.read_text())
    config["compute"][0]["platform"] = {"aws": {"iamProfile": "ledger-master-profile"}}
    named = str(cli.json("plan", cli.file("config.json", config), code=None).findings("left-behind"))
    assert "ledger-worker-profile" in named and "ledger-worker-role" in named


def service(name, number, **annotations):
    given = {"type": "nlb", "healthcheck_port": "10256"} | annotations
    annotations = {PREFIX + key.replace("_", "-"): value for key, value in given.items() if value}
    metadata = {"name": name, "namespace": "shop", "uid": f"{number:08x}-0000-4000-8000-000000000000", "annotations": annotations}
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": metadata,
        "spec": {"type": "LoadBalancer", "ports": [{"port": 443, "nodePort": 31000 + number}]},
    }


@pytest.mark.parametrize("way", ["first", "second", "together", "changed"])
def test_a_health_rule_goes_with_its_last_load_balancer(aws, cli, way):
    group = account.network(aws)["group"]
    before, services = account.state(aws), [service("web", 1), service("api", 2)]

    def run(command, *documents):
        cli(command, EXAMPLES / "infrastructure.yaml", cli.file("services.json", list(documents)), "--yes")
        [found] = aws.client("ec2").describe_security_groups(GroupIds=[group])["SecurityGroups"]
        return 10256 in [each["FromPort"] for each in found["IpPermissions"]]

    assert run("apply", services[0]) and run("apply", services[1])
    if way == "changed":
        assert run("apply", service("web", 1, healthcheck_port="10257")) and not run("destroy", services[1])
    elif way != "together":
        assert run("destroy", services.pop(way == "second"))
    assert not run("destroy", *services) and account.state(aws) == before


@pytest.mark.parametrize(("release", "field", "profiles"), [("4.16", "iamRole", 0), ("4.17", "iamProfile", 2)])
def test_apply_writes_the_field_that_the_release_reads(aws, cli, release, field, profiles):
    cli("apply", MANAGED, "--yes", "--release", release, "--out", "out")
    written = yaml.safe_load((cli.folder / "out/install-config.yaml").read_text())
    for pool in (written["controlPlane"], *written["compute"]):
        assert {"iamRole", "iamProfile"} & set(pool["platform"]["aws"]) == {field}
    assert len(iam_state(aws)["profiles"]) == profiles
    assert not cli.json("check", "out", "--release", release).findings("field-unsupported")
    cli("destroy", MANAGED, "--yes")
    assert not any(iam_state(aws).values())


def test_service_endpoints_come_after_a_services_own_variable_and_before_the_general_one(aws, cli):
    config = yaml.safe_load(BYO.read_text())
    account.brought_roles(aws)
    config["platform"]["aws"]["serviceEndpoints"] = [{"name": name, "url": aws.url} for name in ("sts", "iam")]
    cli.env |= {"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "AWS_ENDPOINT_URL_ORGANIZATIONS": aws.url}
    args = ("apply", cli.file("config.json", config), "--infra-id", INFRA, "--yes", "--timeout", 1)
    cli(*args)
    assert len(iam_state(aws)["profiles"]) == 2
    cli.env["AWS_ENDPOINT_URL_STS"] = "http://127.0.0.1:9/sts"
    cli(*args, code=3)


def test_an_endpoint_is_put_only_in_its_services_zones(aws, cli):
    inputs = arrange_link(aws, cli, zones="bc")
    assert "where its service is not offered" in cli("apply", *inputs).text
    [[subnet]] = [each["SubnetIds"] for each in aws.sent("CreateVpcEndpoint")]
    assert aws.client("ec2").describe_subnets(SubnetIds=[subnet])["Subnets"][0]["AvailabilityZone"] == "us-east-1b"


def test_an_endpoint_with_no_subnet_in_its_services_zones_is_refused(aws, cli):
    assert "us-east-1c" in cli.json("apply", *arrange_link(aws, cli, zones="c"), code=1).findings("network-unusable")[0]["help"]
    assert not aws.writes()


def test_the_second_of_two_endpoints_goes(aws, cli):
    inputs, ec2 = arrange_link(aws, cli), aws.client("ec2")
    cli("apply", *inputs)
    after, [sent] = link_state(aws), aws.sent("CreateVpcEndpoint")
    assert tags(sent["TagSpecifications"][0]["Tags"])["tightship:cluster"]
    ec2.create_vpc_endpoint(**{key: value for key, value in sent.items() if key != "ClientToken"})
    assert cli.json("apply", *inputs).actions == ["ec2:DeleteVpcEndpoints"] and link_state(aws) == after


@pytest.mark.parametrize("obstacle", ["out/install-config.yaml/x", "out"])
def test_an_unwritable_out_is_found_before_the_first_write(aws, cli, obstacle):
    cli.file(obstacle, "")
    cli("apply", MANAGED, "--yes", "--out", "out", code=2)
    assert not aws.writes()
