why: >-
  With `secretEncryption` by KMS, the API server encrypts and decrypts with that key as the role in `auth.awsKms`
  (openshift/hypershift api/hypershift/v1beta1/aws.go and cmd/infra/aws/iam.go, kmsProviderPolicy). A refusal keeps the
  control plane from starting, and is reported.
args: [check, hostedcluster.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), 'kms:(Encrypt|Decrypt)']
