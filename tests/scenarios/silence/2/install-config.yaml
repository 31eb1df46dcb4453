apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
---
apiVersion: tightship/v1
kind: Settings
silence:
- rule: tags-not-propagated
