# The installer's destroy. It searches by tag in the cluster's region and where Route 53 lives, and retries a refusal
# for ever.
actor: installer
clusters: [standalone]
phase: destroy
source: destroy
sources:
  destroy:
    read: openshift/installer pkg/destroy/aws, in each release's branch
purposes:
  find what belongs to the cluster: "find-* list-* read-*"
  take the cluster's tag off what was brought: "untag-*"
  remove the cluster's resources: "*"
entries:
- {id: find-tagged, when: "!secretRegion", calls: tag:GetResources}
- {id: find-tagged-globally, when: searchesGlobally, region: global, calls: tag:GetResources}
- {id: list-for-destroy, when: "!secretRegion", calls: ec2:DescribeInstances ec2:DescribeSecurityGroups iam:ListRoles iam:ListUsers}
- {id: find-profiles, when: "!secretRegion", calls: iam:GetInstanceProfile, with: {InstanceProfileName: "{infra}-{id}-profile", Path: /}}
- {id: read-every-role-and-user, when: "!secretRegion", calls: iam:GetRole iam:GetUser, with: {}, tolerated: destroy passes over a role or a user that it cannot read}

# What the installer and the operators both make
- &made
  id: delete-machines
  when: "!secretRegion"
  calls: ec2:TerminateInstances
  with: {}
  on: {"*": {some: [$owned, $user, $named]}}
- {<<: *made, id: delete-storage, calls: ec2:DeleteVolume, on: {"*": {some: [$owned, $propagated]}}}
- {<<: *made, id: delete-interfaces, onlyIf: a network interface outlives its machine, calls: ec2:DeleteNetworkInterface}
- <<: *made
  id: delete-groups
  calls: ec2:RevokeSecurityGroupIngress ec2:RevokeSecurityGroupEgress ec2:DeleteSecurityGroup
  on: {"*": {some: [$propagated]}}
- <<: *made
  id: delete-balancers
  calls: elb:DeleteLoadBalancer
  on: {loadbalancer: {some: [$owned, $propagated]}}
- {<<: *made, id: delete-target-groups, calls: elbv2:DeleteTargetGroup, with: {TargetGroupArn: $targetGroupArn}, on: {targetgroup: {some: [$owned, $propagated]}}}
- <<: *made
  id: delete-listeners
  from: "4.16"
  each: apiBalancers
  calls: elbv2:DeleteListener
  with: {ListenerArn: $listenerArn}
  on: {listener: {tags: [$balancerTags]}}
  tolerated: a listener goes with its load balancer, and destroy should then get past it
- &bucket
  id: delete-registry-bucket
  when: "registrySetUp !secretRegion"
  onlyIf: $ifRegistrySetUp
  calls: s3:ListBucket s3:DeleteObject s3:DeleteBucket
  with: {Bucket: $registryBucket}
- {<<: *bucket, id: list-registry-versions, until: "4.21", calls: s3:ListBucketVersions}
- &kept {<<: *bucket, id: delete-kept-ignition, from: "4.16", when: "bestEffortDeleteIgnition !secretRegion", onlyIf: the install left the bootstrap ignition, with: {Bucket: "openshift-bootstrap-data-{infra}"}}
- {<<: *kept, id: delete-preserved-ignition, from: null, until: "4.15", onlyIf: null, with: {Bucket: "{infra}-bootstrap"}}
- {<<: *made, id: delete-snapshots, onlyIf: the cluster has taken snapshots of volumes, calls: ec2:DeleteSnapshot, on: {"*": {some: [$owned]}}}
- {<<: *made, id: delete-image, when: copiesImage, onlyIf: the installer copied the image, calls: ec2:DescribeImages ec2:DeregisterImage}

# The network. In a VPC of its own it removes everything, tagged or not.
- &network
  id: delete-network
  when: "newVpc !secretRegion"
  avoid: network
  calls: >-
    ec2:DeleteInternetGateway ec2:DeleteNatGateway ec2:DeleteRouteTable ec2:DeleteSubnet ec2:DeleteVpc
    ec2:DeleteVpcEndpoints ec2:DetachInternetGateway ec2:DescribeInternetGateways ec2:DescribeNatGateways
    ec2:DescribeNetworkInterfaces ec2:DescribeRouteTables ec2:DescribeSubnets ec2:DescribeVpcEndpoints
    elb:DescribeLoadBalancers
  with: {}
  on: {vpc: $vpc, vpc-endpoint: {some: [$unnamed]}, "*": {some: [$made]}}
