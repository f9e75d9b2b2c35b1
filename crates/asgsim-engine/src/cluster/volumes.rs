//! Volumes that live in one zone and attach to one machine. A replacement takes over that of the replica before it.

use std::collections::BTreeMap;

use asgsim_kernel::{Span, Time};

use crate::keys::{AppKey, ReplicaKey, ZoneKey};

/// How long it takes to attach a volume that another replica has used.
const MOVE: Span = Span::from_secs(15);
/// How long a volume stays attached to a machine that died with it mounted.
const FORCED_DETACH: Span = Span::from_secs(360);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct VolumeKey(u32);

#[derive(Clone, Default)]
pub(super) struct Volumes {
    volumes: Vec<Volume>,
    /// Those whose replica is going or gone, by that replica's app and number.
    unclaimed: BTreeMap<(AppKey, u32), VolumeKey>,
}

#[derive(Clone, Default)]
struct Volume {
    /// It has none until it is first attached.
    zone: Option<ZoneKey>,
    user: Option<ReplicaKey>,
    /// The replica that has a node, and cannot start until the user is gone.
    next_user: Option<ReplicaKey>,
    detached_at: Time,
}

impl Volumes {
    /// The volume of a new replica. One that `keeps_identity` can take only that of the replica with its own number.
    pub fn claim(&mut self, app: AppKey, number: u32, keeps_identity: bool) -> VolumeKey {
        let numbers = if keeps_identity { (app, number)..=(app, number) } else { (app, 0)..=(app, u32::MAX) };
        let left = self.unclaimed.range(numbers).next().map(|(owner, _)| *owner);
        left.and_then(|owner| self.unclaimed.remove(&owner)).unwrap_or_else(|| {
            self.volumes.push(Volume::default());
            VolumeKey(self.volumes.len() as u32 - 1)
        })
    }

    /// Its replica is going, so the next may claim it.
    pub fn give_up(&mut self, key: VolumeKey, app: AppKey, number: u32) {
        self.volumes[key.0 as usize].next_user = None;
        self.unclaimed.insert((app, number), key);
    }

    pub fn zone_of(&self, key: VolumeKey) -> Option<ZoneKey> {
        self.volumes[key.0 as usize].zone
    }

    /// When a replica in this zone has the volume. There is no such time yet while another uses it.
    pub fn attach(&mut self, key: VolumeKey, replica: ReplicaKey, zone: ZoneKey, now: Time) -> Option<Time> {
        let volume = &mut self.volumes[key.0 as usize];
        if volume.user.is_some() {
            volume.next_user = Some(replica);
            return None;
        }
        volume.user = Some(replica);
        Some(if volume.zone.replace(zone).is_some() { now.max(volume.detached_at) + MOVE } else { now })
    }

    /// The control plane has forgotten a replica. Returns the one that waited for its volume.
    pub fn detach(&mut self, key: VolumeKey, replica: ReplicaKey, has_died: bool, now: Time) -> Option<ReplicaKey> {
        let volume = &mut self.volumes[key.0 as usize];
        volume.user.take_if(|user| *user == replica)?;
        volume.detached_at = volume.detached_at.max(if has_died { now + FORCED_DETACH } else { now });
        volume.next_user.take()
    }
}
