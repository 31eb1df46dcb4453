why: >-
  An SCP with only Allows has an effect only where FullAWSAccess is detached, and then all else is refused (AWS
  Organizations User Guide, SCP evaluation). This list lacks load balancing and Route 53, so those actions are refused
  or unknown, or a warning says that the list was not judged.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), 'elasticloadbalancing|route53|scp\.json|ApprovedServices|(?i:allow)']
