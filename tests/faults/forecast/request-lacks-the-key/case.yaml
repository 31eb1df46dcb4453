why: >-
  An operator's role holds only what its CredentialsRequest lists, and this one lacks calls that the config leads to. A
  request that fell short has failed real machines (openshift/machine-api-operator PR 1197).
args: [check, install-config.yaml, request.yaml, settings.yaml]
exit: [0, 1]
shows:
- [^(error|warning), machine-api, 'kms:(CreateGrant|GenerateDataKey)']