- {<<: *network, id: disassociate-route-tables, calls: ec2:DisassociateRouteTable, on: {route-table: {some: [$made]}, subnet: {some: [$made]}}}
- &addresses {<<: *network, id: release-addresses, calls: ec2:ReleaseAddress, on: {elastic-ip: {some: [$made]}}}
- {<<: *addresses, id: release-pool-addresses, when: "publicIpv4Pool !newVpc", avoid: null}
- {<<: *network, id: delete-dhcp-options, until: "4.15", calls: ec2:DeleteDhcpOptions, on: {"*": {some: [$unnamed]}}}
- {<<: *network, id: delete-carrier-gateway, when: newVpc wavelength, calls: ec2:DeleteCarrierGateway}
- {<<: *network, id: delete-egress-gateway, when: newVpc dualStack, calls: ec2:DeleteEgressOnlyInternetGateway}

# DNS
- id: delete-records
  when: "dns !secretRegion"
  each: apiRecords
  as: $zoneRole
  calls: route53:ListResourceRecordSets route53:ChangeResourceRecordSets
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [{Action: DELETE, ResourceRecordSet: {Name: $record, Type: $recordType}}]}}
- id: delete-apps-records
  when: "dns !secretRegion"
  each: appsRecords
  as: $zoneRole
  calls: route53:ChangeResourceRecordSets
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [{Action: DELETE, ResourceRecordSet: {Name: "*.{appsDomain}", Type: $recordType}}]}}
- {id: find-zones, when: "dns !secretRegion", as: $hostedZoneRole, calls: route53:GetHostedZone route53:ListHostedZonesByName, with: {Id: $hostedZone}}
- {id: assume-zone-role-again, when: "hostedZoneRole !secretRegion", at: hostedZoneRole, calls: sts:AssumeRole, with: {RoleArn: $hostedZoneRole}}
- {id: find-shared-zone, when: hostedZoneRole searchesGlobally, at: hostedZoneRole, as: $hostedZoneRole, region: global, calls: tag:GetResources}
- {id: delete-zone, when: "dns !hostedZone !secretRegion", avoid: zone, calls: route53:DeleteHostedZone, with: {}}

# Identities
- &role
  id: delete-roles
  when: "!secretRegion"
  each: madeRoles
  avoid: identities
  calls: iam:GetRole iam:ListRolePolicies iam:ListAttachedRolePolicies iam:ListInstanceProfilesForRole iam:DeleteRolePolicy iam:DeleteRole
  with: {}
  on: {role: $role}
- {<<: *role, id: delete-profiles, each: madeProfiles, calls: iam:RemoveRoleFromInstanceProfile iam:DeleteInstanceProfile, on: {instance-profile: $profile}}
- id: delete-minted-users
  when: "mint !secretRegion"
  at: credentialsMode
  calls: iam:GetUser iam:ListUserPolicies iam:DeleteUserPolicy iam:ListAccessKeys iam:DeleteAccessKey iam:DeleteUser
  with: {UserName: "{mintedPrefix}-{id}", Path: /}
  on: {user: {some: [$owned], keys: {"iam:PermissionsBoundary": $callerBoundary}}}

# What was brought loses its mark. The tagging API needs each service's own right too.
- &untag {id: untag-shared, when: "!newVpc !secretRegion", at: subnets, calls: tag:UntagResources, tags: [$shared], with: {}}
- {<<: *untag, id: untag-subnets, calls: ec2:DeleteTags, with: {Resources: $subnets}}
- &zone {<<: *untag, id: untag-zone, when: hostedZone searchesGlobally, as: $hostedZoneRole, at: hostedZone, region: global}
- {<<: *zone, id: untag-zone-itself, calls: route53:ChangeTagsForResource, with: {ResourceId: $hostedZone}}
- &shared-role {id: untag-roles, from: "4.17", each: broughtRoles, calls: iam:GetRole iam:UntagRole, with: {}, on: {role: $role}}
- {<<: *shared-role, id: untag-roles-4.16, from: "4.16", until: "4.16", onlyIf: this 4.16 release is from August 2024 or later}
- {id: untag-profiles, each: broughtProfiles, region: global, calls: tag:UntagResources iam:UntagInstanceProfile, with: {}, on: {instance-profile: $profile}}
