# A running cluster's objects, as `oc get -o yaml` or `tightship snapshot --from-cluster` gives them.
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
status:
  infrastructureName: search-p8m2d
  apiServerInternalURI: https://api-int.search.example.com:6443
  platformStatus:
    type: AWS
    aws:
      region: us-east-1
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
  name: search-p8m2d-worker-us-east-1a
  namespace: openshift-machine-api
  labels:
    machine.openshift.io/cluster-api-cluster: search-p8m2d
spec:
  replicas: 3
  template:
    spec:
      providerSpec:
        value:
          kind: AWSMachineProviderConfig
          instanceType: r6i.2xlarge
          ami: {id: ami-0a1b2c3d4e5f60000}
          iamInstanceProfile: {id: search-p8m2d-worker-profile}
          placement: {region: us-east-1, availabilityZone: us-east-1a}
          metadataServiceOptions: {authentication: Optional}
          blockDevices:
          - ebs: {encrypted: true, volumeSize: 120, volumeType: gp3}
          tags:
          - {name: kubernetes.io/cluster/search-p8m2d, value: owned}
---
apiVersion: v1
kind: Secret
metadata: {name: aws-cloud-credentials, namespace: openshift-machine-api}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::444455556666:role/search-machine-api
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-credentials, namespace: openshift-ingress-operator}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::444455556666:role/search-ingress
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata: {name: ebs-cloud-credentials, namespace: openshift-cluster-csi-drivers}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::444455556666:role/search-storage
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata: {name: installer-cloud-credentials, namespace: openshift-image-registry}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::444455556666:role/search-registry
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-credentials, namespace: openshift-cloud-network-config-controller}
stringData:
  credentials: |
    [default]
    role_arn = arn:aws:iam::444455556666:role/search-network
    web_identity_token_file = /var/run/secrets/openshift/serviceaccount/token
