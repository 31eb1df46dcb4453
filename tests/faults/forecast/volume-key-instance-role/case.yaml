why: >-
  A volume's key is also used by the instance's own role, `aws:ec2-infrastructure`, which SCPs bind, and a Deny of it
  can stop the launch (Amazon EBS User Guide, "Requirements for Amazon EBS encryption").
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:user/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'kms:Decrypt']
