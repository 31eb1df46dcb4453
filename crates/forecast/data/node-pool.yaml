# Cluster API, which launches the machines of a hosted cluster's NodePools.
actor: node-pool
clusters: [hosted]
sentFrom: controlPlane
phase: install
source: pools
sources:
  pools:
    read: openshift/hypershift hypershift-operator/controllers/nodepool/aws.go @3ee9615; openshift/cluster-api-provider-aws, in each release's branch
purposes:
  remove a machine: "end-*"
  "launch a worker, or replace one that fails": "*"
entries:
- {id: look-around, calls: ec2:DescribeImages ec2:DescribeInstances ec2:DescribeSubnets ec2:DescribeSecurityGroups ec2:DescribeNetworkInterfaces}
- {id: find-domain, from: "4.14", calls: ec2:DescribeVpcs ec2:DescribeDhcpOptions}
- &launch
  id: launch-workers
  from: "4.14"
  each: nodePools
  calls: ec2:RunInstances
  types: instance volume network-interface
  tags: [$poolTags]
  with: $launch
  on: {role: $role, image: $image, security-group: {id: "sg-{id}", some: [$nodeGroupTags]}}
- {<<: *launch, id: launch-workers-with-bare-volumes, from: null, until: "4.13", types: instance}
- &retag {id: tag-workers, each: nodePools, calls: ec2:CreateTags, tags: [$givenTags], with: {Resources: ["i-{id}"]}, on: {"*": {some: [$poolTags]}}}
- {<<: *retag, id: tag-interfaces, from: "4.14", tags: [$poolTags], with: {Resources: ["eni-{id}"]}}
- {<<: *retag, id: tag-volumes, with: {Resources: ["vol-{id}"]}, tolerated: the volumes keep the tags of their launch}
- {id: end-workers, phase: running, each: nodePools, calls: ec2:TerminateInstances, with: {}, on: {instance: {tags: [$poolTags]}}}
