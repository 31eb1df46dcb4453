apiVersion: v1
baseDomain: example.com
credentialsMode: Passthrough
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
