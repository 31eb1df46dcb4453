why: >-
  On OpenShift, `admin` gathers rights over routes (openshift/openshift-apiserver pkg/bootstrappolicy/policy.go, the
  aggregate-to-admin role), and a rule in an `openshift.io` group can only be meant for OpenShift. So this is no
  escalation, though a warning that OpenShift's roles were not given is right too.
args: [check, role.yaml, --held, held.yaml, --as, dev]
exit: [0]
never:
- [^error]
