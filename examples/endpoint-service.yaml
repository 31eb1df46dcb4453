# The private link to the API server of hostedcluster-private.yaml.
apiVersion: hypershift.openshift.io/v1beta1
kind: AWSEndpointService
metadata:
  name: kube-apiserver-private
  namespace: clusters-orders
spec:
  networkLoadBalancerName: orders-api
  subnetIDs:
  - subnet-0123456789abcdef0
