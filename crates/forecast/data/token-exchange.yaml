# Operators that hold roles sign in with their service accounts' tokens. SCPs do not bind that call, but RCPs do.
actor: token-exchange
clusters: [standalone, hosted]
sentFrom: nodes
sources:
  mint:
    read: openshift/cloud-credential-operator pkg/aws/actuator/actuator.go @b187fee
purposes:
  give the operators their roles' credentials: "*"
entries:
- {id: assume-roles, source: mint, phase: install, when: webIdentity, calls: sts:AssumeRoleWithWebIdentity, with: {RoleArn: $anyRole}}
