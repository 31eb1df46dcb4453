why: >-
  For 4.18 and a Modern policy, a finding names a way out: 4.19, which supports Modern (openshift/openshift-docs PR
  92145), or another policy in Settings.
args: [check, apiserver.yaml, settings.yaml, --release, '4.18']
exit: [1]
shows:
- [^(error|warning), 4\.19|VersionTLS1|minVersion|Custom|Intermediate]
