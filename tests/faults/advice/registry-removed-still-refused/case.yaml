why: >-
  With `managementState: Removed` in the registry's Config, no bucket is made, so no call on it is refused
  (openshift/cluster-image-registry-operator README.md and pkg/operator/controller.go).
args: [check, install-config.yaml, registry.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [0]
never:
- [^error, 's3:PutBucketPublicAccessBlock']
