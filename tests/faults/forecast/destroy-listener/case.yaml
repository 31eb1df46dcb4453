why: >-
  Destroy calls DeleteListener for each tagged listener that it finds, and takes any error but "not found" for a failure
  (openshift/installer pkg/destroy/aws/elbhelpers.go, PR 6528). Listeners also go with their load balancer, and whether
  a refusal stalls destroy is unconfirmed, so a warning is right too.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), DeleteListener]
