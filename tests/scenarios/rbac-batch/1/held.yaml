# kept
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: op
  namespace: one
rules:
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - roles
  - rolebindings
  verbs:
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: op
  namespace: one
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: op
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: op
