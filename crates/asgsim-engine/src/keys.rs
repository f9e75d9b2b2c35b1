//! The names by which the parts speak to each other of an instance, a zone, a hook or a piece of the cluster.

slotmap::new_key_type! {
    /// Names an instance. It is never reused, so a timer that outlives its instance finds nothing.
    pub(crate) struct Key;
    pub(crate) struct NodeKey;
    pub(crate) struct ReplicaKey;
    pub(crate) struct DrainKey;
}

impl Key {
    /// A small number that no other instance has at the same time. Keys are in the order of their slots.
    pub fn slot(self) -> usize {
        slotmap::Key::data(&self).as_ffi() as u32 as usize
    }
}

impl NodeKey {
    /// No key sorts before it.
    pub fn first() -> Self {
        slotmap::KeyData::from_ffi(0).into()
    }
}

/// Names a zone that the group uses or has used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ZoneKey(pub u32);

impl ZoneKey {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a lifecycle hook through every update of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HookKey(pub u32);

/// Names an app by its place in the scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AppKey(pub u32);

impl AppKey {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a disruption budget by its place in the scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BudgetKey(pub u32);

impl BudgetKey {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
