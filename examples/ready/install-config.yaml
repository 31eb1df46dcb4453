# The cluster of `../locked-down`, changed as `check` advises: it brings its subnets and its nodes' profiles, and
# passes its tags on to the operators.
apiVersion: v1
baseDomain: example.com
metadata:
  name: ledger
credentialsMode: Manual
controlPlane:
  name: master
  replicas: 3
  platform:
    aws:
      iamProfile: corp-ledger-master
compute:
- name: worker
  replicas: 3
  platform:
    aws:
      iamProfile: corp-ledger-worker
platform:
  aws:
    region: eu-west-2
    vpc:
      subnets:
      - id: subnet-0a1b2c3d4e5f60001
      - id: subnet-0a1b2c3d4e5f60002
    defaultMachinePlatform:
      type: m6i.xlarge
    propagateUserTags: true
    userTags:
      cost-center: "4712"
pullSecret: '{"auths":{"example.com":{"auth":"bm90OnJlYWw="}}}'
