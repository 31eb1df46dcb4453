# The installer on Azure, as far as identities go.
actor: installer
clusters: [azure]
sources:
  identity:
    read: openshift/installer pkg/infrastructure/azure and pkg/asset/machines/azure
purposes:
  give the machines their identity: "*"
entries:
- &brought
  id: use-brought-identities
  source: identity
  phase: install
  each: broughtIdentities
  calls: arm:AssignIdentity
  with: $identity
- {<<: *brought, id: create-identity, each: madeIdentities, avoid: identities, calls: arm:PutIdentity}
- {<<: *brought, id: use-identity, each: madeIdentities}
- {<<: *brought, id: assign-role, each: madeIdentities, avoid: identities, calls: arm:PutAssignment, with: {scope: $group, name: "{id}"}}
