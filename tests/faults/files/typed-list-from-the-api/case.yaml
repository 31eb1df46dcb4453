why: >-
  A `RoleList` as the API server sends it (`kubectl get --raw`, curl, client libraries) has no `kind` on its items, and
  kubectl takes it from the list's. The items are judged as Roles.
args: [check, roles.json, fine.yaml, --held, held.yaml, --as, ci, --strict]
exit: [1]
shows:
- [^error rbac-escalation, secrets]
