why: >-
  Terraform's message says in words what was refused (okd-project/okd-scos issue 3). The finding names the service or
  the thing.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), '\b[sS]3\b|[bB]ucket']
