# The installer on AWS. To 4.15 it ran Terraform, and from 4.16 Cluster API.
actor: installer
clusters: [standalone]
sources:
  capa:
    read: kubernetes-sigs/cluster-api-provider-aws pkg/cloud/services and controllers/awsmachine_controller.go @2cf09d7, v2.5.0
  terraform:
    read: openshift/installer data/data/aws @1e33e1c and older; how the provider sends tags was not read
  iam:
    read: openshift/installer pkg/infrastructure/aws/clusterapi/iam.go @24a06e1
  dns:
    read: openshift/installer pkg/asset/installconfig/aws/route53.go @8e2a080
  ami:
    read: openshift/installer pkg/infrastructure/aws/clusterapi/ami.go @8e2a080
  shared:
    read: openshift/installer pkg/asset/cluster/aws/aws.go @04e4380; PRs 5286 and 8688
  validation:
    read: openshift/installer pkg/asset/installconfig/aws @8e2a080
  destroy:
    read: openshift/installer pkg/destroy/aws @0165517
  ebs:
    read: Amazon EBS user guide, on the permissions that an encrypted volume takes
entries:
- id: look-around
  source: validation
  phase: install
  calls: >-
    ec2:DescribeAccountAttributes ec2:DescribeAddresses ec2:DescribeAvailabilityZones ec2:DescribeDhcpOptions
    ec2:DescribeImages ec2:DescribeInstanceTypeOfferings ec2:DescribeInstances ec2:DescribeInternetGateways
    ec2:DescribeNatGateways ec2:DescribeNetworkInterfaces ec2:DescribeRegions ec2:DescribeRouteTables
    ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcAttribute ec2:DescribeVpcEndpoints ec2:DescribeVpcs
    elb:DescribeListeners elb:DescribeLoadBalancerAttributes elb:DescribeLoadBalancers elb:DescribeTags
    elb:DescribeTargetHealth route53:ListHostedZones route53:ListHostedZonesByName route53:GetHostedZone
    route53:ListResourceRecordSets route53:GetChange
- {id: validate-instance-types, source: validation, phase: install, when: anyType, calls: ec2:DescribeInstanceTypes}
- {id: simulate-permissions, source: validation, phase: install, when: precheck, calls: iam:GetUser iam:SimulatePrincipalPolicy}
- {id: assume-zone-role, source: dns, phase: install, when: hostedZoneRole, at: hostedZone, calls: sts:AssumeRole, with: {RoleArn: $hostedZoneRole}}

# The network
- &network
  id: create-vpc
  source: capa
  phase: install
  when: newVpc
  avoid: network
  calls: ec2:CreateVpc
  types: vpc
  tags: [$made]
  with: {}
  on: {vpc: $vpc, subnet: {tags: [$made]}, elastic-ip: {tags: [$made]}}
- {<<: *network, id: create-public-subnets, calls: ec2:CreateSubnet, types: subnet, tags: [$made, {Key: kubernetes.io/role/elb, Value: "1"}]}
- {<<: *network, id: create-private-subnets, calls: ec2:CreateSubnet, types: subnet, tags: [$made, {Key: kubernetes.io/role/internal-elb, Value: "1"}]}
- {<<: *network, id: create-internet-gateway, calls: ec2:CreateInternetGateway, types: internet-gateway}
- {<<: *network, id: allocate-nat-addresses, calls: ec2:AllocateAddress, types: elastic-ip, on: {}}
- {<<: *network, id: create-nat-gateways, calls: ec2:CreateNatGateway, types: natgateway}
- {<<: *network, id: create-route-tables, calls: ec2:CreateRouteTable, types: route-table}
- <<: *network
  id: create-s3-endpoint
  calls: ec2:CreateVpcEndpoint
  types: vpc-endpoint
  with: {ServiceName: "com.amazonaws.{region}.s3"}
  on: {vpc: $vpc, route-table: {tags: [$made]}}
- {<<: *network, id: create-dhcp-options, source: terraform, until: "4.15", calls: ec2:CreateDhcpOptions, types: dhcp-options}
- {<<: *network, id: create-egress-gateway, when: newVpc dualStack, calls: ec2:CreateEgressOnlyInternetGateway, types: egress-only-internet-gateway}
- {<<: *network, id: create-carrier-gateway, when: newVpc wavelength, calls: ec2:CreateCarrierGateway, types: carrier-gateway}
- &wiring
  id: wire-network
  source: capa
  phase: install
  when: newVpc
  avoid: network
  calls: ec2:AttachInternetGateway ec2:AssociateRouteTable ec2:CreateRoute ec2:ModifySubnetAttribute ec2:ModifyVpcAttribute
  on: {"*": {tags: [$made]}}
