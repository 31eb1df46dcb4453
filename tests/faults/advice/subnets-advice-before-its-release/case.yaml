why: >-
  For 4.16 the help names `platform.aws.subnets`, or says which release the newer field needs.
  `platform.aws.vpc.subnets` came with 4.19 (openshift/installer PR 9443; openshift/openshift-docs PR 93385), and an
  older installer ignores it and makes a VPC.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --release,
  '4.16']
exit: [1]
shows:
- [^error, 'ec2:CreateVpc']
never:
- [vpc\.subnets, '^(?!.*(aws\.subnets|4\.19))']
