# The operator with `--apply`, and the further rights that this takes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
- rbac.yaml
patches:
- target: {kind: Deployment, name: tightship}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --apply}
