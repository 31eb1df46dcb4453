apiVersion: v1
baseDomain: example.com
metadata:
  name: orders
controlPlane:
  name: master
compute:
- name: worker
platform:
  gcp:
    projectID: example-project
    region: us-central1
pullSecret: '{"auths":{"example.com":{"auth":"bm90OnJlYWw="}}}'
---
{"name": "organizations/1/policies/compute.requireShieldedVm", "spec": {"rules": [{"enforce": true}, {"enforce": false, "condition": {"expression": "resource.matchTag('1/env', 'lab') && !resource.hasTagKey('1/strict')"}}]}}
---
{"namespacedTagKey": "1/env", "namespacedTagValue": "1/env/lab"}
---
{"name": "organizations/1/policies/gcp.resourceLocations", "spec": {"rules": [{"values": {"allowedValues": ["in:eu-locations"]}}]}}
---
{"name": "policies/cloudresourcemanager.googleapis.com%2Ffolders%2F2/denypolicies/d", "rules": [{"denyRule": {"deniedPrincipals": ["principalSet://goog/public:all"], "deniedPermissions": ["storage.googleapis.com/buckets.*"]}}]}
---
{"name": "organizations/1/customConstraints/custom.own", "resourceTypes": ["compute.googleapis.com/Firewall"], "methodTypes": ["CREATE"], "condition": "has(resource.targetTags) && resource.allowed.containsFirewallPort('tcp', '22')", "actionType": "DENY"}
---
{"name": "organizations/1/policies/custom.own", "spec": {"rules": [{"enforce": true}]}}
