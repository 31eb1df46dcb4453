why: >-
  With no `amiID` the machines boot Red Hat's public image, which account 531415883065 owns in the commercial partition
  (awsRHCOSOwnerID in openshift/machine-config-operator). This SCP admits only Amazon's images and the company's own, so
  no machine starts.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder']
exit: [1]
shows:
- [^error, 'ec2:RunInstances']
