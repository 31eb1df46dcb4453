apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tightship-report
rules:
- apiGroups: [""]
  resources: [services]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, clusterroles, rolebindings, clusterrolebindings]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [infrastructures, authentications]
  verbs: [list, watch]
# These five are for the report on the cluster as a whole.
- apiGroups: [config.openshift.io]
  resources: [clusterversions]
  verbs: [list]
- apiGroups: [operator.openshift.io]
  resources: [cloudcredentials, ingresscontrollers]
  verbs: [list]
- apiGroups: [machine.openshift.io]
  resources: [machinesets, controlplanemachinesets]
  verbs: [list]
- apiGroups: [imageregistry.operator.openshift.io]
  resources: [configs]
  verbs: [list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list]
- apiGroups: [cloudcredential.openshift.io]
  resources: [credentialsrequests]
  verbs: [get, list, watch]
- apiGroups: [hypershift.openshift.io]
  resources: [hostedclusters, awsendpointservices]
  verbs: [get, list, watch]
- apiGroups: [hypershift.openshift.io]
  resources: [nodepools]
  verbs: [list, watch]
# These three tell whether HyperShift's own controllers are running.
- apiGroups: [hypershift.openshift.io]
  resources: [hostedcontrolplanes]
  verbs: [list]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [operator, control-plane-operator]
  verbs: [list]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [hypershift-operator-leader-elect, control-plane-operator-leader-elect]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tightship-report
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tightship-report
subjects:
- kind: ServiceAccount
  name: tightship
  namespace: tightship
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tightship-leader
  namespace: tightship
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [tightship]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tightship-leader
  namespace: tightship
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tightship-leader
subjects:
- kind: ServiceAccount
  name: tightship
  namespace: tightship
