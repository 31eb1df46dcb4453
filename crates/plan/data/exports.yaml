# How each call is declared in Terraform and in CloudFormation. A call with no form here, or with a parameter that its
# form does not use, is named in the export as something that it cannot express.
#
#   type     declares a resource; without it, `set` adds to the resource that the same subject's earlier call declared
#   each     declares one resource for each item of that list
#   set      `$A/B` is a parameter, `$A|B` the first that is there and `$` all of them; {$each: LIST, do: T} maps a
#            list, and {$if: A, do: T} is T where A is there; $map, $json and $unquote convert, $is compares, and
#            {$value: [LIST, KEY]} looks up; $secret is a secret alone, and $open all else; `@name` is a Terraform block
#   gives    the attribute for each value that later calls take from this one's reply; `Ref` in CloudFormation
#   implied  parameters that need no saying
iam:CreateRole:
  terraform:
    type: aws_iam_role
    set: {name: $RoleName, path: $Path, description: $Description, assume_role_policy: $AssumeRolePolicyDocument, permissions_boundary: $PermissionsBoundary, tags: {$map: Tags}}
  cloudformation:
    type: AWS::IAM::Role
    set: {RoleName: $RoleName, Path: $Path, Description: $Description, AssumeRolePolicyDocument: {$json: AssumeRolePolicyDocument}, PermissionsBoundary: $PermissionsBoundary, Tags: $Tags}
iam:PutRolePolicy:
  terraform: {type: aws_iam_role_policy, set: {role: $RoleName, name: $PolicyName, policy: $PolicyDocument}}
  cloudformation: {type: AWS::IAM::RolePolicy, set: {RoleName: $RoleName, PolicyName: $PolicyName, PolicyDocument: {$json: PolicyDocument}}}
iam:CreateInstanceProfile:
  terraform: {type: aws_iam_instance_profile, set: {name: $InstanceProfileName, path: $Path, tags: {$map: Tags}}}
  cloudformation: {type: AWS::IAM::InstanceProfile, set: {InstanceProfileName: $InstanceProfileName, Path: $Path}}
iam:AddRoleToInstanceProfile:
  terraform: {set: {role: $RoleName}, implied: InstanceProfileName}
  cloudformation: {set: {Roles: [$RoleName]}, implied: InstanceProfileName}
iam:CreateOpenIDConnectProvider:
  terraform: {type: aws_iam_openid_connect_provider, set: {url: $Url, client_id_list: $ClientIDList, tags: {$map: Tags}}}
  cloudformation: {type: AWS::IAM::OIDCProvider, set: {Url: $Url, ClientIdList: $ClientIDList, Tags: $Tags}}

s3:CreateBucket:
  terraform: {type: aws_s3_bucket, set: {bucket: $Bucket}, implied: CreateBucketConfiguration}
  cloudformation: {type: AWS::S3::Bucket, set: {BucketName: $Bucket}, implied: CreateBucketConfiguration}
s3:PutBucketTagging:
  terraform: {set: {tags: {$map: Tagging/TagSet}}, implied: Bucket ExpectedBucketOwner}
  cloudformation: {set: {Tags: $Tagging/TagSet}, implied: Bucket ExpectedBucketOwner}
s3:PutPublicAccessBlock:
  terraform:
    type: aws_s3_bucket_public_access_block
    implied: ExpectedBucketOwner
    set:
      bucket: $Bucket
      block_public_acls: $PublicAccessBlockConfiguration/BlockPublicAcls
      ignore_public_acls: $PublicAccessBlockConfiguration/IgnorePublicAcls
      block_public_policy: $PublicAccessBlockConfiguration/BlockPublicPolicy
      restrict_public_buckets: $PublicAccessBlockConfiguration/RestrictPublicBuckets
  cloudformation: {set: {PublicAccessBlockConfiguration: $PublicAccessBlockConfiguration}, implied: Bucket ExpectedBucketOwner}
s3:PutBucketEncryption:
  terraform:
    type: aws_s3_bucket_server_side_encryption_configuration
    implied: ExpectedBucketOwner
    set:
      bucket: $Bucket
      "@rule": {"@apply_server_side_encryption_by_default": {sse_algorithm: &algorithm $ServerSideEncryptionConfiguration/Rules/0/ApplyServerSideEncryptionByDefault/SSEAlgorithm}}
  cloudformation:
    implied: Bucket ExpectedBucketOwner
    set: {BucketEncryption: {ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: *algorithm}}]}}
