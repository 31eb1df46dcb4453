why: >-
  This is how a GCP organisation policy refuses a call (openshift/hive PR 1241). The finding names the constraint.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), uniformBucketLevelAccess]
