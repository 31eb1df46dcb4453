why: >-
  Under an EC2 policy with `http_tokens_enforced`, here as `describe-policy` prints it, a launch that allows IMDSv1
  fails (AWS Organizations User Guide, "EC2 policy syntax and examples"). The installer sends such a launch by default
  (openshift/installer pkg/asset/machines/aws/awsmachines.go).
args: [check, install-config.yaml, org.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), '(?i)declarative|EC2 polic|IMDS|metadata|tokens']
