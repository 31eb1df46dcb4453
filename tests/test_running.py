"""A running cluster as an input: its objects, a must-gather, and `snapshot --from-cluster`."""

import base64
import json

import pytest
import yaml
from bed import hosted, operator
from bed.cli import EXAMPLES
from bed.kube import Server, binding, role, rule
from bed.running import ACCOUNT, INFRA, control_plane, machine_set, objects, one, request, save, scp, stored_config

INSTANCES, VOLUMES = "arn:aws:ec2:*:*:instance/*", "arn:aws:ec2:*:*:volume/*"
BARE = objects(without=["MachineSet"])


def calls(cli, *documents):
    return cli.json("forecast", save(cli, documents)).json["calls"]


def rules(cli, documents, guardrail, actor="machine-api"):
    found = cli.json("check", save(cli, documents), "--scp", guardrail, code=None).json["findings"]
    return {each["rule"] for each in found if each.get("actor") == actor}


def live(document):
    return document | {"metadata": document["metadata"] | {"uid": f"uid-{document['kind']}-{json.dumps(document['metadata'])}"}}


def test_it_scales_stores_balances_and_is_destroyed_but_is_not_installed(cli):
    forecast = calls(cli, *objects())
    assert {each["phase"] for each in forecast} == {"running", "destroy"}
    actions = {each["action"] for each in forecast}
    assert {"ec2:RunInstances", "ec2:CreateVolume", "ec2:CreateSnapshot", "elasticloadbalancing:CreateLoadBalancer"} <= actions
    assert "route53:ChangeResourceRecordSets" in actions and not {"ec2:CreateVpc", "iam:CreateRole", "s3:CreateBucket"} & actions
    assert cli.json("check", save(cli, objects()), "--strict").json["verdict"] == "allowed"


@pytest.mark.parametrize(
    ("provider", "resource", "condition"),
    [
        (
            {"metadataServiceOptions": {"authentication": "Optional"}},
            INSTANCES,
            {"StringNotEquals": {"ec2:MetadataHttpTokens": "required"}},
        ),
        ({"instanceType": "p5.48xlarge"}, INSTANCES, {"StringLike": {"ec2:InstanceType": "p*"}}),
        ({"spotMarketOptions": {}}, INSTANCES, {"StringEquals": {"ec2:InstanceMarketType": "spot"}}),
        ({"tags": [{"name": "team", "value": "x"}]}, INSTANCES, {"StringEquals": {"aws:RequestTag/team": "x"}}),
        ({"blockDevices": [{"ebs": {"encrypted": False}}]}, VOLUMES, {"Bool": {"ec2:Encrypted": "false"}}),
        ({"blockDevices": [{"ebs": {"volumeSize": 900}}]}, VOLUMES, {"NumericGreaterThan": {"ec2:VolumeSize": 500}}),
        (
            {"blockDevices": [{"ebs": {"encrypted": True}}, {"deviceName": "/dev/xvdb", "ebs": {"encrypted": False}}]},
            VOLUMES,
            {"Bool": {"ec2:Encrypted": "false"}},
        ),
    ],
)
def test_a_machine_set_is_judged_by_its_own_fields_and_none_is_unknown(cli, provider, resource, condition):
    guardrail = scp(cli, "ec2:RunInstances", resource, Condition=condition)
    assert rules(cli, [*BARE, machine_set()], guardrail) == set()
    assert rules(cli, [*BARE, machine_set(**provider)], guardrail) == {"call-denied"}
    assert rules(cli, [*BARE, machine_set(), control_plane(**provider)], guardrail) == {"call-denied"}
    assert rules(cli, [*BARE, machine_set(replicas=0, **provider)], guardrail) == {"call-unknown"}
    assert rules(cli, [*BARE, machine_set(), control_plane("Inactive", **provider)], guardrail) == {"call-unknown"}
    assert rules(cli, BARE, guardrail) == {"call-unknown"}


def test_each_operator_is_the_role_in_its_secret_or_else_what_the_mode_makes_it(cli):
    exempt = {"ArnNotLike": {"aws:PrincipalArn": f"arn:aws:iam::{ACCOUNT}:role/ledger-machine-api"}}
    guardrail = scp(cli, "ec2:RunInstances", Condition=exempt)
    assert rules(cli, objects(), guardrail) == rules(cli, objects(without=["CloudCredential"]), guardrail) == set()
    unnamed = objects(without=["Secret", "CloudCredential"])
    assert rules(cli, unnamed, guardrail) == {"call-unknown"}
    minting = [*unnamed, one("CloudCredential") | {"spec": {"credentialsMode": "Mint"}}]
    assert rules(cli, minting, guardrail) == {"call-denied"}
    assert rules(cli, minting, scp(cli, "iam:CreateUser"), "credentials-operator") == {"call-unknown"}


