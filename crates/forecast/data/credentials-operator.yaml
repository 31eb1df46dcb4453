# Mint mode: a user and a key for each operator, made with the installer's credentials. The user has no path, gets
# the installer's own boundary, and is tagged afterwards. In the other modes the operator makes no call.
actor: credentials-operator
clusters: [standalone]
sentFrom: controlPlane
phase: install
source: commit
sources:
  commit:
    read: openshift/cloud-credential-operator @b187fee
  mint:
    read: openshift/cloud-credential-operator pkg/aws and pkg/operator/secretannotator, in each release's branch
purposes:
  remove an operator's credentials: "remove-*"
  give the operators their credentials: "*"
entries:
- {id: choose-mode, source: mint, when: precheck, at: credentialsMode, calls: iam:GetUser iam:SimulatePrincipalPolicy, with: {}, on: {user: {arns: [$caller]}}}
- id: find-own-boundary
  when: mint
  at: credentialsMode
  avoid: minting
  calls: iam:GetUser
  with: {}
  on: {user: {arns: [$caller]}}
  tolerated: the operators' users are made without the installer's boundary
- &mint
  id: create-users
  each: mintedUsers
  at: credentialsMode
  avoid: minting
  onlyIf: $ifMinted
  calls: iam:CreateUser
  with: {UserName: $userName, PermissionsBoundary: $callerBoundary}
- &tag
  <<: *mint
  id: tag-users
  from: "4.18"
  calls: iam:TagUser
  tags: [$owned, $propagated]
  with: {UserName: $userName, Path: /}
  on: {user: {tags: []}}
- {<<: *tag, id: mark-users, source: mint, from: null, until: "4.17", tags: [$owned]}
- &equip
  <<: *mint
  id: equip-users
  calls: iam:GetUser iam:GetUserPolicy iam:PutUserPolicy iam:ListAccessKeys iam:CreateAccessKey
  with: {UserName: $userName, Path: /}
  on: {user: {some: [$owned], keys: {"iam:PermissionsBoundary": $callerBoundary}}}
# Once it has made a user for its own reads, it makes them as that user.
- &read
  <<: *equip
  id: read-users
  by: credentials-operator-reader
  each: null
  when: mint
  onlyIf: null
  calls: iam:GetUser iam:GetUserPolicy iam:ListAccessKeys
  with: {UserName: "{mintedPrefix}-{id}", Path: /}
- <<: *read
  id: remove-users
  by: null
  phase: running
  onlyIf: a CredentialsRequest or its Secret is deleted
  calls: iam:DeleteAccessKey iam:DeleteUserPolicy iam:DeleteUser
