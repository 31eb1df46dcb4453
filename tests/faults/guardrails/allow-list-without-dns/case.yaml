why: >-
  An SCP that only allows a list of services is written to replace FullAWSAccess, and then what it leaves out is refused
  (AWS Organizations User Guide, SCP evaluation; ROSA publishes one in openshift/managed-cluster-config resources/sts).
  A warning or an error names what is left out.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), route53]
