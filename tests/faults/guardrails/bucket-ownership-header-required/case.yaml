why: >-
  The installer and the registry make their buckets with a name, a region and no other header
  (kubernetes-sigs/cluster-api-provider-aws pkg/cloud/services/s3/s3.go; openshift/cluster-image-registry-operator
  pkg/storage/s3/s3.go). So the key is absent, the negated test holds, and the bucket is certainly refused.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, 's3:CreateBucket']
