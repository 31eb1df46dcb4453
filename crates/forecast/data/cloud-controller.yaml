# The cloud controller, which makes the load balancer of each Service and initialises each node.
actor: cloud-controller
clusters: [standalone, hosted]
sentFrom: controlPlane
phase: running
source: seen
sources:
  seen:
    recorded: kubernetes/cloud-provider-aws, in cloud-controller-*
  controller:
    read: openshift/cloud-provider-aws pkg/providers/v1, in each release's branch
  in-tree:
    read: kubernetes/legacy-cloud-providers aws v0.23.0 and v0.24.17; openshift/kubernetes PR 1412 fixed 4.12
purposes:
  learn about the cluster's machines: "look-around find-zones find-topology"
  remove a Service's load balancer: "delete-* close-nodes"
  take a machine out of a load balancer: "deregister-*"
  change a Service's load balancer: "retag-* replace-* move-* change-* restore-*"
  add a machine to a load balancer: "register-*"
  make a load balancer for the router or a Service: "*"
entries:
- {id: look-around, calls: ec2:DescribeInstances}
- {id: find-zones, from: "4.13", calls: ec2:DescribeAvailabilityZones}
- {id: find-topology, from: "4.20", calls: ec2:DescribeInstanceTopology, tolerated: nodes get no labels for their place in the network}
- {id: find-subnets, when: services, calls: ec2:DescribeRouteTables ec2:DescribeSecurityGroups ec2:DescribeSubnets elb:DescribeLoadBalancers}

# Security groups
- &group
  id: create-group
  from: "4.12"
  each: services
  when: ownGroup
  avoid: balancer
  calls: ec2:CreateSecurityGroup
  types: security-group
  tags: [$owned, $serviceTags]
  with: {}
  on: {vpc: $vpc}
- &old {<<: *group, id: create-untagged-group, source: in-tree, from: null, until: "4.11", tags: []}
- {<<: *old, id: tag-group, calls: ec2:CreateTags, types: null, tags: [$owned, $serviceTags], with: {Resources: ["sg-{id}"]}, on: {security-group: {tags: []}}}
- &balancer
  id: open-group
  each: services
  when: ownGroup
  avoid: balancer
  calls: ec2:AuthorizeSecurityGroupIngress
  with: {}
  on: {security-group: {tags: [$owned, $serviceTags]}}
- &nodes {<<: *balancer, id: open-nodes, when: null, on: {security-group: {some: [$nodeGroupTags]}}}
- {<<: *nodes, id: close-nodes, onlyIf: &removed a Service is removed or changed, avoid: null, calls: ec2:RevokeSecurityGroupIngress}
- {<<: *balancer, id: delete-group, onlyIf: *removed, avoid: null, calls: ec2:RevokeSecurityGroupIngress ec2:DeleteSecurityGroup}

# A classic load balancer
- <<: *balancer
  id: create-classic
  when: "!nlb"
  calls: elb:CreateLoadBalancer
  tags: [$balancerTags]
  with: {LoadBalancerName: $name, Scheme: $scheme, Subnets: $subnets, SecurityGroups: $groups, Listeners: $ports}
  on: {}
- &classic
  <<: *balancer
  id: set-up-classic
  when: "!nlb"
  calls: elb:ConfigureHealthCheck elb:RegisterInstancesWithLoadBalancer elb:ModifyLoadBalancerAttributes elb:DescribeLoadBalancerAttributes
  with: {LoadBalancerName: $name}
  on: {loadbalancer: {tags: [$balancerTags]}}
- {<<: *classic, id: set-proxy-protocol, when: "!nlb proxyProtocol", calls: elb:CreateLoadBalancerPolicy elb:SetLoadBalancerPoliciesForBackendServer}
- <<: *classic
  id: create-tls-policy
  when: "!nlb tlsPolicy"
  calls: elb:DescribeLoadBalancerPolicies elb:CreateLoadBalancerPolicy
  with: {LoadBalancerName: $name, PolicyAttributes: [{AttributeName: Reference-Security-Policy, AttributeValue: $tlsPolicy}]}
- {<<: *classic, id: set-tls-policy, when: "!nlb tlsPolicy endsTls", calls: elb:SetLoadBalancerPoliciesOfListener}
- {<<: *classic, id: retag-classic, when: "!nlb serviceTags", avoid: null, onlyIf: "a Service is changed, or the controller restarts", calls: elb:AddTags, tags: [$serviceTags]}
- &change
  <<: *classic
  id: replace-listeners
  avoid: null
  onlyIf: *removed
  calls: elb:DeleteLoadBalancerListeners elb:CreateLoadBalancerListeners
  with: {LoadBalancerName: $name, Listeners: $ports}
