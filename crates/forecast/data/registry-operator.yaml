# The image registry and its operator. The bucket is made bare, and is tagged and set up afterwards.
actor: registry-operator
clusters: [standalone, hosted]
phase: running
source: commit
sources:
  commit:
    read: openshift/cluster-image-registry-operator @02bb5c2
  operator:
    read: openshift/cluster-image-registry-operator pkg/operator/awstagcontroller.go, in each release's branch
  registry:
    read: openshift/image-registry, its S3 driver @d4cce00
entries:
- &bucket {id: create-bucket, when: registry, calls: s3:CreateBucket s3:ListBucket, with: {Bucket: $registryBucket, CreateBucketConfiguration: $location}}
- {<<: *bucket, id: block-public-access, calls: s3:PutBucketPublicAccessBlock, tolerated: the bucket keeps the block of public access that S3 gives it}
- {<<: *bucket, id: tag-bucket, calls: s3:PutBucketTagging, tolerated: "the bucket has no tags, so destroy leaves it behind"}
- {<<: *bucket, id: encrypt-bucket, calls: s3:PutEncryptionConfiguration, tolerated: the registry writes images without asking for encryption}
- {<<: *bucket, id: expire-uploads, calls: s3:PutLifecycleConfiguration, tolerated: unfinished uploads stay in the bucket}
- {<<: *bucket, id: read-tags, source: operator, from: "4.18", when: registry propagated, calls: s3:GetBucketTagging, tolerated: the bucket's tags do not follow the cluster's}
- {<<: *bucket, id: remove-bucket, onlyIf: the registry is removed, calls: s3:DeleteBucket}
- <<: *bucket
  id: keep-images
  source: registry
  calls: s3:GetObject s3:DeleteObject s3:AbortMultipartUpload s3:ListBucketMultipartUploads s3:ListMultipartUploadParts
- <<: *bucket
  id: put-images
  source: registry
  calls: s3:PutObject
  with: {Bucket: $registryBucket, ServerSideEncryption: AES256, ACL: private, StorageClass: STANDARD}
