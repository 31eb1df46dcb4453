why: >-
  With no APIServer profile a cluster uses Intermediate, which accepts TLS 1.2 (openshift/api
  config/v1/types_apiserver.go). Under Settings that demand Modern, the control plane is reported as left out or as not
  checked.
args: [check, install-config.yaml, settings.yaml, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), TLS|tls-]
