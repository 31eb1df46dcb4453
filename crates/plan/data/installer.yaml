# The installer's calls. docs/forecast.md describes the format. To 4.15 it ran Terraform, and from 4.16 Cluster API.
actor: installer
sources:
  capa: kubernetes-sigs/cluster-api-provider-aws pkg/cloud/services and controllers/awsmachine_controller.go @2cf09d7, v2.5.0
  terraform: openshift/installer data/data/aws @1e33e1c and older; how the provider sends tags was not read
  iam: openshift/installer pkg/infrastructure/aws/clusterapi/iam.go @24a06e1
  dns: openshift/installer pkg/asset/installconfig/aws/route53.go @8e2a080
  ami: openshift/installer pkg/infrastructure/aws/clusterapi/ami.go @8e2a080
  shared: openshift/installer pkg/asset/cluster/aws/aws.go @04e4380; PRs 5286 and 8688
  validation: openshift/installer pkg/asset/installconfig/aws @8e2a080
  destroy: openshift/installer pkg/destroy/aws @0165517
  ebs: Amazon EBS user guide, on the permissions that an encrypted volume takes
advice:
  network: bring an existing network, by listing its subnets under `platform.aws.vpc.subnets`
  zone: bring an existing private zone with `platform.aws.hostedZone`
  identities: identities
entries:
- source: validation
  phase: install
  calls: >-
    ec2:DescribeAccountAttributes ec2:DescribeAddresses ec2:DescribeAvailabilityZones ec2:DescribeDhcpOptions
    ec2:DescribeImages ec2:DescribeInstanceTypeOfferings ec2:DescribeInstances ec2:DescribeInternetGateways
    ec2:DescribeNatGateways ec2:DescribeNetworkInterfaces ec2:DescribeRegions ec2:DescribeRouteTables
    ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcAttribute ec2:DescribeVpcEndpoints ec2:DescribeVpcs
    elb:DescribeListeners elb:DescribeLoadBalancerAttributes elb:DescribeLoadBalancers elb:DescribeTags
    elb:DescribeTargetHealth route53:ListHostedZones route53:ListHostedZonesByName route53:GetHostedZone
    route53:ListResourceRecordSets route53:GetChange
- {source: validation, phase: install, when: anyType, calls: ec2:DescribeInstanceTypes}
- {source: validation, phase: install, when: precheck, calls: iam:GetUser iam:SimulatePrincipalPolicy}
- {source: dns, phase: install, when: hostedZoneRole, at: hostedZone, calls: sts:AssumeRole, with: {RoleArn: $hostedZoneRole}}

# The network
- &network
  source: capa
  phase: install
  when: newVpc
  avoid: network
  calls: ec2:CreateVpc
  born: vpc
  tags: [$made]
  with: {}
  on: {vpc: $vpc, subnet: {tags: [$made]}, elastic-ip: {tags: [$made]}}
- {<<: *network, calls: ec2:CreateSubnet, born: subnet, tags: [$made, {Key: kubernetes.io/role/elb, Value: "1"}]}
- {<<: *network, calls: ec2:CreateSubnet, born: subnet, tags: [$made, {Key: kubernetes.io/role/internal-elb, Value: "1"}]}
- {<<: *network, calls: ec2:CreateInternetGateway, born: internet-gateway}
- {<<: *network, calls: ec2:AllocateAddress, born: elastic-ip, on: {}}
- {<<: *network, calls: ec2:CreateNatGateway, born: natgateway}
- {<<: *network, calls: ec2:CreateRouteTable, born: route-table}
- <<: *network
  calls: ec2:CreateVpcEndpoint
  born: vpc-endpoint
  with: {ServiceName: "com.amazonaws.{region}.s3"}
  on: {vpc: $vpc, route-table: {tags: [$made]}}
- {<<: *network, source: terraform, until: "4.15", calls: ec2:CreateDhcpOptions, born: dhcp-options}
- {<<: *network, when: newVpc dualStack, calls: ec2:CreateEgressOnlyInternetGateway, born: egress-only-internet-gateway}
- {<<: *network, when: newVpc wavelength, calls: ec2:CreateCarrierGateway, born: carrier-gateway}
- &wiring
  source: capa
  phase: install
  when: newVpc
  avoid: network
  calls: ec2:AttachInternetGateway ec2:AssociateRouteTable ec2:CreateRoute ec2:ModifySubnetAttribute ec2:ModifyVpcAttribute
  on: {"*": {tags: [$made]}}
