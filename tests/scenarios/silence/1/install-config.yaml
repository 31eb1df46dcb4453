apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
    userTags:
      a: b
---
apiVersion: tightship/v1
kind: Settings
silence:
- reason: billed elsewhere
  rule: tags-not-propagated
