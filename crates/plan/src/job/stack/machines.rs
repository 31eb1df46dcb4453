//! The bootstrap machine, the control plane and the workers.

use tightship_call::StepId;
use tightship_inputs::Pool;
use tightship_source::{Rule, listed};

use super::groups::Groups;
use super::shape::{BOOTSTRAP, Stack, machine_names, pools};
use crate::Planner;
use crate::aws::resource::Handle;
use crate::aws::resource::machine::{Machine, root_device};
use crate::aws::resource::network::Network;
use crate::job::node_identities::Profiles;

impl Stack<'_> {
    /// Launches what is not `running` yet, and returns the machines that serve the API.
    pub(super) fn ensure_machines(
        &self,
        cx: &mut Planner<'_, '_>,
        network: &Network,
        groups: &Groups,
        profiles: &Profiles,
        running: &[String],
    ) -> Vec<Handle> {
        let (mut serving, mut names) = (Vec::new(), vec![BOOTSTRAP.to_owned()]);
        let mut after = network.ready.clone();
        for pool in pools(self.config) {
            cx.on(format!("the pool {}", pool.name), pool.span);
            let is_in_zone = |zone: &String| pool.machine.zones.is_empty() || pool.machine.zones.contains(zone);
            let mut subnets: Vec<_> =
                network.nodes.iter().filter(|subnet| subnet.zone.as_ref().is_none_or(is_in_zone)).cloned().collect();
            subnets.sort_by_key(|subnet| pool.machine.zones.iter().position(|zone| subnet.zone.as_ref() == Some(zone)));
            let parts = (
                self.cluster.image_for(pool),
                self.ignition(&pool.name),
                groups.get(&pool.name),
                profiles.get(&pool.name),
            );
            let ((Some(image), Some(ignition), Some(own_groups), Some(profile)), Some(first)) =
                (parts, subnets.first())
            else {
                continue;
            };
            if pool.machine.tokens.as_ref().is_some_and(|given| given.value == "Optional") {
                cx.assume("machines require IMDSv2, although the config says `Optional`");
            }
            let (instance_type, root_device) = (instance_type(pool), root_device(cx, &self.site, image));
            let model = Machine {
                name: String::new(),
                shape: &pool.machine,
                instance_type: &instance_type,
                image,
                root_device: &root_device,
                subnet: first,
                allowed: &subnets,
                groups: own_groups,
                profile: &profile.name,
                role: &profile.role,
                user_data: (&ignition.content).into(),
                is_rolling: machine_names(pool).any(|name| !running.contains(&name)),
                origin: pool.span,
            };
            if let Some(bootstrap) = pool
                .is_control_plane()
                .then(|| self.ensure_bootstrap(cx, &model, (network, groups, profiles), running, &after))
                .flatten()
            {
                after.extend(&bootstrap.ready);
                serving.push(bootstrap);
            }
            for (name, subnet) in machine_names(pool).zip(subnets.iter().cycle()) {
                names.push(name.clone());
                let handle = Machine { name, subnet, ..model.clone() }.ensure(cx, &self.shared, &after);
                serving.extend(pool.is_control_plane().then_some(handle));
            }
        }
        let surplus: Vec<_> = running.iter().filter(|name| !names.contains(name)).collect();
        if !surplus.is_empty() && !cx.has_errors() {
            let finding =
                cx.finding(Rule::LeftBehind, format!("the inputs no longer describe the machines {}", listed(surplus)));
            cx.report(
                finding.help(
                    "`apply` never ends a machine; drain and terminate them yourself, or leave them to `destroy`",
                ),
            );
        }
        serving
    }

    /// It is a control plane machine but for its identity, its groups and its config. Nothing once it has been removed.
    fn ensure_bootstrap(
        &self,
        cx: &mut Planner<'_, '_>,
        master: &Machine<'_>,
        (network, groups, profiles): (&Network, &Groups, &Profiles),
        running: &[String],
        after: &[StepId],
    ) -> Option<Handle> {
        let (groups, profile, content) =
            (groups.get(BOOTSTRAP)?, profiles.get(BOOTSTRAP)?, &self.ignition(BOOTSTRAP)?.content);
        let (bucket, is_awaited) = (self.bucket(), !running.iter().any(|name| name == BOOTSTRAP));
        let stored = bucket.ensure(cx, &self.site, content, profile.is_brought.then_some(&profile.role), is_awaited);
        let machine = Machine {
            name: BOOTSTRAP.into(),
            subnet: network.bootstrap.as_ref().unwrap_or(master.subnet),
            groups,
            profile: &profile.name,
            role: &profile.role,
            user_data: bucket.pointer(&self.site, content).into(),
            ..master.clone()
        };
        Some(machine.ensure(cx, &self.shared, &[after, &stored].concat()))
    }
}

/// The pool's own, or else the installer's first choice.
fn instance_type(pool: &Pool) -> String {
    pool.machine.instance_type.as_ref().map_or_else(|| pool.default_type(), |given| given.value.clone())
}
