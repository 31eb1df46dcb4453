apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
credentialsMode: Manual
platform:
  aws:
    region: us-east-2
    propagateUserTags: true
    userTags:
      cost-center: '4712'
