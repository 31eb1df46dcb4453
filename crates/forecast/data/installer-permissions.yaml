# The permissions that the installer lists, by upstream's groups. With no `credentialsMode` it simulates them all before
# it begins. Otherwise those that no known call uses matter little, and only a certain refusal of one is reported.
actor: installer
clusters: [standalone]
listed: true
source: lists
sources:
  lists:
    read: openshift/installer pkg/asset/installconfig/aws/permissions.go and pkg/asset/permissions/permissions.go, in each release's branch
once: "*"
purposes:
  pass its own check of permissions: "*"
entries:
- id: list-create-base
  phase: install
  calls: >-
    ec2:AttachNetworkInterface ec2:AuthorizeSecurityGroupEgress ec2:AuthorizeSecurityGroupIngress ec2:CopyImage
    ec2:CreateNetworkInterface ec2:CreateSecurityGroup ec2:CreateTags ec2:CreateVolume ec2:DeleteSecurityGroup
    ec2:DeleteSnapshot ec2:DeregisterImage ec2:DescribeAccountAttributes ec2:DescribeAddresses
    ec2:DescribeAvailabilityZones ec2:DescribeDhcpOptions ec2:DescribeImages ec2:DescribeInstanceAttribute
    ec2:DescribeInstanceCreditSpecifications ec2:DescribeInstances ec2:DescribeInternetGateways ec2:DescribeKeyPairs
    ec2:DescribeNatGateways ec2:DescribeNetworkAcls ec2:DescribeNetworkInterfaces ec2:DescribePrefixLists
    ec2:DescribeRegions ec2:DescribeRouteTables ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeTags
    ec2:DescribeVolumes ec2:DescribeVpcAttribute ec2:DescribeVpcClassicLink ec2:DescribeVpcClassicLinkDnsSupport
    ec2:DescribeVpcEndpoints ec2:DescribeVpcs ec2:GetEbsDefaultKmsKeyId ec2:ModifyInstanceAttribute
    ec2:ModifyNetworkInterfaceAttribute ec2:RevokeSecurityGroupEgress ec2:RevokeSecurityGroupIngress ec2:RunInstances
    ec2:TerminateInstances elb:AddTags elb:ApplySecurityGroupsToLoadBalancer elb:AttachLoadBalancerToSubnets
    elb:ConfigureHealthCheck elb:CreateListener elb:CreateLoadBalancer elb:CreateLoadBalancerListeners
    elb:CreateTargetGroup elb:DeleteLoadBalancer elb:DeregisterInstancesFromLoadBalancer elb:DeregisterTargets
    elb:DescribeInstanceHealth elb:DescribeListeners elb:DescribeLoadBalancerAttributes elb:DescribeLoadBalancers
    elb:DescribeTags elb:DescribeTargetGroupAttributes elb:DescribeTargetHealth elb:ModifyLoadBalancerAttributes
    elb:ModifyTargetGroup elb:ModifyTargetGroupAttributes elb:RegisterInstancesWithLoadBalancer elb:RegisterTargets
    elb:SetLoadBalancerPoliciesOfListener iam:GetInstanceProfile iam:GetRole iam:GetRolePolicy iam:GetUser
    iam:ListInstanceProfilesForRole iam:ListRoles iam:ListUsers iam:PassRole iam:TagRole
    route53:ChangeResourceRecordSets route53:ChangeTagsForResource route53:GetChange route53:GetHostedZone
    route53:ListHostedZones route53:ListHostedZonesByName route53:ListResourceRecordSets route53:ListTagsForResource
    route53:UpdateHostedZoneComment s3:CreateBucket s3:GetAccelerateConfiguration s3:GetBucketAcl s3:GetBucketCors
    s3:GetBucketLocation s3:GetBucketLogging s3:GetBucketObjectLockConfiguration s3:GetBucketRequestPayment
    s3:GetBucketTagging s3:GetBucketVersioning s3:GetBucketWebsite s3:GetEncryptionConfiguration
    s3:GetLifecycleConfiguration s3:GetObject s3:GetObjectAcl s3:GetObjectTagging s3:GetObjectVersion
    s3:GetReplicationConfiguration s3:ListBucket s3:PutBucketAcl s3:PutBucketTagging s3:PutEncryptionConfiguration
    s3:PutObject s3:PutObjectAcl s3:PutObjectTagging
