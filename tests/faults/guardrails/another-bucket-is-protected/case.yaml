why: >-
  Destroy deletes the buckets that carry the cluster's tag, which are the ignition's and the registry's, and both have
  known names. A statement that protects an unrelated bucket gives no finding (its shape is that of
  aws-samples/service-control-policy-examples, on deleting buckets).
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0]
never:
- [^(error|warning), 's3:Delete']
