why: >-
  Kubernetes before 1.12, and so OpenShift 3, words an escalation this way (openshift/origin issues 14168 and 19974).
  The finding is an escalation that names the missing resource.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), rbac-escalation, nodes]
