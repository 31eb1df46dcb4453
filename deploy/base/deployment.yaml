apiVersion: apps/v1
kind: Deployment
metadata:
  name: tightship
  namespace: tightship
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: tightship
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: tightship
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: tightship
        args: [operator, /etc/tightship]
        env:
        - name: AWS_ROLE_ARN
          valueFrom:
            configMapKeyRef: {name: tightship-aws, key: roleARN}
        - name: AWS_REGION
          valueFrom:
            configMapKeyRef: {name: tightship-aws, key: region}
        - name: AWS_WEB_IDENTITY_TOKEN_FILE
          value: /var/run/secrets/tightship/token
        # Never fall back on the node's own role.
        - name: AWS_EC2_METADATA_DISABLED
          value: "true"
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 10m, memory: 64Mi}
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: token, mountPath: /var/run/secrets/tightship, readOnly: true}
        - {name: inputs, mountPath: /etc/tightship, readOnly: true}
      volumes:
      - name: token
        projected:
          sources:
          - serviceAccountToken: {audience: openshift, expirationSeconds: 3600, path: token}
      # Settings or a snapshot, if you have them.
      - name: inputs
        configMap: {name: tightship-inputs, optional: true}
