why: >-
  Without `--as` no object is judged, so a warning or an error names that flag. By this project's own rule, a run with
  nothing to act on is no pass.
args: [check, deploy, --strict]
exit: [1, 2]
shows:
- [^(error|warning), --as]
