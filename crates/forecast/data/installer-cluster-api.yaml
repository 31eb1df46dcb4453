# The infrastructure from 4.16, which the installer has Cluster API make with the caller's credentials.
actor: installer
clusters: [standalone]
from: "4.16"
phase: install
source: seen
sources:
  seen:
    recorded: kubernetes-sigs/cluster-api-provider-aws, in installer-capa-*
  capa:
    read: cluster-api-provider-aws pkg/cloud/services, as each release of openshift/installer vendors it
  teardown:
    read: openshift/installer pkg/infrastructure/aws/clusterapi/aws.go, in each release's branch
once: "*"
purposes:
  give out addresses from your own pool: "*-pool-address*"
  make the cluster's security groups: "create-group create-unmarked-groups set-ingress-rules open-marked-group"
  make the API's load balancers: "*balancer* *target* create-listeners remove-foreign-tags"
  remove the bootstrap machine and its configuration: "*delete-ignition* end-bootstrap"
  hand the bootstrap machine its configuration: "*-ignition*"
  launch the bootstrap machine and the control plane: "look-at-machines find-architecture launch-* tag-* add-brought-groups"
  make the cluster's network: "*"
entries:
- id: look-at-the-network
  calls: >-
    ec2:DescribeVpcs ec2:DescribeSubnets ec2:DescribeRouteTables ec2:DescribeNatGateways ec2:DescribeAvailabilityZones
    ec2:DescribeSecurityGroups elbv2:DescribeLoadBalancers elbv2:DescribeListeners elbv2:DescribeTargetGroups
    elbv2:DescribeLoadBalancerAttributes elbv2:DescribeTags

# The network
- &network
  id: create-vpc
  when: newVpc
  avoid: network
  calls: ec2:CreateVpc
  types: vpc
  tags: [$unnamed, {Key: Name, Value: "{infra}-vpc"}]
  with: {}
  on: {vpc: $vpc, subnet: {some: [$made]}, elastic-ip: {tags: [$made]}}
- {<<: *network, id: create-public-subnets, calls: ec2:CreateSubnet, types: subnet, tags: [$made, {Key: kubernetes.io/role/elb, Value: "1"}]}
- {<<: *network, id: create-private-subnets, calls: ec2:CreateSubnet, types: subnet, tags: [$made, {Key: kubernetes.io/role/internal-elb, Value: "1"}]}
- {<<: *network, id: create-internet-gateway, calls: ec2:CreateInternetGateway, types: internet-gateway, tags: [$made]}
- {<<: *network, id: allocate-nat-addresses, calls: ec2:AllocateAddress, types: elastic-ip, tags: [$made], with: {PublicIpv4Pool: $publicIpv4Pool}, on: {}}
- {<<: *network, id: create-nat-gateways, calls: ec2:CreateNatGateway, types: natgateway, tags: [$made], on: {subnet: {some: [$made]}, elastic-ip: {tags: [$made]}}}
- {<<: *network, id: create-route-tables, calls: ec2:CreateRouteTable, types: route-table, tags: [$made]}
- <<: *network
  id: create-s3-endpoint
  calls: ec2:CreateVpcEndpoint
  types: vpc-endpoint
  tags: [$unnamed]
  with: {ServiceName: "com.amazonaws.{region}.s3"}
  on: {vpc: $vpc, route-table: {tags: [$made]}}
- {<<: *network, id: create-egress-gateway, source: capa, when: newVpc dualStack, calls: ec2:CreateEgressOnlyInternetGateway, types: egress-only-internet-gateway, tags: [$made]}
- {<<: *network, id: create-carrier-gateway, source: capa, when: newVpc wavelength, calls: ec2:CreateCarrierGateway, types: carrier-gateway, tags: [$made]}
- &wiring
  id: wire-network
  when: newVpc
  avoid: network
  calls: >-
    ec2:AttachInternetGateway ec2:CreateRoute ec2:DescribeVpcAttribute ec2:DescribeInternetGateways ec2:DescribeAddresses
    ec2:DescribeVpcEndpoints
  with: {}
  on: {vpc: $vpc, "*": {tags: [$made]}}
- {<<: *wiring, id: name-hosts, calls: ec2:ModifyVpcAttribute, with: {EnableDnsHostnames: {Value: true}}}
- {<<: *wiring, id: give-public-addresses, calls: ec2:ModifySubnetAttribute, with: {MapPublicIpOnLaunch: {Value: true}}, on: {subnet: {some: [$made]}}}
- {<<: *wiring, id: associate-route-tables, calls: ec2:AssociateRouteTable, on: {subnet: {some: [$made]}, route-table: {tags: [$made]}}}
- {<<: *wiring, id: find-egress-gateway, source: capa, when: newVpc dualStack, calls: ec2:DescribeEgressOnlyInternetGateways}
- {<<: *wiring, id: find-carrier-gateway, source: capa, when: newVpc wavelength, calls: ec2:DescribeCarrierGateways}

# Addresses from the user's own pool, for the public load balancer and the bootstrap machine
- &pool
  id: allocate-pool-addresses
  source: capa
  when: publicIpv4Pool
  at: publicIpv4Pool
  calls: ec2:AllocateAddress
  types: elastic-ip
  tags: [$made]
  with: {PublicIpv4Pool: $publicIpv4Pool}
- &address
  <<: *pool
  id: associate-pool-address
  calls: ec2:AssociateAddress ec2:DescribeAddresses ec2:DescribePublicIpv4Pools
  tags: []
  with: {}
  on: {elastic-ip: {tags: [$made]}, instance: {some: [$made]}}
