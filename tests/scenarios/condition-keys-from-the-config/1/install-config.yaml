apiVersion: v1
baseDomain: example.com
compute:
- name: worker
  platform:
    aws:
      type: c5.large
metadata:
  name: demo
platform:
  aws:
    region: us-east-1
