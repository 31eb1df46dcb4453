"""A cluster's whole infrastructure."""

import base64
import itertools
import json
import random
import re
import shutil

import pytest
import yaml
from bed import account, hosted
from bed.account import allow, deny, tags
from bed.cli import CALLER, EXAMPLES, GUARDRAILS
from bed.front import Faults
from bed.strict import alive
from test_export import TOOLS, run_script, run_tofu

EXAMPLE, INFRA, REGION = EXAMPLES / "private-cluster", "ledger-x7k2p", "eu-west-2"
SCPS = [json.loads(path.read_text()) for path in GUARDRAILS.iterdir()]


def client(aws):
    return lambda service: aws.client(service, REGION)


class Cluster:
    """The example, as a test changes it."""

    def __init__(self, aws, cli):
        self.aws, self.cli, self.ec2 = aws, cli, aws.client("ec2", REGION)
        self.folder = shutil.copytree(EXAMPLE, cli.folder / "in")
        self.config = yaml.safe_load((EXAMPLE / "install-config.yaml").read_text())
        self.platform, self.master = self.config["platform"]["aws"], self.config["controlPlane"]["platform"]["aws"]
        account.boundary(aws)

    def bring(self):
        for pool in ("master", "worker", "bootstrap"):
            account.role(self.aws, f"corp-ledger-{pool}-role", Path="/platform/", PermissionsBoundary=account.BOUNDARY)
        self.vpc = self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.platform["vpc"]["subnets"] = [{"id": self.subnet(number, zone)} for number, zone in enumerate("abc")]
        return self

    def subnet(self, number, zone):
        return self.ec2.create_subnet(VpcId=self.vpc, CidrBlock=f"10.0.{number}.0/24", AvailabilityZone=REGION + zone)["Subnet"]["SubnetId"]

    def from_nothing(self, zones="ab"):
        """A public cluster with its own VPC and roles."""
        del self.platform["vpc"], self.config["publish"], self.master["iamRole"], self.config["compute"][0]["platform"]["aws"]["iamRole"]
        self.platform["defaultMachinePlatform"] = {"zones": [REGION + zone for zone in zones]}
        self.aws.client("route53").create_hosted_zone(Name="example.com", CallerReference="theirs")
        return self

    def __call__(self, *args, **options):
        (self.folder / "install-config.yaml").write_text(yaml.dump(self.config))
        return self.cli.json(*args, self.folder, *["--yes"] * (args[0] in ("apply", "destroy")), **options)

    def machines(self):
        return {tags(each["Tags"])["Name"].removeprefix(INFRA + "-"): each for each in alive(client(self.aws))}

    def state(self):
        """All that the account holds, with generated ids and addresses taken out."""
        ec2, elb, dns, s3 = map(client(self.aws), ("ec2", "elbv2", "route53", "s3"))
        found = {"iam": account.iam_state(self.aws), "machines": alive(client(self.aws))}
        kinds = "vpcs subnets route_tables internet_gateways addresses nat_gateways vpc_endpoints security_groups volumes"
        for kind in kinds.split():
            [items] = [value for value in getattr(ec2, f"describe_{kind}")().values() if isinstance(value, list)]
            found[kind] = [each for each in items if each.get("State") != "deleted"]
        # moto keeps these of a deleted VPC, and the associations of a deleted subnet.
        vpcs = [each["VpcId"] for each in found["vpcs"]]
        found["security_groups"] = [each for each in found["security_groups"] if each["GroupName"] != "default" or each["VpcId"] in vpcs]
        found["balancers"] = [
            (each, elb.describe_listeners(LoadBalancerArn=each["LoadBalancerArn"])["Listeners"])
            for each in elb.describe_load_balancers()["LoadBalancers"]
        ]
        found["targets"] = {
            each["TargetGroupName"]: len(elb.describe_target_health(TargetGroupArn=each["TargetGroupArn"])["TargetHealthDescriptions"])
            for each in elb.describe_target_groups()["TargetGroups"]
        }
        found["zones"] = {
            zone["Name"]: {
                "names": [
                    f"{each['Type']} {each['Name']}"
                    for each in dns.list_resource_record_sets(HostedZoneId=zone["Id"])["ResourceRecordSets"]
                ],
                "tags": tags(
                    dns.list_tags_for_resource(ResourceType="hostedzone", ResourceId=zone["Id"].split("/")[-1])["ResourceTagSet"]["Tags"]
                ),
            }
            for zone in dns.list_hosted_zones()["HostedZones"]
        }
        found["buckets"] = {each["Name"]: s3.list_objects_v2(Bucket=each["Name"])["KeyCount"] for each in s3.list_buckets()["Buckets"]}
        return plain(found)


