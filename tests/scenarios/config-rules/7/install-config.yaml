apiVersion: v1
baseDomain: example.com
controlPlane:
  platform:
    aws:
      iamRole: a
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
