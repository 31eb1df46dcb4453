# KMS, which EC2 calls for each encrypted volume: first as whoever makes or attaches it, and then as the instance.
actor: $maker
clusters: [standalone, hosted]
sentFrom: aws
source: ebs
sources:
  ebs:
    read: the Amazon EBS and AWS KMS guides on encrypted volumes, and AWS's managed policies for ROSA
purposes:
  launch a machine with an encrypted disk: "*-root-* re-encrypt-images use-default-key decrypt-under-default-key"
  make or attach an encrypted volume: "*"
entries:
- &launch
  id: use-root-volume-keys
  phase: install
  each: launchKeys
  when: ownKey
  onlyIf: $case
  calls: kms:CreateGrant kms:DescribeKey kms:GenerateDataKeyWithoutPlaintext
  with: {KeyId: $key}
  on:
    key:
      keys: &volume
        kms:CallerAccount: $account
        kms:EncryptionContext:aws:ebs:id: "vol-{id}"
        kms:EncryptionContextKeys: aws:ebs:id
        kms:GrantConstraintType: EncryptionContextSubset
        kms:GrantIsForAWSResource: "true"
        kms:ViaService: "ec2.{region}.amazonaws.com"
    "*": {keys: {"aws:ViaAWSService": "true", "aws:CalledVia": "{any}", "aws:CalledViaFirst": "{any}", "aws:CalledViaLast": "{any}"}}
- &copy
  <<: *launch
  id: re-encrypt-images
  onlyIf: the image or the snapshot behind a volume is encrypted, or the volume is in a local zone
  calls: kms:Decrypt kms:ReEncryptFrom kms:ReEncryptTo
- &default
  <<: *launch
  id: use-default-key
  when: "!ownKey"
  granted: true
  onlyIf: the guardrail binds the account's default key for EBS, which AWS's guides imply and do not say
  calls: kms:CreateGrant kms:GenerateDataKeyWithoutPlaintext
- &instance
  id: decrypt-root-volumes
  by: instance-role
  phase: install
  each: launchKeys
  when: ownKey firstUse
  calls: kms:Decrypt
  with: {KeyId: $key}
  on: {key: {keys: {<<: *volume, "kms:ViaService": "{any}"}}}
- &instance-default
  <<: *instance
  id: decrypt-under-default-key
  when: "!ownKey firstUse"
  granted: true
  onlyIf: the guardrail binds the account's default key for EBS, which AWS's guides imply and do not say
- {<<: *launch, id: use-volume-keys, phase: running, each: volumeKeys}
- {<<: *copy, id: re-encrypt-snapshots, phase: running, each: volumeKeys}
- {<<: *default, id: use-default-key-for-volumes, phase: running, each: volumeKeys}
- {<<: *instance, id: decrypt-volumes, phase: running, each: volumeKeys}
- {<<: *instance-default, id: decrypt-volumes-under-default-key, phase: running, each: volumeKeys}
