why: >-
  Every root volume is encrypted, under the account's default key if none is given, and the launch fails if the caller
  may not use that key (openshift/hive PRs 1941 and 2172). Denied and unknown are both right.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'kms:(CreateGrant|GenerateDataKey)']
