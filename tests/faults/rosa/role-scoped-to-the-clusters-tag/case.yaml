why: >-
  The role may make a security group only with a tag that the HostedCluster's `resourceTags` give, as in ROSA's policies
  (openshift/managed-cluster-config resources/sts/hypershift). The tag is sent, so the brought role suffices.
args: [check, hostedcluster.yaml, account.json]
exit: [0]
never:
- [^(error|warning), 'ec2:CreateSecurityGroup']
