why: >-
  A running cluster's Infrastructure and IngressController are checked against an SCP that forbids load balancers. The
  calls are forecast, or the run says that the SCP was not used: by this project's own rule, a run with nothing to act
  on is an error.
args: [check, cluster.yaml, --scp, scp.json, --strict]
exit: [1, 2]
shows:
- [^(error|warning), 'CreateLoadBalancer|(?i:scp|guardrail|nothing|forecast|not (been )?(judged|checked))']
