why: >-
  This is what `aws sts decode-authorization-message` prints: the action, the resource and the deciding statement
  (aws/karpenter-provider-aws issue 1488 has one). The finding names the action.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), 'ec2:RunInstances']
