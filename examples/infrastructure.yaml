# From `kubectl get infrastructure cluster -o yaml`. It stands in for the install-config beside a Service.
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
status:
  infrastructureName: payments-x7k2p
  apiServerInternalURI: https://api-int.payments.example.com:6443
  platformStatus:
    type: AWS
    aws:
      region: us-east-1
      resourceTags:
      - key: cost-center
        value: "4711"
