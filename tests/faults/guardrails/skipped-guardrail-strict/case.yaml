why: >-
  A CloudFormation template on the command line holds an SCP that refuses the VPC. It is read, or else skipped with a
  warning: by this project's own rule, a guardrail that is given and not judged fails `--strict`.
args: [check, install-config.yaml, landing-zone.yaml, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), 'landing-zone\.yaml|ec2:CreateVpc']
