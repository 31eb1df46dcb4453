# Mint mode: a user and a key for each operator, made with the installer's credentials. The user has no path, gets
# the installer's own boundary, and is tagged afterwards.
actor: credentials-operator
clusters: [standalone]
sources:
  mint:
    read: openshift/cloud-credential-operator pkg/aws/actuator/actuator.go @b187fee
entries:
- &mint
  id: create-users
  source: mint
  phase: install
  each: mintedUsers
  at: credentialsMode
  avoid: minting
  calls: iam:CreateUser
  with: {UserName: $userName, PermissionsBoundary: $callerBoundary}
- {<<: *mint, id: mark-users, until: "4.17", calls: iam:TagUser, tags: [$owned], with: {UserName: $userName, Path: /}}
- {<<: *mint, id: tag-users, from: "4.18", calls: iam:TagUser, tags: [$owned, $propagated], with: {UserName: $userName, Path: /}}
- <<: *mint
  id: equip-users
  calls: iam:GetUser iam:GetUserPolicy iam:PutUserPolicy iam:ListAccessKeys iam:CreateAccessKey
  with: {UserName: $userName, Path: /}
  on: {user: {some: [$owned], keys: {"iam:PermissionsBoundary": $callerBoundary}}}
