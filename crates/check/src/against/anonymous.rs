//! Keys and values as they may stand in a public bug report. Only words that are known to be upstream's are shown.

use tightship_iam::text::shown;

/// The words of the tags that OpenShift's programs set.
const TAG_WORDS: &str = "Name MachineName KubernetesCluster CSIVolumeName CSIVolumeSnapshotName AWSEndpointService \
    sourceAMI sourceRegion kubernetes.io sigs.k8s.io openshift.io hypershift.openshift.io ebs.csi.aws.com \
    cluster-api-provider-aws cloud-credential-operator cluster role elb internal-elb service-name created-for pv pvc \
    name namespace association red-hat-managed red-hat-clustertype openshiftClusterID";

/// The keys, without their service, of which the values come from lists of AWS's own or are numbers.
const PLAIN_KEYS: &str = "RequestedRegion Region CreateAction InstanceType InstanceMarketType Tenancy VolumeType \
    VolumeSize VolumeIops VolumeThroughput Encrypted EbsOptimized AssociatePublicIpAddress MetadataHttpTokens \
    MetadataHttpEndpoint MetadataHttpPutResponseHopLimit InstanceMetadataTags IsLaunchTemplateResource Scheme \
    ListenerProtocol SecurityPolicy PassedToService AWSServiceName ChangeResourceRecordSetsRecordTypes \
    ChangeResourceRecordSetsActions x-amz-server-side-encryption x-amz-acl locationconstraint";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

pub(super) fn key(key: &str) -> String {
    match key.split_once('/') {
        Some((family, tag)) if family.ends_with("Tag") => {
            let words = tag.split('/').map(|word| if is_among(TAG_WORDS, word) { word } else { "<name>" });
            format!("{family}/{}", Vec::from_iter(words).join("/"))
        }
        _ => key.to_owned(),
    }
}

pub(super) fn values(key: &str, values: &[String]) -> Option<String> {
    let is_plain = key.split_once(':').is_some_and(|(_, name)| is_among(PLAIN_KEYS, name));
    is_plain.then(|| shown(&values.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_keeps_only_upstreams_words() {
        assert_eq!(key("aws:RequestTag/kubernetes.io/cluster/prod-1"), "aws:RequestTag/kubernetes.io/cluster/<name>");
        assert_eq!(key("aws:RequestTag/example.com/owner"), "aws:RequestTag/<name>/<name>");
        assert_eq!(values("aws:RequestTag/Region", &["secret".into()]), None);
        assert_eq!(values("ec2:VolumeType", &["gp3".into()]).as_deref(), Some("gp3"));
    }
}
