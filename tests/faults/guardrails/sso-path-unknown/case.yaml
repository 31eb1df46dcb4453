why: >-
  Identity Center keeps its roles under `/aws-reserved/sso.amazonaws.com/`, followed by its region unless that is
  us-east-1 (IAM Identity Center User Guide, referencing permission sets in policies). So this caller certainly meets
  the exemption.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:sts::111122223333:assumed-role/AWSReservedSSO_PlatformAdmin_0123456789abcdef/engineer']
exit: [0, 1]
never:
- [^(error|warning), AdminsMakeVpcs]
