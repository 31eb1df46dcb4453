apiVersion: v1
baseDomain: example.com
metadata:
  name: payments
platform:
  aws:
    region: us-east-2