- {<<: *wiring, source: terraform, until: "4.15", calls: ec2:AssociateDhcpOptions}
- {source: capa, phase: install, when: publicIpv4Pool, calls: ec2:AssociateAddress ec2:DescribePublicIpv4Pools}
- source: shared
  phase: install
  when: "!newVpc"
  at: subnets
  calls: ec2:CreateTags
  tags: [$shared]
  with: {Resources: $subnets}

# Security groups. Cluster API leaves the cluster's own tag on one of them only.
- &group
  source: capa
  phase: install
  calls: ec2:CreateSecurityGroup
  born: security-group
  tags: [$made]
  with: {}
  on: {vpc: $vpc}
- {<<: *group, from: "4.16", tags: [$user, $named, $capi]}
- source: capa
  phase: install
  calls: ec2:AuthorizeSecurityGroupIngress ec2:RevokeSecurityGroupIngress
  with: {}
  on: {security-group: {some: [$user, $named]}}
- source: terraform
  phase: install
  until: "4.15"
  calls: ec2:AuthorizeSecurityGroupEgress ec2:RevokeSecurityGroupEgress
  with: {}
  on: {security-group: {tags: [$made]}}

# The API's load balancers
- source: capa
  phase: install
  each: apiBalancers
  at: publish
  calls: elbv2:CreateLoadBalancer
  tags: [$made]
  with: {Name: $name, Type: network, Scheme: $scheme, Subnets: $subnets, SecurityGroups: $balancerGroups}
- {source: capa, phase: install, calls: elbv2:CreateTargetGroup, tags: [$made], with: {}}
- &listener
  source: capa
  phase: install
  from: "4.16"
  each: apiBalancers
  calls: elbv2:CreateListener
  tags: [$made]
  with: {LoadBalancerArn: $arn, Protocol: TCP}
  on: {loadbalancer: {tags: [$made]}}
- {<<: *listener, source: terraform, from: null, until: "4.15", tags: []}
- {<<: *listener, from: null, calls: elbv2:ModifyLoadBalancerAttributes, tags: [], with: {LoadBalancerArn: $arn}}
- source: capa
  phase: install
  calls: elbv2:ModifyTargetGroupAttributes elbv2:RegisterTargets elbv2:DeregisterTargets
  with: {}
  on: {targetgroup: {tags: [$made]}}

# Identities
- source: iam
  phase: install
  each: madeRoles
  avoid: identities
  calls: iam:CreateRole
  tags: [$owned, $user]
  with: {RoleName: $roleName}
- &role
  source: iam
  phase: install
  each: madeRoles
  avoid: identities
  calls: iam:GetRole iam:PutRolePolicy
  with: {}
  on: {role: $role}
- &profile
  source: iam
  phase: install
  from: "4.15"
  each: madeProfiles
  avoid: identities
  calls: iam:CreateInstanceProfile
  tags: [$owned, $user]
  with: {InstanceProfileName: $profileName}
- {<<: *profile, source: terraform, from: null, until: "4.14", tags: []}
- <<: *profile
  from: null
  calls: iam:GetInstanceProfile iam:AddRoleToInstanceProfile
  tags: []
  on: {instance-profile: $profile, role: $role}
- {source: shared, phase: install, each: broughtRoles, calls: iam:GetRole, with: {}, on: {role: $role}}
- {source: shared, phase: install, from: "4.17", each: broughtRoles, avoid: identities, calls: iam:TagRole, tags: [$shared], with: {}, on: {role: $role}}
- source: shared
  phase: install
  from: "4.16"
  until: "4.16"
  each: broughtRoles
  only if: this 4.16 release has the change that tags brought roles
  calls: iam:TagRole
  tags: [$shared]
  with: {}
  on: {role: $role}
- {source: shared, phase: install, each: broughtProfiles, calls: iam:GetInstanceProfile, with: {}, on: {instance-profile: $profile}}
- {source: shared, phase: install, each: broughtProfiles, calls: iam:TagInstanceProfile, tags: [$shared], with: {}, on: {instance-profile: $profile}}

