why: >-
  A pattern that the help proposes for a role does not begin with a wildcard. In `ArnNotLike` a `*` matches any text,
  slashes included (IAM User Guide, ARN condition operators), so anyone who may create a role could name one that
  escapes the SCP.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/cluster-builder']
exit: [1]
shows:
- [^(error|warning), 's3:PutBucketPublicAccessBlock']
never:
- ['"help": "(\\.|[^"\\])*:role/\*']
