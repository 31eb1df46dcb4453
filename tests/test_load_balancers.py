"""A Service of type LoadBalancer."""

import pytest
from bed import account
from bed.account import INFRA, state, tags
from bed.cli import EXAMPLES
from bed.strict import Refusal

BYO, ROUTER = EXAMPLES / "install-config-byo.yaml", EXAMPLES / "service-router.yaml"
NAME = "a5f0c7a1e3b524d8e9a47c1e2d3f4a5b"
PREFIX = "service.beta.kubernetes.io/aws-load-balancer-"
AS_NLB = (f'{PREFIX}proxy-protocol: "*"', f"{PREFIX}type: nlb")
TAGS = {
    "cost-center": "4711",
    "managed": "true",
    "team": "payments",
    f"kubernetes.io/cluster/{INFRA}": "owned",
    "tightship:cluster": INFRA,
    "tightship:domain": "payments.example.com",
}


def apply(cli, service=ROUTER, command="apply", **options):
    return cli.json(command, BYO, service, "--infra-id", INFRA, "--only", "Service/router-default", "--yes", **options)


def rules(aws, group):
    permissions = aws.client("ec2").describe_security_groups(GroupIds=[group])["SecurityGroups"][0]["IpPermissions"]
    return {
        (each["IpProtocol"], each.get("FromPort"), source.get("CidrIp") or source["GroupId"])
        for each in permissions
        for source in each["IpRanges"] + each["UserIdGroupPairs"]
    }


def refuse_tagging(request):
    if request.operation in ("CreateTags", "AddTags"):
        raise Refusal("UnauthorizedOperation", status=403)


def test_a_classic_balancer_is_born_tagged(aws, cli):
    account.brought_roles(aws)
    network = account.network(aws)
    aws.faults.refuse = refuse_tagging
    cli("apply", BYO, ROUTER, "--infra-id", INFRA, "--yes")
    assert not [request for request in aws.requests if request.operation in ("CreateTags", "AddTags")]
    [group], [created] = aws.sent("CreateSecurityGroup"), aws.sent("CreateLoadBalancer")
    assert group["GroupName"] == f"k8s-elb-{NAME}"
    assert tags(group["TagSpecifications"][0]["Tags"]) == TAGS
    assert tags(created["Tags"]) == {**TAGS, "kubernetes.io/service-name": "openshift-ingress/router-default"}
    [made] = aws.client("elb").describe_load_balancers(LoadBalancerNames=[NAME])["LoadBalancerDescriptions"]
    assert sorted(made["Subnets"]) == sorted(network["public"])
    assert sorted(each["InstanceId"] for each in made["Instances"]) == network["nodes"]
    assert made["HealthCheck"] == {
        "Target": "HTTP:32100/healthz",
        "Interval": 5,
        "Timeout": 4,
        "UnhealthyThreshold": 2,
        "HealthyThreshold": 2,
    }
    assert {each["InstancePort"]: each["PolicyNames"] for each in made["BackendServerDescriptions"]} == {
        port: ["k8s-proxyprotocol-enabled"] for port in (31080, 31443)
    }
    [own] = made["SecurityGroups"]
    assert rules(aws, own) == {("tcp", 80, "203.0.113.0/24"), ("tcp", 443, "203.0.113.0/24"), ("icmp", 3, "203.0.113.0/24")}
    assert rules(aws, network["group"]) == {("tcp", 22, "10.0.0.0/16"), ("-1", None, own)}
    identities = account.iam_state(aws)
    apply(cli, command="destroy")
    assert account.iam_state(aws) == identities