- {<<: *wiring, id: associate-dhcp-options, source: terraform, until: "4.15", calls: ec2:AssociateDhcpOptions}
- {id: use-address-pool, source: capa, phase: install, when: publicIpv4Pool, calls: ec2:AssociateAddress ec2:DescribePublicIpv4Pools}
- id: tag-brought-subnets
  source: shared
  phase: install
  when: "!newVpc"
  at: subnets
  calls: ec2:CreateTags
  tags: [$shared]
  with: {Resources: $subnets}

# Security groups. Cluster API leaves the cluster's own tag on one of them only.
- &group
  id: create-group
  source: capa
  phase: install
  calls: ec2:CreateSecurityGroup
  types: security-group
  tags: [$made]
  with: {}
  on: {vpc: $vpc}
- {<<: *group, id: create-unmarked-groups, from: "4.16", tags: [$user, $named, $capi]}
- id: set-ingress-rules
  source: capa
  phase: install
  calls: ec2:AuthorizeSecurityGroupIngress ec2:RevokeSecurityGroupIngress
  with: {}
  on: {security-group: {some: [$user, $named]}}
- id: set-egress-rules
  source: terraform
  phase: install
  until: "4.15"
  calls: ec2:AuthorizeSecurityGroupEgress ec2:RevokeSecurityGroupEgress
  with: {}
  on: {security-group: {tags: [$made]}}

# The API's load balancers
- id: create-api-balancers
  source: capa
  phase: install
  each: apiBalancers
  at: publish
  calls: elbv2:CreateLoadBalancer
  tags: [$made]
  with: {Name: $name, Type: network, Scheme: $scheme, Subnets: $subnets, SecurityGroups: $balancerGroups}
- {id: create-target-groups, source: capa, phase: install, calls: elbv2:CreateTargetGroup, tags: [$made], with: {}}
- &listener
  id: create-listeners
  source: capa
  phase: install
  from: "4.16"
  each: apiBalancers
  calls: elbv2:CreateListener
  tags: [$made]
  with: {LoadBalancerArn: $arn, Protocol: TCP}
  on: {loadbalancer: {tags: [$made]}}
- {<<: *listener, id: create-untagged-listeners, source: terraform, from: null, until: "4.15", tags: []}
- {<<: *listener, id: set-balancer-attributes, from: null, calls: elbv2:ModifyLoadBalancerAttributes, tags: [], with: {LoadBalancerArn: $arn}}
- id: register-targets
  source: capa
  phase: install
  calls: elbv2:ModifyTargetGroupAttributes elbv2:RegisterTargets elbv2:DeregisterTargets
  with: {}
  on: {targetgroup: {tags: [$made]}}

# Identities
- id: create-roles
  source: iam
  phase: install
  each: madeRoles
  avoid: identities
  calls: iam:CreateRole
  tags: [$owned, $user]
  with: {RoleName: $roleName}
- &role
  id: put-role-policies
  source: iam
  phase: install
  each: madeRoles
  avoid: identities
  calls: iam:GetRole iam:PutRolePolicy
  with: {}
  on: {role: $role}
- &profile
  id: create-profiles
  source: iam
  phase: install
  from: "4.15"
  each: madeProfiles
  avoid: identities
  calls: iam:CreateInstanceProfile
  tags: [$owned, $user]
  with: {InstanceProfileName: $profileName}
- {<<: *profile, id: create-untagged-profiles, source: terraform, from: null, until: "4.14", tags: []}
- <<: *profile
  id: fill-profiles
  from: null
  calls: iam:GetInstanceProfile iam:AddRoleToInstanceProfile
  tags: []
  on: {instance-profile: $profile, role: $role}
- {id: get-brought-roles, source: shared, phase: install, each: broughtRoles, calls: iam:GetRole, with: {}, on: {role: $role}}
- {id: tag-brought-roles, source: shared, phase: install, from: "4.17", each: broughtRoles, avoid: identities, calls: iam:TagRole, tags: [$shared], with: {}, on: {role: $role}}
- id: tag-brought-roles-4.16
  source: shared
  phase: install
  from: "4.16"
  until: "4.16"
  each: broughtRoles
  onlyIf: this 4.16 release has the change that tags brought roles
  calls: iam:TagRole
  tags: [$shared]
  with: {}
  on: {role: $role}
- {id: get-brought-profiles, source: shared, phase: install, each: broughtProfiles, calls: iam:GetInstanceProfile, with: {}, on: {instance-profile: $profile}}
- {id: tag-brought-profiles, source: shared, phase: install, each: broughtProfiles, calls: iam:TagInstanceProfile, tags: [$shared], with: {}, on: {instance-profile: $profile}}

