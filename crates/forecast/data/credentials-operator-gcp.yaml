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
