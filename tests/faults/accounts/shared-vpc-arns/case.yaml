why: >-
  A `hostedZoneRole` in another account is the sign of a shared VPC, and a shared subnet is authorised under its owner's
  account (the decoded refusal in terraform-aws-modules/terraform-aws-iam issue 227). Who owns these subnets is not
  known, so a policy scoped to the caller's account is not known to allow the launch.
args: [check, install-config.yaml, --policy, policy.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'ec2:RunInstances']
