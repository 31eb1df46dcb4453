# The installer on GCP, as far as service accounts go.
actor: installer
clusters: [gcp]
sources:
  iam:
    read: openshift/installer pkg/infrastructure/gcp/clusterapi/iam.go
purposes:
  give the machines their identity: "*"
entries:
- {id: use-brought-accounts, source: iam, phase: install, each: broughtAccounts, calls: iam:ActAs, with: $account}
- &made
  id: create-accounts
  source: iam
  phase: install
  each: madeAccounts
  avoid: identities
  calls: iam:CreateAccount
  with: {project: $project}
- {<<: *made, id: use-accounts, avoid: null, calls: iam:ActAs}
- {<<: *made, id: grant-roles, calls: cloudresourcemanager:SetPolicy}
- {<<: *made, id: grant-host-roles, when: hostProject, calls: cloudresourcemanager:SetPolicy, with: {project: $hostProject}}
