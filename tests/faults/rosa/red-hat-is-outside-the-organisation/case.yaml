why: >-
  ROSA's installer role is assumed from Red Hat's own account (openshift/managed-cluster-config resources/sts, the
  installer's trust policy; openshift/rosa pkg/aws/helpers.go), so an RCP that admits only the organisation's principals
  stops the install at its first call. Denied and unknown are both right.
args: [check, describe-cluster.json, --rcp, rcp.json]
exit: [0, 1]
shows:
- [^(error|warning), 'sts:AssumeRole\b']