- <<: *change
  id: move-classic
  source: controller
  onlyIf: a Service's subnets or security groups change
  calls: elb:AttachLoadBalancerToSubnets elb:DetachLoadBalancerFromSubnets elb:ApplySecurityGroupsToLoadBalancer
  with: {LoadBalancerName: $name, Subnets: $subnets, SecurityGroups: $groups}
- {<<: *classic, id: delete-classic, avoid: null, onlyIf: *removed, calls: elb:DeleteLoadBalancer}
- {<<: *classic, id: deregister-nodes, avoid: null, onlyIf: &leaves a node is removed, calls: elb:DeregisterInstancesFromLoadBalancer}

# A network load balancer. Each change of the nodes has the controller go over all of it.
- <<: *balancer
  id: create-nlb
  when: nlb
  calls: elbv2:CreateLoadBalancer
  tags: [$balancerTags]
  with: {Name: $name, Type: network, Scheme: $scheme, Subnets: $subnets, SecurityGroups: $groups}
  on: {}
- &new-targets {<<: *balancer, id: create-target-groups, when: nlb, from: "4.12", calls: elbv2:CreateTargetGroup, tags: [$balancerTags], with: {Name: "k8s-{id}"}, on: {}}
- &old-targets {<<: *new-targets, id: create-untagged-target-groups, source: in-tree, from: null, until: "4.11", tags: []}
- {<<: *old-targets, id: tag-target-groups, calls: elbv2:AddTags, tags: [$balancerTags], with: {ResourceArns: [$targetGroupArn]}, on: {targetgroup: {tags: []}}}
- &listener
  <<: *new-targets
  id: create-listeners
  each: listeners
  calls: elbv2:CreateListener
  with: {LoadBalancerArn: $arn, Protocol: $protocol, SslPolicy: $tlsPolicy}
  on: {loadbalancer: {tags: [$balancerTags]}}
- {<<: *listener, id: create-untagged-listeners, source: in-tree, from: null, until: "4.11", tags: []}
- &targets
  <<: *balancer
  id: register-targets
  when: nlb
  calls: >-
    elbv2:RegisterTargets elbv2:DescribeTargetGroups elbv2:DescribeTargetHealth elbv2:DescribeListeners
    elbv2:DescribeLoadBalancerAttributes
  with: {TargetGroupArn: $targetGroupArn}
  on: {targetgroup: {tags: [$balancerTags]}}
- {<<: *targets, id: set-health-checks, when: nlb checksByHttp, calls: elbv2:ModifyTargetGroup}
- {<<: *targets, id: change-health-checks, when: "nlb !checksByHttp", avoid: null, onlyIf: *removed, calls: elbv2:ModifyTargetGroup}
- {<<: *targets, id: read-target-attributes, source: controller, when: nlb targetAttributes, calls: elbv2:DescribeTargetGroupAttributes}
- {<<: *targets, id: set-target-attributes, source: controller, when: nlb changesTargetAttributes, calls: elbv2:ModifyTargetGroupAttributes}
- <<: *targets
  id: restore-target-attributes
  source: controller
  when: "nlb targetAttributes !changesTargetAttributes"
  onlyIf: a target group's attributes are not AWS's defaults
  calls: elbv2:ModifyTargetGroupAttributes
- &nlb
  <<: *balancer
  id: set-nlb-attributes
  source: controller
  when: nlb balancerAttributes
  calls: elbv2:ModifyLoadBalancerAttributes
  with: {LoadBalancerArn: $arn}
  on: {loadbalancer: {tags: [$balancerTags]}}
- &old-listener
  id: delete-listeners
  each: listeners
  when: nlb
  onlyIf: *removed
  calls: elbv2:DeleteListener
  with: {ListenerArn: $listenerArn}
  on: {listener: {some: [$balancerTags]}}
- {<<: *old-listener, id: change-listeners, source: controller, calls: elbv2:ModifyListener, with: {ListenerArn: $listenerArn, Protocol: $protocol, SslPolicy: $tlsPolicy}}
- {<<: *nlb, id: delete-nlb, source: seen, when: nlb, avoid: null, onlyIf: *removed, calls: elbv2:DeleteLoadBalancer}
- {<<: *targets, id: delete-target-groups, avoid: null, onlyIf: *removed, calls: elbv2:DeleteTargetGroup}
- {<<: *targets, id: deregister-targets, avoid: null, onlyIf: *leaves, calls: elbv2:DeregisterTargets}
