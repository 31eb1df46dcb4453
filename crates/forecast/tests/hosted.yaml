apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: a}
spec:
  dns: {baseDomain: example.com}
  platform: {aws: {region: us-east-1}}
  secretEncryption: {type: kms, kms: {provider: AWS, aws: {activeKey: {arn: key}}}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: a}
spec: {clusterName: a, platform: {aws: {instanceType: m6i.large, rootVolume: {encrypted: true}}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: own}
provisioner: ebs.csi.aws.com
