why: >-
  This is how a launch fails when the caller may not use the volume's key, and Hive files both forms under that cause
  (openshift/hive config/configmaps/install-log-regexes-configmap.yaml, PRs 1941 and 2172). The finding names KMS.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), '(?i)kms']
