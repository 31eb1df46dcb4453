"""`snapshot` of keys, the network and the account's own settings, and what `check` makes of them."""

import json

import pytest
from bed import account, hosted
from bed.account import allow, deny, policy
from bed.cli import CALLER
from bed.strict import Refusal

ADMINS = policy(allow("kms:*", Principal={"AWS": "arn:aws:iam::111122223333:role/key-admin"}))
BLOCK = b"<PublicAccessBlockConfiguration><BlockPublicPolicy>true</BlockPublicPolicy></PublicAccessBlockConfiguration>"


@pytest.fixture
def config(cli):
    def write(**aws):
        head = {"apiVersion": "v1", "baseDomain": "example.com", "metadata": {"name": "ledger"}, "credentialsMode": "Manual"}
        return cli.file(
            "config.json",
            head | {"publish": "Internal" if "subnets" in aws else "External", "platform": {"aws": {"region": "us-east-1", **aws}}},
        )

    return write


def checked(cli, aws, *inputs, code=1):
    """The findings under a snapshot, which must be those of a live run."""
    account.role(aws, "installer")
    stored = cli.json("check", *inputs, cli.file("snapshot.json", cli("snapshot", *inputs, "--caller", CALLER).out), code=code)
    live = cli.json("check", *inputs, "--live", "--caller", CALLER, code=code)
    errors = [[each["message"] for each in it.json["findings"] if each["severity"] == "error"] for it in (stored, live)]
    assert errors[0] == errors[1]
    return stored


def layers(result):
    return {(each["actor"], each["layer"]) for each in result.findings("call-denied")}


def test_a_key_is_read_by_its_alias_with_its_state_and_policy(aws, cli, config):
    key = aws.client("kms").create_key(Policy=json.dumps(ADMINS))["KeyMetadata"]["KeyId"]
    aws.client("kms").create_alias(AliasName="alias/ebs", TargetKeyId=key)
    aws.client("kms").disable_key(KeyId=key)
    result = checked(cli, aws, config(defaultMachinePlatform={"rootVolume": {"kmsKeyARN": "arn:aws:kms:us-east-1:111122223333:alias/ebs"}}))
    assert ("installer", "key policy") in layers(result) and "`Disabled`" in result.findings("key-unusable")[0]["message"]


def test_the_accounts_default_key_encrypts_what_names_none(aws, cli, config):
    aws.defaults.ebs_key = aws.client("kms").create_key(Policy=json.dumps(ADMINS))["KeyMetadata"]["Arn"]
    assert ("installer", "key policy") in layers(checked(cli, aws, config()))


def test_the_subnets_their_routes_and_the_endpoints_are_read(aws, cli, config):
    network = account.network(aws, nodes=0)
    ours = policy(allow("s3:*", "arn:aws:s3:::corp-*", Principal="*"))
    aws.client("ec2").create_vpc_endpoint(VpcId=network["vpc"], ServiceName="com.amazonaws.us-east-1.s3", PolicyDocument=json.dumps(ours))
    result = checked(cli, aws, config(subnets=network["private"]))
    assert ("bootstrap-machine", "endpoint policy") in layers(result)
    assert "com.amazonaws.us-east-1.ec2" in {each["service"] for each in result.findings("endpoint-missing")}
    public = cli("snapshot", config(subnets=network["public"])).json["subnets"]
    assert {(each["owner"], each["wayOut"]) for each in public.values()} == {("111122223333", "direct")}


def test_the_imds_defaults_decide_what_a_launch_leaves_open_and_refuse_what_they_enforce(aws, cli, config):
    aws.defaults.metadata = {"httpTokens": "required", "httpTokensEnforced": "enabled"}
    scp = cli.file(
        "scp.json",
        policy(
            deny("ec2:RunInstances", "arn:aws:ec2:*:*:instance/*", Condition={"StringNotEquals": {"ec2:MetadataHttpTokens": "required"}})
        ),
    )
    result = checked(cli, aws, config(), "--scp", scp)
    assert layers(result) == {("installer", "SCP"), ("installer", "EC2 policy")} and not result.findings("call-unknown")


@pytest.mark.parametrize("exists", [True, False])
def test_the_linked_role_is_needed_only_where_it_is_missing_and_only_by_the_installer(aws, cli, config, exists):
    if exists:
        account.role(aws, "AWSServiceRoleForElasticLoadBalancing", Path="/aws-service-role/elasticloadbalancing.amazonaws.com/")
    result = checked(cli, aws, config(), "--scp", cli.file("scp.json", policy(deny("iam:CreateServiceLinkedRole"))), code=int(not exists))
    assert layers(result) == (set() if exists else {("installer", "SCP")}) and not result.findings("call-unknown")
    assert exists or "create-service-linked-role" in result.findings("call-denied")[0]["help"]


def test_a_quota_that_is_used_up_is_an_error(aws, cli, config):
    account.network(aws, nodes=0)
    for _ in range(4):
        aws.client("ec2").allocate_address()
    aws.defaults.quotas = {"L-F678F1CE": 2, "L-1216C47A": 16}
    messages = [each["message"] for each in checked(cli, aws, config()).findings("quota-short")]
    assert [each.split(",")[0] for each in messages] == [
        f"the install needs {what}" for what in ("1 VPC", "2 Elastic IPs", "28 standard On-Demand vCPUs")
    ]


def test_the_accounts_public_access_block_stops_an_issuers_bucket_before_any_write(aws, cli, config):
    document = hosted.cluster(brought=False)
    del document["spec"]["issuerURL"]
    inputs = (cli.file("hosted.json", document), hosted.public_key(cli))
    assert "public access block" in " ".join(cli.json("plan", "--offline", *inputs).json["assumptions"])
    # boto3 would put the account into the host's name.
    headers = {
        "x-amz-account-id": "111122223333",
        "Authorization": "AWS4-HMAC-SHA256 Credential=arranger/20260101/us-east-1/s3/aws4_request",
    }
    assert aws.forward("PUT", "/v20180820/configuration/publicAccessBlock", headers, BLOCK)[0] < 300
    assert "public access block" in cli("apply", *inputs, "--yes", code=1).text and aws.writes() == []
    ccoctl = cli.file("s.json", {"apiVersion": "tightship/v1", "kind": "Settings", "programs": {"ccoctl": {}}})
    assert "--create-private-s3-bucket" in checked(cli, aws, config(), ccoctl).findings("issuer-unserved")[0]["help"]


def test_what_may_not_be_read_is_named_with_its_right_and_the_rest_is_kept(aws, cli, config):
    def refuse(request):
        if request.operation in ("GetKeyPolicy", "GetServiceQuota", "GetPublicAccessBlock"):
            raise Refusal("AccessDenied", "no", 403)

    key = aws.client("kms").create_key()["KeyMetadata"]["Arn"]
    aws.faults.refuse = refuse
    result = cli("snapshot", config(defaultMachinePlatform={"rootVolume": {"kmsKeyARN": key}}))
    assert all(
        f"it takes `{each}`" in result.text
        for each in ("kms:GetKeyPolicy", "servicequotas:GetServiceQuota", "s3:GetAccountPublicAccessBlock")
    )
    assert result.json["keys"][0]["state"] == "Enabled" and result.json["settings"]["regions"]["us-east-1"]["ebsKey"] == "alias/aws/ebs"
    left_out = {
        each["what"] for each in cli.json("check", "config.json", cli.file("s.json", result.out)).json["coverage"] if not each["judged"]
    }
    assert {"the account's quotas", "the account's public access block"} < left_out and "the account's IMDS defaults" not in left_out
