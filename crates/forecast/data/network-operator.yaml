# The network operator's cloud controller. It looks at every node, whether or not egress IPs are used.
actor: network-operator
clusters: [standalone, hosted]
sentFrom: controlPlane
phase: running
source: commit
sources:
  commit:
    read: openshift/cloud-network-config-controller @2d69ad9
  network:
    read: openshift/cloud-network-config-controller pkg/cloudprovider/aws.go, in each release's branch
purposes:
  give a node an egress address: "*"
entries:
- {id: look-around, calls: ec2:DescribeInstances ec2:DescribeInstanceTypes ec2:DescribeSubnets}
- &assign
  id: assign-egress-addresses
  onlyIf: the cluster uses egress IPs
  calls: ec2:AssignPrivateIpAddresses ec2:UnassignPrivateIpAddresses
  with: {}
- {<<: *assign, id: assign-egress-ipv6-addresses, source: network, when: dualStack, calls: ec2:AssignIpv6Addresses ec2:UnassignIpv6Addresses}
