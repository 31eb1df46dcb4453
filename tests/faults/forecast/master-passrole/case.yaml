why: >-
  The installer leaves an active ControlPlaneMachineSet, so the machine API passes the control plane's role whenever one
  of those machines is replaced (openshift/installer pkg/asset/machines/aws/machines.go). A warning is enough.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'iam:PassRole']
