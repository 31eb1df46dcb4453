# What upstream's files cannot say. Give this file to any command, beside the others.
apiVersion: tightship/v1
kind: Settings

roles:
  # The names of the identities that tightship makes. {cluster} is the infra id, and {role} master, worker, …
  # name: "corp-{cluster}-{role}-role"
  # The path of roles and instance profiles.
  # path: /platform/
  # The boundary that every role gets.
  permissionsBoundary: arn:aws:iam::111122223333:policy/platform-boundary

# Put on everything that tightship makes, in the call that makes it. The installer needs them in `userTags`.
tags:
  cost-center: CHANGE-ME # required, with any value

# One TLS policy for every component.
# tls:
#   profile: Intermediate
