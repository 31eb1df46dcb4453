why: >-
  The installer stops while it makes the manifests if its credentials are temporary, as a role's always are, unless
  `credentialsMode` is Manual (openshift/installer pkg/asset/manifests/openshift.go).
args: [check, install-config.yaml, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, '(?i)manual']
