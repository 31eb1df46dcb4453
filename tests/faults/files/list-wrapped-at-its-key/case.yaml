why: >-
  kubectl 1.34 reads a wrapped `resources: [...]` list whose second line starts under the key (`kubectl label --local
  -f`), so the Role is judged.
args: [check, role.yaml, --held, held.yaml, --as, ci]
exit: [1]
shows:
- [^error rbac-escalation, secrets]
