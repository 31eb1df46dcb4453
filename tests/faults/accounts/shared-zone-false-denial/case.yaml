why: >-
  A private cluster's zone is written through `hostedZoneRole`, a principal of another account (openshift/installer
  pkg/infrastructure/aws/clusterapi/aws.go; openshift/cluster-ingress-operator
  pkg/operator/controller/dns/controller.go). The cluster account's SCP does not bind that role, so it refuses none of
  the records.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [0]
never:
- [^error, 'route53:ChangeResourceRecordSets']
