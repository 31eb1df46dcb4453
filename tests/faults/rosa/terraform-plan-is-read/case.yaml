why: >-
  A Terraform plan with an rhcs cluster is read as a cluster, since its user has no HostedCluster or install-config. A
  ROSA cluster was refused by just such an SCP (openshift/ci-chat-bot issue 494).
args: [check, plan.json, --scp, scp.json]
exit: [1]
shows:
- [^error, 'ec2:CreateSecurityGroup']
