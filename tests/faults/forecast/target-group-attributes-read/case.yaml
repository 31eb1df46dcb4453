why: >-
  From 4.21, a Service with the target-group-attributes annotation makes the cloud controller read and change its target
  groups' attributes (openshift/cloud-provider-aws release-4.21, pkg/providers/v1/aws_loadbalancer.go). ROSA's control
  plane role had to be given that right (openshift/managed-cluster-config PR 2871).
args: [check, install-config.yaml, service.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer', --release,
  '4.21']
exit: [0, 1]
shows:
- [^(error|warning), cloud-controller, DescribeTargetGroupAttributes]
