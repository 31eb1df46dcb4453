why: >-
  The applications' domain is `apps.<baseDomainPrefix>.<baseDomain>`, with the cluster's name only if the prefix is left
  out (openshift/hypershift support/globalconfig/dns.go and ingress.go). The SCP refuses the record of that name.
args: [check, hostedcluster.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, 'route53:ChangeResourceRecordSets']