s3:PutBucketPolicy:
  terraform: {type: aws_s3_bucket_policy, set: {bucket: $Bucket, policy: $Policy}, implied: ExpectedBucketOwner}
  cloudformation: {type: AWS::S3::BucketPolicy, set: {Bucket: $Bucket, PolicyDocument: {$json: Policy}}, implied: ExpectedBucketOwner}
s3:PutObject:
  terraform:
    type: aws_s3_object
    implied: ExpectedBucketOwner
    set: {bucket: $Bucket, key: $Key, content: {$open: Body}, source: {$secret: Body}, server_side_encryption: $ServerSideEncryption, content_type: $ContentType, tags: {$map: Tagging}}

ec2:CreateSecurityGroup:
  terraform:
    type: aws_security_group
    gives: {GroupId: id}
    implied: TagSpecifications/0/ResourceType
    set:
      name: $GroupName
      description: $Description
      vpc_id: $VpcId
      tags: {$map: TagSpecifications/0/Tags}
      # Terraform removes the rule that EC2 gives every new group.
      "@egress": {protocol: "-1", from_port: 0, to_port: 0, cidr_blocks: [0.0.0.0/0]}
  cloudformation:
    type: AWS::EC2::SecurityGroup
    gives: {GroupId: GroupId}
    implied: TagSpecifications/0/ResourceType
    set: {GroupName: $GroupName, GroupDescription: $Description, VpcId: $VpcId, Tags: $TagSpecifications/0/Tags}
ec2:AuthorizeSecurityGroupIngress:
  terraform:
    type: aws_vpc_security_group_ingress_rule
    each: IpPermissions
    set:
      security_group_id: $GroupId
      ip_protocol: $IpProtocol
      from_port: $FromPort
      to_port: $ToPort
      cidr_ipv4: $IpRanges/0/CidrIp
      cidr_ipv6: $Ipv6Ranges/0/CidrIpv6
      referenced_security_group_id: $UserIdGroupPairs/0/GroupId
      description: &rule-description $IpRanges/0/Description|Ipv6Ranges/0/Description|UserIdGroupPairs/0/Description
  cloudformation:
    type: AWS::EC2::SecurityGroupIngress
    each: IpPermissions
    set:
      GroupId: $GroupId
      IpProtocol: $IpProtocol
      FromPort: $FromPort
      ToPort: $ToPort
      CidrIp: $IpRanges/0/CidrIp
      CidrIpv6: $Ipv6Ranges/0/CidrIpv6
      SourceSecurityGroupId: $UserIdGroupPairs/0/GroupId
      Description: *rule-description

elb:CreateLoadBalancer:
  terraform:
    type: aws_elb
    set:
      name: $LoadBalancerName
      internal: {$is: [Scheme, internal]}
      subnets: $Subnets
      security_groups: $SecurityGroups
      cross_zone_load_balancing: false
      tags: {$map: Tags}
      "@listener":
        $each: Listeners
        do: {lb_port: $LoadBalancerPort, lb_protocol: $Protocol, instance_port: $InstancePort, instance_protocol: $InstanceProtocol, ssl_certificate_id: $SSLCertificateId}
  cloudformation:
    type: AWS::ElasticLoadBalancing::LoadBalancer
    set: {LoadBalancerName: $LoadBalancerName, Scheme: $Scheme, Subnets: $Subnets, SecurityGroups: $SecurityGroups, Listeners: $Listeners, Tags: $Tags}
elb:ConfigureHealthCheck:
  terraform:
    implied: LoadBalancerName
    set:
      "@health_check":
        {target: $HealthCheck/Target, interval: $HealthCheck/Interval, timeout: $HealthCheck/Timeout,
         healthy_threshold: $HealthCheck/HealthyThreshold, unhealthy_threshold: $HealthCheck/UnhealthyThreshold}
  cloudformation: {set: {HealthCheck: $HealthCheck}, implied: LoadBalancerName}
