# What a running cluster calls. docs/forecast.md describes the format.
sources:
  controller: kubernetes/cloud-provider-aws pkg/providers/v1 @63ec440
  in-tree: kubernetes/legacy-cloud-providers aws v0.23.0 and v0.24.17; openshift/kubernetes PR 1412 fixed 4.12
  machines: openshift/machine-api-provider-aws pkg/actuators/machine @1071858
  ingress: openshift/cluster-ingress-operator pkg/dns/aws/dns.go @acca964
  storage: kubernetes-sigs/aws-ebs-csi-driver pkg/cloud/cloud.go @429e202; openshift/csi-operator @f7f9dc5
  registry: openshift/cluster-image-registry-operator pkg/storage/s3/s3.go @02bb5c2
  network: openshift/cluster-network-operator manifests/02-cncc-credentials.yaml @2a6a57f
  mint: openshift/cloud-credential-operator pkg/aws/actuator/actuator.go @b187fee
  ebs: Amazon EBS user guide, on the permissions that an encrypted volume takes
advice:
  balancer: balancer
  mint: "set `credentialsMode: Manual` and give the operators roles; `tightship apply` makes them from CredentialsRequests"
entries:
# The cloud controller
- actor: cloud-controller
  source: controller
  phase: running
  calls: >-
    ec2:DescribeInstances ec2:DescribeRouteTables ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs
    elb:DescribeLoadBalancers
- &group
  actor: cloud-controller
  source: controller
  phase: running
  from: "4.12"
  each: services
  when: ownGroup
  avoid: balancer
  calls: ec2:CreateSecurityGroup
  born: security-group
  tags: [$owned, $serviceTags]
  with: {}
  on: {vpc: $vpc}
- {<<: *group, source: in-tree, from: null, until: "4.11", tags: []}
- <<: *group
  source: in-tree
  from: null
  until: "4.11"
  calls: ec2:CreateTags
  born: null
  with: {Resources: ["sg-{id}"]}
  on: {security-group: {tags: []}}
- &balancer
  actor: cloud-controller
  source: controller
  phase: running
  each: services
  when: ownGroup
  avoid: balancer
  calls: ec2:AuthorizeSecurityGroupIngress
  with: {}
  on: {security-group: {tags: [$owned, $serviceTags]}}
- {<<: *balancer, when: "", on: {security-group: {some: [$nodeGroupTags]}}}
- <<: *balancer
  when: "!nlb"
  calls: elb:CreateLoadBalancer
  tags: [$balancerTags]
  with: {LoadBalancerName: $name, Scheme: $scheme, Subnets: $subnets, SecurityGroups: ["sg-{id}"], Listeners: $listeners}
  on: {}
- &classic
  <<: *balancer
  when: "!nlb"
  calls: elb:ConfigureHealthCheck elb:RegisterInstancesWithLoadBalancer elb:ModifyLoadBalancerAttributes elb:DescribeLoadBalancerAttributes
  with: {LoadBalancerName: $name}
  on: {loadbalancer: {tags: [$balancerTags]}}
- {<<: *classic, when: "!nlb proxyProtocol", calls: elb:CreateLoadBalancerPolicy elb:SetLoadBalancerPoliciesForBackendServer}
- <<: *balancer
  when: nlb
  calls: elbv2:CreateLoadBalancer
  tags: [$balancerTags]
  with: {Name: $name, Type: network, Scheme: $scheme, Subnets: $subnets}
  on: {}
- &targets {<<: *balancer, when: nlb, from: "4.12", calls: elbv2:CreateTargetGroup, tags: [$balancerTags], with: {Name: "k8s-{id}"}, on: {}}
- {<<: *targets, source: in-tree, from: null, until: "4.11", tags: []}
- {<<: *targets, source: in-tree, from: null, until: "4.11", calls: elbv2:AddTags, with: {}, on: {targetgroup: {tags: []}}}
- &listener
  <<: *targets
  calls: elbv2:CreateListener
  with: {LoadBalancerArn: $arn, Listeners: $listeners, SslPolicy: $tlsPolicy}
  on: {loadbalancer: {tags: [$balancerTags]}}
