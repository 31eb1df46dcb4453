why: >-
  ROSA's policy for this operator allows the call only on groups that carry a tag, and its clusters work
  (openshift/managed-cluster-config resources/sts/hypershift). So a rule that is sent without tags cannot also need an
  Allow on `security-group-rule/*`.
args: [check, hostedcluster.yaml, account.json]
exit: [0]
never:
- [^error]