elb:ModifyLoadBalancerAttributes:
  terraform:
    implied: LoadBalancerName LoadBalancerAttributes/AccessLog/Enabled
    set:
      cross_zone_load_balancing: $LoadBalancerAttributes/CrossZoneLoadBalancing/Enabled
      idle_timeout: $LoadBalancerAttributes/ConnectionSettings/IdleTimeout
      connection_draining: $LoadBalancerAttributes/ConnectionDraining/Enabled
      connection_draining_timeout: $LoadBalancerAttributes/ConnectionDraining/Timeout
  cloudformation:
    implied: LoadBalancerName LoadBalancerAttributes/AccessLog/Enabled
    set:
      CrossZone: $LoadBalancerAttributes/CrossZoneLoadBalancing/Enabled
      ConnectionSettings: $LoadBalancerAttributes/ConnectionSettings
      ConnectionDrainingPolicy: $LoadBalancerAttributes/ConnectionDraining
elb:CreateLoadBalancerPolicy:
  terraform:
    type: aws_load_balancer_policy
    set:
      load_balancer_name: $LoadBalancerName
      policy_name: $PolicyName
      policy_type_name: $PolicyTypeName
      "@policy_attribute": {$each: PolicyAttributes, do: {name: $AttributeName, value: $AttributeValue}}
elb:SetLoadBalancerPoliciesForBackendServer:
  terraform: {type: aws_load_balancer_backend_server_policy, set: {load_balancer_name: $LoadBalancerName, instance_port: $InstancePort, policy_names: $PolicyNames}}
elb:SetLoadBalancerPoliciesOfListener:
  terraform: {type: aws_load_balancer_listener_policy, set: {load_balancer_name: $LoadBalancerName, load_balancer_port: $LoadBalancerPort, policy_names: $PolicyNames}}
elb:RegisterInstancesWithLoadBalancer:
  terraform: {set: {instances: {$each: Instances, do: $InstanceId}}, implied: LoadBalancerName}
  cloudformation: {set: {Instances: {$each: Instances, do: $InstanceId}}, implied: LoadBalancerName}

elbv2:CreateLoadBalancer:
  terraform:
    type: aws_lb
    gives: {LoadBalancers/0/LoadBalancerArn: arn, LoadBalancers/0/DNSName: dns_name, LoadBalancers/0/CanonicalHostedZoneId: zone_id}
    set: {name: $Name, load_balancer_type: $Type, internal: {$is: [Scheme, internal]}, subnets: {$each: SubnetMappings, do: $SubnetId}, security_groups: $SecurityGroups, tags: {$map: Tags}}
  cloudformation:
    type: AWS::ElasticLoadBalancingV2::LoadBalancer
    gives: {LoadBalancers/0/LoadBalancerArn: Ref, LoadBalancers/0/DNSName: DNSName, LoadBalancers/0/CanonicalHostedZoneId: CanonicalHostedZoneID}
    set: {Name: $Name, Type: $Type, Scheme: $Scheme, Subnets: {$each: SubnetMappings, do: $SubnetId}, SecurityGroups: $SecurityGroups, Tags: $Tags}
elbv2:ModifyLoadBalancerAttributes:
  terraform: {set: {enable_cross_zone_load_balancing: {$value: [Attributes, load_balancing.cross_zone.enabled]}}, implied: LoadBalancerArn}
  cloudformation: {set: {LoadBalancerAttributes: $Attributes}, implied: LoadBalancerArn}
elbv2:CreateTargetGroup:
  terraform:
    type: aws_lb_target_group
    gives: {TargetGroups/0/TargetGroupArn: arn}
    set:
      {name: $Name, protocol: $Protocol, port: $Port, vpc_id: $VpcId, target_type: $TargetType, tags: {$map: Tags},
       "@health_check": {protocol: $HealthCheckProtocol, port: $HealthCheckPort, path: $HealthCheckPath, interval: $HealthCheckIntervalSeconds,
                         timeout: $HealthCheckTimeoutSeconds, healthy_threshold: $HealthyThresholdCount, unhealthy_threshold: $UnhealthyThresholdCount}}
  cloudformation: {type: AWS::ElasticLoadBalancingV2::TargetGroup, gives: {TargetGroups/0/TargetGroupArn: Ref}, set: $}
elbv2:RegisterTargets:
  terraform: {type: aws_lb_target_group_attachment, each: Targets, set: {target_group_arn: $TargetGroupArn, target_id: $Id, port: $Port}}
  cloudformation: {set: {Targets: $Targets}, implied: TargetGroupArn}
elbv2:ModifyTargetGroupAttributes:
  terraform: {set: {deregistration_delay: {$value: [Attributes, deregistration_delay.timeout_seconds]}}, implied: TargetGroupArn}
  cloudformation: {set: {TargetGroupAttributes: $Attributes}, implied: TargetGroupArn}
