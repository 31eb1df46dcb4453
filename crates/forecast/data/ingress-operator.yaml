# The ingress operator. Its DNS provider does not start if any of its first probes is refused.
actor: ingress-operator
clusters: [standalone, hosted]
sources:
  ingress:
    read: openshift/cluster-ingress-operator pkg/dns/aws/dns.go @acca964
entries:
- {id: look-around, source: ingress, phase: running, when: dns, calls: elb:DescribeLoadBalancers route53:ListHostedZones}
- {id: find-zones, source: ingress, phase: running, when: "dns !secretRegion", region: global, calls: tag:GetResources}
- id: write-apps-record
  source: ingress
  phase: running
  when: dns
  each: zones
  calls: route53:ChangeResourceRecordSets
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [{Action: UPSERT, ResourceRecordSet: {Name: "*.apps.{domain}", Type: "{id}"}}]}}
- {id: assume-zone-role, source: ingress, phase: running, when: hostedZoneRole, calls: sts:AssumeRole, with: {RoleArn: $hostedZoneRole}}
