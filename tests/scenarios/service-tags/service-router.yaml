# As read back from a cluster, so uid and node ports are filled in. No type annotation: a classic ELB.
# Load balancer name:  a5f0c7a1e3b524d8e9a47c1e2d3f4a5b
# Security group name: k8s-elb-a5f0c7a1e3b524d8e9a47c1e2d3f4a5b
apiVersion: v1
kind: Service
metadata:
  name: router-default
  namespace: openshift-ingress
  uid: 5f0c7a1e-3b52-4d8e-9a47-c1e2d3f4a5b6
  labels:
    app: router
    ingresscontroller.operator.openshift.io/owning-ingresscontroller: default
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags: managed=true,team=payments
    service.beta.kubernetes.io/aws-load-balancer-healthcheck-healthy-threshold: "2"
    service.beta.kubernetes.io/aws-load-balancer-healthcheck-interval: "5"
    service.beta.kubernetes.io/aws-load-balancer-healthcheck-timeout: "4"
    service.beta.kubernetes.io/aws-load-balancer-healthcheck-unhealthy-threshold: "2"
    service.beta.kubernetes.io/aws-load-balancer-proxy-protocol: "*"
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  healthCheckNodePort: 32100
  sessionAffinity: None
  loadBalancerSourceRanges:
  - 203.0.113.0/24
  selector:
    ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default
  ports:
  - name: http
    protocol: TCP
    port: 80
    targetPort: http
    nodePort: 31080
  - name: https
    protocol: TCP
    port: 443
    targetPort: https
    nodePort: 31443
