# The sidecars through which a hosted API server encrypts Secrets. Each one's health check encrypts too.
actor: kms-provider
clusters: [hosted]
sentFrom: controlPlane
sources:
  provider:
    read: openshift/hypershift control-plane-operator kas/kms/aws.go @2f5225b; kubernetes-sigs/aws-encryption-provider @6d4f71e
purposes:
  encrypt and decrypt the cluster's secrets: "*"
entries:
- id: encrypt-secrets
  source: provider
  phase: install
  each: secretKeys
  calls: kms:Encrypt kms:Decrypt
  with: {KeyId: $key}
  on: {key: {keys: {"kms:ViaService": "", "kms:EncryptionContextKeys": "", "kms:CallerAccount": $account}}}
