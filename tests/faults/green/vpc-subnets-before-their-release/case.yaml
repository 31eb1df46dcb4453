why: >-
  `platform.aws.vpc.subnets` came with 4.19 (openshift/installer PR 9443; openshift/openshift-docs PR 93385), so a 4.16
  installer ignores it and makes a VPC, which this SCP refuses. The field is reported as unsupported, or the VPC as
  refused.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --release,
  '4.16', --strict]
exit: [1, 2]
shows:
- [^(error|warning), 'ec2:CreateVpc|`vpc|vpc\.subnets|4\.19']
