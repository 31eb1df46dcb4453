# The bootstrap machine fetches its Ignition config from inside the VPC, by a URL that the installer has signed.
actor: bootstrap-machine
clusters: [standalone]
sentFrom: nodes
phase: install
source: presigned
sources:
  presigned:
    read: openshift/installer pkg/asset/installconfig/aws/presign.go and pkg/asset/manifests/aws/cluster.go
once: "*"
purposes:
  "fetch its configuration, so the cluster never starts": "*"
entries:
- {id: fetch-ignition, from: "4.16", calls: s3:GetObject, with: {Bucket: "openshift-bootstrap-data-{infra}", Key: "control-plane/{infra}-bootstrap"}}
- {id: fetch-terraforms-ignition, until: "4.15", calls: s3:GetObject, with: {Bucket: "{infra}-bootstrap", Key: bootstrap.ign}}
