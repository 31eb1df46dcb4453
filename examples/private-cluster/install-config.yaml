# A private cluster in a brought VPC, with brought roles. Every SCP in ../guardrails accepts tightship's calls for it,
# and several refuse the installer's.
apiVersion: v1
baseDomain: example.com
metadata:
  name: ledger
publish: Internal
credentialsMode: Manual
networking:
  machineNetwork:
  - cidr: 10.0.0.0/16
controlPlane:
  name: master
  replicas: 3
  platform:
    aws:
      iamRole: corp-ledger-master-role
compute:
- name: worker
  replicas: 2
  platform:
    aws:
      type: m6i.large
      iamRole: corp-ledger-worker-role
platform:
  aws:
    region: eu-west-2
    propagateUserTags: true
    userTags:
      cost-center: "4712"
    vpc:
      subnets:
      - id: subnet-0aaaaaaaaaaaaaaaa
      - id: subnet-0bbbbbbbbbbbbbbbb
      - id: subnet-0cccccccccccccccc
pullSecret: '{"auths":{"example.com":{"auth":"bm90OnJlYWw="}}}'
