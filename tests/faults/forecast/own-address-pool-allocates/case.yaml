why: >-
  With `publicIpv4Pool`, ec2:AllocateAddress is certain, in a brought VPC too. Cluster API allocates from the pool
  (kubernetes-sigs/cluster-api-provider-aws pkg/cloud/services/ec2/eip.go), and installs have failed for want of that
  right (openshift/installer PR 9234).
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, 'ec2:AllocateAddress']