def test_the_cluster_version_gives_the_release_and_the_capabilities(cli):
    capabilities = {"knownCapabilities": ["ImageRegistry", "Storage"], "enabledCapabilities": ["Storage"]}
    version = one("ClusterVersion") | {"status": {"desired": {"version": "4.21.2"}, "capabilities": capabilities}}
    old, new = calls(cli, *objects()), calls(cli, *objects(without=["ClusterVersion"]), version)
    assert ["registry-operator" in {it["actor"] for it in each} for each in (old, new)] == [True, False]
    assert ["ec2:DescribeInstanceTopology" in {it["action"] for it in each} for each in (old, new)] == [False, True]


def test_its_install_config_adds_the_destroy_of_the_network_unless_it_is_still_to_be_installed(cli):
    running = calls(cli, live(one("Infrastructure")), stored_config())
    assert ("ec2:DeleteVpc", "destroy") in {(each["action"], each["phase"]) for each in running}
    assert "install" not in {each["phase"] for each in running}
    assert "install" in {each["phase"] for each in calls(cli, one("Infrastructure"), stored_config())}
    assert "ec2:DeleteVpc" not in {each["action"] for each in calls(cli, one("Infrastructure"))}


@pytest.mark.parametrize(
    ("other", "word"),
    [
        (machine_set("far", placement={"region": "us-east-1"}), "the region"),
        (one("MachineSet", name="other"), "the infrastructure name"),
        (one("ClusterVersion") | {"status": {"desired": {"version": "4.19.0"}}}, "the release"),
        (one("CloudCredential") | {"spec": {"credentialsMode": "Mint"}}, "credentialsMode"),
        (machine_set(instanceType="m5.large"), "given twice"),
    ],
)
def test_objects_that_disagree_are_an_error(cli, other, word):
    assert word in cli("check", save(cli, [*objects(), other]), code=2).text


@pytest.mark.parametrize("order", [1, -1])
def test_two_dumps_of_an_infrastructure_with_different_tags_are_an_error_in_either_order(cli, order):
    tagged, untagged = one("Infrastructure"), one("Infrastructure")
    tagged["status"]["platformStatus"]["aws"]["resourceTags"] = [{"key": "cost-center", "value": "4711"}]
    dumps = [save(cli, [tagged], "tagged.yaml"), save(cli, [untagged], "untagged.yaml")]
    text = cli("check", *dumps[::order], save(cli, objects(without=["Infrastructure"])), code=2).text
    assert "other `resourceTags`" in text


def test_hives_objects_are_a_cluster_and_its_machines(cli):
    head = {"apiVersion": "hive.openshift.io/v1"}
    spec = {"clusterName": "ledger", "baseDomain": "example.com", "installed": True, "clusterMetadata": {"infraID": INFRA}}
    spec["platform"] = {"aws": {"region": "eu-west-2", "userTags": {"team": "a"}}}
    deployment = head | {"kind": "ClusterDeployment", "metadata": {"name": "cd", "namespace": "n"}, "spec": spec}
    pool = {"clusterDeploymentRef": {"name": "cd"}, "name": "gpu", "replicas": 1, "platform": {"aws": {"type": "p5.48xlarge"}}}
    both = [deployment, head | {"kind": "MachinePool", "metadata": {"name": "cd-gpu", "namespace": "n"}, "spec": pool}]
    assert rules(cli, both, scp(cli, "ec2:RunInstances", INSTANCES, Condition={"StringLike": {"ec2:InstanceType": "p*"}})) == {
        "call-denied"
    }
    untagged = {"Null": {"aws:RequestTag/team": "true"}}
    assert rules(cli, both, scp(cli, "ec2:RunInstances", INSTANCES, Condition=untagged)) == set()
    assert rules(cli, both, scp(cli, "ec2:CreateVolume", VOLUMES, Condition=untagged), "storage-operator") == {"call-unknown"}


def test_a_hosted_cluster_that_has_come_up_makes_no_group_again(cli):
    status = {"status": {"version": {"history": [{"state": "Completed"}]}}}
    made = [
        {it["action"] for it in calls(cli, each) if it["actor"] == "control-plane-operator"}
        for each in (hosted.cluster(), hosted.cluster() | status)
    ]
    assert "ec2:CreateSecurityGroup" in made[0] - made[1] and "ec2:DeleteSecurityGroup" in made[1]


