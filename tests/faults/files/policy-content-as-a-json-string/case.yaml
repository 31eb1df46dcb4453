why: >-
  `aws organizations describe-policy --query Policy.Content`, without `--output text`, saves the policy as one JSON
  string. It is read as it is in that command's whole output.
args: [check, install-config.yaml, --scp, scp.json]
exit: [1]
shows:
- [^error call-denied, 'ec2:CreateInternetGateway']
