why: >-
  The registry's Config names a KMS key, so its uploads are sent with `aws:kms` and meet the encryption rule
  (openshift/cluster-image-registry-operator pkg/storage/s3/s3.go; getEncryptionMode in the registry's S3 driver).
args: [check, install-config.yaml, registry.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [0]
never:
- [^(error|warning), NoS3ManagedKeys]
