apiVersion: v1
baseDomain: example.com
metadata:
  name: orders
controlPlane:
  name: master
compute:
- name: worker
platform:
  azure:
    region: eastus
    baseDomainResourceGroupName: dns
    userTags:
      cost-center: "4711"
pullSecret: '{"auths":{"example.com":{"auth":"bm90OnJlYWw="}}}'
---
{"id": "/subscriptions/bbbbbbbb-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policyDefinitions/p", "mode": "Indexed", "policyRule": {"if": {"anyOf": [{"value": "[toUpper(take(concat(field('name'), resourceGroup().tags['a']), 3))]", "match": "OR?"}, {"count": {"field": "Microsoft.Network/networkSecurityGroups/securityRules[*]", "where": {"value": "[int(first(split(current('Microsoft.Network/networkSecurityGroups/securityRules[*].destinationPortRange'), '-')))]", "less": 23}}, "greater": 0}]}, "then": {"effect": "deny", "details": null}}}
---
{"id": "/subscriptions/bbbbbbbb-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policyAssignments/p", "name": "p", "policyDefinitionId": "/subscriptions/bbbbbbbb-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policyDefinitions/p"}
---
{"id": "/subscriptions/bbbbbbbb-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policyDefinitions/m", "mode": "Indexed", "policyRule": {"if": {"allOf": [{"field": "type", "equals": "Microsoft.Compute/virtualMachines"}]}, "then": {"effect": "modify", "details": {"operations": [{"operation": "addOrReplace", "field": "tags['env']", "value": "[field('location')]"}]}}}}
---
{"id": "/subscriptions/bbbbbbbb-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policyAssignments/m", "name": "m", "policyDefinitionId": "/subscriptions/bbbbbbbb-0000-4000-8000-000000000002/providers/Microsoft.Authorization/policyDefinitions/m"}
