why: >-
  An unencrypted StorageClass is refused beside an Infrastructure object, as it is beside an install-config. By this
  project's own rule, the volumes that a StorageClass leads to are checked.
args: [check, cluster.yaml, --scp, scp.json, --strict]
exit: [1, 2]
shows:
- [^(error|warning), 'ec2:CreateVolume|StorageClass']
