why: >-
  Every NodePool brings its own profile, so the node pool role need not pass `<infra>-worker-role`, which no machine
  uses. ROSA's may pass only `*-ROSA-Worker-Role` (openshift/managed-cluster-config resources/sts/hypershift).
args: [check, hostedcluster.yaml, account.json]
exit: [0]
never:
- [^error]