def test_in_gitops_folders_and_in_one_file_each_an_object_is_its_own_clusters(cli):
    plain = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "plain"}, "provisioner": "ebs.csi.aws.com"}
    plain["parameters"] = {"encrypted": "false"}
    for name, more in [("a", [plain]), ("b", [])]:
        save(cli, objects(name) + more, f"files/{name}.yaml")
        for number, each in enumerate(objects(name) + more):
            save(cli, [each], f"gitops/{name}/{each['kind']}/{number}.yaml")
    for folder in ("files", "gitops"):
        result = cli.json("check", folder, "--scp", EXAMPLES / "guardrails/scp-require-encrypted-volumes.json", code=1)
        assert [each["cluster"] for each in result.json["findings"]] == ["a"]


def test_a_must_gather_is_read_for_its_objects_alone(cli):
    root, machines = "must-gather/image-sha256-0", "namespaces/openshift-machine-api/machine.openshift.io"
    listed = lambda kind, *items: {"apiVersion": items[0]["apiVersion"], "kind": f"{kind}List", "items": list(items)}  # noqa: E731
    infrastructure, other = live(one("Infrastructure")), {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "root-ca"}}
    for path, document in {
        "cluster-scoped-resources/config.openshift.io/infrastructures.yaml": listed("Infrastructure", infrastructure),
        "cluster-scoped-resources/config.openshift.io/infrastructures/cluster.yaml": infrastructure,
        f"{machines}/machinesets/a.yaml": live(machine_set(instanceType="p5.48xlarge")),
        f"{machines}/machinesets.yaml": listed("MachineSet", live(machine_set(instanceType="p5.48xlarge"))),
        f"{machines}/machines/a.yaml": {"apiVersion": "machine.openshift.io/v1beta1", "kind": "Machine"},
        "namespaces/kube-system/core/configmaps.yaml": listed("ConfigMap", stored_config(), other),
    }.items():
        save(cli, [document], f"{root}/{path}")
    cli.file(f"{root}/etcd_info/broken.json", "{")
    result = cli.json(
        "check", "must-gather", "--scp", scp(cli, "ec2:RunInstances", Condition={"StringLike": {"ec2:InstanceType": "p*"}}), code=1
    )
    assert sorted((each["rule"], each["severity"]) for each in result.json["findings"]) == [
        ("call-denied", "error"),
        ("input-skipped", "note"),
    ]


SECRETS = ["PULL-SECRET", "SSH-KEY", "PROXY-PASSWORD", "HTTP-SECRET", "ACCESS-KEY", "ANNOTATED", "UNRELATED"]


