baseDomain: example.com
metadata: {name: a}
controlPlane:
  name: master
  platform:
    azure:
      identity:
        type: UserAssigned
        userAssignedIdentities: [{name: brought, resourceGroup: group, subscription: 00000000-0000-0000-0000-000000000000}]
platform: {azure: {region: eastus}}
