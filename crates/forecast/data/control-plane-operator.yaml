# HyperShift's control plane operator, in the hosted cluster's account.
actor: control-plane-operator
clusters: [hosted]
sentFrom: controlPlane
phase: install
source: commit
sources:
  commit:
    read: openshift/hypershift @3ee9615
  operator:
    read: openshift/hypershift control-plane-operator/controllers, in each release's branch
once: create-* open-worker-group
purposes:
  remove what it made for the cluster: "delete-*"
  make the workers' security group: "*-worker-group"
  connect the workers to their control plane: "*endpoint* write-local-records"
  start its work: "*"
entries:
# It makes nothing until this has shown that its role works, in a public cluster too.
- {id: try-role, source: operator, calls: ec2:DescribeVpcEndpoints}

# The workers' group
- {id: look-around, calls: ec2:DescribeSecurityGroups ec2:DescribeVpcs}
- {id: create-worker-group, calls: ec2:CreateSecurityGroup, types: security-group, tags: [$nodeGroupTags], with: {VpcId: $vpcId}}
- &group {id: open-worker-group, calls: ec2:AuthorizeSecurityGroupIngress, with: {}, on: {security-group: {tags: [$nodeGroupTags]}}}
- <<: *group
  id: retag-worker-group
  source: operator
  from: "4.19"
  phase: running
  onlyIf: "`resourceTags` are changed"
  calls: ec2:CreateTags ec2:DeleteTags
  tags: ["{any}"]
  with: {Resources: ["sg-{id}"]}
  tolerated: the workers' group keeps its old tags
- <<: *group
  id: delete-worker-group
  phase: destroy
  calls: ec2:RevokeSecurityGroupIngress ec2:RevokeSecurityGroupEgress ec2:DeleteSecurityGroup
  tolerated: the workers' group outlives the cluster

# The endpoints of a private cluster
- &link {id: find-endpoints, when: private, at: endpointAccess, avoid: link, as: $endpointRole, calls: ec2:DescribeVpcEndpoints}
- {<<: *link, id: find-endpoints-local-zone, when: "private !localZone", calls: route53:ListHostedZones}
- {id: assume-endpoint-role, when: private endpointRole, at: hostedZoneRole, calls: sts:AssumeRole, with: {RoleArn: $endpointRole}}
- {id: assume-endpoints-zone-role, when: private hostedZoneRole, at: hostedZoneRole, calls: sts:AssumeRole, with: {RoleArn: $hostedZoneRole}}
- {<<: *link, id: find-endpoint-zones, from: "4.20", calls: ec2:DescribeSubnets, tolerated: two subnets of one zone cannot be told apart}
- <<: *link
  id: create-endpoint-groups
  from: "4.17"
  calls: ec2:CreateSecurityGroup
  types: security-group
  tags: [$endpointGroupTags]
  with: {VpcId: $vpcId}
- &own {<<: *link, id: open-endpoint-groups, from: "4.17", calls: ec2:AuthorizeSecurityGroupIngress, with: {}, on: {security-group: {tags: [$endpointGroupTags]}}}
- &endpoint
  <<: *link
  id: create-endpoints
  from: "4.17"
  calls: ec2:CreateVpcEndpoint
  types: vpc-endpoint
  tags: &endpoint-tags [$resourceTags, $owned, {Key: AWSEndpointService, Value: "{id}"}]
  with: {VpcId: $vpcId, ServiceName: "com.amazonaws.vpce.{region}.vpce-svc-{id}", SubnetIds: ["subnet-{id}"], SecurityGroupIds: ["sg-{id}"]}
  on: {security-group: {tags: [$endpointGroupTags]}}
- {<<: *endpoint, id: create-endpoints-in-worker-group, source: operator, from: null, until: "4.16", on: {security-group: {tags: [$nodeGroupTags]}}}
- <<: *link
  id: move-endpoints
  phase: running
  onlyIf: a NodePool in another subnet is added or removed
  calls: ec2:ModifyVpcEndpoint
  with: {AddSubnetIds: ["subnet-{id}"]}
  on: {vpc-endpoint: {tags: *endpoint-tags}}
- &record
  <<: *link
  id: write-local-records
  each: localRecords
  as: $hostedZoneRole
  calls: route53:ChangeResourceRecordSets
  with: {HostedZoneId: $localZone, ChangeBatch: {Changes: [{Action: UPSERT, ResourceRecordSet: {Name: $record, Type: CNAME}}]}}
- <<: *record
  id: delete-local-records
  phase: destroy
  calls: route53:ListResourceRecordSets route53:ChangeResourceRecordSets
  with: {HostedZoneId: $localZone, ChangeBatch: {Changes: [{Action: DELETE, ResourceRecordSet: {Name: $record, Type: CNAME}}]}}
- {<<: *link, id: delete-endpoints, phase: destroy, calls: ec2:DeleteVpcEndpoints, with: {}, on: {vpc-endpoint: {tags: *endpoint-tags}}}
- {<<: *own, id: delete-endpoint-groups, phase: destroy, calls: ec2:RevokeSecurityGroupIngress ec2:RevokeSecurityGroupEgress ec2:DeleteSecurityGroup}