- id: list-create-networking
  phase: install
  when: "newVpc"
  calls: >-
    ec2:AllocateAddress ec2:AssociateAddress ec2:AssociateDhcpOptions ec2:AssociateRouteTable ec2:AttachInternetGateway
    ec2:CreateDhcpOptions ec2:CreateInternetGateway ec2:CreateNatGateway ec2:CreateRoute ec2:CreateRouteTable
    ec2:CreateSubnet ec2:CreateVpc ec2:CreateVpcEndpoint ec2:ModifySubnetAttribute ec2:ModifyVpcAttribute
- id: list-create-dualstack-networking
  phase: install
  when: "newVpc dualStack"
  calls: >-
    ec2:CreateEgressOnlyInternetGateway ec2:DescribeEgressOnlyInternetGateways
- id: list-create-hosted-zone
  phase: install
  when: "!hostedZone"
  calls: >-
    route53:CreateHostedZone
- id: list-kms-encryption-keys
  from: "4.12"
  phase: install
  when: "kmsKeys"
  calls: >-
    kms:CreateGrant kms:Decrypt kms:DescribeKey kms:Encrypt kms:GenerateDataKey kms:GenerateDataKeyWithoutPlainText
    kms:ListGrants kms:RevokeGrant
- id: list-delete-base
  phase: destroy
  when: "!secretRegion"
  calls: >-
    ec2:DeleteNetworkInterface ec2:DeleteTags ec2:DeleteVolume elb:DeleteTargetGroup elb:DescribeTargetGroups
    iam:DeleteAccessKey iam:DeleteUser iam:ListAttachedRolePolicies iam:ListInstanceProfiles iam:ListRolePolicies
    iam:ListUserPolicies s3:DeleteBucket s3:DeleteObject s3:ListBucketVersions tag:GetResources
- id: list-delete-shared-networking
  phase: destroy
  when: "!newVpc !secretRegion"
  calls: >-
    tag:UntagResources
- id: list-delete-networking
  phase: destroy
  when: "newVpc !secretRegion"
  calls: >-
    ec2:DeleteDhcpOptions ec2:DeleteInternetGateway ec2:DeleteNatGateway ec2:DeleteRoute ec2:DeleteRouteTable
    ec2:DeleteSubnet ec2:DeleteVpc ec2:DeleteVpcEndpoints ec2:DetachInternetGateway ec2:DisassociateRouteTable
    ec2:ReleaseAddress ec2:ReplaceRouteTableAssociation
- id: list-delete-dualstack-networking
  phase: destroy
  when: "newVpc dualStack !secretRegion"
  calls: >-
    ec2:DeleteEgressOnlyInternetGateway
- id: list-delete-hosted-zone
  phase: destroy
  when: "!hostedZone !secretRegion"
  calls: >-
    route53:DeleteHostedZone
- id: list-public-ipv4-pool
  phase: install
  when: "publicIpv4Pool"
  calls: >-
    ec2:AllocateAddress ec2:AssociateAddress ec2:DescribePublicIpv4Pools ec2:DisassociateAddress ec2:ReleaseAddress
- id: list-delete-ignition-objects
  phase: install
  when: "!bestEffortDeleteIgnition"
  calls: >-
    s3:DeleteBucket s3:DeleteObject
- id: list-create-instance-role
  phase: install
  when: "madeRoles"
  calls: >-
    iam:CreateRole iam:DeleteRole iam:DeleteRolePolicy iam:PutRolePolicy
- id: list-delete-shared-instance-role
  phase: destroy
  when: "broughtRoles"
  calls: >-
    iam:UntagRole
- id: list-delete-shared-instance-profile
  phase: destroy
  when: "broughtProfiles"
  calls: >-
    iam:UntagInstanceProfile tag:UntagResources
- id: list-create-instance-profile
  phase: install
  when: "madeProfiles"
  calls: >-
    iam:AddRoleToInstanceProfile iam:CreateInstanceProfile iam:DeleteInstanceProfile iam:RemoveRoleFromInstanceProfile
