apiVersion: v1
kind: Namespace
metadata:
  name: tightship
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tightship
  namespace: tightship
