why: >-
  Nothing names the registry's role, so the exemption is not known to be met, and by this project's own rule what is not
  known is never allowed. The name that these Settings lead to does not match it, and ccoctl also cuts a name at 64
  characters (openshift/cloud-credential-operator pkg/cmd/provisioning/aws/create-iam-roles.go).
args: [check, install-config.yaml, settings.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/cluster-builder',
  --strict]
exit: [1]
shows:
- [^(error|warning), 's3:PutBucketPublicAccessBlock']
