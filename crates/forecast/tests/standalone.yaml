baseDomain: example.com
metadata: {name: a}
controlPlane: {name: master, platform: {aws: {iamProfile: brought}}}
compute:
- {name: worker, platform: {aws: {iamRole: brought}}}
- {name: edge}
platform: {aws: {region: us-east-1, defaultMachinePlatform: {rootVolume: {kmsKeyARN: key}}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: own}
provisioner: ebs.csi.aws.com
