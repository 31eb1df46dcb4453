# A private cluster that takes its subnets and its zone from the network account, and its key from the security account.
apiVersion: v1
baseDomain: example.com
metadata:
  name: ledger
credentialsMode: Manual
publish: Internal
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
    hostedZone: Z0123456789ABCDEFGHIJ
    hostedZoneRole: arn:aws:iam::444455556666:role/dns-writer
    defaultMachinePlatform:
      type: m6i.xlarge
      rootVolume:
        kmsKeyARN: arn:aws:kms:eu-west-2:777788889999:key/1234abcd-12ab-34cd-56ef-1234567890ab
pullSecret: '{"auths":{"example.com":{"auth":"bm90OnJlYWw="}}}'
