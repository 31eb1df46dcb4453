# The programs that run in a cluster on GCP, but for the credentials operator; and ccoctl's accounts and its public grant.
actor: machine-api
clusters: [gcp]
from: "4.17"
sources:
  machines:
    read: openshift/machine-api-provider-gcp pkg/cloud/gcp/actuators/machine/reconciler.go, at 065e2b60
  controller:
    read: openshift/cloud-provider-gcp providers/gce, at 30cc04797
  ingress:
    read: openshift/cluster-ingress-operator pkg/dns/gcp/provider.go, at acca9642a
  registry:
    read: openshift/cluster-image-registry-operator pkg/storage/gcs/gcs.go, at 02bb5c2cd
  disks:
    read: openshift/gcp-pd-csi-driver-operator assets, at f2427fae
  ccoctl:
    read: openshift/cloud-credential-operator pkg/cmd/provisioning/gcp, at b187feee6
phase: install
common: {project: $project, location: $region}
purposes:
  launch or replace a worker: "*workers"
  publish the router: "*router* *record"
  store the registry's images: "*registry*"
  serve the cluster's signing keys: publish-keys
  give the operators their credentials: create-operator-accounts
  make a volume: "*"
entries:
- id: create-workers
  source: machines
  each: workers
  calls: gcp:compute.instances.create
  with:
    type: compute.googleapis.com/Instance
    location: $zone
    tags: $tags
    body:
      name: "{id}-worker-{any}"
      machineType: zones/{zone}/machineTypes/{size}
      labels: $labels
      scheduling: $scheduling
      shieldedInstanceConfig: $shield
      confidentialInstanceConfig: $confidential
      serviceAccounts: [{email: $serviceAccount}]
      networkInterfaces: [{subnetwork: $workerSubnet}]
      disks: [{boot: true, diskEncryptionKey: $diskKey, initializeParams: {sourceImage: $image, diskType: "zones/{zone}/diskTypes/{diskType}", diskSizeGb: $diskSize}}]
- &router
  id: forward-to-router
  by: cloud-controller
  source: controller
  when: publicIngress
  calls: gcp:compute.forwardingRules.create
  needs: compute.addresses.create compute.httpHealthChecks.create compute.targetPools.create
  with: {type: compute.googleapis.com/ForwardingRule, body: {name: "a{any}", IPProtocol: TCP, portRange: 80-443, loadBalancingScheme: EXTERNAL}}
- <<: *router
  id: forward-to-internal-router
  when: privateIngress
  needs: compute.addresses.createInternal compute.healthChecks.create compute.instanceGroups.create compute.regionBackendServices.create
  with: {type: compute.googleapis.com/ForwardingRule, body: {name: "a{any}", IPProtocol: TCP, ports: ["80", "443"], loadBalancingScheme: INTERNAL}}
- <<: *router
  id: open-router-ports
  when: ingress firewalls !sharedNetwork
  calls: gcp:compute.firewalls.create
  needs: null
  with:
    type: compute.googleapis.com/Firewall
    location: global
    body: &rule
      name: k8s-fw-a{any}
      description: $any
      direction: INGRESS
      sourceRanges: [0.0.0.0/0]
      targetTags: ["{id}-worker", "{id}-control-plane"]
      allowed: [{IPProtocol: tcp, ports: ["80", "443"]}]
- <<: *router
  id: open-router-to-health-checks
  when: ingress firewalls !sharedNetwork
  calls: gcp:compute.firewalls.create
  needs: null
  with:
    type: compute.googleapis.com/Firewall
    location: global
    body:
      <<: *rule
      name: k8s-a{any}-hc
      sourceRanges: [130.211.0.0/22, 35.191.0.0/16, 209.85.152.0/22, 209.85.204.0/22]
      # It is one of the nodes' ports, from 30000 to 32767.
      allowed: [{IPProtocol: tcp, ports: ["30000"]}]
- {id: create-record, by: ingress-operator, source: ingress, when: ingress !ownDns, calls: gcp:dns.changes.create gcp:dns.resourceRecordSets.create, with: {}}
- id: create-registry-bucket
  by: registry-operator
  source: registry
  when: registry
  avoid: registry
  calls: gcp:storage.buckets.create
  with: {type: storage.googleapis.com/Bucket, body: {name: "{id}-image-registry-{region}-{any}", location: $region, labels: $labels}}
- id: create-disk
  by: storage-operator
  source: disks
  phase: running
  when: storage
  each: volumeZones
  calls: gcp:compute.disks.create
  with:
    type: compute.googleapis.com/Disk
    location: $zone
    body: {name: "pvc-{any}", type: "zones/{zone}/diskTypes/pd-standard", labels: $labels, diskEncryptionKey: $volumeKey}
- id: publish-keys
  by: ccoctl
  source: ccoctl
  when: manual
  at: credentialsMode
  onlyIf: ccoctl serves the cluster's signing keys from a public bucket, as it does by default
  calls: gcp:storage.buckets.setIamPolicy
  with: {type: iam.googleapis.com/AllowPolicy, body: {member: allUsers}}
- id: create-operator-accounts
  by: ccoctl
  source: ccoctl
  when: manual
  at: credentialsMode
  onlyIf: the operators' accounts are still to be made, in the cluster's project
  calls: gcp:iam.serviceAccounts.create
  with: {type: iam.googleapis.com/ServiceAccount}
