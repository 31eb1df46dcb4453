apiVersion: v1
baseDomain: example.com
credentialsMode: Manual
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
