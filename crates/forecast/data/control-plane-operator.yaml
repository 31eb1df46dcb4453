# HyperShift's control plane operator, in the hosted cluster's account.
actor: control-plane-operator
clusters: [hosted]
sources:
  link:
    read: openshift/hypershift control-plane-operator/controllers/awsprivatelink @3ee9615
  group:
    read: openshift/hypershift support/awsutil/sg.go @3ee9615
entries:
- &group
  id: create-worker-group
  source: group
  phase: install
  calls: ec2:CreateSecurityGroup
  types: security-group
  tags: [$owned, $named, $propagated]
  with: {VpcId: $vpcId}
- {<<: *group, id: open-worker-group, calls: ec2:AuthorizeSecurityGroupIngress, tags: [], with: {}, on: {security-group: {tags: [$owned, $named, $propagated]}}}
- {<<: *group, id: delete-worker-group, phase: destroy, calls: ec2:DeleteSecurityGroup, tags: [], with: {}, on: {security-group: {tags: [$owned, $named, $propagated]}}}
- {id: look-around, source: group, phase: install, calls: ec2:DescribeSecurityGroups ec2:DescribeVpcs}
- &link
  id: find-endpoints
  source: link
  phase: install
  when: private
  at: endpointAccess
  avoid: link
  calls: ec2:DescribeVpcEndpoints route53:ListHostedZones route53:ListResourceRecordSets
- <<: *link
  id: create-endpoint
  calls: ec2:CreateVpcEndpoint
  types: vpc-endpoint
  tags: [$propagated, {Key: AWSEndpointService, Value: "{any}"}]
  with: {VpcId: $vpcId, ServiceName: "com.amazonaws.vpce.{region}.vpce-svc-{id}", SubnetIds: ["subnet-{id}"], SecurityGroupIds: ["sg-{id}"]}
- <<: *link
  id: write-api-record
  calls: route53:ChangeResourceRecordSets
  with: {ChangeBatch: {Changes: [{Action: UPSERT, ResourceRecordSet: {Name: "api.{name}.hypershift.local", Type: CNAME}}]}}
- {<<: *link, id: delete-endpoint, phase: destroy, calls: ec2:DeleteVpcEndpoints, with: {}, on: {vpc-endpoint: {some: [$propagated]}}}
