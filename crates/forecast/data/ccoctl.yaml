# `ccoctl aws create-all` and `delete`. They are forecast if Settings name ccoctl. It sets two tags of its own, and takes no others.
actor: ccoctl
clusters: [standalone]
phase: install
source: seen
sources:
  seen:
    recorded: openshift/cloud-credential-operator @b187fee, in ccoctl-*
once: "*"
purposes:
  remove the operators' roles and the issuer: "delete-* look-for-* read-*"
  make the operators' roles: "*-roles put-role-*"
  publish the issuer of the cluster's tokens: "*"
entries:
# The issuer's bucket and its provider are made bare, and tagged afterwards
- &bucket
  id: create-bucket
  when: ccoctl
  at: ccoctl
  calls: s3:CreateBucket s3:PutBucketTagging s3:PutBucketPublicAccessBlock s3:PutBucketPolicy
  with: {Bucket: "{ccoctlName}-oidc", CreateBucketConfiguration: $location}
- {<<: *bucket, id: publish-discovery, calls: s3:PutObject, with: {Bucket: "{ccoctlName}-oidc", Key: .well-known/openid-configuration, Tagging: $ccoctlTags}}
- {<<: *bucket, id: publish-keys, calls: s3:PutObject, with: {Bucket: "{ccoctlName}-oidc", Key: keys.json, Tagging: $ccoctlTags}}
- &front
  id: create-origin-identity
  when: ccoctl privateBucket
  at: ccoctl
  region: global
  calls: cloudfront:CreateCloudFrontOriginAccessIdentity cloudfront:GetDistribution
  with: {}
- {<<: *front, id: create-distribution, calls: cloudfront:CreateDistribution cloudfront:TagResource, tags: [$ccoctlTags]}
- {<<: *bucket, id: find-provider, calls: iam:ListOpenIDConnectProviders iam:GetOpenIDConnectProvider, with: {}}
- &provider {<<: *bucket, id: create-provider, calls: iam:CreateOpenIDConnectProvider, with: {Url: $ccoctlIssuer}}
- {<<: *provider, id: tag-provider, calls: iam:TagOpenIDConnectProvider, tags: [$ccoctlTags], on: {oidc-provider: {tags: []}}}

# The roles
- &create
  id: create-roles
  when: ccoctl
  each: ccoctlRoles
  calls: iam:CreateRole
  tags: [$ccoctlTags]
  with: {RoleName: $roleName, Path: /, PermissionsBoundary: $boundary}
- &role
  <<: *create
  id: put-role-policies
  calls: iam:GetRole iam:PutRolePolicy
  tags: []
  with: {RoleName: $roleName, Path: /}
  on: {role: {tags: [$ccoctlTags], keys: {"iam:PermissionsBoundary": $boundary}}}

# Its delete. After a refusal it goes on with the next kind of resource, and what was refused stays.
- {<<: *bucket, id: delete-bucket, phase: destroy, calls: s3:ListBucket s3:GetObjectTagging s3:DeleteObject s3:GetBucketTagging s3:DeleteBucket, with: {Bucket: "{ccoctlName}-oidc"}}
- &search
  <<: *front
  id: delete-distribution
  phase: destroy
  calls: >-
    cloudfront:ListDistributions cloudfront:ListTagsForResource cloudfront:UpdateDistribution cloudfront:DeleteDistribution
    cloudfront:ListCloudFrontOriginAccessIdentities cloudfront:GetCloudFrontOriginAccessIdentity
    cloudfront:DeleteCloudFrontOriginAccessIdentity
- &look
  <<: *search
  id: look-for-distribution
  when: "ccoctl !privateBucket"
  calls: cloudfront:ListDistributions cloudfront:ListCloudFrontOriginAccessIdentities
  tolerated: ccoctl logs an error, and has nothing to delete there
- {<<: *look, id: read-other-distributions, onlyIf: the account has a distribution, calls: cloudfront:ListTagsForResource}
- {<<: *bucket, id: read-every-role, phase: destroy, calls: iam:ListRoles iam:GetRole, with: {}}
- {<<: *role, id: delete-roles, phase: destroy, calls: iam:ListRolePolicies iam:DeleteRolePolicy iam:DeleteRole}
- {<<: *provider, id: delete-provider, phase: destroy, calls: iam:DeleteOpenIDConnectProvider, on: {oidc-provider: {tags: [$ccoctlTags]}}}
