# What a custom constraint sees in a field that a request leaves out, by resource type. A field that is neither sent nor
# here is not known. The items of a list take the defaults of the one item that it has here.
compute.googleapis.com/Instance:
  advancedMachineFeatures: {enableNestedVirtualization: false}
  canIpForward: false
  confidentialInstanceConfig: {enableConfidentialCompute: false, confidentialInstanceType: ""}
  deletionProtection: false
  disks: [{diskEncryptionKey: {kmsKeyName: ""}}]
  guestAccelerators: []
  minCpuPlatform: ""
  networkInterfaces: [{accessConfigs: []}]
  scheduling: {onHostMaintenance: MIGRATE, preemptible: false}
  shieldedInstanceConfig: {enableSecureBoot: false, enableVtpm: false, enableIntegrityMonitoring: false}
compute.googleapis.com/Disk:
  diskEncryptionKey: {kmsKeyName: ""}
  enableConfidentialCompute: false
  sourceImage: ""
compute.googleapis.com/Firewall:
  allowed: [{ports: []}]
  denied: []
  description: ""
  destinationRanges: []
  logConfig: {enable: false}
  sourceRanges: []
  sourceTags: []
compute.googleapis.com/Subnetwork:
  enableFlowLogs: false
  logConfig: {enable: false}
  privateIpGoogleAccess: false
compute.googleapis.com/Router:
  nats: [{logConfig: {enable: false}}]
compute.googleapis.com/BackendService:
  enableCDN: false
  logConfig: {enable: false}
  securityPolicy: ""
compute.googleapis.com/ForwardingRule:
  allowGlobalAccess: false
  labels: {}
dns.googleapis.com/ManagedZone:
  cloudLoggingConfig: {enableLogging: false}
storage.googleapis.com/Bucket:
  encryption: {defaultKmsKeyName: ""}
  iamConfiguration: {uniformBucketLevelAccess: {enabled: false}}
  versioning: {enabled: false}
