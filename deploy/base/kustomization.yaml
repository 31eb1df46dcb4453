# The operator, reporting only. It can write nothing but Events and its own Lease.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- account.yaml
- rbac.yaml
- deployment.yaml
