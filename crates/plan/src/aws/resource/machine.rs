//! A machine. It is launched once; what would take a new one is refused.

use serde_json::Value as Json;
use tightship_call::{Call, Fact, Param, Reply, StepId, params};
use tightship_iam::text::ID;
use tightship_inputs::Machine as Shape;
use tightship_source::{Rule, Severity, Span};

use super::network::Subnet;
use super::part::{Fit, Kind, Part, is_going};
use super::{Handle, differences, filter};
use crate::creation::state_of;
use crate::owner::Site;
use crate::{Effect, Planner, Until};

pub(crate) const MACHINE: Kind = Kind {
    noun: "machine",
    resource_type: "instance",
    id_prefix: "i-",
    describe: "ec2:DescribeInstances",
    list: "Reservations",
    id: ("InstanceId", "Instances/0/InstanceId"),
};

#[derive(Clone, Debug)]
pub(crate) struct Machine<'a> {
    pub name: String,
    pub shape: &'a Shape,
    pub instance_type: &'a str,
    pub image: &'a str,
    pub root_device: &'a str,
    /// Where it goes if it is new, and where it may be if it is not.
    pub subnet: &'a Subnet,
    pub allowed: &'a [Subnet],
    pub groups: &'a [Handle],
    pub profile: &'a str,
    pub role: &'a Handle,
    pub user_data: Param,
    /// Whether a sibling is being launched, as when machines are replaced one at a time.
    pub is_rolling: bool,
    pub origin: Span,
}

/// The device that an image starts from. A mapping for another would leave the root volume as the image has it.
pub(crate) fn root_device(cx: &mut Planner<'_, '_>, site: &Site, image: &str) -> String {
    let seen = cx
        .read(site.target.call("ec2:DescribeImages", params! {"Filters": [filter("image-id", [image])]}))
        .pick("Images", |_| true);
    if seen.is_answered() && seen.found().is_none() {
        let message = format!("the image `{image}` cannot be seen in `{}`", site.target.region);
        cx.report(cx.finding(Rule::BroughtUnverified, message).help("an AMI's id holds for one region only"));
    }
    seen.found()
        .map(|image| image.text("RootDeviceName"))
        .filter(|name| !name.is_empty())
        .unwrap_or("/dev/xvda")
        .to_owned()
}

fn wait(
    cx: &mut Planner<'_, '_>,
    site: &Site,
    id: &Param,
    values: &'static [&'static str],
    after: &[StepId],
) -> StepId {
    let until = Until { path: "Reservations/0/Instances/0/InstanceState/Name", values };
    cx.step(Effect::Wait(until), site.target.call(MACHINE.describe, params! {"InstanceIds": [id]}), after)
}

/// Ends a machine, and returns the step after which it has gone.
pub(crate) fn terminate(cx: &mut Planner<'_, '_>, site: &Site, machine: &Part<'_>, after: &[StepId]) -> Vec<StepId> {
    let call = site
        .target
        .call("ec2:TerminateInstances", params! {"InstanceIds": [&machine.handle.id]})
        .about(&machine.handle.fact);
    let ended = Vec::from_iter((!is_going(machine.actual)).then(|| cx.delete(call, after)));
    vec![wait(cx, site, &machine.handle.id, &["terminated", ""], &ended)]
}

