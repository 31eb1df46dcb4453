# The EBS driver.
actor: storage-operator
clusters: [standalone, hosted]
sources:
  storage:
    read: kubernetes-sigs/aws-ebs-csi-driver pkg/cloud/cloud.go @429e202; openshift/csi-operator @f7f9dc5
  ebs:
    read: Amazon EBS user guide, on the permissions that an encrypted volume takes
entries:
- id: use-volume-keys
  source: ebs
  phase: running
  each: volumeClasses
  when: key
  calls: kms:CreateGrant kms:Decrypt kms:DescribeKey kms:GenerateDataKeyWithoutPlainText
  with: {KeyId: $key}
  on: {"*": $throughEc2}
- id: create-volumes
  source: storage
  phase: running
  each: volumeClasses
  calls: ec2:CreateVolume
  types: volume
  tags:
  - $owned
  - $named
  - $propagated
  - $classTags
  - {Key: KubernetesCluster, Value: "{infra}"}
  - {Key: CSIVolumeName, Value: "{any}"}
  - {Key: ebs.csi.aws.com/cluster, Value: "true"}
  - {Key: kubernetes.io/created-for/pvc/name, Value: "{any}"}
  - {Key: kubernetes.io/created-for/pvc/namespace, Value: "{any}"}
  - {Key: kubernetes.io/created-for/pv/name, Value: "{any}"}
  with: $volume
- id: use-volumes
  source: storage
  phase: running
  when: volumeClasses
  calls: ec2:AttachVolume ec2:DetachVolume ec2:DeleteVolume ec2:ModifyVolume ec2:DescribeVolumes ec2:DescribeInstances
  on: {"*": {some: [$owned, $propagated]}}
- id: retag-volumes
  source: storage
  phase: running
  from: "4.19"
  when: volumeClasses propagated
  onlyIf: the cluster's tags are changed after volumes exist
  calls: ec2:CreateTags
  tags: [$propagated]
  with: {Resources: ["vol-{id}"]}
  on: {volume: {some: [$owned]}}
