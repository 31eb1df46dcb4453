# The ingress operator. Its DNS provider does not start if any of its first probes is refused.
actor: ingress-operator
clusters: [standalone, hosted]
sentFrom: controlPlane
phase: running
source: commit
sources:
  commit:
    read: openshift/cluster-ingress-operator @acca964
  ingress:
    read: openshift/cluster-ingress-operator pkg/dns/aws/dns.go, in each release's branch
purposes:
  remove a router's DNS record: "delete-*"
  publish the DNS record of the applications and the console: "*"
entries:
- {id: look-around, when: dns, calls: elb:DescribeLoadBalancers route53:ListHostedZones}
- {id: find-zones, when: "dns !secretRegion", region: global, calls: tag:GetResources}
- {id: read-zones-tags, source: ingress, when: "dns secretRegion !hosted", calls: route53:ListTagsForResources}
- &record
  id: write-apps-record
  when: "dns !dualStack"
  each: appsRecords
  as: $zoneRole
  calls: route53:ChangeResourceRecordSets
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [&change {Action: UPSERT, ResourceRecordSet: {Name: "*.{appsDomain}", Type: $recordType}}]}}
- <<: *record
  id: write-dual-stack-apps-record
  source: ingress
  when: dns dualStack
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [*change, {Action: UPSERT, ResourceRecordSet: {Name: "*.{appsDomain}", Type: AAAA}}]}}
- <<: *record
  id: delete-apps-record
  when: dns
  onlyIf: an IngressController is deleted
  with: {HostedZoneId: $zone, ChangeBatch: {Changes: [{Action: DELETE, ResourceRecordSet: {Name: "*.{appsDomain}", Type: $recordType}}]}}
- {id: assume-zone-role, source: ingress, when: dns hostedZoneRole, at: hostedZoneRole, calls: sts:AssumeRole, with: {RoleArn: $hostedZoneRole}}
- {id: try-zone-role, source: ingress, when: dns hostedZoneRole, at: hostedZoneRole, as: $hostedZoneRole, calls: route53:ListHostedZones}
