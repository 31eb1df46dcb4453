apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: plain
parameters:
  encrypted: 'false'
provisioner: ebs.csi.aws.com
