why: >-
  The registry's bucket is named `<infra>-image-registry-<region>`, perhaps with a tail
  (openshift/cluster-image-registry-operator pkg/storage/util/util.go), and ROSA's policy depends on that
  (openshift/managed-cluster-config PR 2423). A guardrail that admits such names gives no finding.
args: [check, hostedcluster.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0]
never:
- [^(error|warning), registry, 's3:CreateBucket']
