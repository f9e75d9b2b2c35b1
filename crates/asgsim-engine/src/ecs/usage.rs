//! Which instances run a task other than a daemon's. Managed scaling needs those, and managed protection protects them.

use asgsim_scenario::{Command, State};
use slotmap::SecondaryMap;

use crate::act::Act;
use crate::cluster::Cluster;
use crate::cx::Cx;
use crate::instances::App;
use crate::keys::Key;
use crate::orchestrator::View;
use crate::order::Caller;
use crate::timer::EcsTimer;

#[derive(Clone)]
pub(super) struct Usage {
    manages_protection: bool,
    instances: SecondaryMap<Key, Use>,
    /// How many instances that count toward the desired capacity are busy.
    in_use: u64,
}

#[derive(Clone, Copy, Default)]
struct Use {
    is_counted: bool,
    protection: Protection,
}

/// What ECS last did about an instance's protection. It leaves a change that a user makes alone until its next own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Protection {
    /// The instance is not in service, or has yet to register.
    #[default]
    Unmanaged,
    Protected,
    /// It is empty, but a task may be placed on it within this instant.
    AboutToBeReleased,
    Released,
}

impl Usage {
    pub fn new(manages_protection: bool) -> Self {
        Self { manages_protection, instances: SecondaryMap::new(), in_use: 0 }
    }

    pub fn in_use(&self) -> u64 {
        self.in_use
    }

    /// Looks at an instance again, if it is still there. Says whether the number in use has changed.
    pub fn update(&mut self, cx: &mut Cx, cluster: &mut Cluster, view: View<'_>, key: Key) -> bool {
        let Some(instance) = view.fleet.get(key) else { return false };
        let has_tasks = cluster.nodes().of_instance(key).is_some_and(|node| cluster[node].has_more_than_daemons());
        let is_busy = has_tasks || view.work.jobs_on(key) > 0;
        let is_managed =
            self.manages_protection && instance.state() == State::InService && instance.app == App::Started;
        let old = self.instances.get(key).copied().unwrap_or_default();
        let protection = match old.protection {
            _ if !is_managed => Protection::Unmanaged,
            _ if is_busy => Protection::Protected,
            Protection::Released | Protection::AboutToBeReleased => old.protection,
            Protection::Unmanaged | Protection::Protected => Protection::AboutToBeReleased,
        };
        match protection {
            _ if protection == old.protection => {}
            Protection::Protected => set_protection(cluster, view, key, true),
            Protection::AboutToBeReleased => _ = cx.set_timer(cx.now(), EcsTimer::Release(key)),
            Protection::Unmanaged | Protection::Released => {}
        }
        let is_counted = is_busy && view.settings.dialect().counts(instance.state());
        self.instances.insert(key, Use { is_counted, protection });
        self.in_use = self.in_use + u64::from(is_counted) - u64::from(old.is_counted);
        is_counted != old.is_counted
    }

    pub fn release_if_empty(&mut self, cluster: &mut Cluster, view: View<'_>, key: Key) {
        if let Some(it) = self.instances.get_mut(key).filter(|it| it.protection == Protection::AboutToBeReleased) {
            it.protection = Protection::Released;
            set_protection(cluster, view, key, false);
        }
    }

    /// A terminated instance adds to no count, so there is none to change.
    pub fn forget(&mut self, key: Key) {
        self.instances.remove(key);
    }
}

fn set_protection(cluster: &mut Cluster, view: View<'_>, key: Key, protected_from_scale_in: bool) {
    let instance = &view.fleet[key];
    if instance.status.protected != protected_from_scale_in {
        let command =
            Command::SetInstanceProtection { instance_ids: vec![instance.id.clone().into()], protected_from_scale_in };
        cluster.act(Act::Call(Some(key), command, Caller::CapacityProvider));
    }
}
