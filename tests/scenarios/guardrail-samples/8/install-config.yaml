apiVersion: v1
baseDomain: example.com
metadata:
  name: demo
platform:
  aws:
    defaultMachinePlatform:
      metadataService:
        authentication: Required
    region: us-east-1
