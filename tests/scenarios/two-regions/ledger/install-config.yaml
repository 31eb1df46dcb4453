apiVersion: v1
baseDomain: example.com
metadata:
  name: ledger
platform:
  aws:
    region: eu-west-2
