# The infrastructure to 4.15, which the installer has Terraform make. Its provider for AWS is 3.1 in 4.10, 4.5 in 4.11,
# 4.34 in 4.12 and 4.13, and 5.4 after them.
actor: installer
clusters: [standalone]
until: "4.15"
phase: install
source: terraform
sources:
  terraform:
    read: openshift/installer data/data/aws and the terraform-provider-aws that it vendors, in each release's branch
once: "*"
purposes:
  read back what it has made: "terraform-read-*"
  remove the bootstrap machine and its configuration: "terraform-delete-* *-bootstrap"
  make the API's load balancers: "*balancer* *target* *listeners *health-checks"
  make the cluster's security groups: "*-groups *-rules *-egress"
  hand the bootstrap machine its configuration: "*-bucket *-ignition"
  launch the bootstrap machine and the control plane: "*-interfaces terraform-launch-*"
  make the cluster's network: "*"
entries:
- id: terraform-read-back
  calls: >-
    ec2:DescribeAccountAttributes ec2:DescribeImages ec2:DescribeInstances ec2:DescribeInstanceAttribute
    ec2:DescribeNetworkInterfaces ec2:DescribeRouteTables ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeTags
    ec2:DescribeVolumes ec2:DescribeVpcAttribute ec2:DescribeVpcs ec2:GetEbsDefaultKmsKeyId elbv2:DescribeListeners
    elbv2:DescribeLoadBalancerAttributes elbv2:DescribeLoadBalancers elbv2:DescribeTags elbv2:DescribeTargetGroups
    elbv2:DescribeTargetGroupAttributes elbv2:DescribeTargetHealth
- {id: terraform-read-types, from: "4.12", calls: ec2:DescribeInstanceTypes}
- {id: terraform-read-rules, from: "4.14", calls: ec2:DescribeSecurityGroupRules}
- {id: terraform-read-zones, when: dns, as: $hostedZoneRole, calls: route53:GetHostedZone route53:ListTagsForResource route53:GetChange, with: {}}
- {id: terraform-read-roles, each: madeRoles, avoid: identities, calls: iam:GetRolePolicy, with: {}, on: {role: $role}}

# The network
- &network
  id: terraform-create-vpc
  when: newVpc
  avoid: network
  calls: ec2:CreateVpc
  types: vpc
  tags: [$born]
  with: {}
  on: {vpc: $vpc, subnet: {some: [$made]}, elastic-ip: {tags: [$made]}}
- {<<: *network, id: terraform-create-public-subnets, calls: ec2:CreateSubnet, types: subnet}
- <<: *network
  id: terraform-create-private-subnets
  from: "4.11"
  calls: ec2:CreateSubnet
  types: subnet
  tags: [$made, {Key: kubernetes.io/role/internal-elb, Value: ""}]
- {<<: *network, id: terraform-create-internet-gateway, calls: ec2:CreateInternetGateway, types: internet-gateway}
- {<<: *network, id: terraform-allocate-addresses, calls: ec2:AllocateAddress, types: elastic-ip}
- {<<: *network, id: terraform-create-nat-gateways, calls: ec2:CreateNatGateway, types: natgateway, tags: [$made], on: {subnet: {some: [$made]}, elastic-ip: {tags: [$made]}}}
- {<<: *network, id: terraform-create-route-tables, calls: ec2:CreateRouteTable, types: route-table}
- <<: *network
  id: terraform-create-s3-endpoint
  calls: ec2:CreateVpcEndpoint
  types: vpc-endpoint
  tags: [$unnamed]
  with: {ServiceName: "com.amazonaws.{region}.s3"}
  on: {vpc: $vpc, route-table: {tags: [$made]}}
- &options {<<: *network, id: terraform-create-dhcp-options, from: "4.11", calls: ec2:CreateDhcpOptions, types: dhcp-options, tags: [$unnamed]}
- {<<: *options, id: terraform-create-bare-dhcp-options, from: null, until: "4.10", tags: []}
- {<<: *network, id: terraform-create-carrier-gateway, from: "4.15", when: newVpc wavelength, calls: ec2:CreateCarrierGateway, types: carrier-gateway}
- &wiring
  id: terraform-wire-network
  when: newVpc
  avoid: network
  calls: >-
    ec2:AttachInternetGateway ec2:CreateRoute ec2:AssociateDhcpOptions ec2:ReplaceRouteTableAssociation
    ec2:DescribeAddresses ec2:DescribeDhcpOptions ec2:DescribeInternetGateways ec2:DescribeNatGateways
    ec2:DescribePrefixLists ec2:DescribeVpcEndpoints
  with: {}
  on: {vpc: $vpc, "*": {some: [$unnamed]}}
- {<<: *wiring, id: terraform-name-hosts, calls: ec2:ModifyVpcAttribute, with: {EnableDnsHostnames: {Value: true}}}
- {<<: *wiring, id: terraform-associate-route-tables, calls: ec2:AssociateRouteTable, on: {subnet: {some: [$made]}, route-table: {tags: [$made]}}}
- &bare
  <<: *wiring
  id: terraform-tag-network
  until: "4.10"
  calls: ec2:CreateTags
  tags: [$made]
  with: {Resources: ["vpc-{id}", "subnet-{id}", "rtb-{id}", "igw-{id}", "eipalloc-{id}"]}
  on: {"*": {tags: []}}
- {<<: *bare, id: terraform-tag-private-subnets, tags: [$made, {Key: kubernetes.io/role/internal-elb, Value: ""}], with: {Resources: ["subnet-{id}"]}}
- {<<: *bare, id: terraform-tag-dhcp-options, tags: [$unnamed], with: {Resources: ["dopt-{id}"]}}

