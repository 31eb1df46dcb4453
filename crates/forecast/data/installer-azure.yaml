# The installer on Azure, with the Cluster API provider that it runs. Before 4.17, only its identities are forecast.
actor: installer
clusters: [azure]
sources:
  installer:
    read: openshift/installer pkg/infrastructure/azure, pkg/asset/manifests/azure and pkg/asset/machines/azure, at 4.17, 4.18, 4.19 and 4.21
  provider:
    read: kubernetes-sigs/cluster-api-provider-azure azure/scope and azure/services, at 2c4eaa611a39
source: installer
phase: install
common: {scope: $group, madeGroup: $madeGroup}
purposes:
  give the machines their identity: "*identit* assign-role"
  make the cluster's resource group: "*group"
  store the machines' image and ignition: "*storage* *container *gallery*"
  remove the bootstrap machine: "*bootstrap* close-ssh*"
  publish the API: "*balancer* *address* *zone* *record* *ssh*"
  launch the control plane: "*machine* *card*"
  make the network: "*"
entries:
- {id: use-brought-identities, each: broughtIdentities, calls: arm:AssignIdentity, with: $identity}
- id: create-identity
  each: madeIdentities
  avoid: identities
  calls: arm:PutIdentity
  with: {subscription: $subscription, group: $groupName, name: "{id}-identity", body: &owned {location: $region, tags: $ownTags}}
- {id: use-identity, each: madeIdentities, calls: arm:AssignIdentity, with: {subscription: $subscription, group: $groupName, name: "{id}-identity"}}
- id: assign-role
  each: madeIdentities
  avoid: identities
  calls: arm:PutAssignment
  with:
    name: $any
    body:
      properties:
        principalId: $any
        roleDefinitionId: /subscriptions/{subscription}/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c
- &whole {id: create-group, from: "4.17", when: madeGroup, calls: azure:Microsoft.Resources/subscriptions/resourceGroups/write, with: {body: $madeGroup}}
- {<<: *whole, id: tag-group, when: broughtGroup, with: {}}
- id: tag-network
  from: "4.17"
  when: "!newNetwork"
  calls: azure:Microsoft.Network/virtualNetworks/write
  needs: Microsoft.Network/virtualNetworks/join/action Microsoft.Network/virtualNetworks/subnets/join/action
  with: {scope: $networkGroup}
- &network
  id: create-network
  source: provider
  from: "4.17"
  when: newNetwork
  avoid: network
  calls: azure:Microsoft.Network/virtualNetworks/write
  with: {name: "{id}-vnet", body: {location: $region, tags: $clusterApiTags, properties: {addressSpace: {addressPrefixes: [$machineRange]}}}}
- <<: *network
  id: create-firewall
  when: newNetwork !sshInGroup
  calls: azure:Microsoft.Network/networkSecurityGroups/write
  with:
    name: "{id}-nsg"
    body:
      location: $region
      tags: $clusterApiTags
      properties:
        securityRules:
        - &api
          name: apiserver_in
          properties: &rule
            {access: Allow, direction: Inbound, protocol: Tcp, priority: 101, sourcePortRange: "*", sourceAddressPrefix: $apiSource, destinationAddressPrefix: "*", destinationPortRange: "6443"}
- <<: *network
  id: create-firewall-with-login
  when: newNetwork sshInGroup
  calls: azure:Microsoft.Network/networkSecurityGroups/write
  with:
    name: "{id}-nsg"
    body: {location: $region, tags: $clusterApiTags, properties: {securityRules: [*api, {name: "{id}_ssh_in", properties: {<<: *rule, priority: 220, destinationPortRange: "22"}}]}}
- {id: create-empty-firewall, from: "4.17", when: "!newNetwork", calls: azure:Microsoft.Network/networkSecurityGroups/write, with: {name: "{id}-nsg", body: *owned}}
- {<<: *network, id: create-routes, calls: azure:Microsoft.Network/routeTables/write, with: {name: "{id}-node-routetable", body: &shared {location: $region, tags: $clusterApiTags}}}
- <<: *network
  id: create-control-plane-subnet
  calls: azure:Microsoft.Network/virtualNetworks/subnets/write
  needs: Microsoft.Network/networkSecurityGroups/join/action Microsoft.Network/virtualNetworks/join/action Microsoft.Network/virtualNetworks/subnets/join/action
  with:
    name: "{id}-vnet/{id}-master-subnet"
    body: {properties: &subnet {addressPrefix: "{any}/{any}", networkSecurityGroup: {id: "{group}/providers/Microsoft.Network/networkSecurityGroups/{id}-nsg"}}}
- <<: *network
  id: create-worker-subnet
  calls: azure:Microsoft.Network/virtualNetworks/subnets/write
  needs: Microsoft.Network/routeTables/join/action
  with:
    name: "{id}-vnet/{id}-worker-subnet"
    body: {properties: {<<: *subnet, natGateway: $natGateway, routeTable: {id: "{group}/providers/Microsoft.Network/routeTables/{id}-node-routetable"}}}
