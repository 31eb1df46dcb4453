why: >-
  OpenShift's own rules have the field `attributeRestrictions` (openshift/api authorization/v1/types.go), and old dumps
  and manifests carry it as null (openshift/openshift-ansible release-3.11, roles/openshift_service_catalog/files). The
  role is judged as if the field were absent.
args: [check, role.yaml, --held, held.yaml, --as, dev]
exit: [1]
shows:
- [^error rbac-escalation, nodes]
