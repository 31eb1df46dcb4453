apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    propagateUserTags: true
    region: us-east-1
    userTags:
      cost-center: '1'
