# The machine API. The installer writes the user's tags into its MachineSets, so they need no propagating.
actor: machine-api
clusters: [standalone]
sentFrom: controlPlane
phase: install
source: seen
sources:
  seen:
    recorded: openshift/machine-api-provider-aws, in machine-api-*
  machines:
    read: openshift/machine-api-provider-aws pkg/actuators, in each release's branch
purposes:
  "launch a worker, or replace one that fails": "look-around launch-workers"
  replace a control plane machine: "replace-* register-*"
  remove a machine: "end-*"
  keep a machine's tags: "restore-*"
  scale a pool up from no machines: "*"
entries:
- id: look-around
  calls: >-
    ec2:DescribeAvailabilityZones ec2:DescribeDhcpOptions ec2:DescribeImages ec2:DescribeInstances
    ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs elbv2:DescribeLoadBalancers elbv2:DescribeTargetGroups
    elbv2:DescribeTargetHealth
- {id: read-instance-types, source: machines, from: "4.12", calls: ec2:DescribeInstanceTypes, tolerated: the autoscaler cannot scale a pool up from no machines}
- &launch
  id: launch-workers
  each: poolMachines
  when: "!controlPlane"
  onlyIf: $case
  calls: ec2:RunInstances
  types: instance volume
  tags: [$owned, $named, $machineTags]
  with: $launch
  on: {role: $role, image: $image, subnet: $subnet, security-group: {id: "sg-{id}", some: [$user, $named]}}
- {<<: *launch, id: replace-control-plane, source: machines, phase: running, when: controlPlane}
- {id: end-machines, phase: running, calls: ec2:TerminateInstances, with: {}, on: {instance: {some: [$owned, $named, $user]}}}
- id: restore-tags
  source: machines
  phase: running
  onlyIf: a machine's tags are changed
  calls: ec2:CreateTags
  tags: ["{any}"]
  with: {Resources: ["i-{id}"]}
  on: {instance: {some: [$owned]}}
- id: register-targets
  source: machines
  phase: running
  onlyIf: $ifReplaced
  calls: elbv2:RegisterTargets elbv2:DeregisterTargets
  with: {TargetGroupArn: $targetGroupArn}
  on: {targetgroup: {tags: [$made]}}
