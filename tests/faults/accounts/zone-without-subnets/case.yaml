why: >-
  The installer refuses a config that sets `hostedZone` and brings no subnets (openshift/installer
  pkg/types/aws/validation/platform.go).
args: [check, install-config.yaml, --caller, 'arn:aws:iam::111122223333:user/cluster-builder', --strict]
exit: [1, 2]
shows:
- [^(error|warning), hostedZone, '(?i)subnet']
