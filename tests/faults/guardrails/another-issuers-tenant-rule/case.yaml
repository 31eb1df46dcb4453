why: >-
  A token carries the keys of its own issuer only (IAM User Guide, keys for web identity federation), and this cluster's
  issuer is given. A statement about another provider, as in Shared-Issuers.json of
  aws-samples/resource-control-policy-examples, gives no finding.
args: [check, hostedcluster.yaml, --rcp, rcp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0]
never:
- [^(error|warning), 'sts:AssumeRoleWithWebIdentity']