# Security groups, and the control plane's network interfaces
- {id: terraform-create-groups, calls: ec2:CreateSecurityGroup, types: security-group, tags: [$born], with: {}, on: {vpc: $vpc}}
- id: terraform-set-rules
  calls: ec2:AuthorizeSecurityGroupIngress ec2:AuthorizeSecurityGroupEgress ec2:RevokeSecurityGroupIngress ec2:DeleteSecurityGroup
  with: {}
  on: {security-group: {tags: [$made]}}
- {id: terraform-close-egress, calls: ec2:RevokeSecurityGroupEgress, with: {}, on: {security-group: {tags: [$born]}}}
- id: terraform-create-interfaces
  at: controlPlane
  calls: ec2:CreateNetworkInterface
  types: network-interface
  tags: [$born]
  with: {Groups: [$controlGroups, "sg-{id}"]}
  on: {subnet: $subnet, security-group: {id: "sg-{id}", tags: [$made]}}
- {<<: *bare, id: terraform-tag-groups-and-interfaces, when: null, avoid: null, with: {Resources: ["sg-{id}", "eni-{id}"]}}
- {id: terraform-set-up-interfaces, until: "4.10", calls: ec2:ModifyNetworkInterfaceAttribute, with: {}, on: {security-group: {tags: [$made]}}}

# The API's load balancers
- id: terraform-create-balancers
  each: apiBalancers
  calls: elbv2:CreateLoadBalancer
  tags: [$unnamed]
  with: {Name: $name, Type: network, Scheme: $scheme, Subnets: $subnets}
- &balancer
  id: terraform-set-balancer-attributes
  each: apiBalancers
  calls: elbv2:ModifyLoadBalancerAttributes
  with: {LoadBalancerArn: $arn}
  on: {loadbalancer: {some: [$unnamed]}}
- {<<: *balancer, id: terraform-create-listeners, calls: elbv2:CreateListener, with: {LoadBalancerArn: $arn, Protocol: TCP}}
- &again {<<: *balancer, id: terraform-tag-balancers-again, from: "4.12", until: "4.13", calls: elbv2:AddTags, tags: [$unnamed]}
- {<<: *again, id: terraform-tag-balancers-again-4.10, from: null, until: "4.10"}
- {<<: *again, id: terraform-tag-balancers-again-4.11, from: "4.11", until: "4.11", tolerated: the load balancers keep the tags that they were made with}
- {id: terraform-create-target-groups, calls: elbv2:CreateTargetGroup, tags: [$born], with: {Name: "{infra}-{id}"}}
- &targets
  id: terraform-register-targets
  calls: elbv2:ModifyTargetGroupAttributes elbv2:RegisterTargets elbv2:DeregisterTargets
  with: {TargetGroupArn: $targetGroupArn}
  on: {targetgroup: {tags: [$made]}}
- {<<: *targets, id: terraform-set-health-checks, until: "4.10", calls: elbv2:ModifyTargetGroup}
- {<<: *targets, id: terraform-tag-target-groups, until: "4.10", calls: elbv2:AddTags, tags: [$made], on: {targetgroup: {tags: []}}}

# The bootstrap machine's ignition
- id: terraform-create-bucket
  calls: s3:CreateBucket
  with: {Bucket: "{infra}-bootstrap", ACL: $bucketAcl, CreateBucketConfiguration: $location}
- id: terraform-read-bucket
  calls: >-
    s3:PutBucketTagging s3:GetAccelerateConfiguration s3:GetBucketAcl s3:GetBucketCors s3:GetBucketLocation
    s3:GetBucketLogging s3:GetBucketObjectLockConfiguration s3:GetBucketPolicy s3:GetBucketRequestPayment
    s3:GetBucketTagging s3:GetBucketVersioning s3:GetBucketWebsite s3:GetEncryptionConfiguration
    s3:GetLifecycleConfiguration s3:GetObject s3:GetObjectTagging s3:GetReplicationConfiguration s3:ListBucket
  with: &key {Bucket: "{infra}-bootstrap", Key: bootstrap.ign}
- {id: terraform-put-ignition, calls: s3:PutObject, with: {<<: *key, ServerSideEncryption: AES256, ACL: $objectAcl, Tagging: [$made]}}
- {id: terraform-delete-ignition, when: "!bestEffortDeleteIgnition", avoid: deletion, calls: s3:DeleteObject s3:DeleteBucket, with: *key}

# The bootstrap machine and the control plane
- id: terraform-launch-control-plane
  each: controlMachines
  calls: ec2:RunInstances
  types: instance volume
  tags: [$made]
  with: $launch
  on: {role: $role, image: $image, subnet: $subnet, security-group: {tags: [$made]}}
- &end {id: terraform-end-bootstrap, calls: ec2:TerminateInstances, with: {}, on: {instance: {tags: [$made]}}}
- {<<: *end, id: terraform-unprotect-bootstrap, from: "4.11", calls: ec2:ModifyInstanceAttribute, tolerated: the bootstrap machine is ended all the same}
- id: terraform-delete-bootstrap-profile
  each: madeProfiles
  when: bootstrap
  avoid: identities
  calls: iam:RemoveRoleFromInstanceProfile iam:DeleteInstanceProfile
  with: {}
  on: {instance-profile: $profile}
- id: terraform-delete-bootstrap-role
  each: madeRoles
  when: bootstrap
  avoid: identities
  calls: iam:ListInstanceProfilesForRole iam:DeleteRolePolicy iam:DeleteRole
  with: {}
  on: {role: $role}