def plain(value):
    if isinstance(value, dict):
        passing = "Time|DnsName|DNSName|Address|PublicIp|ClientToken|^Id$|CreationTimestamp"
        return {key: plain(item) for key, item in value.items() if not re.search(passing, key)}
    if isinstance(value, list | tuple):
        return sorted(map(plain, value), key=repr)
    return re.sub(r"\b[a-z-]+-[0-9a-f]{8,}\b|/[0-9a-f]{15,}\b", "ID", value) if isinstance(value, str) else value


@pytest.fixture
def cluster(aws, cli):
    return Cluster(aws, cli)


def test_the_example_applies_under_every_guardrail_that_refuses_the_installer(cluster, aws, cli):
    who = ("--caller", CALLER, "--scp", GUARDRAILS)
    assert "installer" in {each["actor"] for each in cli.json("check", EXAMPLE, *who, code=1).findings("call-denied")}
    assert not cli.json("plan", "--offline", EXAMPLE, *who).findings("call-denied")
    before = cluster.bring().state()
    policies = {goal: cluster("policy", "--for", goal, "--with-proof", *who).json for goal in ("apply", "destroy")}
    aws.enforce(policies["apply"], SCPS)
    result = cluster("apply", *who, "--policy", cli.file("apply.json", policies["apply"]))
    assert {step["verdict"] for step in result.json["steps"]} == {"allowed"} and "not-a-real" not in result.text
    assert f"kubernetes.io/cluster/{INFRA}=shared" in result.findings("subnet-tag-needed")[0]["help"]
    assert not aws.sent("CreateRole") and not aws.sent("CreateTags") and cluster.state()["subnets"][0].get("Tags", []) == []
    machines, profiles = cluster.machines(), account.iam_state(aws)["profiles"]
    assert {name: profiles[each["IamInstanceProfile"]["Arn"].split("/")[-1]]["roles"] for name, each in machines.items()} == {
        name: [f"corp-ledger-{'worker' if 'worker' in name else 'master'}-role"]
        for name in ("bootstrap", "master-0", "master-1", "master-2", "worker-0", "worker-1")
    }
    assert {machines[f"master-{number}"]["Placement"]["AvailabilityZone"][-1] for number in range(3)} == set("abc")
    launches = aws.sent("RunInstances")
    assert tags(launches[0]["TagSpecifications"][0]["Tags"])["Name"].endswith("bootstrap")
    for launch in launches:
        born = {each["ResourceType"] for each in launch["TagSpecifications"] if tags(each["Tags"])["cost-center"] == "4712"}
        assert born == {"instance", "volume", "network-interface"} and not launch["NetworkInterfaces"][0]["AssociatePublicIpAddress"]
    assert (EXAMPLE / "install/worker.ign").read_bytes() in [base64.b64decode(each["UserData"]) for each in launches]
    [stored], [policy] = aws.sent("PutObject"), aws.sent("PutBucketPolicy")
    assert stored["Body"] == (EXAMPLE / "install/bootstrap.ign").read_text() and "role/platform/corp-ledger-master-role" in policy["Policy"]
    assert [each["Scheme"] for each in aws.sent("CreateLoadBalancer")] == ["internal"]
    assert cluster("apply", *who).actions == []
    aws.enforce(policies["destroy"], SCPS)
    for flags in (["--bootstrap"], []):
        result = cluster("destroy", *flags, *who, "--policy", cli.file("destroy.json", policies["destroy"]))
        assert {step["verdict"] for step in result.json["steps"]} == {"allowed"}
    assert cluster.state() == before
    # What is refused are looks that no plan depends on.
    assert not [refusal for refusal in aws.denied() if not refusal.startswith("iam:Get")]


