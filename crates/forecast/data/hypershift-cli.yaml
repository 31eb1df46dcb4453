# `hypershift create` and `destroy`, of `infra aws` and `iam aws`, with their defaults. They are forecast if Settings name them.
actor: hypershift-cli
clusters: [hosted]
phase: install
source: commit
sources:
  commit:
    read: openshift/hypershift @3ee9615
  cli:
    read: openshift/hypershift cmd/infra/aws @3ee9615
once: "*"
purposes:
  remove the cluster's infrastructure: "delete-* look-for-* release-* close-*"
  make the cluster's roles: "*-provider *-roles *-policies *-policy *-profile"
  make the cluster's DNS zones: "*-zones shorten-*"
  make the cluster's network: "*"
entries:
# The network
- &network
  id: look-at-the-network
  when: cliInfra
  at: hypershiftCLI
  calls: >-
    ec2:DescribeAvailabilityZones ec2:DescribeVpcs ec2:DescribeDhcpOptions ec2:DescribeInternetGateways ec2:DescribeSubnets
    ec2:DescribeNatGateways ec2:DescribeRouteTables ec2:DescribeVpcEndpoints route53:ListHostedZones route53:ListResourceRecordSets
- &create {<<: *network, id: create-vpc, calls: ec2:CreateVpc, types: vpc, tags: [$cliTags, $owned, $named], with: {}, on: &made {"*": {some: [$cliTags, $owned]}}}
- {<<: *create, id: create-dhcp-options, calls: ec2:CreateDhcpOptions, types: dhcp-options, tags: [$cliTags, $owned]}
- {<<: *create, id: create-internet-gateway, calls: ec2:CreateInternetGateway, types: internet-gateway}
- &subnet {<<: *create, id: create-public-subnets, calls: ec2:CreateSubnet, types: subnet, tags: [$cliTags, $owned, $named, {Key: kubernetes.io/role/elb, Value: "1"}]}
- <<: *subnet
  id: create-private-subnets
  tags: [$cliTags, $owned, $named, {Key: kubernetes.io/role/internal-elb, Value: "1"}, {Key: karpenter.sh/discovery, Value: "{infra}"}]
- {<<: *create, id: allocate-nat-addresses, calls: ec2:AllocateAddress, types: elastic-ip}
- {<<: *create, id: create-nat-gateways, calls: ec2:CreateNatGateway, types: natgateway, with: {AllocationId: "eipalloc-{id}"}}
- {<<: *create, id: create-route-tables, calls: ec2:CreateRouteTable, types: route-table}
- <<: *create
  id: create-s3-endpoint
  calls: ec2:CreateVpcEndpoint
  types: vpc-endpoint
  tags: [$cliTags, $owned]
  with: {ServiceName: "com.amazonaws.{region}.s3", RouteTableIds: ["rtb-{id}"]}
- &wiring {<<: *network, id: wire-network, calls: ec2:AssociateDhcpOptions ec2:AttachInternetGateway ec2:CreateRoute ec2:ReplaceRouteTableAssociation, with: {}, on: *made}
- {<<: *wiring, id: associate-route-tables, calls: ec2:AssociateRouteTable, with: {SubnetId: "subnet-{id}"}}
- {<<: *wiring, id: resolve-names, calls: ec2:ModifyVpcAttribute, with: {EnableDnsSupport: {Value: true}}}
- {<<: *wiring, id: name-hosts, calls: ec2:ModifyVpcAttribute, with: {EnableDnsHostnames: {Value: true}}}
- &zone {<<: *network, id: create-private-zones, each: privateZones, calls: route53:CreateHostedZone, with: {Name: $zoneName, VPC: {VPCId: "vpc-{id}", VPCRegion: $region}}}
- {<<: *network, id: tag-private-zones, calls: route53:ChangeTagsForResource, with: {}}
- <<: *zone
  id: shorten-negative-caching
  calls: route53:ChangeResourceRecordSets
  with: {ChangeBatch: {Changes: [{Action: UPSERT, ResourceRecordSet: {Name: $zoneName, Type: SOA}}]}}