elbv2:CreateListener:
  terraform:
    type: aws_lb_listener
    set:
      {load_balancer_arn: $LoadBalancerArn, protocol: $Protocol, port: $Port, certificate_arn: $Certificates/0/CertificateArn, ssl_policy: $SslPolicy,
       tags: {$map: Tags}, "@default_action": {$each: DefaultActions, do: {type: $Type, target_group_arn: $TargetGroupArn}}}
  cloudformation: {type: AWS::ElasticLoadBalancingV2::Listener, set: $}

ec2:CreateVpcEndpointServiceConfiguration:
  terraform:
    type: aws_vpc_endpoint_service
    gives: {ServiceConfiguration/ServiceId: id, ServiceConfiguration/ServiceName: service_name}
    implied: ClientToken TagSpecifications/0/ResourceType
    set: {acceptance_required: $AcceptanceRequired, network_load_balancer_arns: $NetworkLoadBalancerArns, tags: {$map: TagSpecifications/0/Tags}}
  cloudformation:
    type: AWS::EC2::VPCEndpointService
    gives: {ServiceConfiguration/ServiceId: Ref, ServiceConfiguration/ServiceName: "com.amazonaws.vpce.${AWS::Region}.${@}"}
    implied: ClientToken TagSpecifications/0/ResourceType
    set: {AcceptanceRequired: $AcceptanceRequired, NetworkLoadBalancerArns: $NetworkLoadBalancerArns, Tags: $TagSpecifications/0/Tags}
ec2:ModifyVpcEndpointServicePermissions:
  terraform: {set: {allowed_principals: $AddAllowedPrincipals}, implied: ServiceId}
  cloudformation: {type: AWS::EC2::VPCEndpointServicePermissions, set: {ServiceId: $ServiceId, AllowedPrincipals: $AddAllowedPrincipals}}
ec2:CreateVpcEndpoint:
  terraform:
    type: aws_vpc_endpoint
    gives: {VpcEndpoint/DnsEntries/0/DnsName: "dns_entry[0].dns_name"}
    implied: ClientToken TagSpecifications/0/ResourceType
    set:
      {vpc_id: $VpcId, vpc_endpoint_type: $VpcEndpointType, service_name: $ServiceName, subnet_ids: $SubnetIds, route_table_ids: $RouteTableIds,
       security_group_ids: $SecurityGroupIds, private_dns_enabled: $PrivateDnsEnabled, tags: {$map: TagSpecifications/0/Tags}}
  cloudformation:
    type: AWS::EC2::VPCEndpoint
    gives: {VpcEndpoint/DnsEntries/0/DnsName: first DNS entry}
    implied: ClientToken TagSpecifications/0/ResourceType
    set:
      {VpcId: $VpcId, VpcEndpointType: $VpcEndpointType, ServiceName: $ServiceName, SubnetIds: $SubnetIds, RouteTableIds: $RouteTableIds,
       SecurityGroupIds: $SecurityGroupIds, PrivateDnsEnabled: $PrivateDnsEnabled, Tags: $TagSpecifications/0/Tags}

route53:CreateHostedZone:
  terraform:
    type: aws_route53_zone
    gives: {HostedZone/Id: zone_id}
    implied: CallerReference HostedZoneConfig/PrivateZone
    set: {name: $Name, comment: $HostedZoneConfig/Comment, "@vpc": {vpc_id: $VPC/VPCId, vpc_region: $VPC/VPCRegion}}
  cloudformation:
    type: AWS::Route53::HostedZone
    gives: {HostedZone/Id: Ref}
    implied: CallerReference HostedZoneConfig/PrivateZone
    set: {Name: $Name, VPCs: [$VPC], HostedZoneConfig: {Comment: $HostedZoneConfig/Comment}}
route53:ChangeTagsForResource:
  terraform: {set: {tags: {$map: AddTags}}, implied: ResourceType ResourceId}
  cloudformation: {set: {HostedZoneTags: $AddTags}, implied: ResourceType ResourceId}
