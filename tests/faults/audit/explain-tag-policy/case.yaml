why: >-
  A tag policy refuses with the code TagPolicyViolation and names the key (runs-on/runs-on issue 485 has a real
  message). The finding names the tag policy or the key.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), '(?i)tag.?policy|cost-center']