@pytest.fixture(scope="module")
def openshift(tmp_path_factory):
    kube = Server(tmp_path_factory.mktemp("running"))
    config = stored_config(pullSecret="PULL-SECRET", sshKey="SSH-KEY", proxy={"httpsProxy": "http://me:PROXY-PASSWORD@proxy.example.com"})
    registry = {"apiVersion": "imageregistry.operator.openshift.io/v1", "kind": "Config", "metadata": {"name": "cluster"}}
    registry["spec"] = {"httpSecret": "HTTP-SECRET", "storage": {"s3": {"bucket": "images"}}}
    keys = {"apiVersion": "v1", "kind": "Secret", "stringData": {"aws_access_key_id": "ACCESS-KEY", "aws_secret_access_key": "ACCESS-KEY"}}
    own = [each for each in objects() if each["kind"] == "Secret"]
    requests = [request(f"r{n}", it["metadata"]["namespace"], it["metadata"]["name"], "*") for n, it in enumerate(own)]
    annotated = machine_set(instanceType="p5.48xlarge")
    annotated["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "ANNOTATED", "example.com/x": "ANNOTATED"}
    more = [request("backup", "backup", "keys", "s3:PutObject"), keys | {"metadata": {"name": "keys", "namespace": "backup"}}]
    unrelated = keys | {"metadata": {"name": "UNRELATED".lower(), "namespace": "backup"}}
    for each in [*BARE, annotated, control_plane(), config, registry, *requests, *more, unrelated]:
        operator.hold(kube, each)
    yield kube
    kube.stop()


def test_a_live_clusters_snapshot_has_its_objects_and_none_of_its_secrets(cli, openshift):
    cli.env["KUBECONFIG"] = str(openshift.kubeconfig)
    result = cli("snapshot", "--from-cluster")
    hidden = [form for each in SECRETS for form in (each, each.lower(), base64.b64encode(each.encode()).decode().strip("="))]
    assert not result.err and not [each for each in hidden if each in result.out]
    guardrail = scp(cli, "ec2:RunInstances", Condition={"StringLike": {"ec2:InstanceType": "p*"}})
    report = cli.json("check", cli.file("cluster.json", result.out), "--scp", guardrail, code=1).json
    assert [(each["actor"], each["account"]) for each in report["findings"]] == [("machine-api", ACCOUNT)]
    judged = {each["what"] for each in report["coverage"] if each["judged"]}
    assert {"the control plane's launch", "the operators' credentials", "the destroy of the network and the roles"} <= judged


def test_a_user_who_may_read_only_some_gets_those_and_a_line_on_the_rest(cli, openshift):
    openshift.create(role("reader", None, rule("infrastructures", "list", "config.openshift.io")))
    openshift.create(binding("reader", None, "reader"))
    openshift.settle("default")
    config = yaml.safe_load(openshift.kubeconfig.read_text())
    config["users"][0]["user"]["as"] = "reader"
    cli.env["KUBECONFIG"] = str(cli.file("kubeconfig", config))
    result = cli("snapshot", "--from-cluster")
    assert [each["kind"] for each in result.json["items"]] == ["Infrastructure"] and "`list` `machinesets`" in result.text


@pytest.mark.parametrize(
    ("guardrail", "provider", "word"),
    [
        ("scp-require-imdsv2", {"metadataServiceOptions": {"authentication": "Optional"}}, "metadataServiceOptions"),
        ("scp-require-encrypted-volumes", {"blockDevices": [{"ebs": {"encrypted": False}}]}, "ebs.encrypted"),
        ("scp-require-tag-on-create", {}, "`tags` of the machines' set"),
    ],
)
def test_the_first_way_out_is_in_the_machine_set(cli, guardrail, provider, word):
    result = cli.json("check", save(cli, [*BARE, machine_set(**provider)]), "--scp", EXAMPLES / f"guardrails/{guardrail}.json", code=1)
    assert [word in each["help"].splitlines()[0] for each in result.findings("call-denied") if each["actor"] == "machine-api"] == [True]


def test_a_refused_instance_type_is_changed_to_one_that_the_machines_architecture_has(cli):
    accepted = {"StringNotEquals": {"ec2:InstanceType": ["m6g.xlarge", "t3.micro", "m7i.xlarge"]}}
    guardrail = scp(cli, "ec2:RunInstances", INSTANCES, Condition=accepted)
    for own, offered in [("m5.xlarge", "`m7i.xlarge`"), ("c7gn.2xlarge", "`m6g.xlarge`")]:
        result = cli.json("check", save(cli, [*BARE, machine_set(instanceType=own)]), "--scp", guardrail, code=1)
        assert result.findings("call-denied")[0]["help"].splitlines()[0].endswith(f"such as {offered}")


def test_a_volumes_missing_tag_is_added_in_its_storage_class(cli):
    meta = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "gp3-csi"}}
    guardrail = scp(cli, "ec2:CreateVolume", VOLUMES, Condition={"Null": {"aws:RequestTag/backup": "true"}})
    bare = meta | {"provisioner": "ebs.csi.aws.com"}
    (finding,) = cli.json("check", save(cli, [*objects(), bare]), "--scp", guardrail, code=1).findings("call-denied")
    assert "`backup` an accepted value in a `tagSpecification`" in finding["help"]
    cli.json("check", save(cli, [*objects(), bare | {"parameters": {"tagSpecification_1": "backup=daily"}}]), "--scp", guardrail)
    other = cli.json("check", save(cli, [*objects(), meta | {"provisioner": "efs.csi.aws.com"}]))
    assert any("efs.csi.aws.com" in each.get("why", "") for each in other.json["coverage"])


def test_clusters_of_one_name_each_keep_their_own_file(cli):
    for number, region in enumerate(["eu-west-2", "us-east-1"]):
        own = yaml.safe_load(yaml.dump(objects(region=region, account=f"11112222333{number}")).replace(INFRA, f"ledger-{number}"))
        save(cli, [*map(live, own), stored_config(platform={"aws": {"region": region}})], f"fleet/{number}.yaml")
    guardrail = scp(cli, "ec2:RunInstances", Condition={"StringEquals": {"aws:RequestedRegion": "us-east-1"}})
    assert [each["account"] for each in cli.json("check", "fleet", "--scp", guardrail, code=1).json["findings"]] == ["111122223331"]


def test_a_management_clusters_objects_are_not_its_guests(cli):
    plain = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "gp2"}, "provisioner": "kubernetes.io/aws-ebs"}
    router = {"apiVersion": "operator.openshift.io/v1", "kind": "IngressController", "metadata": {"name": "default"}}
    for number, each in enumerate([*map(live, objects()), hosted.cluster(), plain, router]):
        save(cli, [each], f"management/{number}.yaml")
    guardrail = scp(cli, "ec2:CreateVolume", Condition={"StringEquals": {"ec2:VolumeType": "gp2"}})
    assert [each["cluster"] for each in cli.json("check", "management", "--scp", guardrail, code=1).findings("call-denied")] == ["ledger"]
