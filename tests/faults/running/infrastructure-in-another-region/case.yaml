why: >-
  The install-config and the Infrastructure object put one cluster, `ledger.example.com`, in two regions. By this
  project's own rule, two inputs that disagree about a region are an error.
args: [check, install-config.yaml, infrastructure.yaml, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), 'us-east-1|(?i:region)']
