why: >-
  In Manual mode someone must first make the operators' identities (openshift/cloud-credential-operator
  docs/mode-manual-creds.md and docs/sts.md), and this SCP forbids both identity providers and users. With no
  CredentialsRequests given, the check refuses the call or warns that it needs them.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), CredentialsRequest|OpenIDConnect|OIDC]
