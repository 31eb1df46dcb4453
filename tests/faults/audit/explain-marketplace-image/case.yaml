why: >-
  A Marketplace image cannot be launched until the account subscribes, which guardrails often forbid
  (redhat-developer-demos/openshift-hybridizer issue 8; openshift/openshift-docs PR 48413). The finding names the
  subscription.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), '(?i)marketplace|subscri']