def test_a_network_balancer_has_a_target_group_for_each_port(aws, cli):
    network = account.network(aws)
    aws.faults.refuse = refuse_tagging
    apply(cli, cli.variant(ROUTER, *AS_NLB))
    made = state(aws)
    assert [sorted(each["Port"] for each in balancer["Listeners"]) for balancer in made["balancers"]] == [[80, 443]]
    assert {(each["Port"], each["HealthCheckPort"], len(each["Targets"])) for each in made["targets"]} == {
        (31080, "32100", 2),
        (31443, "32100", 2),
    }
    assert all(each["TargetGroupName"].startswith("k8s-openshif-routerde-") for each in made["targets"])
    assert all(TAGS.items() <= tags(each["Tags"]).items() for each in aws.sent("CreateTargetGroup") + aws.sent("CreateListener"))
    assert rules(aws, network["group"]) >= {("tcp", 31080, "203.0.113.0/24"), ("tcp", 32100, "10.0.2.0/24"), ("icmp", 3, "203.0.113.0/24")}


@pytest.mark.parametrize("kind", [(), AS_NLB], ids=["classic", "nlb"])
def test_changes_are_followed_and_destroy_leaves_the_account_as_it_was(aws, cli, kind):
    network = account.network(aws, nodes=3)
    before = state(aws)
    apply(cli, cli.variant(ROUTER, *kind))
    assert apply(cli, cli.variant(ROUTER, *kind)).actions == []
    changed = cli.variant(
        ROUTER,
        *kind,
        "port: 80\n",
        "port: 8080\n",
        "31443",
        "31444",
        "203.0.113.0",
        "198.51.100.7",
        "team=payments",
        "tier=web",
        'threshold: "2"',
        'threshold: "3"',
        *(() if kind else (AS_NLB[0], "")),
    )
    aws.client("ec2").terminate_instances(InstanceIds=network["nodes"][:1])
    apply(cli, changed)
    assert apply(cli, changed).actions == []
    now = state(aws)
    assert "203.0.113" not in str(now) and "198.51.100.0/24" in str(now) and "8080" in str(now) and "'tier'" in str(now)
    assert len(now["targets"]) == (2 if kind else 0)
    apply(cli, changed, "destroy")
    assert state(aws) == before
    assert apply(cli, changed, "destroy").actions == []


def test_tls_and_attributes_are_applied_once(aws, cli):
    network = account.network(aws)
    certificate = aws.client("acm").request_certificate(DomainName="example.com")["CertificateArn"]
    annotations = {
        "ssl-cert": certificate,
        "ssl-ports": "https",
        "ssl-negotiation-policy": "ELBSecurityPolicy-TLS-1-2-2017-01",
        "backend-protocol": "ssl",
        "internal": "true",
        "cross-zone-load-balancing-enabled": "true",
        "connection-idle-timeout": "300",
    }
    service = cli.variant(
        ROUTER, "  annotations:\n", "  annotations:\n" + "".join(f"    {PREFIX}{k}: '{v}'\n" for k, v in annotations.items())
    )
    assert not apply(cli, service).findings("annotation-ignored")
    [created] = aws.sent("CreateLoadBalancer")
    assert (created["Scheme"], created["Subnets"]) == ("internal", network["private"])
    assert [each["Protocol"] for each in created["Listeners"]] == ["TCP", "SSL"]
    assert aws.sent("ModifyLoadBalancerAttributes")[0]["LoadBalancerAttributes"]["ConnectionSettings"] == {"IdleTimeout": 300}
    assert apply(cli, service).actions == []
    assert apply(cli, code=1).findings("replacement-needed")


def test_brought_groups_are_left_alone(aws, cli):
    network = account.network(aws)
    aws.client("ec2").create_security_group(GroupName="shared", Description="shared", VpcId=network["vpc"])
    groups, service = state(aws)["groups"], cli.variant(ROUTER, AS_NLB[0], f"{PREFIX}security-groups: shared")
    assert apply(cli, service).findings("brought-unverified")
    apply(cli, service, "destroy")
    assert state(aws)["groups"] == groups and not [write for write in aws.writes() if write.service == "ec2"]


def test_without_nodes_there_are_no_targets_or_node_rules(aws, cli):
    network = account.network(aws, nodes=0)
    assert apply(cli).findings("no-nodes")
    assert state(aws)["classic"][0]["Instances"] == [] and len(rules(aws, network["group"])) == 1