impl Machine<'_> {
    fn disk(&self) -> Param {
        let shape = self.shape;
        params! {
            "Encrypted": true,
            "KmsKeyId": shape.key.as_ref().map(|key| &key.value),
            "VolumeSize": shape.disk_size.unwrap_or(120),
            "VolumeType": shape.disk_type.as_deref().unwrap_or("gp3"),
            "Iops": shape.disk_iops,
            "Throughput": shape.disk_throughput,
            "DeleteOnTermination": true,
        }
    }

    /// The handle's id is the machine's private address.
    pub(crate) fn ensure(&self, cx: &mut Planner<'_, '_>, site: &Site, after: &[StepId]) -> Handle {
        // Nothing here can tell whether a machine has joined the cluster, so each counts as used.
        let fit = |machine: &Json| Fit::Used(1 + usize::from(state_of(machine) == "running"));
        let found = MACHINE.find(cx, site, (&self.name, self.origin), fit);
        let id = found.as_ref().map_or(Param::unknown("its id", MACHINE.shape()), |part| part.handle.id.clone());
        let volumes = cx.read(
            site.target.call("ec2:DescribeVolumes", params! {"Filters": [filter("attachment.instance-id", [id])]}),
        );
        let Some(part) = found else { return self.launch(cx, site, after) };
        if part.is_ours {
            let is_root = |volume: &Json| volume.text("Attachments/0/Device") == self.root_device;
            self.refuse_replacing(cx, part.actual, volumes.pick("Volumes", is_root).found());
            self.mend(cx, site, &part);
        }
        let ready = (state_of(part.actual) == "pending").then(|| wait(cx, site, &part.handle.id, &["running"], &[]));
        Handle { id: part.actual.text("PrivateIpAddress").into(), fact: part.handle.fact, ready: Vec::from_iter(ready) }
    }

    /// Adds what is known of each group, which for a brought one is not what is known of ours.
    fn about_groups(&self, site: &Site, call: Call) -> Call {
        let (known, new): (Vec<_>, Vec<_>) = self.groups.iter().cloned().partition(|group| group.id.is_known());
        let call =
            known.iter().fold(call, |call, group| call.about(&Fact { id: group.id.text(), ..group.fact.clone() }));
        call.about(&Fact { id: Some(format!("sg-{ID}")), ..site.common_fact("security-group", &new) })
    }

    fn launch(&self, cx: &mut Planner<'_, '_>, site: &Site, after: &[StepId]) -> Handle {
        let interface = params! {
            "DeviceIndex": 0,
            "SubnetId": &self.subnet.handle.id,
            "Groups": Param::list(self.groups.iter().map(|group| &group.id)),
            "AssociatePublicIpAddress": self.subnet.is_public,
        };
        let params = params! {
            "ImageId": self.image,
            "InstanceType": self.instance_type,
            "MinCount": 1,
            "MaxCount": 1,
            "IamInstanceProfile": params! {"Name": self.profile},
            "NetworkInterfaces": [interface],
            "BlockDeviceMappings": [params! {"DeviceName": self.root_device, "Ebs": self.disk()}],
            "MetadataOptions": params! {"HttpEndpoint": "enabled", "HttpTokens": "required"},
            "UserData": &self.user_data,
        };
        let mut call = self
            .about_groups(site, site.target.call("ec2:RunInstances", params))
            .about(&self.subnet.handle.fact)
            .about(&self.role.fact);
        if let Some(key) = &self.shape.key {
            cx.assume("the policy of each KMS key lets this account's own policies decide");
            let is_exact = key.value.starts_with("arn:") && key.value.contains(":key/");
            call = call.about(&Fact::of("key").named(if is_exact {
                key.value.clone()
            } else {
                site.target.arn("kms", &format!("key/{ID}"))
            }));
        }
        let handles = self.groups.iter().chain([self.role, &self.subnet.handle]);
        let after: Vec<_> = handles.flat_map(|handle| &handle.ready).chain(after).copied().collect();
        let mut handle = MACHINE.create(cx, site, &self.name, call, &after).handle;
        let address = handle.ready.first().map(|step| cx.result(*step, "Instances/0/PrivateIpAddress", "address", ID));
        // A launch with a key that cannot be used succeeds, and then the machine ends.
        handle.ready.push(wait(cx, site, &handle.id, &["running"], &[]));
        Handle { id: address.into(), ..handle }
    }

    fn refuse_replacing(&self, cx: &mut Planner<'_, '_>, actual: &Json, root: Option<&Json>) {
        let wanted = |name| self.disk().at(name).text();
        let is_placed =
            self.allowed.iter().chain([self.subnet]).any(|subnet| subnet.handle.id == actual.text("SubnetId").into());
        let profile = actual.text("IamInstanceProfile/Arn").rsplit('/').next().unwrap_or_default();
        let disk = |name| root.map_or("", |root| root.text(name));
        let compared = [
            ("type", actual.text("InstanceType"), Some(self.instance_type.to_owned())),
            ("image", actual.text("ImageId"), Some(self.image.to_owned())),
            ("profile", profile, Some(self.profile.to_owned())),
            ("subnet", actual.text("SubnetId"), self.subnet.handle.id.text().filter(|_| !is_placed)),
            ("root volume size", disk("Size"), wanted("VolumeSize")),
            ("root volume type", disk("VolumeType"), wanted("VolumeType")),
            ("root volume IOPS", disk("Iops"), wanted("Iops")),
            ("root volume throughput", disk("Throughput"), wanted("Throughput")),
            ("root volume key", disk("KmsKeyId"), wanted("KmsKeyId").filter(|key| key.contains(":key/"))),
        ];
        for (what, is, wanted) in compared {
            let Some(wanted) = wanted.filter(|wanted| !is.is_empty() && is != wanted) else { continue };
            let message = format!(
                "{} has the {what} `{is}`, not `{wanted}`, and tightship never replaces a machine",
                cx.subject()
            );
            let help = format!(
                "put `{is}` back in the inputs; or, one machine at a time, take `{}` out of the cluster, terminate it and apply again",
                actual.text("InstanceId")
            );
            let severity = if self.is_rolling { Severity::Warning } else { Severity::Error };
            cx.report(cx.finding(Rule::ReplacementNeeded, message).severity(severity).help(help));
        }
    }

    /// Corrects what can change under a running machine. Groups that others have added stay.
    fn mend(&self, cx: &mut Planner<'_, '_>, site: &Site, part: &Part<'_>) {
        let call = |api| site.target.call(api, params! {"InstanceId": &part.handle.id}).about(&part.handle.fact);
        let held = super::network::groups_of(part.actual);
        let (missing, _) = differences(&self.groups.iter().map(|group| group.id.clone()).collect::<Vec<_>>(), &held);
        if !missing.is_empty() {
            let groups = Param::list(held.iter().map(Param::from).chain(missing));
            cx.update(self.about_groups(site, call("ec2:ModifyInstanceAttribute").with("Groups", groups)), &[]);
        }
        if part.actual.text("MetadataOptions/HttpTokens") == "optional" {
            cx.update(call("ec2:ModifyInstanceMetadataOptions").with("HttpTokens", "required"), &[]);
        }
    }
}
