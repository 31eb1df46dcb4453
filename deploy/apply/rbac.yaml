apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tightship-apply
rules:
# Patching the object itself is for the finalizer.
- apiGroups: [""]
  resources: [services, services/status]
  verbs: [patch]
- apiGroups: [hypershift.openshift.io]
  resources: [awsendpointservices, awsendpointservices/status, hostedclusters/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tightship-apply
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tightship-apply
subjects:
- kind: ServiceAccount
  name: tightship
  namespace: tightship
