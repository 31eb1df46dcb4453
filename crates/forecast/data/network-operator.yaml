# The network operator's cloud controller.
actor: network-operator
clusters: [standalone, hosted]
sources:
  network:
    read: openshift/cluster-network-operator manifests/02-cncc-credentials.yaml @2a6a57f
entries:
- id: look-around
  source: network
  phase: running
  calls: ec2:DescribeInstances ec2:DescribeInstanceTypes ec2:DescribeNetworkInterfaces ec2:DescribeSubnets
- id: assign-egress-addresses
  source: network
  phase: running
  onlyIf: the cluster uses egress IPs
  calls: ec2:AssignPrivateIpAddresses ec2:UnassignPrivateIpAddresses