def test_the_cloud_controllers_own_balancer_is_not_touched(aws, cli):
    network = account.network(aws)
    listeners = [{"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 31080}]
    aws.client("elb").create_load_balancer(LoadBalancerName=NAME, Listeners=listeners, Subnets=network["public"])
    assert apply(cli, code=1).findings("not-ours")
    apply(cli, command="destroy")
    assert aws.writes() == []


def test_a_missing_network_is_explained(aws, cli):
    assert f"kubernetes.io/cluster/{INFRA}" in apply(cli, code=1).findings("network-unusable")[0]["message"]


def test_an_annotation_that_is_not_honoured_is_a_warning(cli):
    service = cli.variant(ROUTER, "healthcheck-interval", "healthcheck-intreval")
    [warning] = cli.json("plan", "--offline", BYO, service).findings("annotation-ignored")
    assert warning["line"] == 16 and "healthcheck-interval" in warning["help"]


def test_an_ingress_controller_is_planned_offline_but_not_applied(aws, cli):
    controller = cli.file(
        "ingress.yaml",
        {
            "apiVersion": "operator.openshift.io/v1",
            "kind": "IngressController",
            "metadata": {"name": "default"},
            "spec": {"endpointPublishingStrategy": {"loadBalancer": {"providerParameters": {"aws": {"type": "NLB"}}}}},
        },
    )
    assert cli.json("plan", "--offline", BYO, controller).actions.count("elasticloadbalancing:CreateTargetGroup") == 2
    assert "kubectl get service -n openshift-ingress router-default" in cli("apply", BYO, controller, "--yes", code=2).text
    assert aws.writes() == []


def test_someone_elses_rule_that_names_our_group_stays(aws, cli):
    network, service = account.network(aws), cli.variant(ROUTER, *AS_NLB)
    apply(cli, service)
    [own] = aws.sent("CreateLoadBalancer")[0]["SecurityGroups"]
    theirs = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": own, "Description": "added by netops"}]}
    aws.client("ec2").authorize_security_group_ingress(GroupId=network["group"], IpPermissions=[theirs])
    assert apply(cli, service).actions == []
    assert apply(cli, service, "destroy", code=1).findings("in-use")


def test_two_balancers_share_the_path_mtu_rule_until_the_last_goes(aws, cli):
    network, first = account.network(aws), cli.variant(ROUTER, *AS_NLB)
    before = state(aws)
    second = cli.file(
        "second.yaml", first.read_text().replace("5f0c7a1e", "6f0c7a1e").replace("openshift-ingress", "b").replace("ort: 3", "ort: 2")
    )
    assert "more than one namespace" in cli("destroy", BYO, first, second, "--only", "Service/router-default", code=2).text
    for service in (first, second):
        apply(cli, service)
    apply(cli, first, "destroy")
    assert ("icmp", 3, "203.0.113.0/24") in rules(aws, network["group"])
    apply(cli, second, "destroy")
    assert state(aws) == before


def test_addresses_are_paired_with_subnets_in_the_order_given(aws, cli):
    b, a = reversed(account.network(aws)["private"])
    more = f"{AS_NLB[1]}\n    {PREFIX}subnets: {b},{a}\n    {PREFIX}private-ipv4-addresses: 10.0.1.9,10.0.0.9"
    apply(cli, cli.variant(ROUTER, AS_NLB[0], more))
    assert [tuple(each.values()) for each in aws.sent("CreateLoadBalancer")[0]["SubnetMappings"]] == [(b, "10.0.1.9"), (a, "10.0.0.9")]


def test_a_health_check_that_aws_refuses_is_caught_at_plan_time(cli):
    assert cli.json("plan", "--offline", BYO, cli.variant(ROUTER, 'timeout: "4"', 'timeout: "30"'), code=1).findings("service-unsupported")
