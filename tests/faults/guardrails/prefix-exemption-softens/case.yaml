why: >-
  The requests and Settings put the storage operator's role below `role/platform/`, which `role/landing-zone-*` cannot
  match (IAM User Guide, ARN condition operators). Its volumes lack the tag, so they are certainly refused despite that
  exemption.
args: [check, install-config.yaml, requests.yaml, settings.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/cluster-builder']
exit: [1]
shows:
- [^error, 'ec2:CreateVolume']
