apiVersion: v1
baseDomain: example.com
credentialsMode: Mint
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
