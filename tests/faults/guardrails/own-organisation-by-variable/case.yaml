why: >-
  The cluster's buckets are in the caller's own account, so `aws:ResourceOrgID` equals `aws:PrincipalOrgID`, whatever
  the organisation's id is (IAM User Guide, global condition keys).
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0]
never:
- [^(error|warning), 's3:CreateBucket']
