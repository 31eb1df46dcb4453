why: >-
  A folder on the command line is read, or said to be skipped, even if it lies below one called `group_vars`. By this
  project's own rule, no input is dropped without a word.
args: [check, install-config.yaml, group_vars/prod/guardrails]
exit: [0, 1, 2]
shows:
- [call-denied|input-skipped]
