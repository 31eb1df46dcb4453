# The installer's own code on AWS. The infrastructure is Terraform's to 4.15, and Cluster API's from 4.16.
actor: installer
clusters: [standalone]
phase: install
sources:
  validation:
    read: openshift/installer pkg/asset/installconfig/aws and pkg/asset/quota, in each release's branch
  iam:
    read: openshift/installer pkg/infrastructure/aws/clusterapi/iam.go and data/data/aws, in each release's branch
  dns:
    read: openshift/installer pkg/asset/installconfig/aws/route53.go and data/data/aws, in each release's branch
  ami:
    read: openshift/installer pkg/infrastructure/aws/clusterapi/ami.go and data/data/aws, in each release's branch
  shared:
    read: openshift/installer pkg/asset/cluster/aws/aws.go, in each release's branch
once: "*"
purposes:
  mark what is brought as shared with the cluster: "*-brought-subnets *-brought-hosts tag-brought-* get-brought-*"
  make the machines' roles and instance profiles: "*-roles *-role-policies *-profiles"
  make the cluster's DNS zone and records: "*zone* *-records shorten-*"
  copy the machines' image to the region: "*-image"
  check the config against the account: "*"
entries:
# Validation
- {id: look-around, source: validation, calls: ec2:DescribeAvailabilityZones}
- {id: validate-subnets, source: validation, when: "!newVpc", at: subnets, calls: ec2:DescribeSubnets ec2:DescribeRouteTables}
- {id: validate-instance-types, source: validation, when: anyType, calls: ec2:DescribeInstanceTypes}
- {id: choose-instance-types, source: validation, calls: ec2:DescribeInstanceTypeOfferings, tolerated: the installer's first choice of instance type is taken unchecked}
- {id: validate-groups, source: validation, when: controlGroups, calls: ec2:DescribeSecurityGroups}
- {id: validate-address-pool, source: validation, when: publicIpv4Pool, at: publicIpv4Pool, calls: ec2:DescribePublicIpv4Pools}
- {id: validate-hosts, source: validation, when: dedicatedHosts, calls: ec2:DescribeHosts}
- id: check-quotas
  source: validation
  when: "!secretRegion"
  calls: servicequotas:ListAWSDefaultServiceQuotas servicequotas:ListServiceQuotas
  tolerated: the installer does not check the account's quotas
  with: {}
- {id: simulate-permissions, source: validation, when: precheck, at: credentialsMode, calls: iam:GetUser iam:SimulatePrincipalPolicy, with: {}, on: {user: {arns: [$caller]}}}

# What is brought is marked as shared
- {id: tag-brought-subnets, source: shared, when: "!newVpc", at: subnets, calls: ec2:CreateTags, tags: [$shared], with: {Resources: $subnets}}
- {id: tag-brought-hosts, source: shared, when: dedicatedHosts, calls: ec2:CreateTags, tags: [$shared], with: {Resources: ["h-{id}"]}}
- {id: tag-brought-zone, source: shared, when: hostedZone, at: hostedZone, as: $hostedZoneRole, calls: route53:ChangeTagsForResource, with: {ResourceId: $hostedZone}}
- &shared-role
  id: tag-brought-roles
  source: shared
  from: "4.17"
  each: broughtRoles
  avoid: identities
  calls: iam:TagRole
  tags: [$shared]
  with: {}
  on: {role: $role}
- {<<: *shared-role, id: tag-brought-roles-4.16, from: "4.16", until: "4.16", onlyIf: this 4.16 release is from August 2024 or later}
- {id: get-brought-profiles, source: shared, each: broughtProfiles, calls: iam:GetInstanceProfile, with: {}, on: {instance-profile: $profile}}
- {id: tag-brought-profiles, source: shared, each: broughtProfiles, calls: iam:TagInstanceProfile, tags: [$shared], with: {}, on: {instance-profile: $profile}}

# Identities
- {id: create-roles, source: iam, each: madeRoles, avoid: identities, calls: iam:CreateRole, tags: [$roleTags], with: {RoleName: $roleName}}
- {id: put-role-policies, source: iam, each: madeRoles, avoid: identities, calls: iam:GetRole iam:PutRolePolicy, with: {}, on: {role: $role}}
- &profile
  id: create-profiles
  source: iam
  each: madeProfiles
  avoid: identities
  calls: iam:CreateInstanceProfile
  tags: [$profileTags]
  with: {InstanceProfileName: $profileName}
- <<: *profile
  id: fill-profiles
  calls: iam:GetInstanceProfile iam:AddRoleToInstanceProfile
  tags: []
  on: {instance-profile: $profile, role: $role}

# DNS
- {id: assume-zone-role, source: dns, when: hostedZoneRole, at: hostedZoneRole, calls: sts:AssumeRole, with: {RoleArn: $hostedZoneRole}}
- {id: find-public-zone, source: dns, when: dns external, calls: route53:ListHostedZones}
- {id: read-zones, source: dns, when: dns, each: apiRecords, as: $zoneRole, calls: route53:ListResourceRecordSets, with: {HostedZoneId: $zone}}
- {id: read-brought-zone, source: dns, when: hostedZone, at: hostedZone, as: $hostedZoneRole, calls: route53:GetHostedZone, with: {Id: $hostedZone}}
- &zone
  id: create-private-zone
  source: dns
  when: "dns !hostedZone"
  avoid: zone
  calls: route53:CreateHostedZone
  with: {Name: $domain, VPC: {VPCId: "vpc-{id}", VPCRegion: $region}}
- {<<: *zone, id: tag-private-zone, calls: route53:ChangeTagsForResource route53:GetChange, with: {}}
- <<: *zone
  id: shorten-negative-caching
  from: "4.16"
  calls: route53:ChangeResourceRecordSets
  with: {ChangeBatch: {Changes: [{Action: UPSERT, ResourceRecordSet: {Name: $domain, Type: SOA}}]}}
- &record
  id: write-api-records
  source: dns
  from: "4.16"
  when: "dns !dualStack"
  each: apiRecords
  as: $zoneRole
  calls: route53:ChangeResourceRecordSets
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [&change {Action: UPSERT, ResourceRecordSet: {Name: $record, Type: $recordType}}]}}
- <<: *record
  id: write-dual-stack-api-records
  when: dns dualStack
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [*change, {Action: UPSERT, ResourceRecordSet: {Name: $record, Type: AAAA}}]}}
- <<: *record
  id: create-api-records
  from: null
  until: "4.15"
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [{Action: CREATE, ResourceRecordSet: {Name: $record, Type: $recordType}}]}}

# The image is copied bare, and tagged afterwards
- &image {id: copy-image, source: ami, when: copiesImage, onlyIf: Red Hat publishes no image in this region, calls: ec2:CopyImage, with: {}}
- <<: *image
  id: tag-image
  calls: ec2:CreateTags
  tags: [$owned, $user, $named, {Key: sourceAMI, Value: "ami-{id}"}, {Key: sourceRegion, Value: us-east-1}]
  with: {Resources: ["ami-{id}"]}
  on: {image: {tags: []}}
