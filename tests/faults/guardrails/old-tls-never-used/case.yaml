why: >-
  The installer's SDK never offers less than TLS 1.2 (aws/aws-sdk-go-v2 aws/transport/http/client.go), so a statement
  against older versions cannot fire on it.
args: [check, install-config.yaml, --rcp, rcp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0]
never:
- [^(error|warning), installer, 's3:']
