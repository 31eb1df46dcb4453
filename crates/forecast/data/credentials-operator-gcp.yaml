# Mint mode on GCP: an account and a key for each operator. With no mode, the cluster mints if its caller could.
actor: credentials-operator
clusters: [gcp]
sources:
  mint:
    read: openshift/cloud-credential-operator pkg/gcp/actuator and pkg/operator/secretannotator/gcp
purposes:
  give the operators their credentials: "*"
entries:
- &mint
  id: create-accounts-and-keys
  source: mint
  phase: install
  when: mint
  at: credentialsMode
  avoid: minting
  calls: iam:CreateKey iam:CreateAccount
  with: {project: $project}
- {<<: *mint, id: create-accounts-and-keys-unasked, when: modeUnset, ifPermitted: iam.serviceAccountKeys.create}
- &roles {<<: *mint, id: grant-roles, from: "4.17", calls: gcp:iam.roles.create gcp:resourcemanager.projects.setIamPolicy}
- {<<: *roles, id: grant-roles-unasked, when: modeUnset, ifPermitted: iam.serviceAccountKeys.create}