# DNS
- {id: create-private-zone, source: dns, phase: install, when: "dns !hostedZone", avoid: zone, calls: route53:CreateHostedZone}
- {id: tag-private-zone, source: dns, phase: install, when: "dns !hostedZoneRole", at: hostedZone, calls: route53:ChangeTagsForResource, with: {ResourceId: $hostedZone}}
- id: write-api-record
  source: dns
  phase: install
  when: dns
  calls: route53:ChangeResourceRecordSets
  with: {ChangeBatch: {Changes: [{Action: "{id}", ResourceRecordSet: {Name: "api.{domain}", Type: "{id}"}}]}}
- id: write-internal-api-record
  source: dns
  phase: install
  when: "dns !hostedZoneRole"
  calls: route53:ChangeResourceRecordSets
  with:
    HostedZoneId: $hostedZone
    ChangeBatch: {Changes: [{Action: "{id}", ResourceRecordSet: {Name: "api-int.{domain}", Type: "{id}"}}]}

# The bootstrap machine's ignition
- {id: create-ignition-bucket, source: capa, phase: install, calls: s3:CreateBucket s3:PutBucketTagging, with: {Bucket: $ignitionBucket}}
- {id: put-ignition-policy, source: capa, phase: install, from: "4.16", calls: s3:PutBucketPolicy s3:GetObject, with: {Bucket: $ignitionBucket}}
- {id: put-ignition, source: capa, phase: install, from: "4.16", calls: s3:PutObject, with: {Bucket: $ignitionBucket, ServerSideEncryption: "aws:kms"}}
- id: put-ignition-terraform
  source: terraform
  phase: install
  until: "4.15"
  calls: s3:PutObject s3:PutObjectTagging
  with: {Bucket: $ignitionBucket, ServerSideEncryption: AES256, ACL: "{any}"}
- id: read-bucket-terraform
  source: terraform
  phase: install
  until: "4.15"
  calls: >-
    s3:GetAccelerateConfiguration s3:GetBucketAcl s3:GetBucketLocation s3:GetBucketLogging
    s3:GetBucketObjectLockConfiguration s3:GetBucketPolicy s3:GetBucketRequestPayment s3:GetBucketTagging
    s3:GetBucketVersioning s3:GetBucketWebsite s3:GetEncryptionConfiguration s3:GetLifecycleConfiguration s3:GetObject
    s3:GetObjectTagging s3:GetReplicationConfiguration s3:ListBucket
  with: {Bucket: $ignitionBucket}
- id: delete-ignition
  source: capa
  phase: install
  when: "!bestEffortDeleteIgnition"
  calls: s3:DeleteObject s3:DeleteBucket
  with: {Bucket: $ignitionBucket}

# The bootstrap machine and the control plane
- &launch
  id: launch-control-plane
  source: capa
  phase: install
  from: "4.17"
  each: controlMachines
  calls: ec2:RunInstances
  types: instance volume network-interface
  tags: [$made, {Key: MachineName, Value: "{any}"}]
  with: $launch
  on: {role: $role, subnet: $subnet, security-group: {some: [$user, $named]}}
- {<<: *launch, id: launch-control-plane-4.16, from: "4.16", until: "4.16", types: instance}
- {<<: *launch, id: launch-control-plane-terraform, source: terraform, from: null, until: "4.15", types: instance volume, tags: [$made]}
- id: create-interfaces
  source: terraform
  phase: install
  until: "4.15"
  calls: ec2:CreateNetworkInterface
  types: network-interface
  tags: [$made]
  with: {}
  on: {subnet: $subnet, security-group: {tags: [$made]}}
- {id: read-machines-terraform, source: terraform, phase: install, until: "4.15", calls: ec2:GetEbsDefaultKmsKeyId ec2:DescribeInstanceAttribute ec2:DescribeVolumes ec2:DescribeTags}
- &retag
  id: tag-machines
  source: capa
  phase: install
  from: "4.16"
  at: controlPlane
  calls: ec2:CreateTags
  tags: [$owned, $user]
  with: {Resources: ["i-{id}"]}
  on: {instance: {some: [$made]}}
