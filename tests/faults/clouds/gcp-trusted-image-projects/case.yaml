why: >-
  The constraint on trusted image projects stops the install, since the machines' image is in `projects/rhcos-cloud`
  (openshift/openshift-docs modules/installation-gcp-organization-policies.adoc, PR 102568).
args: [check, install-config.yaml, settings.yaml, snapshot.json]
exit: [0, 1]
shows:
- [^(error|warning), '(?i)trustedImageProjects']