# DNS
- {source: dns, phase: install, when: "dns !hostedZone", avoid: zone, calls: route53:CreateHostedZone}
- {source: dns, phase: install, when: "dns !hostedZoneRole", at: hostedZone, calls: route53:ChangeTagsForResource, with: {ResourceId: $hostedZone}}
- source: dns
  phase: install
  when: dns
  calls: route53:ChangeResourceRecordSets
  with: {ChangeBatch: {Changes: [{Action: "{id}", ResourceRecordSet: {Name: "api.{domain}", Type: "{id}"}}]}}
- source: dns
  phase: install
  when: "dns !hostedZoneRole"
  calls: route53:ChangeResourceRecordSets
  with:
    HostedZoneId: $hostedZone
    ChangeBatch: {Changes: [{Action: "{id}", ResourceRecordSet: {Name: "api-int.{domain}", Type: "{id}"}}]}

# The bootstrap machine's ignition
- {source: capa, phase: install, calls: s3:CreateBucket s3:PutBucketTagging, with: {Bucket: $ignitionBucket}}
- {source: capa, phase: install, from: "4.16", calls: s3:PutBucketPolicy s3:GetObject, with: {Bucket: $ignitionBucket}}
- {source: capa, phase: install, from: "4.16", calls: s3:PutObject, with: {Bucket: $ignitionBucket, ServerSideEncryption: "aws:kms"}}
- source: terraform
  phase: install
  until: "4.15"
  calls: s3:PutObject s3:PutObjectTagging
  with: {Bucket: $ignitionBucket, ServerSideEncryption: AES256, ACL: "{any}"}
- source: terraform
  phase: install
  until: "4.15"
  calls: >-
    s3:GetAccelerateConfiguration s3:GetBucketAcl s3:GetBucketLocation s3:GetBucketLogging
    s3:GetBucketObjectLockConfiguration s3:GetBucketPolicy s3:GetBucketRequestPayment s3:GetBucketTagging
    s3:GetBucketVersioning s3:GetBucketWebsite s3:GetEncryptionConfiguration s3:GetLifecycleConfiguration s3:GetObject
    s3:GetObjectTagging s3:GetReplicationConfiguration s3:ListBucket
  with: {Bucket: $ignitionBucket}
- source: capa
  phase: install
  when: "!bestEffortDeleteIgnition"
  calls: s3:DeleteObject s3:DeleteBucket
  with: {Bucket: $ignitionBucket}

# The bootstrap machine and the control plane
- &launch
  source: capa
  phase: install
  from: "4.17"
  each: controlMachines
  calls: ec2:RunInstances
  born: instance volume network-interface
  tags: [$made, {Key: MachineName, Value: "{any}"}]
  with: $launch
  on: {role: $role, subnet: $subnet, security-group: {some: [$user, $named]}}
- {<<: *launch, from: "4.16", until: "4.16", born: instance}
- {<<: *launch, source: terraform, from: null, until: "4.15", born: instance volume, tags: [$made]}
- source: terraform
  phase: install
  until: "4.15"
  calls: ec2:CreateNetworkInterface
  born: network-interface
  tags: [$made]
  with: {}
  on: {subnet: $subnet, security-group: {tags: [$made]}}
- {source: terraform, phase: install, until: "4.15", calls: ec2:GetEbsDefaultKmsKeyId ec2:DescribeInstanceAttribute ec2:DescribeVolumes ec2:DescribeTags}
- &retag
  source: capa
  phase: install
  from: "4.16"
  at: controlPlane
  calls: ec2:CreateTags
  tags: [$owned, $user]
  with: {Resources: ["i-{id}"]}
  on: {instance: {some: [$made]}}
