why: >-
  The installer stops while it makes the manifests if its credentials are temporary, as Identity Center's are, and
  `credentialsMode` is not Manual (openshift/installer pkg/asset/manifests/openshift.go, and IsStaticCredentials in
  pkg/asset/installconfig/aws/session.go).
args: [check, install-config.yaml, --caller, 'arn:aws:sts::111122223333:assumed-role/AWSReservedSSO_PlatformAdmin_0123456789abcdef/engineer',
  --strict]
exit: [1, 2]
shows:
- [^(error|warning), credentialsMode|Manual]
