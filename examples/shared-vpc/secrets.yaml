# The operators' Secrets, as ccoctl or `tightship apply` writes them. They say which role each operator has.
apiVersion: v1
kind: Secret
metadata:
  name: aws-cloud-credentials
  namespace: openshift-machine-api
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/platform/corp-ledger-machine-api
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata:
  name: cloud-credentials
  namespace: openshift-ingress-operator
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/platform/corp-ledger-ingress
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata:
  name: ebs-cloud-credentials
  namespace: openshift-cluster-csi-drivers
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/platform/corp-ledger-storage
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata:
  name: installer-cloud-credentials
  namespace: openshift-image-registry
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/platform/corp-ledger-registry
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata:
  name: cloud-credentials
  namespace: openshift-cloud-network-config-controller
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/platform/corp-ledger-network
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
