why: >-
  The installer has a field for just this guardrail, `platform.aws.bestEffortDeleteIgnition`
  (kubernetes-sigs/cluster-api-provider-aws issue 4903; openshift/installer PR 8313). The finding names it.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, 's3:DeleteObject', bestEffortDeleteIgnition]