route53:ChangeResourceRecordSets:
  terraform:
    type: aws_route53_record
    each: ChangeBatch/Changes
    implied: Action
    set:
      {zone_id: $HostedZoneId, name: $ResourceRecordSet/Name, type: $ResourceRecordSet/Type, ttl: $ResourceRecordSet/TTL,
       records: {$if: ResourceRecordSet/ResourceRecords, do: [{$unquote: ResourceRecordSet/ResourceRecords/0/Value}]},
       "@alias": {$each: ResourceRecordSet/AliasTarget, do: {zone_id: $HostedZoneId, name: $DNSName, evaluate_target_health: $EvaluateTargetHealth}}}
  cloudformation:
    type: AWS::Route53::RecordSet
    each: ChangeBatch/Changes
    implied: Action
    set:
      {HostedZoneId: $HostedZoneId, Name: $ResourceRecordSet/Name, Type: $ResourceRecordSet/Type, TTL: $ResourceRecordSet/TTL,
       ResourceRecords: {$if: ResourceRecordSet/ResourceRecords, do: [$ResourceRecordSet/ResourceRecords/0/Value]}, AliasTarget: $ResourceRecordSet/AliasTarget}

ec2:CreateVpc:
  terraform: {type: aws_vpc, gives: {Vpc/VpcId: id}, implied: TagSpecifications/0/ResourceType, set: {cidr_block: $CidrBlock, tags: &tags {$map: TagSpecifications/0/Tags}}}
  cloudformation: {type: AWS::EC2::VPC, gives: {Vpc/VpcId: Ref}, implied: TagSpecifications/0/ResourceType, set: {CidrBlock: $CidrBlock, Tags: $TagSpecifications/0/Tags}}
ec2:ModifyVpcAttribute:
  terraform: {set: {enable_dns_hostnames: $EnableDnsHostnames/Value}, implied: VpcId}
  cloudformation: {set: {EnableDnsHostnames: $EnableDnsHostnames/Value}, implied: VpcId}
ec2:CreateSubnet:
  terraform: {type: aws_subnet, gives: {Subnet/SubnetId: id}, implied: TagSpecifications/0/ResourceType, set: {vpc_id: $VpcId, cidr_block: $CidrBlock, availability_zone: $AvailabilityZone, tags: *tags}}
  cloudformation: {type: AWS::EC2::Subnet, gives: {Subnet/SubnetId: Ref}, implied: TagSpecifications/0/ResourceType, set: {VpcId: $VpcId, CidrBlock: $CidrBlock, AvailabilityZone: $AvailabilityZone, Tags: $TagSpecifications/0/Tags}}
ec2:CreateInternetGateway:
  terraform: {type: aws_internet_gateway, gives: {InternetGateway/InternetGatewayId: id}, implied: TagSpecifications/0/ResourceType, set: {tags: *tags}}
  cloudformation: {type: AWS::EC2::InternetGateway, gives: {InternetGateway/InternetGatewayId: Ref}, implied: TagSpecifications/0/ResourceType, set: {Tags: $TagSpecifications/0/Tags}}
ec2:CreateRouteTable:
  terraform: {type: aws_route_table, gives: {RouteTable/RouteTableId: id}, implied: ClientToken TagSpecifications/0/ResourceType, set: {vpc_id: $VpcId, tags: *tags}}
  cloudformation: {type: AWS::EC2::RouteTable, gives: {RouteTable/RouteTableId: Ref}, implied: ClientToken TagSpecifications/0/ResourceType, set: {VpcId: $VpcId, Tags: $TagSpecifications/0/Tags}}
ec2:AllocateAddress:
  terraform: {type: aws_eip, gives: {AllocationId: id}, implied: TagSpecifications/0/ResourceType, set: {domain: $Domain, tags: *tags}}
  cloudformation: {type: AWS::EC2::EIP, gives: {AllocationId: AllocationId}, implied: TagSpecifications/0/ResourceType, set: {Domain: $Domain, Tags: $TagSpecifications/0/Tags}}
ec2:CreateNatGateway:
  terraform: {type: aws_nat_gateway, gives: {NatGateway/NatGatewayId: id}, implied: ClientToken TagSpecifications/0/ResourceType, set: {subnet_id: $SubnetId, allocation_id: $AllocationId, tags: *tags}}
  cloudformation: {type: AWS::EC2::NatGateway, gives: {NatGateway/NatGatewayId: Ref}, implied: ClientToken TagSpecifications/0/ResourceType, set: {SubnetId: $SubnetId, AllocationId: $AllocationId, Tags: $TagSpecifications/0/Tags}}
ec2:AttachInternetGateway:
  terraform: {type: aws_internet_gateway_attachment, set: {internet_gateway_id: $InternetGatewayId, vpc_id: $VpcId}}
  cloudformation: {type: AWS::EC2::VPCGatewayAttachment, set: $}
