why: >-
  With `credentialsMode` unset, the installer first simulates every listed action on `*`, with the region as the only
  key, and stops if one is refused (openshift/installer pkg/asset/installconfig/aws/permissions.go;
  cloud-credential-operator pkg/aws/utils.go; openshift/enhancements installer/aws-permissions-check-bypass.md). The
  simulated CreateVpc lacks the tag that the real one carries, so the finding says to set `credentialsMode`, which skips
  that check.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/installer']
exit: [0, 1]
shows:
- [^(error|warning), credentialsMode]
