why: >-
  With no key given, the installer's root volumes are encrypted under the account's default key, for which EC2 still
  calls KMS (Amazon EBS User Guide, "How Amazon EBS encryption works"). An SCP whose list of services leaves KMS out can
  stop the launch (the same guide, "Requirements for Amazon EBS encryption"). Denied and unknown are both right.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'kms:']
