why: >-
  With `publicIpv4Pool`, Cluster API allocates addresses for the public load balancer and the bootstrap machine, in a
  brought VPC too (kubernetes-sigs/cluster-api-provider-aws pkg/cloud/services/elb/eip.go, ec2/eip.go and
  network/eips.go). The call lacks the tag that the SCP wants.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'ec2:AllocateAddress']
