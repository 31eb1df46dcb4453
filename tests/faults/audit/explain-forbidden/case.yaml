why: >-
  This is Kubernetes' plain refusal (kubernetes/apiserver pkg/endpoints/handlers/responsewriters/errors.go). The finding
  names who lacks what.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), deployer, rolebindings]
