apiVersion: v1
baseDomain: example.com
metadata:
  name: ledger
credentialsMode: Manual
controlPlane:
  name: master
  replicas: 3
compute:
- name: worker
  replicas: 3
platform:
  aws:
    region: eu-west-2
    defaultMachinePlatform:
      type: m6i.xlarge
    userTags:
      cost-center: "4712"
pullSecret: '{"auths":{"example.com":{"auth":"bm90OnJlYWw="}}}'
