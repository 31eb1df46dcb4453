why: >-
  Launching an encrypted volume from Red Hat's image takes kms:ReEncrypt* on the customer's key, and machines have
  failed without it (openshift/machine-api-operator PR 1197; ROSA's machine API policy has it). Denied and unknown are
  both right.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), machine-api, 'kms:ReEncrypt']