ec2:CreateRoute:
  terraform: {type: aws_route, set: {route_table_id: $RouteTableId, destination_cidr_block: $DestinationCidrBlock, gateway_id: $GatewayId, nat_gateway_id: $NatGatewayId}}
  cloudformation: {type: AWS::EC2::Route, set: $}
ec2:AssociateRouteTable:
  terraform: {type: aws_route_table_association, set: {route_table_id: $RouteTableId, subnet_id: $SubnetId}}
  cloudformation: {type: AWS::EC2::SubnetRouteTableAssociation, set: $}
# Neither can tag a machine's interface at birth.
ec2:RunInstances:
  terraform:
    type: aws_instance
    gives: {Instances/0/InstanceId: id, Instances/0/PrivateIpAddress: private_ip}
    implied: ClientToken MinCount MaxCount NetworkInterfaces/0/DeviceIndex BlockDeviceMappings/0/DeviceName
    set:
      ami: $ImageId
      instance_type: $InstanceType
      iam_instance_profile: $IamInstanceProfile/Name
      subnet_id: $NetworkInterfaces/0/SubnetId
      vpc_security_group_ids: $NetworkInterfaces/0/Groups
      associate_public_ip_address: $NetworkInterfaces/0/AssociatePublicIpAddress
      user_data: $UserData
      tags: *tags
      volume_tags: {$map: TagSpecifications/1/Tags}
      "@metadata_options": {http_endpoint: $MetadataOptions/HttpEndpoint, http_tokens: $MetadataOptions/HttpTokens}
      "@root_block_device":
        $each: BlockDeviceMappings/0/Ebs
        do: {encrypted: $Encrypted, kms_key_id: $KmsKeyId, volume_size: $VolumeSize, volume_type: $VolumeType, iops: $Iops, throughput: $Throughput, delete_on_termination: $DeleteOnTermination}
  cloudformation:
    type: AWS::EC2::Instance
    gives: {Instances/0/InstanceId: Ref, Instances/0/PrivateIpAddress: PrivateIp}
    implied: ClientToken MinCount MaxCount NetworkInterfaces/0/DeviceIndex
    set:
      ImageId: $ImageId
      InstanceType: $InstanceType
      IamInstanceProfile: $IamInstanceProfile/Name
      NetworkInterfaces: {$each: NetworkInterfaces, do: {DeviceIndex: "0", SubnetId: $SubnetId, GroupSet: $Groups, AssociatePublicIpAddress: $AssociatePublicIpAddress}}
      BlockDeviceMappings:
        $each: BlockDeviceMappings
        do:
          DeviceName: $DeviceName
          Ebs: {Encrypted: $Ebs/Encrypted, KmsKeyId: $Ebs/KmsKeyId, VolumeSize: $Ebs/VolumeSize, VolumeType: $Ebs/VolumeType, Iops: $Ebs/Iops, DeleteOnTermination: $Ebs/DeleteOnTermination}
      MetadataOptions: $MetadataOptions
      UserData: {Fn::Base64: $UserData}
      Tags: $TagSpecifications/0/Tags
      PropagateTagsToVolumeOnCreation: true

arm:PutGroup:
  terraform: {type: azurerm_resource_group, implied: subscription, set: {name: $group, location: $body/location, tags: $body/tags}}
arm:PutIdentity:
  terraform:
    type: azurerm_user_assigned_identity
    gives: {properties/principalId: principal_id}
    implied: subscription
    set: {name: $name, resource_group_name: $group, location: $body/location, tags: $body/tags}
arm:PutAssignment:
  terraform:
    type: azurerm_role_assignment
    set:
      {scope: $scope, role_definition_id: $body/properties/roleDefinitionId, principal_id: $body/properties/principalId,
       principal_type: $body/properties/principalType, description: $body/properties/description}

iam:CreateAccount:
  terraform:
    type: google_service_account
    set: {project: $project, account_id: $body/accountId, display_name: $body/serviceAccount/displayName, description: $body/serviceAccount/description}
# Offline, the policy holds just our grants. A member, unlike a binding or a policy, takes nothing from anyone else.
cloudresourcemanager:SetPolicy:
  terraform:
    type: google_project_iam_member
    each: body/policy/bindings
    implied: body/policy/version body/policy/etag body/updateMask
    set: {project: $project, role: $role, member: $members/0}
