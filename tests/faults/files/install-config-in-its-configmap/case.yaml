why: >-
  The installer consumes install-config.yaml, so people take it from the ConfigMap `kube-system/cluster-config-v1`. The
  config inside is checked, or the run says that the SCP was checked against nothing: by this project's own rule, a run
  with nothing to act on is an error.
args: [check, config.yaml, --scp, scp.json, --strict]
exit: [1, 2]
