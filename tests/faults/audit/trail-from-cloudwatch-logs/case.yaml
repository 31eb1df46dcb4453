why: >-
  `aws logs filter-log-events` has each of a trail's records as the text of `events[].message` (CloudTrail User Guide,
  sending events to CloudWatch Logs). The records are read from there.
args: [audit, trail.json]
exit: [0, 1]
shows:
- [tagged-after-create, vpc-0123456789abcdef0]
