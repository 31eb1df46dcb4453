apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    defaultMachinePlatform:
      rootVolume:
        kmsKeyARN: arn:aws:kms:us-east-1:111122223333:key/k
    region: us-east-1
