apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    defaultMachinePlatform:
      iamRole: arn:aws:iam::111122223333:role/a/b
    region: us-east-1
