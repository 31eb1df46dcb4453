# A running cluster's objects, as `oc get -o yaml` or `tightship snapshot --from-cluster` gives them.
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
status:
  infrastructureName: ledger-k4v9z
  apiServerInternalURI: https://api-int.ledger.example.com:6443
  platformStatus:
    type: AWS
    aws:
      region: eu-west-2
---
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  name: version
status:
  desired:
    version: 4.18.9
---
apiVersion: operator.openshift.io/v1
kind: CloudCredential
metadata:
  name: cluster
spec:
  credentialsMode: Manual
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: ledger-k4v9z-worker-eu-west-2a
  namespace: openshift-machine-api
  labels:
    machine.openshift.io/cluster-api-cluster: ledger-k4v9z
spec:
  replicas: 3
  template:
    spec:
      providerSpec:
        value:
          kind: AWSMachineProviderConfig
          instanceType: m6i.xlarge
          ami: {id: ami-0a1b2c3d4e5f60000}
          iamInstanceProfile: {id: ledger-k4v9z-worker-profile}
          placement: {region: eu-west-2, availabilityZone: eu-west-2a}
          metadataServiceOptions: {authentication: Required}
          blockDevices:
          - ebs: {encrypted: true, volumeSize: 120, volumeType: gp3}
          tags:
          - {name: kubernetes.io/cluster/ledger-k4v9z, value: owned}
---
apiVersion: v1
kind: Secret
metadata: {name: aws-cloud-credentials, namespace: openshift-machine-api}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/ledger-machine-api
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-credentials, namespace: openshift-ingress-operator}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/ledger-ingress
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata: {name: ebs-cloud-credentials, namespace: openshift-cluster-csi-drivers}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/ledger-storage
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata: {name: installer-cloud-credentials, namespace: openshift-image-registry}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/ledger-registry
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-credentials, namespace: openshift-cloud-network-config-controller}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::111122223333:role/ledger-network
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
