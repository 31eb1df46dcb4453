why: >-
  A NodePool's tag wins over the HostedCluster's when that one has `overridePolicy: Allow` (openshift/hypershift
  hypershift-operator/controllers/nodepool/aws.go, awsAdditionalTags, since August 2026). The launch then carries a
  value that the SCP refuses.
args: [check, hostedcluster.yaml, nodepool.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'ec2:RunInstances']
