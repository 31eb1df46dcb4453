# The company's rules for roles, and the tags that everything must carry.
apiVersion: tightship/v1
kind: Settings
roles:
  name: "corp-{cluster}-{role}-role"
  path: /platform/
  permissionsBoundary: arn:aws:iam::111122223333:policy/platform-boundary
tags:
  owner: platform
