# The EBS driver. What EC2 asks of KMS for it is in volume-keys.yaml.
actor: storage-operator
clusters: [standalone, hosted]
sentFrom: controlPlane
phase: running
source: commit
sources:
  commit:
    read: openshift/aws-ebs-csi-driver @8b8c4ce
  operator:
    read: openshift/csi-operator pkg/driver/aws-ebs, in each release's branch
purposes:
  make a volume: "create-volumes"
  "attach, grow or remove a volume": "use-volumes"
  take or remove a snapshot: "*-snapshots"
  keep a volume's tags: "*"
entries:
- id: create-volumes
  each: volumeClasses
  calls: ec2:CreateVolume
  types: volume
  tags:
  - &own {Key: ebs.csi.aws.com/cluster, Value: "true"}
  - &name {Key: Name, Value: "{infra}-dynamic-{id}"}
  - {Key: KubernetesCluster, Value: "{infra}"}
  - {Key: CSIVolumeName, Value: "pvc-{id}"}
  - {Key: kubernetes.io/created-for/pvc/name, Value: "{id}"}
  - {Key: kubernetes.io/created-for/pvc/namespace, Value: "{id}"}
  - {Key: kubernetes.io/created-for/pv/name, Value: "pvc-{id}"}
  - $owned
  - $propagated
  - $classTags
  with: $volume
- &use
  id: use-volumes
  when: volumeClasses
  calls: >-
    ec2:AttachVolume ec2:DetachVolume ec2:DeleteVolume ec2:ModifyVolume ec2:DescribeVolumes ec2:DescribeVolumesModifications
    ec2:DescribeInstances
  with: {}
  on: {instance: {some: [$owned, $propagated]}, "*": {some: [*own, *name, $owned, $propagated]}}
- &snapshot {<<: *use, id: keep-snapshots, onlyIf: the cluster takes snapshots of volumes, calls: ec2:DescribeSnapshots ec2:DeleteSnapshot}
- <<: *snapshot
  id: create-snapshots
  calls: ec2:CreateSnapshot
  types: snapshot
  tags: [*own, *name, {Key: CSIVolumeSnapshotName, Value: "snapshot-{id}"}, $owned, $propagated]
  on: {volume: {some: [*own, *name, $owned, $propagated]}}
- <<: *use
  id: retag-volumes
  source: operator
  from: "4.19"
  when: hosted volumeClasses propagated
  onlyIf: the cluster's tags are changed after volumes exist
  calls: ec2:DescribeTags ec2:CreateTags
  tags: [$propagated]
  with: {Resources: ["vol-{id}"]}
