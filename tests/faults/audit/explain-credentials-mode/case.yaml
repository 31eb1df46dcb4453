why: >-
  The installer refuses temporary credentials unless `credentialsMode` is Manual (openshift/installer
  pkg/asset/manifests/openshift.go). The finding names that fix.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), '(?i)manual']
