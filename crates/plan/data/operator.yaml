# What `tightship operator` must be allowed, in the form of roles.yaml. A plan made offline has no call that mends drift,
# so this is a list; the tests run the operator under it. {nodes} is the tag key on the nodes' groups.

report:
  why: it reads load balancers, private links and the network around them
  actions: >-
    ec2:DescribeInstances ec2:DescribeNetworkInterfaces ec2:DescribeRouteTables ec2:DescribeSecurityGroups
    ec2:DescribeSubnets ec2:DescribeVpcEndpointConnections ec2:DescribeVpcEndpointServiceConfigurations
    ec2:DescribeVpcEndpointServicePermissions ec2:DescribeVpcEndpoints ec2:DescribeVpcs
    elasticloadbalancing:DescribeListeners elasticloadbalancing:DescribeLoadBalancerAttributes
    elasticloadbalancing:DescribeLoadBalancers elasticloadbalancing:DescribeTags
    elasticloadbalancing:DescribeTargetGroupAttributes elasticloadbalancing:DescribeTargetGroups
    elasticloadbalancing:DescribeTargetHealth
    route53:GetHostedZone route53:ListHostedZonesByName route53:ListResourceRecordSets route53:ListTagsForResource
  also:
  - why: it reads the roles that it reports on, its own policies and the guardrails
    actions: >-
      iam:GetInstanceProfile iam:GetOpenIDConnectProvider iam:GetPolicy iam:GetPolicyVersion iam:GetRole
      iam:GetRolePolicy iam:ListAttachedRolePolicies iam:ListRolePolicies
      iam:GetGroupPolicy iam:GetUser iam:GetUserPolicy iam:ListAttachedGroupPolicies iam:ListAttachedUserPolicies
      iam:ListGroupPolicies iam:ListGroupsForUser iam:ListUserPolicies
      organizations:DescribeOrganization organizations:DescribePolicy organizations:ListParents
      organizations:ListPoliciesForTarget

apply:
  why: what it makes is born with tightship's tag
  actions: >-
    ec2:CreateSecurityGroup ec2:CreateVpcEndpoint
    ec2:CreateVpcEndpointServiceConfiguration elasticloadbalancing:CreateLoadBalancer
    elasticloadbalancing:CreateTargetGroup
  condition: {"Null": {"aws:RequestTag/tightship:cluster": "false"}}
  also:
  - why: it tags what it makes, in the call that makes it
    actions: ec2:CreateTags
    condition:
      StringEquals:
        ec2:CreateAction: [CreateSecurityGroup, CreateVpcEndpoint, CreateVpcEndpointServiceConfiguration]
  - why: the same, for load balancers
    actions: elasticloadbalancing:AddTags
    condition:
      StringEquals:
        elasticloadbalancing:CreateAction: [CreateListener, CreateLoadBalancer, CreateTargetGroup]
  - why: groups and endpoints go in a network that is not its own
    actions: ec2:CreateSecurityGroup ec2:CreateVpcEndpoint
    resources: arn:{partition}:ec2:*:*:vpc/* arn:{partition}:ec2:*:*:subnet/*
  - why: an account's first load balancer makes the role that load balancing works under
    actions: iam:CreateServiceLinkedRole
    resources: arn:{partition}:iam::*:role/aws-service-role/elasticloadbalancing.amazonaws.com/*
    condition: {StringEquals: {"iam:AWSServiceName": elasticloadbalancing.amazonaws.com}}
  - why: it changes and deletes only what carries the tag
    actions: >-
      ec2:AuthorizeSecurityGroupIngress ec2:CreateTags ec2:CreateVpcEndpoint ec2:DeleteSecurityGroup ec2:DeleteTags
      ec2:DeleteVpcEndpointServiceConfigurations ec2:DeleteVpcEndpoints ec2:ModifyVpcEndpoint
      ec2:ModifyVpcEndpointServicePermissions ec2:RevokeSecurityGroupIngress
      elasticloadbalancing:AddTags elasticloadbalancing:ApplySecurityGroupsToLoadBalancer
      elasticloadbalancing:AttachLoadBalancerToSubnets elasticloadbalancing:ConfigureHealthCheck
      elasticloadbalancing:CreateListener elasticloadbalancing:CreateLoadBalancerListeners
      elasticloadbalancing:CreateLoadBalancerPolicy elasticloadbalancing:DeleteListener
      elasticloadbalancing:DeleteLoadBalancer elasticloadbalancing:DeleteLoadBalancerListeners
      elasticloadbalancing:DeleteTargetGroup elasticloadbalancing:DeregisterInstancesFromLoadBalancer
      elasticloadbalancing:DeregisterTargets elasticloadbalancing:DetachLoadBalancerFromSubnets
      elasticloadbalancing:ModifyListener elasticloadbalancing:ModifyLoadBalancerAttributes
      elasticloadbalancing:ModifyTargetGroup elasticloadbalancing:ModifyTargetGroupAttributes
      elasticloadbalancing:RegisterInstancesWithLoadBalancer elasticloadbalancing:RegisterTargets
      elasticloadbalancing:SetLoadBalancerPoliciesForBackendServer
      elasticloadbalancing:SetLoadBalancerPoliciesOfListener elasticloadbalancing:SetSecurityGroups
      elasticloadbalancing:RemoveTags elasticloadbalancing:SetSubnets
    condition: {"Null": {"aws:ResourceTag/tightship:cluster": "false"}}
  - why: an endpoint's subnets can change
    actions: ec2:ModifyVpcEndpoint
    resources: arn:{partition}:ec2:*:*:subnet/*
  - why: a new rule is a resource of its own
    actions: ec2:AuthorizeSecurityGroupIngress
    resources: arn:{partition}:ec2:*:*:security-group-rule/*
  - why: it lets its load balancers in to the nodes
    actions: ec2:AuthorizeSecurityGroupIngress ec2:RevokeSecurityGroupIngress
    resources: arn:{partition}:ec2:*:*:security-group/*
    condition: {"Null": {"aws:ResourceTag/{nodes}": "false"}}
  - why: Route 53 cannot limit these by a tag
    actions: route53:ChangeTagsForResource route53:CreateHostedZone route53:DeleteHostedZone
  - why: it writes the names of private links
    actions: route53:ChangeResourceRecordSets
    condition:
      ForAllValues:StringLike:
        route53:ChangeResourceRecordSetsNormalizedRecordNames: "*.hypershift.local"
