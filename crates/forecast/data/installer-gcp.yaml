# The installer on GCP, with the Cluster API provider that it runs. Before 4.17, only its service accounts are forecast.
actor: installer
clusters: [gcp]
sources:
  iam:
    read: openshift/installer pkg/infrastructure/gcp/clusterapi/iam.go
  installer:
    read: openshift/installer pkg/infrastructure/gcp/clusterapi and pkg/asset/machines/gcp
  provider:
    read: kubernetes-sigs/cluster-api-provider-gcp cloud/scope and cloud/services/compute, at b9b055d1
source: provider
phase: install
common: {project: $project, location: global}
purposes:
  give the machines their identity: "*accounts *roles"
  store the bootstrap machine's ignition: "*bucket"
  publish the API: "*api* *zone *records"
  launch the control plane: "*machine* *groups use-subnet*"
  make the network: "*"
entries:
- {id: use-brought-accounts, source: iam, phase: install, each: broughtAccounts, calls: iam:ActAs, with: $account}
- &made
  id: create-accounts
  source: iam
  phase: install
  each: madeAccounts
  avoid: identities
  calls: iam:CreateAccount
  with: {project: $project}
- {<<: *made, id: use-accounts, avoid: null, calls: iam:ActAs}
- {<<: *made, id: grant-roles, calls: cloudresourcemanager:SetPolicy}
- {<<: *made, id: grant-host-roles, when: hostProject, calls: cloudresourcemanager:SetPolicy, with: {project: $hostProject}}
- &network
  id: create-network
  from: "4.17"
  when: newNetwork
  avoid: network
  calls: gcp:compute.networks.create
  with: {type: compute.googleapis.com/Network, body: {name: "{id}-network", autoCreateSubnetworks: false, mtu: 1460}}
- <<: *network
  id: create-router
  calls: gcp:compute.routers.create
  needs: compute.networks.updatePolicy
  with:
    type: compute.googleapis.com/Router
    location: $region
    body: {name: "{id}-network-router", nats: [{natIpAllocateOption: AUTO_ONLY, sourceSubnetworkIpRangesToNat: ALL_SUBNETWORKS_ALL_IP_RANGES}]}
- <<: *network
  id: create-subnets
  calls: gcp:compute.subnetworks.create
  with: {type: compute.googleapis.com/Subnetwork, location: $region, body: {name: "{id}-{any}-subnet", purpose: PRIVATE_RFC_1918, stackType: IPV4_ONLY}}
- &firewall
  id: open-ssh
  source: installer
  from: "4.17"
  when: firewalls
  ifPermitted: $firewallRight
  calls: gcp:compute.firewalls.create
  with: &rule
    project: $networkProject
    type: compute.googleapis.com/Firewall
    body: &ours
      name: "{id}-bootstrap-in-ssh"
      description: Created By OpenShift Installer
      direction: INGRESS
      sourceRanges: [$publicSource]
      targetTags: ["{id}-control-plane"]
      allowed: [{IPProtocol: tcp, ports: ["22"]}, {IPProtocol: icmp}]
- {<<: *firewall, id: keep-firewalls, calls: gcp:compute.networks.updatePolicy gcp:compute.firewalls.delete gcp:compute.firewalls.get, with: {project: $networkProject}}
- {<<: *firewall, id: open-api, with: {<<: *rule, body: {<<: *ours, name: "{id}-api", allowed: [{IPProtocol: tcp, ports: ["6443"]}]}}}
- <<: *firewall
  id: open-between-nodes
  with:
    <<: *rule
    body: &inner
      <<: *ours
      name: "{id}-internal-cluster"
      sourceRanges: null
      sourceTags: &nodes ["{id}-worker", "{id}-control-plane"]
      targetTags: *nodes
      allowed: [{IPProtocol: tcp, ports: [30000-32767, 9000-9999, "10250"]}, {IPProtocol: udp, ports: [30000-32767, 9000-9999, "4789", "6081", "500", "4500"]}, {IPProtocol: esp}]
