# The image registry. Its bucket is made untagged, and tagged afterwards.
actor: registry-operator
clusters: [standalone, hosted]
sources:
  registry:
    read: openshift/cluster-image-registry-operator pkg/storage/s3/s3.go @02bb5c2
entries:
- id: keep-bucket
  source: registry
  phase: running
  when: registry
  calls: >-
    s3:CreateBucket s3:PutBucketTagging s3:GetBucketTagging s3:PutBucketPublicAccessBlock s3:PutEncryptionConfiguration
    s3:PutLifecycleConfiguration s3:ListBucket s3:GetObject s3:DeleteObject s3:AbortMultipartUpload
    s3:ListBucketMultipartUploads s3:ListMultipartUploadParts
  with: {Bucket: "{infra}-image-registry-{id}"}
- id: put-images
  source: registry
  phase: running
  when: registry
  calls: s3:PutObject
  with: {Bucket: "{infra}-image-registry-{id}", ServerSideEncryption: AES256}
