why: >-
  The groups in `additionalSecurityGroupIDs` are named in the launch (openshift/installer
  pkg/asset/machines/aws/awsmachines.go and machines.go), and RunInstances is authorised on each group. Nothing says
  that the brought group has the tag, so the verdict is unknown.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'ec2:RunInstances']
