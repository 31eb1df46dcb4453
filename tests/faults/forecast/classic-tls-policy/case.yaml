why: >-
  For a classic load balancer with the annotation `ssl-negotiation-policy`, the cloud controller calls
  CreateLoadBalancerPolicy and then SetLoadBalancerPoliciesOfListener, and fails the Service if either is refused
  (kubernetes/cloud-provider-aws pkg/providers/v1/aws.go and aws_loadbalancer.go).
args: [check, install-config.yaml, service.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, CreateLoadBalancerPolicy]
