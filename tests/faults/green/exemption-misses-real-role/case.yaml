why: >-
  An operator's calls are judged as the role that the requests and Settings lead to. `plan --offline` on these inputs
  cuts the storage operator's role name before `ebs-c`, so the exemption misses it and its untagged volumes are refused.
args: [check, install-config.yaml, requests.yaml, settings.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/cluster-builder']
exit: [1]
shows:
- [^error, 'ec2:CreateVolume']
