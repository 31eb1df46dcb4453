apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    defaultMachinePlatform:
      iamProfile: b
      iamRole: a
    region: us-east-1
