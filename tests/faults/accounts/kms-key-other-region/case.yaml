why: >-
  A root volume's key in another region than the cluster's is reported, since no machine would start. A KMS key serves
  only its own region, and EBS takes only a key in the volume's (AWS KMS Developer Guide; Amazon EBS User Guide,
  encryption).
args: [check, install-config.yaml, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), '(?i)kms|key', 'eu-west-1|(?i:region)']
