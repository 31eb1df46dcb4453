why: >-
  The cloud controller calls ModifyLoadBalancerAttributes for a new NLB when the cross-zone or access log annotations
  differ from the defaults, and fails the Service if it is refused (kubernetes/cloud-provider-aws
  pkg/providers/v1/aws_loadbalancer.go, reconcileLBAttributes).
args: [check, install-config.yaml, service.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), ModifyLoadBalancerAttributes]
