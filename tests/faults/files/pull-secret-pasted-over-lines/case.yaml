why: >-
  A config is checked like any other when a pretty-printed pull secret between its quotes has its last brace in column
  1. The installer reads YAML with sigs.k8s.io/yaml, as kubectl does, and kubectl 1.34 reads such a file (`kubectl label
  --local -f`).
args: [check, install-config.yaml, --scp, scp.json]
exit: [1]
shows:
- [^error call-denied, 'ec2:CreateInternetGateway']