- <<: *address
  id: release-pool-address
  calls: ec2:DisassociateAddress ec2:ReleaseAddress
  on: {elastic-ip: {tags: [$made]}, network-interface: {some: [$made]}}

# Security groups. The cluster's own tag is on one of the four only.
- &group {id: create-group, calls: ec2:CreateSecurityGroup, types: security-group, tags: [$made], with: {}, on: {vpc: $vpc}}
- {<<: *group, id: create-unmarked-groups, tags: [$user, $named, $capi]}
- id: set-ingress-rules
  calls: ec2:AuthorizeSecurityGroupIngress ec2:RevokeSecurityGroupIngress
  with: {}
  on: {security-group: {tags: [$user, $named, $capi]}}
- {id: open-marked-group, source: capa, calls: ec2:AuthorizeSecurityGroupIngress, with: {}, on: {security-group: {tags: [$made]}}}

# The API's load balancers
- id: create-api-balancers
  each: apiBalancers
  calls: elbv2:CreateLoadBalancer
  tags: [$balancerTags]
  with: {Name: $name, Type: network, Scheme: $scheme, Subnets: $subnets, SecurityGroups: $balancerGroups}
- &targets {id: create-api-target-groups, each: apiBalancers, calls: elbv2:CreateTargetGroup, tags: [$balancerTags], with: {Name: "apiserver-target-{id}"}}
- {<<: *targets, id: create-config-target-group, each: null, tags: [$unnamed, {Key: Name, Value: "{infra}-int"}], with: {Name: "additional-listener-{id}"}}
- &listener
  id: create-listeners
  each: apiBalancers
  calls: elbv2:CreateListener
  tags: [$balancerTags]
  with: {LoadBalancerArn: $arn, Protocol: TCP}
  on: {loadbalancer: {tags: [$balancerTags]}}
- &balancer {<<: *listener, id: set-balancer-attributes, calls: elbv2:ModifyLoadBalancerAttributes, tags: [], with: {LoadBalancerArn: $arn}}
- {<<: *balancer, id: set-balancer-groups, when: balancerGroups, calls: elbv2:SetSecurityGroups, with: {LoadBalancerArn: $arn, SecurityGroups: $balancerGroups}}
- <<: *balancer
  id: remove-foreign-tags
  source: capa
  onlyIf: something else in the account tags new load balancers
  calls: elbv2:RemoveTags
  tags: ["{any}"]
- id: register-targets
  calls: elbv2:ModifyTargetGroupAttributes elbv2:DescribeTargetHealth elbv2:RegisterTargets elbv2:DeregisterTargets
  with: {TargetGroupArn: $targetGroupArn}
  on: {targetgroup: {tags: [$made]}}

# The bootstrap machine's ignition, which that machine reads by a URL that the installer signs
- &bucket
  id: create-ignition-bucket
  calls: s3:CreateBucket s3:PutBucketTagging s3:PutBucketPolicy
  with: {Bucket: "openshift-bootstrap-data-{infra}", CreateBucketConfiguration: $location}
- &object {id: read-ignition, calls: s3:GetObject, with: &key {Bucket: "openshift-bootstrap-data-{infra}", Key: "control-plane/{infra}-bootstrap"}}
- {id: put-ignition, calls: s3:PutObject, with: {<<: *key, ServerSideEncryption: "aws:kms"}}
- &deletion {<<: *object, id: delete-ignition, when: "!bestEffortDeleteIgnition", avoid: deletion, calls: s3:DeleteObject}
- {<<: *deletion, id: delete-ignition-bucket, source: teardown, calls: s3:ListBucket s3:DeleteBucket}
- <<: *object
  id: try-to-delete-ignition
  source: teardown
  when: bestEffortDeleteIgnition
  calls: s3:DeleteObject s3:ListBucket s3:DeleteBucket
  tolerated: the bootstrap ignition, which holds secrets, stays in its bucket

# The bootstrap machine and the control plane
- id: look-at-machines
  calls: ec2:DescribeInstances ec2:DescribeImages ec2:DescribeNetworkInterfaces ec2:DescribeDhcpOptions
- {id: find-architecture, calls: ec2:DescribeInstanceTypes, tolerated: the machines are taken to be x86}
- &launch
  id: launch-control-plane
  each: controlMachines
  calls: ec2:RunInstances
  types: instance volume network-interface
  tags: &machine [$made, {Key: MachineName, Value: "{any}"}]
  with: $launch
  on: {role: $role, image: $image, subnet: $subnet, security-group: {some: [$user, $named, $capi]}}
- {<<: *launch, id: launch-control-plane-4.16, source: capa, until: "4.16", onlyIf: this 4.16 release is from before September 2024, types: instance}
- &retag {id: tag-machines, at: controlPlane, calls: ec2:CreateTags, tags: [$owned, $user], with: {Resources: ["i-{id}"]}, on: {"*": {tags: *machine}}}
- {<<: *retag, id: tag-interfaces, tags: *machine, with: {Resources: ["eni-{id}"]}}
- {<<: *retag, id: tag-volumes, with: {Resources: ["vol-{id}"]}, tolerated: the volumes keep the tags of their launch}
- id: add-brought-groups
  when: controlGroups
  at: controlPlane
  calls: ec2:ModifyNetworkInterfaceAttribute
  with: {Groups: [$controlGroups, "sg-{id}"]}
  on: {network-interface: {tags: *machine}, security-group: {id: "sg-{id}", some: [$user, $named, $capi]}}
- {id: end-bootstrap, calls: ec2:TerminateInstances, with: {}, on: {instance: {tags: *machine}}}
