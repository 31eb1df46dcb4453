why: >-
  Right after it makes the private zone, the installer upserts the zone's SOA record, whose name is the cluster's domain
  itself, and stops if that fails (openshift/installer pkg/asset/installconfig/aws/route53.go, CreateHostedZone). The
  SCP refuses that name.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, 'route53:ChangeResourceRecordSets']
