why: >-
  This is how Azure refuses a caller whose roles lack an action (openshift/installer issue 2193). The finding names the
  action.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), roleAssignments/write]
