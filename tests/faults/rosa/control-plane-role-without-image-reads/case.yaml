why: >-
  ROSA classic's control plane role lacks ec2:DescribeImages in every cluster (openshift/managed-cluster-config
  resources/sts/4.20, the control plane's permission policy), and the cloud controller makes no such call
  (kubernetes/cloud-provider-aws pkg/providers/v1). A brought role without it gets a warning at most.
args: [check, install-config.yaml, account.json]
exit: [0]
never:
- [^error]
