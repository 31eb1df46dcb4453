why: >-
  `${PARTITION}` and `${ACCELERATOR_PREFIX}` are no IAM variables: awslabs/landing-zone-accelerator-on-aws fills them in
  before it attaches a policy. The finding names the variable, or is a certain refusal, since a user matches no role
  pattern.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [0, 1, 2]
shows:
- [^(error|warning), '^error.*ec2:CreateVpc|PARTITION|ACCELERATOR_PREFIX']
