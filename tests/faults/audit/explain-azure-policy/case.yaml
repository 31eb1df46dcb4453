why: >-
  This is how Azure Policy refuses a call (Azure/ARO-RP issue 359). The finding names the policy's assignment.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), groups-need-an-owner]