- {<<: *listener, source: in-tree, from: null, until: "4.11", tags: []}
- <<: *balancer
  when: nlb
  calls: elbv2:RegisterTargets elbv2:DescribeTargetGroups elbv2:DescribeTargetHealth elbv2:DescribeListeners
  on: {targetgroup: {tags: [$balancerTags]}}
- &removal
  <<: *balancer
  when: ""
  only if: a Service or a node is removed
  avoid: null
  calls: ec2:RevokeSecurityGroupIngress
  on: {security-group: {some: [$owned]}}
- {<<: *removal, when: ownGroup, calls: ec2:DeleteSecurityGroup}
- <<: *removal
  when: "!nlb"
  calls: elb:DeleteLoadBalancer elb:DeregisterInstancesFromLoadBalancer
  with: {LoadBalancerName: $name}
  on: {loadbalancer: {tags: [$balancerTags]}}
- {<<: *removal, when: nlb, calls: elbv2:DeleteLoadBalancer, with: {LoadBalancerArn: $arn}, on: {loadbalancer: {tags: [$balancerTags]}}}
- {<<: *removal, when: nlb, calls: elbv2:DeleteTargetGroup elbv2:DeregisterTargets, on: {targetgroup: {tags: [$balancerTags]}}}

# The machine API. The installer writes the user's tags into its MachineSets, so they need no propagating.
- actor: machine-api
  source: machines
  phase: install
  calls: >-
    ec2:DescribeAvailabilityZones ec2:DescribeDhcpOptions ec2:DescribeImages ec2:DescribeInstances
    ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs elb:DescribeLoadBalancers elb:DescribeTargetGroups
    elb:DescribeTargetHealth
- actor: machine-api
  source: machines
  phase: install
  each: computeMachines
  calls: ec2:RunInstances
  born: instance volume
  tags: [$owned, $named, $user]
  with: $launch
  on: {role: $role, subnet: $subnet, security-group: {some: [$user, $named]}}
- actor: machine-api
  source: ebs
  phase: install
  each: computeKeys
  calls: kms:CreateGrant kms:Decrypt kms:DescribeKey kms:GenerateDataKeyWithoutPlaintext
  with: {KeyId: $key}
  on: {"*": $throughEc2}
- actor: machine-api
  source: machines
  phase: running
  each: computeMachines
  calls: ec2:TerminateInstances
  with: {}
  on: {instance: {tags: [$owned, $named, $user]}}
- {actor: machine-api, source: machines, phase: running, calls: elbv2:RegisterTargets elbv2:DeregisterTargets, with: {}, on: {targetgroup: {tags: [$made]}}}

# The ingress operator. Its DNS provider does not start if any of its first probes is refused.
- {actor: ingress-operator, source: ingress, phase: running, when: dns, calls: elb:DescribeLoadBalancers route53:ListHostedZones}
- {actor: ingress-operator, source: ingress, phase: running, when: "dns !secretRegion", region: global, calls: tag:GetResources}
- actor: ingress-operator
  source: ingress
  phase: running
  when: dns
  each: zones
  calls: route53:ChangeResourceRecordSets
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [{Action: UPSERT, ResourceRecordSet: {Name: "*.apps.{domain}", Type: "{id}"}}]}}
- {actor: ingress-operator, source: ingress, phase: running, when: hostedZoneRole, calls: sts:AssumeRole, with: {RoleArn: $hostedZoneRole}}

# Storage
- actor: storage-operator
  source: ebs
  phase: running
  each: volumeClasses
  when: key
  calls: kms:CreateGrant kms:Decrypt kms:DescribeKey kms:GenerateDataKeyWithoutPlainText
  with: {KeyId: $key}
  on: {"*": $throughEc2}
