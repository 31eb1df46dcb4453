# What each role that tightship makes or verifies must be allowed, all on `*`.
# A wildcard of upstream's is spelt out as the calls that its controllers make.

# openshift/installer, pkg/infrastructure/aws/clusterapi/iam.go @24a06e1
master:
  why: the cloud controller manages load balancers, their security groups and volumes, and reads the cluster's machines
  actions: >-
    ec2:AttachVolume ec2:AuthorizeSecurityGroupIngress ec2:CreateSecurityGroup ec2:CreateTags ec2:CreateVolume
    ec2:DeleteSecurityGroup ec2:DeleteVolume ec2:DetachVolume ec2:ModifyInstanceAttribute ec2:ModifyVolume
    ec2:RevokeSecurityGroupIngress kms:DescribeKey
    elasticloadbalancing:AddTags elasticloadbalancing:ApplySecurityGroupsToLoadBalancer
    elasticloadbalancing:AttachLoadBalancerToSubnets elasticloadbalancing:ConfigureHealthCheck
    elasticloadbalancing:CreateListener elasticloadbalancing:CreateLoadBalancer
    elasticloadbalancing:CreateLoadBalancerListeners elasticloadbalancing:CreateLoadBalancerPolicy
    elasticloadbalancing:CreateTargetGroup elasticloadbalancing:DeleteListener elasticloadbalancing:DeleteLoadBalancer
    elasticloadbalancing:DeleteLoadBalancerListeners elasticloadbalancing:DeleteTargetGroup
    elasticloadbalancing:DeregisterInstancesFromLoadBalancer elasticloadbalancing:DeregisterTargets
    elasticloadbalancing:DetachLoadBalancerFromSubnets elasticloadbalancing:ModifyListener
    elasticloadbalancing:ModifyLoadBalancerAttributes elasticloadbalancing:ModifyTargetGroup
    elasticloadbalancing:ModifyTargetGroupAttributes elasticloadbalancing:RegisterInstancesWithLoadBalancer
    elasticloadbalancing:RegisterTargets elasticloadbalancing:SetLoadBalancerPoliciesForBackendServer
    elasticloadbalancing:SetLoadBalancerPoliciesOfListener
    ec2:DescribeAvailabilityZones ec2:DescribeImages ec2:DescribeInstances ec2:DescribeRegions ec2:DescribeRouteTables
    ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVolumes ec2:DescribeVpcs
    elasticloadbalancing:DescribeListeners elasticloadbalancing:DescribeLoadBalancerAttributes
    elasticloadbalancing:DescribeLoadBalancerPolicies elasticloadbalancing:DescribeLoadBalancers
    elasticloadbalancing:DescribeTargetGroupAttributes elasticloadbalancing:DescribeTargetGroups
    elasticloadbalancing:DescribeTargetHealth
  # A role that we make gets these in place of the actions that they cover, so that it outlives an upgrade.
  wildcards: ec2:Describe* elasticloadbalancing:Describe*

worker:
  why: the kubelet looks up its own machine
  actions: ec2:DescribeInstances ec2:DescribeRegions

# openshift/installer, upi/aws/cloudformation/04_cluster_bootstrap.yaml @5588b9b. Its right to read the ignition
# object is left out, because a bucket policy or a presigned URL can give that.
bootstrap:
  why: the bootstrap machine looks itself up
  actions: ec2:DescribeInstances ec2:DescribeRegions
