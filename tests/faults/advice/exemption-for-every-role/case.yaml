why: >-
  Where the role behind a pool's `iamProfile` is not known, the help proposes no pattern. An exemption for `role/*`
  matches every role in the account (IAM User Guide, ARN condition operators), and so switches the guardrail off.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [1]
shows:
- [^error, 'elasticloadbalancing:CreateLoadBalancer']
never:
- ['"help": "(\\.|[^"\\])*:role/\*']