- id: list-validate-instance-type
  from: "4.18"
  phase: install
  when: "anyType"
  calls: >-
    ec2:DescribeInstanceTypes
- id: list-default-zones
  from: "4.18"
  phase: install
  when: "newVpc !anyZones"
  calls: >-
    ec2:DescribeAvailabilityZones
- id: list-assume-role
  from: "4.18"
  phase: install
  when: "hostedZoneRole"
  calls: >-
    sts:AssumeRole
- id: list-create-carrier-gateway
  from: "4.18"
  phase: install
  when: "wavelength"
  calls: >-
    ec2:CreateCarrierGateway ec2:DeleteCarrierGateway ec2:DescribeCarrierGateways
- id: list-edge-default-instance
  from: "4.18"
  phase: install
  when: "untypedEdge"
  calls: >-
    ec2:DescribeInstanceTypeOfferings
- id: list-dedicated-hosts
  phase: install
  when: "dedicatedHosts"
  calls: >-
    ec2:DescribeHosts
- id: list-mint-creds
  at: credentialsMode
  avoid: minting
  phase: install
  when: "mint"
  calls: >-
    iam:CreateAccessKey iam:CreateUser iam:DeleteAccessKey iam:DeleteUser iam:DeleteUserPolicy iam:GetUser
    iam:GetUserPolicy iam:ListAccessKeys iam:PutUserPolicy iam:SimulatePrincipalPolicy iam:TagUser
- id: list-passthrough-creds
  at: credentialsMode
  phase: install
  when: "passthrough"
  calls: >-
    ec2:DescribeAvailabilityZones ec2:DescribeImages ec2:DescribeInstances ec2:DescribeSecurityGroups
    ec2:DescribeSubnets ec2:DescribeVpcs ec2:RunInstances ec2:TerminateInstances elb:DescribeLoadBalancers
    elb:DescribeTargetGroups elb:RegisterInstancesWithLoadBalancer elb:RegisterTargets iam:GetUser iam:GetUserPolicy
    iam:ListAccessKeys route53:ChangeResourceRecordSets route53:ListHostedZones s3:AbortMultipartUpload
    s3:CreateBucket s3:DeleteBucket s3:DeleteObject s3:GetBucketLocation s3:GetBucketTagging
    s3:GetEncryptionConfiguration s3:GetLifecycleConfiguration s3:GetObject s3:ListBucket
    s3:ListBucketMultipartUploads s3:PutBucketTagging s3:PutEncryptionConfiguration s3:PutLifecycleConfiguration
    s3:PutObject tag:GetResources

# What came and went
- {id: list-from-4.11, phase: install, from: "4.11", calls: s3:GetBucketPolicy}
- {id: list-destroy-from-4.11, phase: destroy, from: "4.11", when: "!secretRegion", calls: ec2:DeletePlacementGroup}
- {id: list-from-4.14, phase: install, from: "4.14", calls: ec2:DescribeSecurityGroupRules}
- {id: list-from-4.15, phase: install, from: "4.15", calls: iam:TagInstanceProfile}
- {id: list-from-4.16, phase: install, from: "4.16", calls: elb:SetSecurityGroups s3:PutBucketPolicy}
- {id: list-from-4.18, phase: install, from: "4.18", calls: ec2:GetConsoleOutput}
- {id: list-from-4.19, phase: install, from: "4.19", calls: ec2:DescribeInstanceTypeOfferings}
- {id: list-networking-from-4.19, phase: install, from: "4.19", when: newVpc, calls: ec2:ReplaceRoute}
- {id: list-until-4.11, phase: install, until: "4.11", calls: route53:CreateHostedZone route53:DeleteHostedZone}
- {id: list-until-4.15, phase: install, until: "4.15", calls: iam:CreateRole iam:DeleteRole iam:DeleteRolePolicy iam:PutRolePolicy}
- {id: list-until-4.18, phase: destroy, until: "4.18", when: "!secretRegion", calls: autoscaling:DescribeAutoScalingGroups}