- actor: storage-operator
  source: storage
  phase: running
  each: volumeClasses
  calls: ec2:CreateVolume
  born: volume
  tags:
  - $owned
  - $named
  - $propagated
  - $classTags
  - {Key: KubernetesCluster, Value: "{infra}"}
  - {Key: CSIVolumeName, Value: "{any}"}
  - {Key: ebs.csi.aws.com/cluster, Value: "true"}
  - {Key: kubernetes.io/created-for/pvc/name, Value: "{any}"}
  - {Key: kubernetes.io/created-for/pvc/namespace, Value: "{any}"}
  - {Key: kubernetes.io/created-for/pv/name, Value: "{any}"}
  with: $volume
- actor: storage-operator
  source: storage
  phase: running
  when: volumeClasses
  calls: ec2:AttachVolume ec2:DetachVolume ec2:DeleteVolume ec2:ModifyVolume ec2:DescribeVolumes ec2:DescribeInstances
  on: {"*": {some: [$owned, $propagated]}}
- actor: storage-operator
  source: storage
  phase: running
  from: "4.19"
  when: volumeClasses propagated
  only if: the cluster's tags are changed after volumes exist
  calls: ec2:CreateTags
  tags: [$propagated]
  with: {Resources: ["vol-{id}"]}
  on: {volume: {some: [$owned]}}

# The image registry. Its bucket is made untagged, and tagged afterwards.
- actor: registry-operator
  source: registry
  phase: running
  when: registry
  calls: >-
    s3:CreateBucket s3:PutBucketTagging s3:GetBucketTagging s3:PutBucketPublicAccessBlock s3:PutEncryptionConfiguration
    s3:PutLifecycleConfiguration s3:ListBucket s3:GetObject s3:DeleteObject s3:AbortMultipartUpload
    s3:ListBucketMultipartUploads s3:ListMultipartUploadParts
  with: {Bucket: "{infra}-image-registry-{id}"}
- actor: registry-operator
  source: registry
  phase: running
  when: registry
  calls: s3:PutObject
  with: {Bucket: "{infra}-image-registry-{id}", ServerSideEncryption: AES256}

# The network operator's cloud controller
- actor: network-operator
  source: network
  phase: running
  calls: ec2:DescribeInstances ec2:DescribeInstanceTypes ec2:DescribeNetworkInterfaces ec2:DescribeSubnets
- actor: network-operator
  source: network
  phase: running
  only if: the cluster uses egress IPs
  calls: ec2:AssignPrivateIpAddresses ec2:UnassignPrivateIpAddresses

# Mint mode: a user and a key for each operator, made with the installer's credentials. The user has no path, gets
# the installer's own boundary, and is tagged afterwards.
- &mint
  actor: credentials-operator
  source: mint
  phase: install
  each: mintedUsers
  at: credentialsMode
  avoid: mint
  calls: iam:CreateUser
  with: {UserName: $userName, PermissionsBoundary: $callerBoundary}
- {<<: *mint, until: "4.17", calls: iam:TagUser, tags: [$owned], with: {UserName: $userName, Path: /}}
- {<<: *mint, from: "4.18", calls: iam:TagUser, tags: [$owned, $propagated], with: {UserName: $userName, Path: /}}
- <<: *mint
  calls: iam:GetUser iam:GetUserPolicy iam:PutUserPolicy iam:ListAccessKeys iam:CreateAccessKey
  with: {UserName: $userName, Path: /}
  on: {user: {some: [$owned], keys: {"iam:PermissionsBoundary": $callerBoundary}}}

# Operators that hold roles sign in with their service accounts' tokens. SCPs do not bind that call, but RCPs do.
- {actor: token-exchange, source: mint, phase: install, when: webIdentity, calls: sts:AssumeRoleWithWebIdentity, with: {RoleArn: $anyRole}}
