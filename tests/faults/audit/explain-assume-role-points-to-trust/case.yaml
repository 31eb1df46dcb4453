why: >-
  A refused sts:AssumeRole on another account's role, with no policy blamed, may come of that role's trust policy or of
  a role that does not exist (terraform-redhat/terraform-provider-rhcs issues 41 and 77). The finding points to the
  trust policy.
args: [explain, install.log]
exit: [0, 1]
shows:
- [^(error|warning), 'sts:AssumeRole', '(?i)trust']
