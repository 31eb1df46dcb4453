why: >-
  Newer messages end with the ARN of the deciding policy (IAM User Guide, "Troubleshoot access denied error messages").
  The finding keeps it, since the user must take it to the guardrail's owner.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), 'iam:CreateRole', p-abcd1234]