- {<<: *retag, tags: [$made, {Key: MachineName, Value: "{any}"}], with: {Resources: ["eni-{id}"]}, on: {}}
- {<<: *retag, source: terraform, from: null, until: "4.15", only if: this release's Terraform provider tags again after it creates}
- {source: capa, phase: install, from: "4.16", calls: ec2:ModifyNetworkInterfaceAttribute}
- {source: capa, phase: install, calls: ec2:TerminateInstances, with: {}, on: {instance: {some: [$made]}}}
- source: ebs
  phase: install
  each: controlKeys
  calls: kms:CreateGrant kms:Decrypt kms:DescribeKey kms:GenerateDataKeyWithoutPlainText
  with: {KeyId: $key}
  on: {"*": $throughEc2}
- {source: ami, phase: install, when: copiesImage, only if: Red Hat publishes no image in this region, calls: ec2:CopyImage, born: image, with: {}}
- <<: *retag
  source: ami
  from: null
  when: copiesImage
  only if: Red Hat publishes no image in this region
  with: {Resources: ["ami-{id}"]}
  on: {}

# Destroy. It searches by tag in the cluster's region and where Route 53 lives, and retries a refusal for ever.
- {source: destroy, phase: destroy, when: "!secretRegion", calls: tag:GetResources}
- {source: destroy, phase: destroy, when: searchesGlobally, region: global, calls: tag:GetResources}
- source: destroy
  phase: destroy
  when: "!secretRegion"
  calls: >-
    ec2:DescribeInstances ec2:DescribeSecurityGroups ec2:DescribeNetworkInterfaces elb:DescribeLoadBalancers
    elb:DescribeTargetGroups iam:ListRoles iam:ListUsers iam:GetRole iam:GetUser iam:ListInstanceProfiles
- source: destroy
  phase: destroy
  when: "!secretRegion"
  calls: >-
    ec2:TerminateInstances ec2:DeleteSecurityGroup ec2:RevokeSecurityGroupIngress ec2:RevokeSecurityGroupEgress
    ec2:DeleteNetworkInterface ec2:DeleteVolume s3:ListBucketVersions s3:ListBucket s3:DeleteObject s3:DeleteBucket
  on: {"*": {some: [$propagated]}}
- {source: destroy, phase: destroy, when: "!secretRegion", calls: elb:DeleteLoadBalancer, on: {loadbalancer: {some: [$owned, $propagated]}}}
- {source: destroy, phase: destroy, when: "!secretRegion", calls: elbv2:DeleteTargetGroup, on: {targetgroup: {some: [$owned, $propagated]}}}
- <<: *wiring
  source: destroy
  phase: destroy
  when: "newVpc !secretRegion"
  calls: >-
    ec2:DeleteInternetGateway ec2:DeleteNatGateway ec2:DeleteRouteTable ec2:DeleteSubnet ec2:DeleteVpc
    ec2:DeleteVpcEndpoints ec2:DetachInternetGateway ec2:DisassociateRouteTable ec2:ReleaseAddress
- {source: destroy, phase: destroy, when: "dns !secretRegion", calls: route53:ChangeResourceRecordSets}
- {source: destroy, phase: destroy, when: "dns !hostedZone !secretRegion", avoid: zone, calls: route53:DeleteHostedZone}
- <<: *role
  source: destroy
  phase: destroy
  when: "!secretRegion"
  calls: iam:ListRolePolicies iam:ListAttachedRolePolicies iam:ListInstanceProfilesForRole iam:DeleteRolePolicy iam:DeleteRole
- <<: *role
  source: destroy
  phase: destroy
  each: madeProfiles
  calls: iam:RemoveRoleFromInstanceProfile iam:DeleteInstanceProfile
  on: {instance-profile: $profile}
- source: destroy
  phase: destroy
  when: "mint !secretRegion"
  at: credentialsMode
  calls: iam:ListUserPolicies iam:DeleteUserPolicy iam:ListAccessKeys iam:DeleteAccessKey iam:DeleteUser
  with: {UserName: "{mintedPrefix}-{id}", Path: /}
- {source: destroy, phase: destroy, when: "!newVpc !secretRegion", at: subnets, calls: tag:UntagResources}
- {source: destroy, phase: destroy, when: "!newVpc !secretRegion", at: subnets, calls: ec2:DeleteTags, tags: [$shared], with: {Resources: $subnets}}
- {source: destroy, phase: destroy, when: "hostedZone !hostedZoneRole searchesGlobally", at: hostedZone, region: global, calls: tag:UntagResources}
- {source: destroy, phase: destroy, from: "4.17", each: broughtRoles, calls: iam:UntagRole, on: {role: $role}}
- {source: destroy, phase: destroy, each: broughtProfiles, calls: iam:UntagInstanceProfile, on: {instance-profile: $profile}}
