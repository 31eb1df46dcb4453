why: >-
  `aws cloudtrail lookup-events --query 'Events[].CloudTrailEvent'` gives a list of records, each a JSON string. They
  are read as they are in that command's whole output.
args: [audit, events.json]
exit: [1]
shows:
- [tagged-after-create, sg-0a1]
never:
- [trail-damaged]
