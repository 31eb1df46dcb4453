apiVersion: tightship/v1
kind: Settings
programs:
  ccoctl: {name: demo}
