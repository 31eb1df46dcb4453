why: >-
  Any EC2 create that sends tags is also authorised as ec2:CreateTags (EC2 User Guide, "Grant permission to tag
  resources during creation"). The replay finds that the guardrail would have refused this call.
args: [audit, trail.json, --scp, scp.json]
exit: [0, 1]
shows:
- [^(error|warning), 'ec2:CreateTags']
