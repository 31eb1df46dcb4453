why: >-
  The SCP still holds `<region>` and `<account-id>`, in the style of aws-samples/data-perimeter-policy-examples. A
  template is not the policy that is attached, so the check stops or warns, and names the placeholder.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), '<region>|<account-id>|(?i:placeholder)']
