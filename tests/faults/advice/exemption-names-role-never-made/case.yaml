why: >-
  The SCP refuses the installer's own roles, so `apply` is to make them under the names in Settings. By this project's
  own rule, help that asks for an exemption names the Settings' role too, since an exemption for a role that never
  exists leaves the cluster refused.
args: [check, install-config.yaml, settings.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [1]
shows:
- [^error, 'elasticloadbalancing:CreateLoadBalancer']
never:
- ['"help": "(\\.|[^"\\])*:role/ledger-[^`]*master-role', '^(?!.*corp-ledger)']
