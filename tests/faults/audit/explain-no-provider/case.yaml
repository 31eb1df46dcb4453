why: >-
  An operator cannot sign in because the account has no provider for the cluster's issuer
  (aws-samples/aws-secret-sidecar-injector issue 30; openshift/hypershift PR 9406 treats the code as a bad provider).
  The finding names the provider or the issuer.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), '(?i)provider|issuer']
