apiVersion: tightship/v1
kind: Settings
programs:
  ccoctl: {name: demo, createPrivateS3Bucket: true}
