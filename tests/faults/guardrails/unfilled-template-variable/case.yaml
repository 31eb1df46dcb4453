why: >-
  `${AccountId}` is no condition key but a template's blank, which aws-samples/service-control-policy-examples leaves in
  many files. A variable with no value matches nothing, so the exemption spares nobody and the call is denied (IAM User
  Guide, "Policy variables with no value"). An error is right, and so is a warning that names the variable.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1, 2]
shows:
- [^error|^warning.*AccountId]
