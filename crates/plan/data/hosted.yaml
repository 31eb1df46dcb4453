# What HyperShift's own controllers call in a hosted cluster's account. docs/forecast.md describes the format.
sources:
  pools: openshift/hypershift hypershift-operator/controllers/nodepool/aws.go @3ee9615, through cluster-api-provider-aws @2cf09d7
  link: openshift/hypershift control-plane-operator/controllers/awsprivatelink @3ee9615
  group: openshift/hypershift support/awsutil/sg.go @3ee9615
  ebs: Amazon EBS user guide, on the permissions that an encrypted volume takes
advice:
  link: let `tightship apply` make the private link from the AWSEndpointService, with credentials that may
entries:
- {actor: node-pool, source: pools, phase: install, calls: ec2:DescribeImages ec2:DescribeInstances ec2:DescribeSubnets ec2:DescribeSecurityGroups}
- actor: node-pool
  source: pools
  phase: install
  each: nodePools
  calls: ec2:RunInstances
  born: instance volume network-interface
  tags: [$poolTags]
  with: $launch
  on: {role: $role}
- actor: node-pool
  source: pools
  phase: install
  each: nodePools
  calls: ec2:CreateTags
  tags: [$poolTags]
  with: {Resources: ["i-{id}", "eni-{id}"]}
  on: {"*": {some: [$poolTags]}}
- {actor: node-pool, source: pools, phase: running, each: nodePools, calls: ec2:TerminateInstances, with: {}, on: {instance: {tags: [$poolTags]}}}
- actor: node-pool
  source: ebs
  phase: install
  each: nodePools
  when: key
  calls: kms:CreateGrant kms:Decrypt kms:DescribeKey kms:GenerateDataKeyWithoutPlainText
  with: {KeyId: $key}
  on: {"*": $throughEc2}
- &group
  actor: control-plane-operator
  source: group
  phase: install
  calls: ec2:CreateSecurityGroup
  born: security-group
  tags: [$owned, $named, $propagated]
  with: {VpcId: $vpcId}
- {<<: *group, calls: ec2:AuthorizeSecurityGroupIngress, tags: [], with: {}, on: {security-group: {tags: [$owned, $named, $propagated]}}}
- {<<: *group, phase: destroy, calls: ec2:DeleteSecurityGroup, tags: [], with: {}, on: {security-group: {tags: [$owned, $named, $propagated]}}}
- {actor: control-plane-operator, source: group, phase: install, calls: ec2:DescribeSecurityGroups ec2:DescribeVpcs}
- &link
  actor: control-plane-operator
  source: link
  phase: install
  when: private
  at: endpointAccess
  avoid: link
  calls: ec2:DescribeVpcEndpoints route53:ListHostedZones route53:ListResourceRecordSets
- <<: *link
  calls: ec2:CreateVpcEndpoint
  born: vpc-endpoint
  tags: [$propagated, {Key: AWSEndpointService, Value: "{any}"}]
  with: {VpcId: $vpcId, ServiceName: "com.amazonaws.vpce.{region}.vpce-svc-{id}", SubnetIds: ["subnet-{id}"], SecurityGroupIds: ["sg-{id}"]}
- <<: *link
  calls: route53:ChangeResourceRecordSets
  with: {ChangeBatch: {Changes: [{Action: UPSERT, ResourceRecordSet: {Name: "api.{name}.hypershift.local", Type: CNAME}}]}}
- {<<: *link, phase: destroy, calls: ec2:DeleteVpcEndpoints, with: {}, on: {vpc-endpoint: {some: [$propagated]}}}
