apiVersion: tightship/v1
kind: Settings
programs:
  ccoctl: {name: demo}
roles:
  permissionsBoundary: arn:aws:iam::111122223333:policy/boundary
