# HyperShift's own operator, in the management cluster's account. It is forecast if Settings name it.
actor: hypershift-operator
clusters: [hosted]
sentFrom: controlPlane
inManagementAccount: true
phase: install
source: commit
sources:
  commit:
    read: openshift/hypershift @3ee9615
  operator:
    read: openshift/hypershift hypershift-operator/controllers @3ee9615
once: create-* publish-issuer
purposes:
  remove the cluster's private link and issuer: "delete-* reject-* remove-*"
  publish the issuer of the cluster's tokens: "publish-*"
  size the node pools: "count-*"
  connect the workers to their control plane: "*"
entries:
- &link
  id: find-endpoint-services
  when: hypershiftOperator private
  at: endpointAccess
  calls: elbv2:DescribeLoadBalancers ec2:DescribeVpcEndpointServiceConfigurations ec2:DescribeVpcEndpointServicePermissions
# A management cluster that is OpenShift adds its own mark.
- <<: *link
  id: create-endpoint-services
  calls: ec2:CreateVpcEndpointServiceConfiguration
  types: vpc-endpoint-service
  tags: [$resourceTags, $owned, {Key: "kubernetes.io/cluster/{id}", Value: owned}]
  with: {}
- &service {<<: *link, id: admit-principals, calls: ec2:ModifyVpcEndpointServicePermissions, with: {}, on: {vpc-endpoint-service: {some: [$resourceTags, $owned]}}}
- {<<: *service, id: delete-endpoint-services, phase: destroy, calls: ec2:DeleteVpcEndpointServiceConfigurations}
- <<: *service
  id: reject-connections
  source: operator
  phase: destroy
  onlyIf: an endpoint is still connected
  calls: ec2:DescribeVpcEndpointConnections ec2:RejectVpcEndpointConnections
- {<<: *link, id: count-processors, source: operator, phase: running, calls: ec2:DescribeInstanceTypes, tolerated: the metric of a pool's processors may be missing}
- &document {id: publish-issuer, when: hypershiftOperator, each: issuerDocuments, calls: s3:PutObject, with: {Bucket: $bucket, Key: $key}}
- {<<: *document, id: remove-issuer, phase: destroy, calls: s3:DeleteObject}
