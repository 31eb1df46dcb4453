why: >-
  On OpenShift, `admin` also holds routes (openshift/openshift-apiserver pkg/bootstrappolicy/policy.go), so a project's
  admin may write this Role. It is allowed, or at most unknown.
args: [check, chart.yaml, --held, held.yaml, --as, 'system:serviceaccount:ci:deployer', -n, shop, --release, '4.18']
exit: [0]
never:
- [^error, routes]
