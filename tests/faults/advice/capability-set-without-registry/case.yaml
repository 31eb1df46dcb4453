why: >-
  The baseline set `v4.13` does not hold ImageRegistry, which first appears in `v4.14` (openshift/api
  config/v1/types_cluster_version.go). This cluster has no registry, so none of the registry's calls is refused.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [0]
never:
- [^error, 's3:PutBucketPublicAccessBlock']
