# The cloud controller, which makes the load balancer of each Service.
actor: cloud-controller
clusters: [standalone, hosted]
sources:
  controller:
    read: kubernetes/cloud-provider-aws pkg/providers/v1 @63ec440
  in-tree:
    read: kubernetes/legacy-cloud-providers aws v0.23.0 and v0.24.17; openshift/kubernetes PR 1412 fixed 4.12
entries:
- id: look-around
  source: controller
  phase: running
  calls: >-
    ec2:DescribeInstances ec2:DescribeRouteTables ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs
    elb:DescribeLoadBalancers
- &group
  id: create-group
  source: controller
  phase: running
  from: "4.12"
  each: services
  when: ownGroup
  avoid: balancer
  calls: ec2:CreateSecurityGroup
  types: security-group
  tags: [$owned, $serviceTags]
  with: {}
  on: {vpc: $vpc}
- {<<: *group, id: create-untagged-group, source: in-tree, from: null, until: "4.11", tags: []}
- <<: *group
  id: tag-group
  source: in-tree
  from: null
  until: "4.11"
  calls: ec2:CreateTags
  types: null
  with: {Resources: ["sg-{id}"]}
  on: {security-group: {tags: []}}
- &balancer
  id: open-group
  source: controller
  phase: running
  each: services
  when: ownGroup
  avoid: balancer
  calls: ec2:AuthorizeSecurityGroupIngress
  with: {}
  on: {security-group: {tags: [$owned, $serviceTags]}}
- {<<: *balancer, id: open-nodes, when: null, on: {security-group: {some: [$nodeGroupTags]}}}
- <<: *balancer
  id: create-classic
  when: "!nlb"
  calls: elb:CreateLoadBalancer
  tags: [$balancerTags]
  with: {LoadBalancerName: $name, Scheme: $scheme, Subnets: $subnets, SecurityGroups: ["sg-{id}"], Listeners: $listeners}
  on: {}
- &classic
  <<: *balancer
  id: set-up-classic
  when: "!nlb"
  calls: elb:ConfigureHealthCheck elb:RegisterInstancesWithLoadBalancer elb:ModifyLoadBalancerAttributes elb:DescribeLoadBalancerAttributes
  with: {LoadBalancerName: $name}
  on: {loadbalancer: {tags: [$balancerTags]}}
- {<<: *classic, id: set-proxy-protocol, when: "!nlb proxyProtocol", calls: elb:CreateLoadBalancerPolicy elb:SetLoadBalancerPoliciesForBackendServer}
- <<: *balancer
  id: create-nlb
  when: nlb
  calls: elbv2:CreateLoadBalancer
  tags: [$balancerTags]
  with: {Name: $name, Type: network, Scheme: $scheme, Subnets: $subnets}
  on: {}
- &targets {<<: *balancer, id: create-target-groups, when: nlb, from: "4.12", calls: elbv2:CreateTargetGroup, tags: [$balancerTags], with: {Name: "k8s-{id}"}, on: {}}
- {<<: *targets, id: create-untagged-target-groups, source: in-tree, from: null, until: "4.11", tags: []}
- {<<: *targets, id: tag-target-groups, source: in-tree, from: null, until: "4.11", calls: elbv2:AddTags, with: {}, on: {targetgroup: {tags: []}}}
- &listener
  <<: *targets
  id: create-listeners
  calls: elbv2:CreateListener
  with: {LoadBalancerArn: $arn, Listeners: $listeners, SslPolicy: $tlsPolicy}
  on: {loadbalancer: {tags: [$balancerTags]}}
- {<<: *listener, id: create-untagged-listeners, source: in-tree, from: null, until: "4.11", tags: []}
- <<: *balancer
  id: register-targets
  when: nlb
  calls: elbv2:RegisterTargets elbv2:DescribeTargetGroups elbv2:DescribeTargetHealth elbv2:DescribeListeners
  on: {targetgroup: {tags: [$balancerTags]}}
- &removal
  <<: *balancer
  id: close-nodes
  when: null
  onlyIf: a Service or a node is removed
  avoid: null
  calls: ec2:RevokeSecurityGroupIngress
  on: {security-group: {some: [$owned]}}
- {<<: *removal, id: delete-group, when: ownGroup, calls: ec2:DeleteSecurityGroup}
- <<: *removal
  id: delete-classic
  when: "!nlb"
  calls: elb:DeleteLoadBalancer elb:DeregisterInstancesFromLoadBalancer
  with: {LoadBalancerName: $name}
  on: {loadbalancer: {tags: [$balancerTags]}}
- {<<: *removal, id: delete-nlb, when: nlb, calls: elbv2:DeleteLoadBalancer, with: {LoadBalancerArn: $arn}, on: {loadbalancer: {tags: [$balancerTags]}}}
- {<<: *removal, id: delete-target-groups, when: nlb, calls: elbv2:DeleteTargetGroup elbv2:DeregisterTargets, on: {targetgroup: {tags: [$balancerTags]}}}
