apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    defaultMachinePlatform:
      iamRole: nodes
    region: us-east-1