- <<: *firewall
  id: open-control-plane
  with:
    <<: *rule
    body:
      <<: *inner
      name: "{id}-control-plane"
      targetTags: ["{id}-control-plane"]
      allowed: [{IPProtocol: tcp, ports: ["22623", "10257", "10259"]}]
- <<: *firewall
  id: open-etcd
  with:
    <<: *rule
    body:
      <<: *inner
      name: "{id}-etcd"
      sourceTags: ["{id}-control-plane"]
      targetTags: ["{id}-control-plane"]
      allowed: [{IPProtocol: tcp, ports: [2379-2380]}]
- <<: *firewall
  id: open-to-health-checks
  with:
    <<: *rule
    body:
      <<: *ours
      name: "{id}-health-checks"
      sourceRanges: [35.191.0.0/16, 130.211.0.0/22, $publicProbes]
      allowed: [{IPProtocol: tcp, ports: ["6080", "6443", "22624"]}]
- {<<: *firewall, id: open-machine-network, with: {<<: *rule, body: {<<: *ours, name: "{id}-internal-network", sourceRanges: [$machineRange], targetTags: *nodes}}}
# The provider makes these two, and the installer deletes them once its own are there.
- <<: *firewall
  id: open-all-between-nodes
  source: provider
  when: firewalls !sharedNetwork
  with:
    <<: *rule
    body:
      name: allow-{id}-cluster
      direction: INGRESS
      sourceTags: &all ["{id}-control-plane", "{id}-node"]
      targetTags: *all
      allowed: [{IPProtocol: all}]
- <<: *firewall
  id: open-api-to-health-checks
  source: provider
  when: firewalls !sharedNetwork
  with:
    <<: *rule
    body:
      name: allow-{id}-healthchecks
      direction: INGRESS
      sourceRanges: [35.191.0.0/16, 130.211.0.0/22]
      targetTags: ["{id}-control-plane"]
      allowed: [{IPProtocol: TCP, ports: ["6443"]}]
# The provider reads each thing before it makes it, and waits for each operation.
- id: read-what-exists
  from: "4.17"
  calls: gcp:compute.instances.get gcp:compute.instanceGroups.get gcp:compute.addresses.get gcp:compute.forwardingRules.get gcp:compute.regionBackendServices.get gcp:compute.regionHealthChecks.get
  needs: compute.regions.get compute.zones.list compute.regionOperations.get compute.zoneOperations.get
  with: {}
- {id: read-network, from: "4.17", onlyIf: $unlessOnSubnets, calls: gcp:compute.networks.get gcp:compute.subnetworks.get, with: {project: $networkProject}}
- {id: read-router, from: "4.17", when: newNetwork, avoid: network, calls: gcp:compute.routers.get gcp:compute.globalOperations.get, with: {}}
- id: create-bucket
  source: installer
  from: "4.17"
  calls: gcp:storage.buckets.create
  needs: storage.objects.create storage.objects.delete storage.buckets.delete
  with:
    type: storage.googleapis.com/Bucket
    location: $region
    body: {name: "{id}-bootstrap-ignition", location: $region, labels: $labels, iamConfiguration: {uniformBucketLevelAccess: {enabled: true}}}
- id: create-groups
  from: "4.17"
  each: controlPlanes
  calls: gcp:compute.instanceGroups.create
  needs: compute.instanceGroups.update compute.instanceGroups.use
  with: {type: compute.googleapis.com/InstanceGroup, location: $zone, body: {name: "{id}-master-{zone}"}}
- id: create-internal-api-backend
  from: "4.17"
  calls: gcp:compute.regionBackendServices.create
  needs: compute.regionHealthChecks.create compute.regionHealthChecks.useReadOnly
  with: {type: compute.googleapis.com/BackendService, location: $region, body: {name: "{id}-api-internal", loadBalancingScheme: INTERNAL, protocol: TCP}}
- id: create-internal-api-address
  from: "4.17"
  calls: gcp:compute.addresses.createInternal
  with: {type: compute.googleapis.com/Address, location: $region, body: {name: "{id}-api-internal", addressType: INTERNAL, purpose: GCE_ENDPOINT}}