- id: create-nat-gateway
  source: provider
  from: "4.17"
  when: nat
  calls: azure:Microsoft.Network/natGateways/write
  needs: Microsoft.Network/natGateways/join/action
  with: {name: "{id}-natgw", body: {<<: *shared, sku: {name: Standard}}}
- id: create-outbound-address
  source: provider
  from: "4.17"
  when: "!ownRouting"
  calls: azure:Microsoft.Network/publicIPAddresses/write
  needs: Microsoft.Network/publicIPAddresses/join/action
  with:
    name: pip-{id}-controlplane-outbound
    body: &address {<<: *shared, sku: {name: Standard}, zones: ["1", "2", "3"], properties: &static {publicIPAllocationMethod: Static, publicIPAddressVersion: IPv4}}
- {id: create-spare-address, source: provider, from: "4.17", when: external, calls: azure:Microsoft.Network/publicIPAddresses/write, with: {name: "pip-{id}-bootstrap", body: *address}}
- id: create-api-address
  from: "4.17"
  when: publicApi
  calls: azure:Microsoft.Network/publicIPAddresses/write
  with: {name: "{id}-pip-v4", body: {<<: *owned, sku: {name: Standard, tier: Regional}, properties: {<<: *static, dnsSettings: {domainNameLabel: $id}}}}
- id: create-internal-balancer
  source: provider
  from: "4.17"
  calls: azure:Microsoft.Network/loadBalancers/write
  needs: Microsoft.Network/loadBalancers/inboundNatRules/write
  with:
    name: "{id}-internal"
    body: {<<: *shared, sku: {name: Standard}, properties: {frontendIPConfigurations: [{properties: {subnet: {id: $controlPlaneSubnet}}}]}}
- id: create-outbound-balancer
  source: provider
  from: "4.17"
  when: "!ownRouting"
  calls: azure:Microsoft.Network/loadBalancers/write
  with:
    name: $id
    body:
      <<: *shared
      sku: {name: Standard}
      properties: &public {frontendIPConfigurations: [{properties: {publicIPAddress: {id: "{group}/providers/Microsoft.Network/publicIPAddresses/{any}"}}}]}
- {id: create-api-balancer, from: "4.17", when: publicApi, calls: azure:Microsoft.Network/loadBalancers/write, with: {name: $id, body: {<<: *owned, sku: {name: Standard, tier: Regional}, properties: *public}}}
- id: open-ssh
  from: "4.17"
  when: publicApi !sshInGroup
  calls: azure:Microsoft.Network/networkSecurityGroups/securityRules/write
  with: {name: "{id}-nsg/{id}_ssh_in", body: {properties: {<<: *rule, priority: 220, sourceAddressPrefix: "*", destinationPortRange: "22"}}}
- &ssh
  id: forward-ssh
  from: "4.17"
  when: publicApi
  onlyIf: $unlessSshInGroup
  calls: azure:Microsoft.Network/loadBalancers/inboundNatRules/write
  with: {name: "{id}/{id}_ssh_in", body: {properties: {protocol: Tcp, frontendPort: 22, backendPort: 22}}}
- {<<: *ssh, id: close-ssh, calls: azure:Microsoft.Network/loadBalancers/inboundNatRules/delete}
- {<<: *ssh, id: close-ssh-rule, calls: azure:Microsoft.Network/networkSecurityGroups/securityRules/delete, with: {name: "{id}-nsg/{id}_ssh_in"}}
- &zone
  id: create-private-zone
  source: provider
  from: "4.17"
  when: "!ownDns"
  calls: azure:Microsoft.Network/privateDnsZones/write
  with: {name: $domain, body: {location: global, tags: $clusterApiTags}}
- <<: *zone
  id: link-private-zone
  calls: azure:Microsoft.Network/privateDnsZones/virtualNetworkLinks/write
  with: {name: "{domain}/{any}-link", body: {location: global, tags: $clusterApiTags, properties: {registrationEnabled: false, virtualNetwork: {id: $network}}}}
- {id: create-private-records, from: "4.17", when: "!ownDns", calls: azure:Microsoft.Network/privateDnsZones/A/write, with: {name: "{domain}/api", body: {}}}
- {id: create-public-record, from: "4.17", when: publicApi !ownDns, calls: azure:Microsoft.Network/dnsZones/CNAME/write, with: {scope: $dnsGroup, name: "{any}/api.{any}", body: {}}}
- id: create-storage-account
  from: "4.17"
  calls: azure:Microsoft.Storage/storageAccounts/write
  with:
    name: $accountName
    body:
      <<: *owned
      kind: StorageV2
      sku: {name: $accountSku}
      properties:
        allowBlobPublicAccess: $publicBlobs
        allowCrossTenantReplication: false
        allowSharedKeyAccess: $sharedKeys
        encryption: $accountEncryption
        isLocalUserEnabled: true
        largeFileSharesState: Enabled
        minimumTlsVersion: $leastTls
        publicNetworkAccess: Enabled
