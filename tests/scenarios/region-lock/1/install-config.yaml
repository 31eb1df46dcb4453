apiVersion: v1
baseDomain: example.com
credentialsMode: Manual
metadata:
  name: demo
platform:
  aws:
    region: eu-west-2
