why: >-
  A boundary in Settings that is another account's policy is reported, since no role can be made with it. A customer
  managed policy can be used only in its own account (IAM User Guide, managed and inline policies).
args: [check, install-config.yaml, settings.yaml, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), '(?i)boundary']
