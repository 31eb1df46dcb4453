why: >-
  `ec2:RoleDelivery` is only on credentials that EC2 hands to an instance (EC2 User Guide, example policies on instance
  metadata). The caller and the operators are IAM users here, and the nodes require tokens and so get only version 2.0.
  The SCP against IMDSv1 credentials refuses nothing.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [0]
never:
- [^(error|warning), NoOldMetadataCredentials]
