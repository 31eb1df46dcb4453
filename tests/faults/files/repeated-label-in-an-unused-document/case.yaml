why: >-
  kubectl 1.34 reads `helm template` output whose Deployment has one label twice, as two included helpers often give
  (`kubectl label --local -f`). The chart's Role is judged despite the repeated key in another document.
args: [check, chart.yaml, --held, held.yaml, --as, ci]
exit: [1]
shows:
- [^error rbac-escalation, secrets]
