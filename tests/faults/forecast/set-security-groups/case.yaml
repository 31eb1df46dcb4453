why: >-
  From 4.16 Cluster API calls SetSecurityGroups on each API load balancer at every reconcile, and the install stops if
  it is refused (kubernetes-sigs/cluster-api-provider-aws pkg/cloud/services/elb/loadbalancer.go, shouldReconcileSGs;
  openshift/installer PR 8572).
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, SetSecurityGroups]
