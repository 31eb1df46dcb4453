# Cluster API, which launches the machines of a hosted cluster's NodePools.
actor: node-pool
clusters: [hosted]
sources:
  pools:
    read: openshift/hypershift hypershift-operator/controllers/nodepool/aws.go @3ee9615, through cluster-api-provider-aws @2cf09d7
  ebs:
    read: Amazon EBS user guide, on the permissions that an encrypted volume takes
entries:
- {id: look-around, source: pools, phase: install, calls: ec2:DescribeImages ec2:DescribeInstances ec2:DescribeSubnets ec2:DescribeSecurityGroups}
- id: launch-workers
  source: pools
  phase: install
  each: nodePools
  calls: ec2:RunInstances
  types: instance volume network-interface
  tags: [$poolTags]
  with: $launch
  on: {role: $role}
- id: tag-workers
  source: pools
  phase: install
  each: nodePools
  calls: ec2:CreateTags
  tags: [$poolTags]
  with: {Resources: ["i-{id}", "eni-{id}"]}
  on: {"*": {some: [$poolTags]}}
- {id: end-workers, source: pools, phase: running, each: nodePools, calls: ec2:TerminateInstances, with: {}, on: {instance: {tags: [$poolTags]}}}
- id: use-root-volume-keys
  source: ebs
  phase: install
  each: nodePools
  when: key
  calls: kms:CreateGrant kms:Decrypt kms:DescribeKey kms:GenerateDataKeyWithoutPlainText
  with: {KeyId: $key}
  on: {"*": $throughEc2}
