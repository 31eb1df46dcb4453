why: >-
  A rule that is sent without tags is authorised on its group alone: ROSA's policy for the cloud controller allows
  AuthorizeSecurityGroupIngress only on `security-group/*` with a resource tag (openshift/managed-cluster-config
  resources/sts/hypershift, the kube controller manager's policy). This is inferred from that policy being in
  production; no AWS page says it.
args: [check, install-config.yaml, --policy, policy.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0]
never:
- [^error]