def test_a_public_cluster_from_nothing_under_its_least_policy(cluster, aws, cli):
    cluster.from_nothing().master["rootVolume"] = {"size": 200, "kmsKeyARN": f"arn:aws:kms:{REGION}:111122223333:key/1234"}
    before, policies = cluster.state(), {goal: cluster("policy", "--for", goal, "--caller", CALLER).json for goal in ("apply", "destroy")}
    assert "kms:CreateGrant" in str(policies["apply"])
    aws.enforce(policies["apply"])
    cluster("apply")
    made = cluster.state()
    assert [len(made[kind]) - len(before[kind]) for kind in ("subnets", "nat_gateways", "vpc_endpoints", "balancers")] == [4, 2, 1, 2]
    assert made["targets"] == {f"{INFRA}-{name}": 4 for name in ("aint", "sint", "aext")}
    assert "A api.ledger.example.com." in made["zones"]["example.com."]["names"]
    assert (
        made["zones"]["ledger.example.com."]["tags"].items() >= {"Name": f"{INFRA}-int", f"kubernetes.io/cluster/{INFRA}": "owned"}.items()
    )
    assert f"openshift-bootstrap-data-{INFRA}/bootstrap.ign" in str(made["iam"]["roles"][f"corp-{INFRA}-bootstrap-role"])
    groups = {each["GroupName"]: each["IpPermissions"] for each in made["security_groups"]}
    ports = {name: {(rule["IpProtocol"], rule.get("FromPort")) for rule in groups[f"{INFRA}-{name}"]} for name in ("controlplane", "node")}
    assert ports["controlplane"] - ports["node"] == {("tcp", 2379), ("tcp", 6443), ("tcp", 22623)} and ("udp", 6081) in ports["node"]
    assert "0.0.0.0/0" not in str(groups) and cluster("apply").actions == []
    aws.enforce(policies["destroy"])
    cluster("destroy", "--bootstrap")
    after = cluster.state()
    assert "bootstrap" not in str(after) and set(after["targets"].values()) == {3} and len(after["machines"]) == 5
    aws.enforce(policies["apply"])
    assert cluster("apply").actions == []
    cluster.config["publish"] = "Internal"
    assert "to the internet" in cluster("apply", code=1).findings("replacement-needed")[0]["message"]
    aws.enforce(policies["destroy"])
    cluster("destroy")
    assert cluster.state() == before