# Its destroy, which removes all that is in the VPC and retries a refusal for ever
- &destroy
  <<: *network
  id: look-for-what-is-left
  phase: destroy
  calls: >-
    ec2:DescribeInstances ec2:DescribeVpcEndpointServiceConfigurations ec2:DescribeSecurityGroups ec2:DescribeAddresses
    elb:DescribeLoadBalancers elbv2:DescribeTargetGroups route53:ListHostedZonesByVPC s3:ListAllMyBuckets
- <<: *destroy
  id: delete-network
  calls: >-
    ec2:DetachInternetGateway ec2:DeleteInternetGateway ec2:DeleteVpcEndpoints ec2:DeleteRoute ec2:DisassociateRouteTable
    ec2:DeleteRouteTable ec2:DeleteNatGateway ec2:DeleteSubnet ec2:DeleteVpc ec2:DeleteDhcpOptions route53:DeleteHostedZone
  with: {}
  on: *made
- {<<: *destroy, id: release-addresses, calls: ec2:ReleaseAddress, with: {AllocationId: "eipalloc-{id}"}, on: *made}
- {<<: *destroy, id: close-groups, calls: ec2:RevokeSecurityGroupIngress ec2:RevokeSecurityGroupEgress, with: {}}
- &left
  <<: *destroy
  id: delete-what-is-left
  source: cli
  onlyIf: the cluster's operators left something behind
  calls: ec2:TerminateInstances ec2:DeleteSecurityGroup ec2:DeleteVpcEndpointServiceConfigurations elb:DeleteLoadBalancer elbv2:DeleteTargetGroup
  with: {}
- {<<: *left, id: delete-registry-bucket, calls: s3:ListBucket s3:DeleteObject s3:DeleteBucket, with: {Bucket: $registryBucket}}
- <<: *left
  id: delete-apps-record
  calls: route53:ChangeResourceRecordSets
  with: {ChangeBatch: {Changes: [{Action: DELETE, ResourceRecordSet: {Name: "*.apps.{domain}", Type: A}}]}}

# The provider and the roles, which get no path, no boundary and not the cluster's own tag
- &iam {id: find-provider, when: cliIam, at: hypershiftCLI, calls: iam:ListOpenIDConnectProviders}
- {<<: *iam, id: create-provider, calls: iam:CreateOpenIDConnectProvider, tags: [$cliIamTags], with: {Url: $issuer}}
- &role {<<: *iam, id: create-roles, each: cliRoles, calls: iam:CreateRole, tags: [$cliIamTags], with: {RoleName: $roleName, Path: /}}
- &own
  <<: *role
  id: put-role-policies
  calls: iam:GetRole iam:PutRolePolicy
  tags: []
  on: {role: {tags: [$cliIamTags], keys: {"iam:PermissionsBoundary": null}}}
- {<<: *own, id: read-worker-policy, each: null, calls: iam:GetRolePolicy, with: {RoleName: "{infra}-worker-role", Path: /}}
- {<<: *iam, id: create-profile, calls: iam:CreateInstanceProfile, tags: [$cliIamTags], with: {InstanceProfileName: "{infra}-worker"}}
- &profile
  <<: *iam
  id: fill-profile
  calls: iam:GetInstanceProfile iam:AddRoleToInstanceProfile
  with: {InstanceProfileName: "{infra}-worker", RoleName: "{infra}-worker-role", Path: /}
  on: {instance-profile: {tags: [$cliIamTags]}}
- {<<: *iam, id: delete-provider, phase: destroy, calls: iam:DeleteOpenIDConnectProvider, with: {Url: $issuer}, on: {oidc-provider: {tags: [$cliIamTags]}}}
- {<<: *iam, id: look-for-other-roles, phase: destroy, calls: iam:GetRole, with: {RoleName: "{infra}-{id}", Path: /}}
- {<<: *own, id: delete-roles, phase: destroy, calls: iam:ListAttachedRolePolicies iam:ListRolePolicies iam:DeleteRolePolicy iam:DeleteRole}
- {<<: *profile, id: delete-profile, phase: destroy, calls: iam:RemoveRoleFromInstanceProfile iam:DeleteInstanceProfile}
