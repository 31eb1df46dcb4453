# The programs that run in a cluster on Azure. The user's tags reach neither the cloud controller nor the disks of claims.
actor: machine-api
clusters: [azure]
from: "4.17"
sources:
  machines:
    read: openshift/machine-api-provider-azure pkg/cloud/azure, at 439c5498 and 4ff6c6b8
  controller:
    read: openshift/cloud-provider-azure pkg/provider/azure_loadbalancer.go, at 5bcfbfdf5 and d04449b95
  ingress:
    read: openshift/cluster-ingress-operator pkg/dns/azure, at 9e8619560 and acca9642a
  registry:
    read: openshift/cluster-image-registry-operator pkg/storage/azure, at 1a0cea11e and 02bb5c2cd
  disks:
    read: openshift/azure-disk-csi-driver pkg/azuredisk, at a544f30bb and 72a8648ad
phase: install
common: {scope: $group, madeGroup: $madeGroup}
purposes:
  launch or replace a worker: "*worker*"
  publish the router: "*router* *record"
  store the registry's images: "*registry*"
  make a volume: "*"
entries:
- id: create-worker-cards
  source: machines
  each: workers
  calls: azure:Microsoft.Network/networkInterfaces/write
  with:
    name: "{id}-worker-{any}-nic"
    body: {location: $region, tags: $ownTags, properties: {enableAcceleratedNetworking: $accelerated, ipConfigurations: [{properties: {subnet: {id: $workerSubnet}}}]}}
- id: create-workers
  source: machines
  each: workers
  calls: azure:Microsoft.Compute/virtualMachines/write
  with:
    name: "{id}-worker-{any}"
    body:
      location: $region
      tags: $ownTags
      zones: [$zone]
      plan: $plan
      identity: $machineIdentity
      properties:
        hardwareProfile: {vmSize: $size}
        securityProfile: $security
        additionalCapabilities: $ultraDisks
        diagnosticsProfile: $workerDiagnostics
        networkProfile: {networkInterfaces: [{id: "{group}/providers/Microsoft.Network/networkInterfaces/{any}"}]}
        osProfile:
          computerName: "{id}-worker-{any}"
          adminUsername: capi
          adminPassword: $any
          linuxConfiguration: {ssh: {publicKeys: [{path: /home/capi/.ssh/authorized_keys, keyData: $any}]}}
        storageProfile: {imageReference: $image, osDisk: {osType: Linux, createOption: FromImage, diskSizeGB: $diskSize, managedDisk: $managedDisk}}
- id: create-router-address
  by: cloud-controller
  source: controller
  when: publicIngress
  calls: azure:Microsoft.Network/publicIPAddresses/write
  needs: Microsoft.Network/publicIPAddresses/join/action
  with:
    name: "{id}-a{any}"
    body:
      location: $region
      tags: {k8s-azure-service: openshift-ingress/router-default, k8s-azure-cluster-name: $id}
      sku: {name: Standard}
      zones: ["1", "2", "3"]
      properties: {publicIPAllocationMethod: Static, publicIPAddressVersion: IPv4}
- {id: add-router-to-balancer, by: cloud-controller, source: controller, when: ingress, calls: azure:Microsoft.Network/loadBalancers/write, with: {}}
- id: open-router-ports
  by: cloud-controller
  source: controller
  when: publicIngress
  calls: azure:Microsoft.Network/networkSecurityGroups/write
  with:
    name: "{id}-nsg"
    body:
      location: $region
      tags: $ownTags
      properties:
        securityRules:
        - name: k8s-azure-lb_allow_IPv4_{any}
          properties: {access: Allow, direction: Inbound, protocol: Tcp, priority: 500, sourcePortRange: "*", sourceAddressPrefix: Internet, destinationPortRanges: ["80", "443"]}
- &record
  id: create-private-record
  by: ingress-operator
  source: ingress
  when: ingress !ownDns
  calls: azure:Microsoft.Network/privateDnsZones/A/write
  with: {name: "{domain}/*.apps", body: {}}
- {<<: *record, id: create-public-record, when: publicIngress !ownDns, calls: azure:Microsoft.Network/dnsZones/A/write, with: {scope: $dnsGroup, name: "{any}/*.apps.{any}", body: {}}}
- id: create-registry-account
  by: registry-operator
  source: registry
  when: registry
  avoid: registry
  calls: azure:Microsoft.Storage/storageAccounts/write
  with:
    name: imageregistry{any}
    body:
      location: $region
      tags: $ownTags
      kind: StorageV2
      sku: {name: Standard_LRS}
      properties: {minimumTlsVersion: TLS1_2, supportsHttpsTrafficOnly: true, allowBlobPublicAccess: false}
- id: create-disk
  by: storage-operator
  source: disks
  phase: running
  when: storage
  each: volumeZones
  calls: azure:Microsoft.Compute/disks/write
  with:
    name: pvc-{any}
    body:
      location: $region
      tags: {k8s-azure-created-by: kubernetes-azure-dd, kubernetes.io-created-for-pv-name: $any, kubernetes.io-created-for-pvc-name: $any, kubernetes.io-created-for-pvc-namespace: $any}
      sku: {name: Premium_LRS}
      zones: [$zone]
      properties: {creationData: {createOption: Empty}, diskSizeGB: $any, encryption: $volumeEncryption, publicNetworkAccess: $volumeNetwork, networkAccessPolicy: $volumeAccess}
