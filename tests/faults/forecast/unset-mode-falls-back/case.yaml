why: >-
  With `credentialsMode` unset, credentials that cannot mint are tried for passthrough, and the install goes on if they
  suffice (openshift/installer pkg/asset/installconfig/aws/permissions.go, ValidateCreds; cloud-credential-operator
  pkg/operator/secretannotator/aws/reconciler.go). So an SCP against IAM users gives a warning at most.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/installer']
exit: [0]
never:
- [^error]