- id: forward-internal-api
  from: "4.17"
  calls: gcp:compute.forwardingRules.create
  needs: compute.regionBackendServices.use compute.addresses.useInternal compute.forwardingRules.setLabels
  with:
    type: compute.googleapis.com/ForwardingRule
    location: $region
    body: {name: "{id}-api-internal", loadBalancingScheme: INTERNAL, IPProtocol: TCP, ports: ["6443", "22623"], labels: $clusterApiLabels}
- &public
  id: create-api-backend
  from: "4.17"
  when: external
  calls: gcp:compute.backendServices.create
  needs: compute.healthChecks.create compute.healthChecks.useReadOnly compute.targetTcpProxies.create compute.backendServices.use
  with: {type: compute.googleapis.com/BackendService, body: {name: "{id}-apiserver", loadBalancingScheme: EXTERNAL, protocol: TCP}}
- <<: *public
  id: create-api-address
  calls: gcp:compute.globalAddresses.create
  needs: null
  with: {type: compute.googleapis.com/Address, body: {name: "{id}-apiserver", addressType: EXTERNAL, ipVersion: IPV4}}
- <<: *public
  id: forward-api
  calls: gcp:compute.globalForwardingRules.create
  needs: compute.globalAddresses.use compute.targetTcpProxies.use compute.globalForwardingRules.setLabels
  with:
    type: compute.googleapis.com/ForwardingRule
    body: {name: "{id}-apiserver", loadBalancingScheme: EXTERNAL, IPProtocol: TCP, portRange: 6443-6443, labels: $clusterApiLabels}
- id: create-private-zone
  source: installer
  from: "4.17"
  when: "!ownDns"
  onlyIf: $unlessZoneExists
  calls: gcp:dns.managedZones.create
  with: {type: dns.googleapis.com/ManagedZone, body: {name: "{id}-private-zone", dnsName: "{domain}.", visibility: private, labels: $labels}}
- {id: bind-private-zone, source: installer, from: "4.17", when: "!ownDns", onlyIf: $unlessZoneExists, calls: gcp:dns.networks.bindPrivateDNSZone, with: {project: $networkProject}}
- {id: create-records, source: installer, from: "4.17", when: "!ownDns", calls: gcp:dns.changes.create gcp:dns.resourceRecordSets.create, with: {}}
- {id: use-subnet, from: "4.17", onlyIf: $unlessOnSubnets, calls: gcp:compute.subnetworks.use, with: {project: $networkProject}}
- {id: use-subnet-publicly, from: "4.17", when: external, onlyIf: $unlessOnSubnets, calls: gcp:compute.subnetworks.useExternalIp, with: {project: $networkProject}}
- id: create-machines
  from: "4.17"
  each: controlPlanes
  calls: gcp:compute.instances.create
  needs: compute.disks.create compute.disks.setLabels compute.instances.setLabels compute.instances.setMetadata compute.instances.setServiceAccount compute.instances.setTags compute.instances.use
  with: &machine
    type: compute.googleapis.com/Instance
    location: $zone
    tags: $tags
    body: &body
      name: "{id}-master-{any}"
      machineType: zones/{zone}/machineTypes/{size}
      labels: $clusterApiLabels
      canIpForward: $forwards
      scheduling: $scheduling
      shieldedInstanceConfig: $shield
      confidentialInstanceConfig: $confidential
      serviceAccounts: [{email: $serviceAccount}]
      networkInterfaces: [{subnetwork: $controlPlaneSubnet}]
      disks: [{boot: true, diskEncryptionKey: $diskKey, initializeParams: {sourceImage: $image, diskType: "zones/{zone}/diskTypes/{diskType}", diskSizeGb: $diskSize}}]
- id: create-bootstrap-machine
  from: "4.17"
  each: controlPlanes
  calls: gcp:compute.instances.create
  needs: compute.instances.delete
  with: {<<: *machine, body: {<<: *body, name: "{id}-bootstrap", networkInterfaces: [{subnetwork: $controlPlaneSubnet, accessConfigs: $bootstrapAddress}]}}
