# The image registry and its operator. The bucket is made bare, and is tagged and set up afterwards.
actor: registry-operator
clusters: [standalone, hosted]
sentFrom: controlPlane
phase: running
source: commit
sources:
  commit:
    read: openshift/cluster-image-registry-operator @02bb5c2
  operator:
    read: openshift/cluster-image-registry-operator pkg/operator/awstagcontroller.go, in each release's branch
  registry:
    read: openshift/image-registry, its S3 driver @d4cce00
  encryption:
    read: the Amazon S3 guide on SSE-KMS. The operator turns bucket keys on, so the context names the bucket or an object in it
once: create-bucket block-public-access encrypt-bucket expire-uploads tag-bucket
purposes:
  store and serve images: "*-images find-bucket"
  remove the registry's bucket: "remove-*"
  make the registry's bucket: "create-*"
  block public access to the registry's bucket: block-public-access
  set the registry's bucket up: "*"
entries:
- &bucket
  id: create-bucket
  when: registryMade
  onlyIf: $ifRegistryMade
  at: registry
  region: $registryRegion
  avoid: registry
  calls: s3:CreateBucket
  with: {Bucket: $registryBucket, CreateBucketConfiguration: $registryLocation}
- &use {<<: *bucket, id: find-bucket, when: registry, onlyIf: null, calls: s3:ListBucket}
- &set-up
  <<: *bucket
  id: block-public-access
  when: registrySetUp
  onlyIf: $ifRegistrySetUp
  calls: s3:PutBucketPublicAccessBlock
- {<<: *set-up, id: tag-bucket, calls: s3:PutBucketTagging, tolerated: "the bucket has no tags, so destroy leaves it behind"}
- {<<: *set-up, id: encrypt-bucket, calls: s3:PutEncryptionConfiguration, tolerated: the registry writes images without asking for encryption}
- {<<: *set-up, id: expire-uploads, calls: s3:PutLifecycleConfiguration, tolerated: unfinished uploads stay in the bucket}
- {<<: *set-up, id: read-tags, source: operator, from: "4.18", when: registrySetUp propagated, calls: s3:GetBucketTagging, tolerated: the bucket's tags do not follow the cluster's}
- {<<: *bucket, id: remove-bucket, when: registrySetUp, onlyIf: the registry is removed, calls: s3:DeleteBucket}
- <<: *use
  id: keep-images
  source: registry
  sentFrom: nodes
  calls: s3:GetObject s3:DeleteObject s3:AbortMultipartUpload s3:ListBucketMultipartUploads s3:ListMultipartUploadParts
- <<: *use
  id: put-images
  source: registry
  sentFrom: nodes
  calls: s3:PutObject
  with: {Bucket: $registryBucket, ServerSideEncryption: $registryEncryption, SSEKMSKeyId: $registryKey, ACL: private, StorageClass: STANDARD}
- <<: *use
  id: encrypt-images
  source: encryption
  sentFrom: aws
  when: registry registryOwnKey
  calls: kms:GenerateDataKey kms:Decrypt
  with: {KeyId: $registryOwnKey}
  on:
    key:
      keys:
        kms:CallerAccount: $account
        kms:EncryptionContext:aws:s3:arn: "arn:{partition}:s3:::{registryBucket}{any}"
        kms:EncryptionContextKeys: aws:s3:arn
        kms:ViaService: "s3.{registryRegion}.amazonaws.com"
    "*": {keys: {"aws:ViaAWSService": "true", "aws:CalledVia": "{any}", "aws:CalledViaFirst": "{any}", "aws:CalledViaLast": "{any}"}}
