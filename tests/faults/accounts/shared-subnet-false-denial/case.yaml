why: >-
  A `hostedZoneRole` in another account is the sign of a shared VPC, and a shared subnet is authorised under its owner's
  account (the decoded refusal in terraform-aws-modules/terraform-aws-iam issue 227). Under an SCP that admits only the
  network account's subnets, the launch is allowed or unknown.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [0]
never:
- [^error, 'ec2:RunInstances']
