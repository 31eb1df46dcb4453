# The machine API. The installer writes the user's tags into its MachineSets, so they need no propagating.
actor: machine-api
clusters: [standalone]
sources:
  machines:
    read: openshift/machine-api-provider-aws pkg/actuators/machine @1071858
  ebs:
    read: Amazon EBS user guide, on the permissions that an encrypted volume takes
entries:
- id: look-around
  source: machines
  phase: install
  calls: >-
    ec2:DescribeAvailabilityZones ec2:DescribeDhcpOptions ec2:DescribeImages ec2:DescribeInstances
    ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs elb:DescribeLoadBalancers elb:DescribeTargetGroups
    elb:DescribeTargetHealth
- id: launch-workers
  source: machines
  phase: install
  each: computeMachines
  calls: ec2:RunInstances
  types: instance volume
  tags: [$owned, $named, $user]
  with: $launch
  on: {role: $role, subnet: $subnet, security-group: {some: [$user, $named]}}
- id: use-root-volume-keys
  source: ebs
  phase: install
  each: computeKeys
  calls: kms:CreateGrant kms:Decrypt kms:DescribeKey kms:GenerateDataKeyWithoutPlaintext
  with: {KeyId: $key}
  on: {"*": $throughEc2}
- id: end-workers
  source: machines
  phase: running
  each: computeMachines
  calls: ec2:TerminateInstances
  with: {}
  on: {instance: {tags: [$owned, $named, $user]}}
- {id: register-targets, source: machines, phase: running, calls: elbv2:RegisterTargets elbv2:DeregisterTargets, with: {}, on: {targetgroup: {tags: [$made]}}}
