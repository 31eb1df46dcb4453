why: >-
  A volume under a customer key also takes kms:ReEncryptFrom and kms:ReEncryptTo (Amazon EBS User Guide, "Requirements
  for Amazon EBS encryption"), and launches have failed without them (openshift/machine-api-operator PR 1370;
  openshift/installer PR 9921). Denied and unknown are both right.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'kms:ReEncrypt']