- {id: read-storage-keys, from: "4.17", when: sharedKeys, calls: azure:Microsoft.Storage/storageAccounts/listKeys/action, with: {}}
- id: create-container
  from: "4.17"
  calls: azure:Microsoft.Storage/storageAccounts/blobServices/containers/write
  with: {name: "{accountName}/default/ignition", body: {properties: {publicAccess: None}}}
- &gallery {id: create-gallery, from: "4.17", when: gallery, calls: azure:Microsoft.Compute/galleries/write, with: {name: "gallery_{any}", body: *owned}}
- <<: *gallery
  id: create-gallery-image
  calls: azure:Microsoft.Compute/galleries/images/write
  with:
    name: gallery_{any}/{id}-gen2
    body: {<<: *owned, properties: {osType: Linux, osState: Generalized, hyperVGeneration: V2, identifier: {publisher: RedHat-gen2, offer: rhcos-gen2, sku: gen2}}}
- <<: *gallery
  id: create-gallery-image-for-bios
  calls: azure:Microsoft.Compute/galleries/images/write
  with:
    name: gallery_{any}/{id}
    body: {<<: *owned, properties: {osType: Linux, osState: Generalized, hyperVGeneration: V1, identifier: {publisher: RedHat, offer: rhcos, sku: basic}}}
# It gets no tags at all.
- <<: *gallery
  id: create-gallery-version
  calls: azure:Microsoft.Compute/galleries/images/versions/write
  with:
    name: gallery_{any}/{id}-gen2/{any}
    body: {location: $region, properties: {storageProfile: {osDiskImage: {source: {uri: $any}}}, publishingProfile: {targetRegions: [{name: $region}]}}}
- id: create-cards
  source: provider
  from: "4.17"
  each: controlPlanes
  calls: azure:Microsoft.Network/networkInterfaces/write
  needs: Microsoft.Network/loadBalancers/backendAddressPools/join/action Microsoft.Network/loadBalancers/inboundNatRules/join/action
  with:
    name: "{id}-{any}-nic"
    body:
      location: $region
      tags: $machineTags
      properties: {enableIPForwarding: false, enableAcceleratedNetworking: $accelerated, ipConfigurations: [{properties: {subnet: {id: $controlPlaneSubnet}}}]}
- id: create-machines
  source: provider
  from: "4.17"
  each: controlPlanes
  calls: azure:Microsoft.Compute/virtualMachines/write
  needs: Microsoft.Network/networkInterfaces/join/action
  with:
    name: "{id}-{any}"
    body: &machine
      location: $region
      tags: $machineTags
      zones: [$zone]
      plan: $plan
      identity: $machineIdentity
      properties:
        hardwareProfile: {vmSize: $size}
        securityProfile: $security
        additionalCapabilities: $ultraDisks
        diagnosticsProfile: {bootDiagnostics: {enabled: $diagnostics}}
        networkProfile: {networkInterfaces: [{id: "{group}/providers/Microsoft.Network/networkInterfaces/{any}"}]}
        osProfile:
          computerName: "{id}-{any}"
          adminUsername: capi
          allowExtensionOperations: false
          linuxConfiguration: {disablePasswordAuthentication: true, ssh: {publicKeys: [{path: /home/capi/.ssh/authorized_keys, keyData: $any}]}}
        storageProfile:
          imageReference: $image
          osDisk: {osType: Linux, createOption: FromImage, caching: ReadWrite, diskSizeGB: $diskSize, managedDisk: $managedDisk}
- {id: delete-the-bootstrap, from: "4.17", each: controlPlanes, calls: azure:Microsoft.Compute/virtualMachines/delete, with: {name: "{id}-bootstrap", body: *machine}}
- {id: delete-the-bootstraps-card, from: "4.17", calls: azure:Microsoft.Network/networkInterfaces/delete, with: {name: "{id}-bootstrap-nic", body: &tagged {location: $region, tags: $machineTags}}}
- {id: delete-the-bootstraps-disk, from: "4.17", calls: azure:Microsoft.Compute/disks/delete, with: {name: "{id}-bootstrap_OSDisk", body: *tagged}}
- id: delete-group
  from: "4.17"
  phase: destroy
  calls: azure:Microsoft.Resources/subscriptions/resourceGroups/delete
  with:
    body: {location: $region, tags: $ownTags}
    holds:
    - {type: Microsoft.Compute/virtualMachines, name: "{id}-{any}", body: *tagged}
    - {type: Microsoft.Compute/disks, name: "{id}-{any}", body: *tagged}
    - {type: Microsoft.Network/networkInterfaces, name: "{id}-{any}", body: *tagged}
    - {type: Microsoft.Network/networkSecurityGroups, name: "{id}-nsg", body: *owned}
    - {type: Microsoft.Network/loadBalancers, name: "{id}-internal", body: *shared}
    - {type: Microsoft.Storage/storageAccounts, name: $accountName, body: *owned}
    - $heldIfMade
- id: delete-public-records
  from: "4.17"
  phase: destroy
  when: publicApi !ownDns
  calls: azure:Microsoft.Network/dnsZones/CNAME/delete azure:Microsoft.Network/dnsZones/A/delete
  with: {scope: $dnsGroup, name: "{any}/{any}"}
