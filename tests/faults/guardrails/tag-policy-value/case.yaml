why: >-
  This tag policy, as `describe-policy` prints it, refuses a launch whose `cost-center` is not a listed value (AWS
  Organizations User Guide, "Enforce tagging consistency"). A finding names the tag, or at least says that a tag policy
  was not evaluated.
args: [check, install-config.yaml, org.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0, 1]
shows:
- [^(error|warning), '(?i)tag.policy|tag.policies|cost-center']