@pytest.mark.parametrize("seed", range(2))
def test_killed_at_any_write_it_ends_the_same(cluster, aws, cli, seed):
    cluster.from_nothing("a").config["compute"][0]["replicas"] = cluster.config["controlPlane"]["replicas"] = 1
    commands, expected, rng = (["apply"], ["destroy", "--bootstrap"], ["destroy"]), [], random.Random(seed)
    for command in commands:
        writes = len(cluster(*command).actions)
        expected.append((cluster.state(), writes))
    for command, (state, writes) in zip(commands, expected, strict=True):
        counter, fatal = itertools.count(1), rng.sample(range(1, writes // 2 + 1), min(4, writes // 2))
        fatal.append(rng.randrange(writes // 2, writes))

        def kill(request, counter=counter, fatal=fatal):
            is_fatal = request.is_write and next(counter) in fatal
            if is_fatal:
                cli.process.kill()
            return is_fatal

        aws.faults = Faults(drop=kill)
        codes = [cluster(*command, code=None).code]
        while codes[-1] == -9:
            codes.append(cluster(*command, code=None).code)
        assert codes[0] == -9 and codes[-1] == 0 and cluster.state() == state, (command, fatal)


def test_a_create_whose_reply_is_lost_and_that_shows_late_is_not_repeated(cluster, aws):
    cluster.from_nothing("a")
    aws.faults.drop, unseen = lambda request: request.operation == "CreateVpc", iter(range(3))
    aws.faults.blank = lambda request: request.operation == "DescribeVpcs" and aws.sent("CreateVpc") and next(unseen, None) is not None
    cluster("apply")
    assert len(aws.sent("CreateVpc")) == 1


def test_a_bucket_without_tags_is_not_ours_and_ours_has_them_from_birth(cluster, aws, cli):
    name, s3 = f"openshift-bootstrap-data-{INFRA}", aws.client("s3", REGION)
    s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": REGION})
    assert name in cluster.from_nothing("a")("apply", code=1).findings("not-ours")[0]["message"]
    cluster("destroy")
    assert not aws.writes()
    s3.delete_bucket(Bucket=name)
    aws.faults.drop = lambda request: request.operation == "CreateBucket" and not cli.process.kill()
    cluster("apply", code=-9)
    assert cluster.state()["buckets"] == {name: 0} and not aws.sent("PutBucketTagging")
    cluster("destroy")
    assert cluster.state()["buckets"] == {}


def test_a_machine_is_never_replaced_and_what_the_cluster_made_is_named(cluster, aws):
    cluster.bring()
    extra = cluster.ec2.create_security_group(GroupName="corp", Description="corp", VpcId=cluster.vpc)["GroupId"]
    (cluster.folder / "settings.yaml").write_text(
        (EXAMPLE / "settings.yaml").read_text().replace("roles:", "roles:\n  bootstrap: corp-ledger-bootstrap-role")
    )
    cluster("apply")
    machines = cluster.machines()
    assert machines["bootstrap"]["IamInstanceProfile"]["Arn"].endswith("bootstrap-profile")
    for change in ({"type": "m7i.xlarge"}, {"amiID": "ami-0fedcba9876543210"}, {"rootVolume": {"size": 300}}, {"zones": [REGION + "a"]}):
        cluster.master |= change
        assert "terminate" in cluster("apply", code=1).findings("replacement-needed")[0]["help"]
        cluster.master.pop(*change)
    cluster.ec2.terminate_instances(InstanceIds=[machines["master-1"]["InstanceId"]])
    cluster.master["type"] = "m7i.xlarge"
    assert cluster("apply").actions.count("ec2:RunInstances") == 1
    cluster.ec2.terminate_instances(InstanceIds=[cluster.machines()["master-1"]["InstanceId"]])
    del cluster.master["type"]
    cluster("apply")
    cluster.master["additionalSecurityGroupIDs"], cluster.config["compute"][0]["replicas"] = [extra], 1
    result = cluster("apply")
    assert set(result.actions) == {"ec2:ModifyInstanceAttribute"} and "worker-1" in result.findings("left-behind")[0]["message"]
    group, subnet = machines["worker-0"]["NetworkInterfaces"][0]["Groups"][0]["GroupId"], machines["worker-0"]["SubnetId"]
    [theirs] = cluster.ec2.run_instances(ImageId="ami-1", MinCount=1, MaxCount=1, SubnetId=subnet, SecurityGroupIds=[group])["Instances"]
    record = {"Name": "*.apps.ledger.example.com", "Type": "A", "TTL": 30, "ResourceRecords": [{"Value": "10.0.0.9"}]}
    [zone] = aws.client("route53").list_hosted_zones()["HostedZones"]
    aws.client("route53").change_resource_record_sets(
        HostedZoneId=zone["Id"], ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
    )
    aws.requests.clear()
    blocked = str(cluster("destroy", code=1).findings("in-use"))
    assert theirs["InstanceId"] in blocked and "*.apps.ledger.example.com" in blocked and not aws.writes()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda c: c.config.pop("publish"), "no public subnet"),
        (lambda c: c.master.update(zones=[REGION + "d"]), "no private subnet for the machines in `eu-west-2d`"),
        (lambda c: c.platform["vpc"]["subnets"].append({"id": c.subnet(9, "a")}), "in one zone"),
        (lambda c: c.config["networking"].update(machineNetwork=[{"cidr": "10.0.0.0/23"}]), "outside `machineNetwork`"),
        (lambda c: c.master.update(additionalSecurityGroupIDs=["sg-0123"]), "not in the cluster's VPC"),
        (
            lambda c: c.aws.client("route53").create_hosted_zone(
                Name="ledger.example.com",
                CallerReference="x",
                VPC={"VPCRegion": REGION, "VPCId": c.vpc},
                HostedZoneConfig={"PrivateZone": True},
            ),
            "give its id as `hostedZone`",
        ),
        (lambda c: c.platform.update(hostedZone="ZNONE"), "does not exist"),
        (lambda c: (c.folder / "stream.json").unlink(), "nothing gives an AMI"),
        (lambda c: (c.folder / "install/worker.ign").unlink(), "`worker.ign` is not among"),
        (lambda c: (c.folder / "install/metadata.json").unlink(), "needs its infra id"),
        (lambda c: (c.folder / "install/bootstrap.ign").write_text('{"storage": "not-a-real-key'), "bootstrap.ign"),
        (
            lambda c: c.aws.client("iam").put_role_policy(
                RoleName="corp-ledger-master-role", PolicyName="no", PolicyDocument=json.dumps(account.policy(allow(), deny("s3:*")))
            ),
            "lacks `s3:GetObject`",
        ),
    ],
)
def test_what_would_not_work_is_refused_before_any_write(cluster, aws, cli, change, words):
    change(cluster.bring())
    result = cluster("apply", code=None)
    assert result.code in (1, 2) and words in result.out and not aws.writes()
    assert "not-a-real" not in cli("plan", cluster.folder, "--verbose", code=None).text


def test_an_internal_cluster_in_a_new_vpc_has_nothing_public(cluster):
    cluster.from_nothing().config["publish"] = "Internal"
    assert not re.search("InternetGateway|NatGateway|AllocateAddress|internet-facing", str(cluster("plan", "--offline").json["steps"]))


def test_exports_hold_no_ignition_and_are_valid(cluster, cli):
    cluster.from_nothing("a").config["compute"][0]["replicas"] = cluster.config["controlPlane"]["replicas"] = 1
    for form in ("cloudformation", "terraform", "script"):
        omitted = cluster("export", "--to", form, "--out", "out").findings("export-incomplete")
        assert all(re.search("TagSpecifications|PutObject|CreateInstanceProfile", each["message"]) for each in omitted)
    assert not any("not-a-real" in path.read_text() for path in (cli.folder / "out").iterdir())
    hosted.run([TOOLS / "cfn-lint", "--region", REGION, "--non-zero-exit-code", "error", "-t", cli.folder / "out/template.json"], cli.env)
    run_tofu(cli, "validate")


def test_the_script_builds_what_apply_would(cluster):
    cluster.bring().config["compute"][0]["replicas"], cluster.config["controlPlane"]["replicas"] = 0, 1
    cluster("export", "--to", "script", "--out", "out")
    run_script(cluster.cli, CLUSTER_VPC=cluster.vpc, IGNITION_DIR=str(cluster.folder / "install"))
    assert set(cluster.machines()) == {"bootstrap", "master-0"} and cluster("apply").actions == []