- {<<: *retag, id: tag-interfaces, tags: [$made, {Key: MachineName, Value: "{any}"}], with: {Resources: ["eni-{id}"]}, on: {}}
- {<<: *retag, id: tag-machines-terraform, source: terraform, from: null, until: "4.15", onlyIf: this release's Terraform provider tags again after it creates}
- {id: set-interface-groups, source: capa, phase: install, from: "4.16", calls: ec2:ModifyNetworkInterfaceAttribute}
- {id: end-bootstrap, source: capa, phase: install, calls: ec2:TerminateInstances, with: {}, on: {instance: {some: [$made]}}}
- id: use-root-volume-keys
  source: ebs
  phase: install
  each: controlKeys
  calls: kms:CreateGrant kms:Decrypt kms:DescribeKey kms:GenerateDataKeyWithoutPlainText
  with: {KeyId: $key}
  on: {"*": $throughEc2}
- {id: copy-image, source: ami, phase: install, when: copiesImage, onlyIf: Red Hat publishes no image in this region, calls: ec2:CopyImage, types: image, with: {}}
- <<: *retag
  id: tag-image
  source: ami
  from: null
  when: copiesImage
  onlyIf: Red Hat publishes no image in this region
  with: {Resources: ["ami-{id}"]}
  on: {}

# Destroy. It searches by tag in the cluster's region and where Route 53 lives, and retries a refusal for ever.
- {id: find-tagged, source: destroy, phase: destroy, when: "!secretRegion", calls: tag:GetResources}
- {id: find-tagged-globally, source: destroy, phase: destroy, when: searchesGlobally, region: global, calls: tag:GetResources}
- id: list-for-destroy
  source: destroy
  phase: destroy
  when: "!secretRegion"
  calls: >-
    ec2:DescribeInstances ec2:DescribeSecurityGroups ec2:DescribeNetworkInterfaces elb:DescribeLoadBalancers
    elb:DescribeTargetGroups iam:ListRoles iam:ListUsers iam:GetRole iam:GetUser iam:ListInstanceProfiles
- id: delete-machines-and-storage
  source: destroy
  phase: destroy
  when: "!secretRegion"
  calls: >-
    ec2:TerminateInstances ec2:DeleteSecurityGroup ec2:RevokeSecurityGroupIngress ec2:RevokeSecurityGroupEgress
    ec2:DeleteNetworkInterface ec2:DeleteVolume s3:ListBucketVersions s3:ListBucket s3:DeleteObject s3:DeleteBucket
  on: {"*": {some: [$propagated]}}
- {id: delete-balancers, source: destroy, phase: destroy, when: "!secretRegion", calls: elb:DeleteLoadBalancer, on: {loadbalancer: {some: [$owned, $propagated]}}}
- {id: delete-target-groups, source: destroy, phase: destroy, when: "!secretRegion", calls: elbv2:DeleteTargetGroup, on: {targetgroup: {some: [$owned, $propagated]}}}
- <<: *wiring
  id: delete-network
  source: destroy
  phase: destroy
  when: "newVpc !secretRegion"
  calls: >-
    ec2:DeleteInternetGateway ec2:DeleteNatGateway ec2:DeleteRouteTable ec2:DeleteSubnet ec2:DeleteVpc
    ec2:DeleteVpcEndpoints ec2:DetachInternetGateway ec2:DisassociateRouteTable ec2:ReleaseAddress
- {id: delete-records, source: destroy, phase: destroy, when: "dns !secretRegion", calls: route53:ChangeResourceRecordSets}
- {id: delete-zone, source: destroy, phase: destroy, when: "dns !hostedZone !secretRegion", avoid: zone, calls: route53:DeleteHostedZone}
- <<: *role
  id: delete-roles
  source: destroy
  phase: destroy
  when: "!secretRegion"
  calls: iam:ListRolePolicies iam:ListAttachedRolePolicies iam:ListInstanceProfilesForRole iam:DeleteRolePolicy iam:DeleteRole
- <<: *role
  id: delete-profiles
  source: destroy
  phase: destroy
  each: madeProfiles
  calls: iam:RemoveRoleFromInstanceProfile iam:DeleteInstanceProfile
  on: {instance-profile: $profile}
- id: delete-minted-users
  source: destroy
  phase: destroy
  when: "mint !secretRegion"
  at: credentialsMode
  calls: iam:ListUserPolicies iam:DeleteUserPolicy iam:ListAccessKeys iam:DeleteAccessKey iam:DeleteUser
  with: {UserName: "{mintedPrefix}-{id}", Path: /}
- {id: untag-shared, source: destroy, phase: destroy, when: "!newVpc !secretRegion", at: subnets, calls: tag:UntagResources}
- {id: untag-subnets, source: destroy, phase: destroy, when: "!newVpc !secretRegion", at: subnets, calls: ec2:DeleteTags, tags: [$shared], with: {Resources: $subnets}}
- {id: untag-zone, source: destroy, phase: destroy, when: "hostedZone !hostedZoneRole searchesGlobally", at: hostedZone, region: global, calls: tag:UntagResources}
- {id: untag-roles, source: destroy, phase: destroy, from: "4.17", each: broughtRoles, calls: iam:UntagRole, on: {role: $role}}
- {id: untag-profiles, source: destroy, phase: destroy, each: broughtProfiles, calls: iam:UntagInstanceProfile, on: {instance-profile: $profile}}
