apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
    vpc:
      subnets:
      - id: subnet-0a
      - id: subnet-0b
