apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    region: eu-west-2
