why: >-
  The tag is set and propagated, so the storage operator's volumes carry it, with or without its CredentialsRequest
  among the inputs. By this project's own rule, more input never makes a known answer unknown.
args: [check, install-config.yaml, requests.yaml, settings.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/cluster-builder']
exit: [0]
never:
- [^(error|warning), VolumesNeedCostCenter]
