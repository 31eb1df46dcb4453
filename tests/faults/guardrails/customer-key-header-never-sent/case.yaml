why: >-
  The installer never sends the header for a customer's own key, so the statement cannot fire on it
  (kubernetes-sigs/cluster-api-provider-aws pkg/cloud/services/s3/s3.go; openshift/cluster-image-registry-operator
  pkg/storage/s3/s3.go).
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0]
never:
- [^(error|warning), installer, 's3:PutObject']
