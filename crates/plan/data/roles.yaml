# What each role that tightship makes or verifies must be allowed, on `*` unless `resources` says otherwise.
# A wildcard of upstream's is spelt out as the calls that its controllers make.

# openshift/installer, pkg/infrastructure/aws/clusterapi/iam.go @24a06e1
master:
  why: &controller-why the cloud controller manages load balancers, their security groups and volumes, and reads the cluster's machines
  actions: &controller >-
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

# HyperShift's operators: openshift/hypershift, cmd/infra/aws/iam.go @3ee9615. What is `optional` serves a feature that
# not every cluster uses, so a brought role that lacks it gets a warning.
openshift-ingress: &ingress
  why: the ingress operator finds the router's load balancer and the cluster's zones
  actions: >-
    elasticloadbalancing:DescribeLoadBalancers route53:ListHostedZones tag:GetResources
  also:
  - &record
    why: it writes the record for the cluster's applications
    resources: "{zones}"
    actions: >-
      route53:ChangeResourceRecordSets

openshift-ingress-in-a-shared-vpc:
  <<: *ingress
  also:
  - {<<: *record, optional: true}
  - {why: it writes in the private zone as a role of the VPC's owner, resources: "{zoneRole}", actions: "sts:AssumeRole"}

openshift-image-registry: &registry
  why: the registry makes its bucket and keeps images in it
  actions: >-
    s3:CreateBucket s3:DeleteBucket s3:PutBucketTagging s3:GetBucketTagging s3:PutBucketPublicAccessBlock
    s3:GetBucketPublicAccessBlock s3:PutEncryptionConfiguration s3:GetEncryptionConfiguration
    s3:PutLifecycleConfiguration s3:GetLifecycleConfiguration s3:GetBucketLocation s3:ListBucket s3:GetObject
    s3:PutObject s3:DeleteObject s3:ListBucketMultipartUploads s3:AbortMultipartUpload s3:ListMultipartUploadParts

openshift-image-registry-with-a-key:
  <<: *registry
  also:
  - {why: S3 encrypts the images under the registry's key, optional: true, resources: "{key}", actions: "kms:Decrypt kms:GenerateDataKey"}

aws-ebs-csi-driver-controller:
  why: the storage driver makes, attaches and snapshots volumes
  actions: >-
    ec2:AttachVolume ec2:DetachVolume ec2:CreateVolume ec2:DeleteVolume ec2:ModifyVolume ec2:CreateSnapshot
    ec2:DeleteSnapshot ec2:CreateTags ec2:DeleteTags ec2:DescribeAvailabilityZones ec2:DescribeInstances
    ec2:DescribeSnapshots ec2:DescribeTags ec2:DescribeVolumes ec2:DescribeVolumesModifications
  also:
  - why: newer drivers clone volumes and lock snapshots
    optional: true
    actions: >-
      ec2:LockSnapshot ec2:CopyVolumes ec2:EnableFastSnapshotRestores ec2:DescribeInstanceTypes
      ec2:DescribeVolumeStatus
  - why: volumes may be encrypted with a key of your own
    optional: true
    actions: >-
      kms:Decrypt kms:Encrypt kms:GenerateDataKey kms:GenerateDataKeyWithoutPlainText kms:DescribeKey
      kms:ReEncryptFrom kms:ReEncryptTo
  - why: EC2 is granted the use of that key
    optional: true
    condition: {Bool: {"kms:GrantIsForAWSResource": "true"}}
    actions: >-
      kms:CreateGrant kms:RevokeGrant kms:ListGrants

cloud-network-config-controller:
  why: the network controller assigns egress addresses to nodes
  actions: >-
    ec2:AssignPrivateIpAddresses ec2:AssignIpv6Addresses ec2:UnassignPrivateIpAddresses ec2:UnassignIpv6Addresses
    ec2:DescribeInstances ec2:DescribeInstanceStatus ec2:DescribeInstanceTypes ec2:DescribeNetworkInterfaces
    ec2:DescribeSubnets

cloud-controller:
  why: *controller-why
  actions: *controller
  # AWS's own ROSAKubeControllerPolicy leaves these out.
  spare: >-
    ec2:AttachVolume ec2:CreateVolume ec2:DeleteVolume ec2:DetachVolume ec2:ModifyVolume ec2:DescribeVolumes
    ec2:DescribeImages ec2:DescribeRegions ec2:ModifyInstanceAttribute iam:CreateServiceLinkedRole kms:DescribeKey
    ec2:DescribeAccountAttributes ec2:DescribeInternetGateways
  also:
  - why: until the account has its linked role, load balancing looks at the network with the controller's rights
    actions: ec2:DescribeAccountAttributes ec2:DescribeInternetGateways
  - why: it labels the nodes of some instance types with their place in the network
    optional: true
    actions: >-
      ec2:DescribeInstanceTopology
  - why: it may manage routes, scaling groups and the groups of network load balancers
    optional: true
    actions: >-
      ec2:CreateRoute ec2:DeleteRoute elasticloadbalancing:SetSecurityGroups autoscaling:DescribeAutoScalingGroups
      autoscaling:DescribeLaunchConfigurations autoscaling:DescribeTags
  - why: an account's first load balancer makes the service's linked role
    resources: "arn:{partition}:iam::{account}:role/aws-service-role/elasticloadbalancing.amazonaws.com/AWSServiceRoleForElasticLoadBalancing"
    condition: {StringEquals: {"iam:AWSServiceName": elasticloadbalancing.amazonaws.com}}
    actions: >-
      iam:CreateServiceLinkedRole

node-pool:
  why: Cluster API launches and ends the workers
  actions: >-
    ec2:RunInstances ec2:TerminateInstances ec2:CreateTags ec2:DescribeDhcpOptions ec2:DescribeImages
    ec2:DescribeInstances ec2:DescribeNetworkInterfaces ec2:DescribeNetworkInterfaceAttribute
    ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs ec2:ModifyNetworkInterfaceAttribute
  also:
  - why: upstream also gives it Cluster API's rights over networks and launch templates
    optional: true
    actions: >-
      ec2:CreateInternetGateway ec2:CreateNatGateway ec2:CreateRouteTable ec2:CreateSecurityGroup ec2:CreateSubnet
      ec2:CreateLaunchTemplate ec2:DeleteInternetGateway ec2:DeleteNatGateway ec2:DeleteRouteTable
      ec2:DeleteSecurityGroup ec2:DeleteSubnet ec2:DeleteLaunchTemplate ec2:DeleteTags ec2:CreateRoute
      ec2:CreateLaunchTemplateVersion ec2:DeleteLaunchTemplateVersions ec2:AttachInternetGateway
      ec2:DetachInternetGateway ec2:AssociateRouteTable ec2:DisassociateRouteTable ec2:DisassociateAddress
      ec2:AuthorizeSecurityGroupIngress ec2:RevokeSecurityGroupIngress ec2:ModifyInstanceAttribute
      ec2:ModifySubnetAttribute ec2:DescribeAccountAttributes ec2:DescribeAddresses ec2:DescribeAvailabilityZones
      ec2:DescribeInstanceTypes ec2:DescribeInternetGateways ec2:DescribeLaunchTemplates
      ec2:DescribeLaunchTemplateVersions ec2:DescribeNatGateways ec2:DescribeRouteTables ec2:DescribeVolumes
      ec2:DescribeVpcAttribute tag:GetResources
  - why: it hands the workers their role
    resources: "{worker}"
    condition: {StringEquals: {"iam:PassedToService": "{ec2}"}}
    actions: >-
      iam:PassRole
  - why: it reads notices that a spot machine will end
    optional: true
    actions: >-
      sqs:DeleteMessage sqs:ReceiveMessage
  - why: root volumes may be encrypted with a key of your own
    optional: true
    actions: >-
      kms:Decrypt kms:GenerateDataKeyWithoutPlainText kms:DescribeKey kms:ReEncryptFrom kms:ReEncryptTo
  - why: EC2 is granted the use of that key
    optional: true
    condition: {Bool: {"kms:GrantIsForAWSResource": "true"}}
    actions: >-
      kms:CreateGrant
  - why: an account's first load balancer makes the service's linked role
    resources: "arn:{partition}:iam::{account}:role/aws-service-role/elasticloadbalancing.amazonaws.com/AWSServiceRoleForElasticLoadBalancing"
    condition: {StringEquals: {"iam:AWSServiceName": elasticloadbalancing.amazonaws.com}}
    optional: true
    actions: >-
      iam:CreateServiceLinkedRole

control-plane-operator:
  why: the control plane operator makes the private endpoint and the workers' security group
  actions: >-
    ec2:CreateVpcEndpoint ec2:ModifyVpcEndpoint ec2:DeleteVpcEndpoints ec2:CreateTags ec2:CreateSecurityGroup
    ec2:DeleteSecurityGroup ec2:AuthorizeSecurityGroupIngress ec2:AuthorizeSecurityGroupEgress
    ec2:RevokeSecurityGroupIngress ec2:RevokeSecurityGroupEgress ec2:DescribeVpcEndpoints ec2:DescribeSecurityGroups
    ec2:DescribeVpcs ec2:DescribeSubnets route53:ListHostedZones
  also:
  - &untag
    why: it takes tags off the workers' security group when `resourceTags` lose them
    optional: true
    actions: ec2:DeleteTags
    resources: arn:{partition}:ec2:*:*:security-group/*
  - why: it reads the cluster's local zone
    resources: "{localZone}"
    actions: >-
      route53:ListResourceRecordSets
  - why: it points names in that zone, and no others, at the endpoint
    resources: "{localZone}"
    condition: {"ForAllValues:StringLike": {"route53:ChangeResourceRecordSetsNormalizedRecordNames": "*.{name}.hypershift.local"}}
    actions: >-
      route53:ChangeResourceRecordSets

control-plane-operator-in-a-shared-vpc:
  why: the control plane operator makes the workers' security group
  actions: >-
    ec2:CreateTags ec2:CreateSecurityGroup ec2:DeleteSecurityGroup ec2:AuthorizeSecurityGroupIngress
    ec2:AuthorizeSecurityGroupEgress ec2:RevokeSecurityGroupIngress ec2:RevokeSecurityGroupEgress ec2:DescribeVpcEndpoints
    ec2:DescribeSecurityGroups ec2:DescribeVpcs
  also:
  - *untag
  - why: it makes the private endpoint and its names as roles of the VPC's owner
    resources: "{zoneRole} {endpointRole}"
    actions: sts:AssumeRole
